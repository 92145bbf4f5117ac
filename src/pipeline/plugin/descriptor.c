/* gsig_op_register(): checks a descriptor, and makes an op_class of it. */
#include "pipeline/chain/registry.h"
#include "pipeline/plugin/plugin.h"

#include <math.h>

#define MAX_NAME       48
#define MAX_STATE_SIZE ((size_t)1 << 30)
#define MAX_WHOLE      0x1p53 /* whole numbers are parsed as doubles */

#define FLOATING_DTYPES (GSIG_BIT(GSIG_COMPLEX128 + 1) - 1)

/* Checks that `word` needs no quotes in a chain or in a shell. */
static gsig_status check_word(const char *what, const char *word)
{
    const size_t length = word ? strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") : 0;
    if (length && length <= MAX_NAME && !word[length])
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID, "%s is 1 to %d letters, digits and underscores, not '%s'", what, MAX_NAME,
                word ? word : "");
}

static gsig_status check_descriptor(const gsig_op_descriptor *d)
{
    const bool samples = d->process_cpu || d->process_gpu, images = d->rows_cpu || d->rows_gpu;
    if (samples == images)
        return FAIL(GSIG_ERROR_INVALID, "it needs process_cpu or process_gpu, or else rows_cpu or rows_gpu");
    if (samples && (!d->dtypes || d->dtypes & ~FLOATING_DTYPES || (unsigned)d->layout > GSIG_PLANAR))
        return FAIL(GSIG_ERROR_INVALID, "dtypes must be a set of floating-point types, and layout a gsig_layout");
    if (images && d->pixels && !gsig_pixels_name((gsig_pixels)(31 - __builtin_clz(d->pixels))))
        return FAIL(GSIG_ERROR_INVALID, "pixels holds a format that this version lacks");
    if (images && d->drain)
        return FAIL(GSIG_ERROR_INVALID, "an operator on images holds no frames back, so it has no drain");
    if (d->state_size > MAX_STATE_SIZE)
        return FAIL(GSIG_ERROR_INVALID, "state_size is %zu; the limit is %zu", d->state_size, MAX_STATE_SIZE);
    return GSIG_OK;
}

static gsig_status check_option(const gsig_op_option *o, size_t state_size)
{
    static const size_t sizes[] = {
        [GSIG_OPTION_INT] = sizeof(int64_t), [GSIG_OPTION_REAL] = sizeof(double), [GSIG_OPTION_HZ] = sizeof(double),
        [GSIG_OPTION_BOOL] = sizeof(bool),   [GSIG_OPTION_CHOICE] = sizeof(int),  [GSIG_OPTION_TEXT] = sizeof(char *),
    };
    TRY(check_word("an option's name", o->name));
    if ((unsigned)o->type >= COUNT(sizes))
        return FAIL(GSIG_ERROR_INVALID, "%s has no known type", o->name);
    if (o->offset > state_size || sizes[o->type] > state_size - o->offset || o->offset % sizes[o->type])
        return FAIL(GSIG_ERROR_INVALID, "the field of %s is misaligned, or outside the %zu bytes of state_size",
                    o->name, state_size);
    if (!(o->min <= o->max))
        return FAIL(GSIG_ERROR_INVALID, "the min of %s is above its max", o->name);
    if (o->allows_auto && (o->type > GSIG_OPTION_HZ || o->min < 0))
        return FAIL(GSIG_ERROR_INVALID, "%s cannot allow auto, which is for numbers that are never negative", o->name);
    if (o->is_file && o->type != GSIG_OPTION_TEXT)
        return FAIL(GSIG_ERROR_INVALID, "%s names a file, so its type must be text", o->name);
    if (o->type != GSIG_OPTION_CHOICE)
        return GSIG_OK;
    if (!o->choices || !o->choices[0])
        return FAIL(GSIG_ERROR_INVALID, "%s has no choices", o->name);
    for (const char *const *choice = o->choices; *choice; choice++)
        TRY(check_word("a choice", *choice));
    return GSIG_OK;
}

static bool is_not_empty(const char *value)
{
    return *value;
}

