/* The verb `spectrogram` over all its inputs, as a batch with its own job. */
#include "verbs/spectrogram/spectrogram.h"

/* Returns the plan's output, or else NAME.spectrogram.png in the current folder; NULL if memory ran out. */
static char *name_output(const spectrogram_plan *plan, const char *input)
{
    return plan->output ? strdup(plan->output) : cli_output_name(input, "spectrogram", spectrogram_types[plan->type]);
}

static gsig_status run_job(void *user, const char *input, const char *output)
{
    spectrogram_batch *batch = user;
    const gsig_status status = spectrogram_convert(batch, input, output);
    batch->remaining--;
    batch->latest = cli_report(status);
    if (!status)
        cli_announce(batch->common, output);
    return status;
}

/* One file at a time, since the files share a context that has every core, and the fonts' caches. */
static cli_exit run(const cli_common *common, const spectrogram_plan *plan, char *const *outputs)
{
    const int count = common->n_operands;
    spectrogram_batch shared = { .common = common, .plan = plan, .remaining = count };
    gsig_batch *batch;
    cli_exit code = cli_plan_batch(&GSIG_BATCH_PARAMS(.inputs = (const char *const *)common->operands,
                                                      .n_inputs = count, .outputs = (const char *const *)outputs,
                                                      .job = run_job, .user = &shared, .jobs = 1),
                                   &batch);
    if (code)
        return code;
    const gsig_status status = gsig_batch_run(batch);
    const gsig_batch_stats *stats = gsig_batch_get_stats(batch);
    if (shared.latest && (count == 1 || shared.latest == CLI_NO_GPU))
        code = shared.latest;
    else if (status)
        code = cli_report(status);
    else if (stats->failed)
        code = cli_error(cli_batch_exit(stats), "%d of %d inputs failed", (int)stats->failed, count);
    gsig_batch_destroy(batch);
    gsig_context_destroy(shared.ctx);
    plot_fonts_release_caches();
    return code;
}

cli_exit spectrogram_run_batch(const cli_common *common, const spectrogram_plan *plan)
{
    const int count = common->n_operands;
    if (count > 1 && plan->output)
        return cli_error(CLI_USAGE, "-o names one output, but there are %d inputs", count);

    char **outputs = calloc((size_t)count, sizeof(*outputs));
    int named = 0;
    while (outputs && named < count && (outputs[named] = name_output(plan, common->operands[named])))
        named++;
    const cli_exit code = named < count ? cli_report(fail_memory()) : run(common, plan, outputs);
    for (int i = 0; i < named; i++)
        free(outputs[i]);
    free(outputs);
    return code;
}
