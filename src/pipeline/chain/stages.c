/* A parsed chain: adding stages, and listing them. */
#include "pipeline/chain/stages.h"
#include "pipeline/chain/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gsig_status gsig_parsed_chain_create_empty(gsig_parsed_chain **chain)
{
    return (*chain = calloc(1, sizeof(**chain))) ? GSIG_OK : fail_memory();
}

static void keep_first(gsig_parsed_chain *chain, int count)
{
    while (chain->count > count) {
        chain_stage *stage = chain->stages[--chain->count];
        for (int i = 0; i < stage->class->n_options; i++)
            free((char *)stage->values[i].text);
        free(stage->params);
        free(stage);
    }
}

void gsig_parsed_chain_destroy(gsig_parsed_chain *chain)
{
    if (!chain)
        return;
    keep_first(chain, 0);
    free(chain->text);
    free(chain);
}

static op_effects effects_of(const op_class *class, const void *params)
{
    op_effects e = { .name = class->info.name, .traits = class->traits };
    if (class->info.output == GSIG_MEDIA_SPECTRA) /* a density is per hertz */
        e.traits |= GSIG_OP_NEEDS_RATE | GSIG_OP_CHANGES_UNIT | GSIG_OP_CHANGES_RATE;
    for (int i = 0; i < class->n_options; i++)
        if (class->options[i].info.type == GSIG_OPTION_HZ)
            e.traits |= GSIG_OP_NEEDS_RATE;
    if (class->effects)
        class->effects(params, &e);
    return e;
}

/* Fills in a value from the stage's params, and makes the params of a text option point at the stage's own copy. */
static gsig_status keep_value(chain_stage *stage, int index)
{
    const option *opt = &stage->class->options[index];
    const char *text = opt->info.type == GSIG_OPTION_TEXT ? option_text(opt, stage->params) : NULL;
    char printed[OPTION_TEXT_SIZE];
    option_print(opt, stage->params, printed, sizeof(printed));
    gsig_option_value *value = &stage->values[index];
    *value = (gsig_option_value){ strdup(text ? text : printed), option_number(opt, stage->params) };
    if (!value->text)
        return fail_memory();
    return text ? option_parse(opt, value->text, stage->params) : GSIG_OK;
}

gsig_status chain_add(gsig_parsed_chain *chain, const op_class *class, const void *params, int64_t place)
{
    if (chain->count == CHAIN_MAX_STAGES)
        return FAIL(GSIG_ERROR_INVALID, "a chain has at most %d stages", CHAIN_MAX_STAGES);
    for (int i = 0; i < class->n_options; i++)
        if (option_check(&class->options[i], params))
            return FAIL(GSIG_ERROR_INVALID, "%s: %s", class->info.name, gsig_last_error());

    chain_stage *stage = calloc(1, sizeof(*stage) + (size_t) class->n_options * sizeof(*stage->values));
    if (!stage)
        return fail_memory();
    chain->stages[chain->count++] = stage;
    stage->class = class;
    stage->place = place;
    stage->effects = effects_of(class, params);
    stage->info = (gsig_stage){ &class->info, stage->values, class->n_options, stage->effects.traits };
    gsig_status status = registry_copy_params(class, params, &stage->params);
    for (int i = 0; !status && i < class->n_options; i++)
        status = keep_value(stage, i);
    if (status)
        keep_first(chain, chain->count - 1);
    return status;
}

gsig_status gsig_parsed_chain_append(gsig_parsed_chain *chain, const char *name, const gsig_setting *settings,
                                     int n_settings)
{
    const op_class *class = registry_find(name);
    void *params = NULL;
    gsig_status status = class ? registry_read_settings(class, settings, n_settings, &params) : GSIG_ERROR_INVALID;
    status = status ? status : chain_add(chain, class, params, -1);
    free(params);
    return status;
}

gsig_status gsig_parsed_chain_extend(gsig_parsed_chain *chain, const gsig_parsed_chain *other)
{
    const int before = chain->count, added = other->count; /* `other` may be `chain` */
    const int64_t offset = chain->text ? (int64_t)strlen(chain->text) + 1 : 0;
    char *text = NULL;
    if (other->text && asprintf(&text, "%s%s%s", offset ? chain->text : "", offset ? "," : "", other->text) < 0)
        return fail_memory();
    for (int i = 0; i < added; i++) {
        const chain_stage *stage = other->stages[i];
        const gsig_status status =
            chain_add(chain, stage->class, stage->params, stage->place < 0 ? -1 : offset + stage->place);
        if (status) {
            keep_first(chain, before);
            free(text);
            return status;
        }
    }
    if (text) {
        free(chain->text);
        chain->text = text;
    }
    return GSIG_OK;
}

const gsig_stage *gsig_parsed_chain_stage(const gsig_parsed_chain *chain, int index)
{
    return index >= 0 && index < chain->count ? &chain->stages[index]->info : NULL;
}

const char *gsig_parsed_chain_file(const gsig_parsed_chain *chain, int index)
{
    for (int s = 0; s < chain->count; s++) {
        const chain_stage *stage = chain->stages[s];
        for (int i = 0; i < stage->class->n_options; i++) {
            const option *opt = &stage->class->options[i];
            if (opt->names_file && opt->names_file(stage->values[i].text) && !index--)
                return stage->values[i].text;
        }
    }
    return NULL;
}

unsigned gsig_parsed_chain_traits(const gsig_parsed_chain *chain)
{
    unsigned traits = 0;
    for (int i = 0; i < chain->count; i++)
        traits |= chain->stages[i]->info.traits;
    return traits;
}

const char *chain_find_trait(const gsig_parsed_chain *chain, gsig_op_trait trait)
{
    for (int i = 0; i < chain->count; i++)
        if (chain->stages[i]->info.traits & trait)
            return chain->stages[i]->effects.name;
    return NULL;
}

gsig_status chain_processing(const gsig_parsed_chain *chain, processing *described)
{
    *described = (processing){ .known = true, .copies = true };
    for (int i = 0; i < chain->count; i++)
        TRY(processing_add_step(described, &chain->stages[i]->effects));
    const char *path;
    for (int i = 0; (path = gsig_parsed_chain_file(chain, i)); i++)
        TRY(processing_add_file(described, path));
    return GSIG_OK;
}
