/* A hash of all that decides a batch's results: the chain, its plugins, the files that it reads, and the options.
 *
 * Journals store it, so the keys, their order and the spelling of values can never change. An option at its default
 * adds nothing, so a new option leaves the stored hashes valid. */
#include "core/params/text.h"
#include "pipeline/batch/plan.h"
#include "pipeline/chain/coefficient_files.h"
#include "pipeline/chain/parse.h"

/* Raise this when a release corrects what a batch writes, so that resuming redoes the outputs of earlier releases. */
#define RESULTS_REVISION "2"

static void add_text(uint64_t *hash, const char *key, const char *value)
{
    if (value)
        *hash = hash_bytes(hash_text(hash_text(hash_text(*hash, key), "="), value), "", 1);
}

static void add_number(uint64_t *hash, const char *key, double value, double unset)
{
    char text[32];
    text_from_real_17(value, text, sizeof(text));
    add_text(hash, key, value == unset ? NULL : text);
}

static void add_count(uint64_t *hash, const char *key, int64_t value, int64_t unset)
{
    add_number(hash, key, (double)value, (double)unset);
}

static void add_stages(uint64_t *hash, const gsig_parsed_chain *chain)
{
    const gsig_stage *stage;
    for (int i = 0; (stage = gsig_parsed_chain_stage(chain, i)); i++) {
        add_text(hash, "stage", stage->op->name);
        for (int k = 0; k < stage->n_values; k++)
            add_text(hash, "value", stage->values[k].text ? stage->values[k].text : "");
    }
}

static void add_pipeline(uint64_t *hash, const gsig_pipeline_params *p)
{
    add_text(hash, "chain", p->chain);
    if (p->parsed_chain)
        add_stages(hash, p->parsed_chain);
    add_count(hash, "zero-phase", p->zero_phase, false);
    add_count(hash, "nan", p->nan, GSIG_NAN_KEEP);
    add_count(hash, "sample-type", p->sample_type, GSIG_SAMPLE_AUTO);
    add_number(hash, "range-low", p->range_low, 0);
    add_number(hash, "range-high", p->range_high, 0);
    add_count(hash, "block", p->block_frames, GSIG_AUTO);
    add_count(hash, "max-frames", p->max_frames, GSIG_UNKNOWN);
}

static void add_reading(uint64_t *hash, const gsig_source_params *p)
{
    add_number(hash, "rate", p->rate, GSIG_AUTO);
    add_text(hash, "columns", p->columns);
    add_text(hash, "time-column", p->time_column);
    add_text(hash, "time-unit", p->time_unit);
    add_count(hash, "regrid", p->uneven, GSIG_UNEVEN_REFUSE);
    add_text(hash, "by", p->by);
    add_text(hash, "missing", p->missing);
    add_text(hash, "delimiter", p->delimiter);
    add_text(hash, "decimal", p->decimal);
    add_count(hash, "skip-rows", p->skip_rows, 0);
    add_count(hash, "time-axis", p->time_axis, GSIG_AUTO);
    add_text(hash, "format", p->format);
    add_count(hash, "raw-channels", p->raw_channels, GSIG_AUTO);
    add_count(hash, "iq", p->iq, false);
    add_number(hash, "track", (double)p->track + 1, GSIG_AUTO + 1);
    add_count(hash, "channel", p->channel, GSIG_AUTO);
    add_count(hash, "part", p->part, 0);
    add_count(hash, "signals-only", p->signals_only, false);
}

static void add_file(uint64_t *hash, const gsig_coefficient_file *file)
{
    add_count(hash, "count", file->count, -1);
    add_count(hash, "columns", file->columns, -1);
    add_count(hash, "complex", file->is_complex, false);
    add_number(hash, "rate", file->rate, 0);
    *hash = hash_bytes(*hash, file->values, (size_t)file->count * sizeof(double));
}

/* Hashes the contents of a plugin, or of a file that a registered operator opens itself. */
static gsig_status add_contents(batch_plan *plan, const char *path)
{
    struct stat st;
    if (stat(path, &st))
        return fail_errno(path);
    if (!S_ISREG(st.st_mode))
        return FAIL(GSIG_ERROR_INVALID, "%s: a batch reads this for each input, so it must be a regular file", path);
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    char bytes[BUFSIZ];
    add_count(&plan->config_hash, "size", st.st_size, -1);
    while (!feof(file) && !ferror(file))
        plan->config_hash = hash_bytes(plan->config_hash, bytes, fread(bytes, 1, sizeof(bytes), file));
    const gsig_status status = ferror(file) ? fail_errno(path) : inputs_guard(plan, path, &st);
    fclose(file);
    return status;
}

static bool holds_coefficients(const gsig_coefficients *coefficients, const char *path)
{
    const gsig_coefficient_file *file;
    for (int i = 0; (file = gsig_coefficients_file(coefficients, i)); i++)
        if (!strcmp(file->path, path))
            return true;
    return false;
}

static gsig_status add_registered_operators(batch_plan *plan, const gsig_parsed_chain *chain)
{
    const gsig_stage *stage;
    for (int i = 0; (stage = gsig_parsed_chain_stage(chain, i)); i++) {
        plan->needs_gpu |= stage->op->needs_gpu;
        if (stage->op->plugin)
            TRY(add_contents(plan, stage->op->plugin));
    }
    const char *path;
    for (int i = 0; (path = gsig_parsed_chain_file(chain, i)); i++)
        if (!holds_coefficients(plan->options.pipeline.coefficients, path))
            TRY(add_contents(plan, path));
    return GSIG_OK;
}

static gsig_status make_hash(batch_plan *plan, const gsig_parsed_chain *chain)
{
    gsig_pipeline_params *pipeline = &plan->options.pipeline;
    if (!pipeline->coefficients) {
        TRY(coefficients_read(chain, &plan->coefficients));
        pipeline->coefficients = plan->coefficients;
    }
    uint64_t *hash = &plan->config_hash;
    *hash = HASH_START;
    add_text(hash, "revision", RESULTS_REVISION);
    add_pipeline(hash, pipeline);
    add_reading(hash, &plan->options.reading);

    const gsig_coefficient_file *file;
    for (int i = 0; (file = gsig_coefficients_file(pipeline->coefficients, i)); i++) {
        struct stat st;
        add_file(hash, file);
        TRY(stat(file->path, &st) ? fail_errno(file->path) : inputs_guard(plan, file->path, &st));
    }
    return add_registered_operators(plan, chain);
}

gsig_status config_hash_make(batch_plan *plan)
{
    gsig_pipeline_params *pipeline = &plan->options.pipeline;
    const gsig_parsed_chain *chain = pipeline->parsed_chain;
    TRY(chain_parse_unless_given(pipeline->chain, &chain, &plan->parsed_chain));
    TRY(make_hash(plan, chain));
    pipeline->chain = NULL;
    pipeline->parsed_chain = chain;
    return GSIG_OK;
}
