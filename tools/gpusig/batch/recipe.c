/* A hash of all that decides a batch's results: the chain, the files that it reads, and the flags. */
#include "batch/plan.h"

/* Raise this when a release corrects what `filter` writes, so that --resume redoes the outputs of earlier releases. */
#define RESULTS_REVISION "2"

/* A flag that is not given adds nothing, so that a new one leaves the stored hashes valid. */
static void add_text(batch_plan *plan, const char *key, const char *value)
{
    if (value)
        plan->recipe = hash_bytes(hash_text(hash_text(hash_text(plan->recipe, key), "="), value), "", 1);
}

static void add_number(batch_plan *plan, const char *key, double value, double unset)
{
    char text[32];
    snprintf(text, sizeof(text), "%.17g", value);
    add_text(plan, key, value == unset ? NULL : text);
}

static void add_reading_flag(batch_plan *plan, const cli_flag *flag)
{
    static const cli_common defaults = { .source = { GSIG_SOURCE_DEFAULTS } };
    const void *value = (const char *)plan->common + flag->offset, *unset = (const char *)&defaults + flag->offset;
    if (flag->type == CLI_TEXT)
        add_text(plan, flag->name, *(const char *const *)value);
    else if (flag->type == CLI_SWITCH)
        add_number(plan, flag->name, *(const bool *)value, *(const bool *)unset);
    else if (flag->type == CLI_CHOICE)
        add_number(plan, flag->name, *(const int *)value, *(const int *)unset);
    else if (flag->type == CLI_INT)
        add_number(plan, flag->name, (double)*(const int64_t *)value, (double)*(const int64_t *)unset);
    else
        add_number(plan, flag->name, *(const double *)value, *(const double *)unset);
}

static void add_flags(batch_plan *plan)
{
    const gsig_pipeline_params *p = plan->params;
    add_text(plan, "revision", RESULTS_REVISION);
    add_text(plan, "chain", p->chain);
    add_number(plan, "zero-phase", p->zero_phase, false);
    add_number(plan, "nan", p->nan, GSIG_NAN_KEEP);
    add_number(plan, "sample-type", p->sample_type, GSIG_SAMPLE_AUTO);
    add_number(plan, "range-low", p->range_low, 0);
    add_number(plan, "range-high", p->range_high, 0);
    add_number(plan, "block", (double)p->block_frames, GSIG_AUTO);
    add_number(plan, "rate", plan->common->rate, GSIG_AUTO);
    for (int i = 0; i < cli_reading_flags.count; i++)
        add_reading_flag(plan, &cli_reading_flags.flags[i]);
}

static gsig_status add_file(batch_plan *plan, const gsig_coefficient_file *file)
{
    add_number(plan, "count", (double)file->count, -1);
    add_number(plan, "columns", file->columns, -1);
    add_number(plan, "complex", file->is_complex, false);
    add_number(plan, "rate", file->rate, 0);
    plan->recipe = hash_bytes(plan->recipe, file->values, (size_t)file->count * sizeof(double));

    struct stat st;
    return stat(file->path, &st) ? fail_errno(file->path) : inputs_guard(plan, file->path, &st);
}

gsig_status recipe_make(batch_plan *plan)
{
    TRY(gsig_coefficients_read(plan->params->chain, &plan->coefficients));
    plan->params->coefficients = plan->coefficients;
    plan->recipe = HASH_START;
    add_flags(plan);
    for (int i = 0; gsig_coefficients_file(plan->coefficients, i); i++)
        TRY(add_file(plan, gsig_coefficients_file(plan->coefficients, i)));
    return GSIG_OK;
}
