/* gpusig filter -o: one recording, with its progress line, warnings, --stats and --plot. */
#include "verbs/filter/filter.h"
#include "verbs/filter/plot/filter_plot.h"

static void show_progress(void *user, const gsig_file_job_stats *stats)
{
    cli_progress *progress = user;
    progress->total = stats->length;
    progress->rate = stats->rate;
    cli_progress_update(progress, stats->done);
}

static void print_stats(const gsig_file_job *job, const char *name)
{
    const gsig_file_job_stats *stats = gsig_file_job_get_stats(job);
    const gsig_pipeline *pipeline = gsig_file_job_get_pipeline(job);
    cli_print_stats(name, stats->rate, stats->seconds, gsig_file_job_get_context(job), stats->startup,
                    gsig_pipeline_get_stats(pipeline));
    cli_printf(stderr, "  chain     %s\n", gsig_chain_describe(gsig_pipeline_get_op(pipeline)));
}

/* Sets `*job` for the caller to destroy. */
static gsig_status run_job(const cli_common *common, const gsig_pipeline_params *pipeline, gsig_file_job **job)
{
    const char *name = strcmp(pipeline->input, "-") ? pipeline->input : "standard input";
    gsig_source_params reading = cli_source_params(common, NULL);
    reading.strict = true;
    cli_progress progress = cli_progress_begin(common, basename(name), GSIG_UNKNOWN, 0);
    TRY(gsig_file_job_create(&GSIG_FILE_JOB_PARAMS(.pipeline = pipeline, .reading = &reading, .device = common->device,
                                                   .progress = show_progress, .user = &progress),
                             job));
    const gsig_status status = gsig_file_job_run(*job, NULL);
    cli_progress_end(&progress);
    for (int i = 0; gsig_file_job_warning(*job, i); i++)
        cli_warn("%s", gsig_file_job_warning(*job, i));
    if (!status && common->stats)
        print_stats(*job, name);
    return status;
}

cli_exit filter_run_single(const cli_common *common, const filter_arguments *args, gsig_pipeline_params pipeline)
{
    cli_drain_on_signal();
    gsig_file_job *job = NULL;
    filter_plot *plot = NULL;
    pipeline.input = common->operands[1];
    pipeline.output = args->output;
    gsig_status status = args->plot ? filter_plot_create(args->plot, &pipeline, &plot) : GSIG_OK;
    if (!status)
        status = run_job(common, &pipeline, &job);
    if (!status && args->plot)
        status = filter_plot_write(plot);
    const cli_exit code = cli_report(status);
    if (!code)
        cli_announce(common, args->output);
    if (!code && args->plot && strcmp(args->output, "-") != 0)
        cli_announce(common, args->plot);
    gsig_file_job_destroy(job);
    filter_plot_destroy(plot);
    return code;
}
