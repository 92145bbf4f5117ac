/* The list of operators, and creating one from text. */
#include "pipeline/chain/registry.h"
#include "core/params/text.h"
#include "signal/image/image_op.h"
#include "signal/mel/mel.h"
#include "signal/radio/radio.h"
#include "signal/smooth/operators.h"
#include "signal/spectral/segments.h"

#include <gpusig/plugin.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const op_class *const built_in[] = {
    &op_am_demod,      &op_bandpass, &op_bandstop,       &op_bilateral,  &op_blur,     &op_channelize,
    &op_convolve_file, &op_copy,     &op_crop,           &op_deemphasis, &op_denoise,  &op_equalize,
    &op_fir_file,      &op_fm_demod, &op_format,         &op_gain,       &op_highpass, &op_lowpass,
    &op_medfilt,       &op_median,   &op_melspectrogram, &op_mfcc,       &op_notch,    &op_resample,
    &op_rotate,        &op_savgol,   &op_scale,          &op_sharpen,    &op_shift,    &op_sobel,
    &op_sonogram,      &op_sos_file, &op_spectrogram,    &op_stft,       &op_welch,    &op_wiener,
};

/* An info is the first member of its class. */
static const op_class *class_of(const gsig_op_info *info)
{
    return (const op_class *)info;
}

/*
 * The operator classes, sorted by name. The first registration moves the list to the heap. A class is never freed,
 * even once it is removed.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const op_class *const *classes = built_in;
static int n_classes = COUNT(built_in);

static gsig_status insert(const op_class *class)
{
    const char *name = class->info.name;
    int place = 0;
    while (place < n_classes && strcmp(classes[place]->info.name, name) < 0)
        place++;
    if (place < n_classes && !strcmp(classes[place]->info.name, name)) {
        const char *owner = classes[place]->info.plugin ? classes[place]->info.plugin : "this program";
        for (int i = 0; i < COUNT(built_in); i++)
            owner = classes[place] == built_in[i] ? "a built-in operator" : owner;
        return FAIL(GSIG_ERROR_INVALID, "the name '%s' is in use by %s", name, owner);
    }

    const op_class **longer = malloc((size_t)(n_classes + 1) * sizeof(const op_class *));
    if (!longer)
        return fail_memory();
    for (int i = 0; i <= n_classes; i++)
        longer[i] = i == place ? class : classes[i - (i > place)];
    if (classes != built_in)
        free((void *)classes);
    classes = longer;
    n_classes++;
    return GSIG_OK;
}

gsig_status registry_add(const op_class *class)
{
    pthread_mutex_lock(&lock);
    const gsig_status status = insert(class);
    pthread_mutex_unlock(&lock);
    return status;
}

void registry_remove(const op_class *class)
{
    pthread_mutex_lock(&lock);
    int kept = 0;
    for (int i = 0; i < n_classes; i++)
        if (classes[i] != class)
            ((const op_class **)classes)[kept++] = classes[i];
    n_classes = kept;
    pthread_mutex_unlock(&lock);
}

const gsig_op_info *gsig_op_info_at(int index)
{
    gsig_plugin_load(NULL); /* the list is still useful if a plugin fails to load */
    pthread_mutex_lock(&lock);
    const gsig_op_info *info = index >= 0 && index < n_classes ? &classes[index]->info : NULL;
    pthread_mutex_unlock(&lock);
    return info;
}

/* Finds no operator if a plugin failed to load, since that plugin may have been meant to provide the name. */
const gsig_op_info *gsig_op_info_find(const char *name)
{
    if (gsig_plugin_load(NULL))
        return NULL;
    suggestion nearest = { .typed = name ? name : "" };
    const gsig_op_info *found = NULL;
    pthread_mutex_lock(&lock);
    for (int i = 0; !found && i < n_classes; i++)
        found = strcmp(nearest.typed, classes[i]->info.name) ? NULL : &classes[i]->info;
    for (int i = 0; !found && i < n_classes; i++)
        suggestion_offer(&nearest, classes[i]->info.name);
    pthread_mutex_unlock(&lock);
    if (!found)
        gsig_fail(GSIG_ERROR_INVALID, "there is no operator '%s'%s", nearest.typed, suggestion_hint(&nearest));
    return found;
}

const gsig_option_info *gsig_op_option_at(const gsig_op_info *info, int index)
{
    return index >= 0 && index < class_of(info)->n_options ? &class_of(info)->options[index].info : NULL;
}

void gsig_op_option_default(const gsig_op_info *info, int index, char *text, size_t size)
{
    if (gsig_op_option_at(info, index))
        option_print(&class_of(info)->options[index], class_of(info)->defaults, text, size);
    else if (size)
        *text = 0;
}

const op_class *registry_find(const char *name)
{
    return class_of(gsig_op_info_find(name));
}

const option *registry_find_option(const op_class *class, const char *key)
{
    suggestion nearest = { .typed = key };
    for (int i = 0; i < class->n_options; i++) {
        if (!strcmp(key, class->options[i].info.name))
            return &class->options[i];
        suggestion_offer(&nearest, class->options[i].info.name);
    }
    gsig_fail(GSIG_ERROR_INVALID, "there is no option '%s'%s", key, suggestion_hint(&nearest));
    return NULL;
}

gsig_status registry_copy_params(const op_class *class, const void *from, void **params)
{
    const size_t size = *(const size_t *)class->defaults;
    *params = malloc(size);
    if (!*params)
        return fail_memory();
    memcpy(*params, from, size);
    return GSIG_OK;
}

static gsig_status apply_setting(const op_class *class, const gsig_setting *setting, void *params)
{
    if (!setting->key || !setting->value)
        return FAIL(GSIG_ERROR_INVALID, "a setting's key or value is NULL");
    const option *opt = registry_find_option(class, setting->key);
    return opt ? option_parse(opt, setting->value, params) : GSIG_ERROR_INVALID;
}

gsig_status registry_read_settings(const op_class *class, const gsig_setting *settings, int n_settings, void **params)
{
    TRY(registry_copy_params(class, class->defaults, params));
    for (int i = 0; i < n_settings; i++)
        if (apply_setting(class, &settings[i], *params))
            return FAIL(GSIG_ERROR_INVALID, "%s: %s", class->info.name, gsig_last_error());
    return GSIG_OK;
}

gsig_status gsig_op_create(gsig_context *ctx, const char *name, const gsig_setting *settings, int n_settings,
                           const gsig_format *input, gsig_op **op)
{
    *op = NULL;
    const op_class *class = registry_find(name);
    void *params = NULL;
    gsig_status status = class ? registry_read_settings(class, settings, n_settings, &params) : GSIG_ERROR_INVALID;
    status = status ? status : op_create(ctx, class, params, input, op);
    free(params);
    return status;
}