static option import_option(const gsig_op_option *o)
{
    const double limit = o->type == GSIG_OPTION_INT ? MAX_WHOLE : INFINITY;
    const bool unlimited = o->min == 0 && o->max == 0;
    return (option){ .info = { .name = o->name,
                               .help = o->help ? o->help : "",
                               .type = o->type,
                               .allows_auto = o->allows_auto,
                               .min = unlimited && !o->allows_auto ? -limit : fmax(o->min, -limit),
                               .max = unlimited ? limit : fmin(o->max, limit),
                               .choices = o->choices,
                               .required = !o->value && o->type != GSIG_OPTION_BOOL },
                     .offset = offsetof(plugin_params, state) + o->offset,
                     .names_file = o->is_file ? is_not_empty : NULL };
}

static gsig_status add_option(plugin_class *c, const gsig_op_option *given, plugin_params *defaults)
{
    if (c->listed.n_options == PLUGIN_MAX_OPTIONS)
        return FAIL(GSIG_ERROR_INVALID, "it has more than %d options", PLUGIN_MAX_OPTIONS);
    TRY(check_option(given, c->descriptor.state_size));
    for (int i = 0; i < c->listed.n_options; i++)
        if (!strcmp(c->options[i].info.name, given->name))
            return FAIL(GSIG_ERROR_INVALID, "it has two options named %s", given->name);

    option *opt = &c->options[c->listed.n_options++];
    *opt = import_option(given);
    if (!given->value)
        option_unset(opt, defaults);
    else if (option_parse(opt, given->value, defaults))
        return FAIL(GSIG_ERROR_INVALID, "a default is wrong: %s", gsig_last_error());
    return GSIG_OK;
}

static gsig_status fill_class(plugin_class *c, const gsig_op_descriptor *d)
{
    TRY(check_descriptor(d));
    const size_t size = sizeof(plugin_params) + (d->state_size + sizeof(size_t) - 1) / sizeof(size_t) * sizeof(size_t);
    plugin_params *defaults = calloc(1, size);
    if (!defaults)
        return fail_memory();
    defaults->struct_size = size;
    defaults->owner = c;

    const bool images = d->rows_cpu || d->rows_gpu;
    const gsig_media media = images ? GSIG_MEDIA_IMAGES : GSIG_MEDIA_SAMPLES;
    c->descriptor = *d;
    c->listed = images ? plugin_images_class : plugin_samples_class;
    c->listed.info = (gsig_op_info){ .name = d->name,
                                     .summary = d->summary ? d->summary : "",
                                     .input = media,
                                     .output = media,
                                     .plugin = plugin_being_loaded(),
                                     .needs_gpu = !d->process_cpu && !d->rows_cpu };
    c->listed.traits = d->traits | (images || d->per_channel ? 0 : GSIG_OP_MIXES_CHANNELS);
    c->listed.options = c->options;
    c->listed.defaults = defaults;
    for (const gsig_op_option *o = d->options; o && o->name; o++)
        TRY(add_option(c, o, defaults));
    c->inner = c->listed;
    c->listed.build = images ? plugin_build_images : NULL;
    return GSIG_OK;
}

static gsig_status register_operator(const gsig_op_descriptor *given, plugin_class **added)
{
    gsig_op_descriptor d = GSIG_OP_DESCRIPTOR();
    TRY(params_import(&d, given, "gsig_op_descriptor"));
    TRY(check_word("an operator's name", d.name));
    plugin_class *c = calloc(1, sizeof(*c));
    if (!c)
        return fail_memory();

    gsig_status status = fill_class(c, &d);
    status = status ? FAIL(status, "%s: %s", d.name, gsig_last_error()) : registry_add(&c->listed);
    if (status) {
        free((void *)c->listed.defaults);
        free(c);
    } else {
        *added = c;
    }
    return status;
}

gsig_status gsig_op_register(const gsig_op_descriptor *descriptor)
{
    plugin_class *added = NULL;
    const gsig_status status = register_operator(descriptor, &added);
    return plugin_note_registration(status, added);
}
