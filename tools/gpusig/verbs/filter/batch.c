/* gpusig filter --out-dir: what a batch prints as it goes, and its exit code. */
#include "verbs/filter/filter.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct display {
    const cli_common *common;
    gsig_batch *batch;
    bool prints_paths; /* else the report's lines take their place */
    cli_progress progress;
} display;

static gsig_status parse_shard(const char *text, gsig_batch_params *params)
{
    char *end;
    params->shard = strtoll(text, &end, 10);
    params->shards = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || params->shard < 1 || params->shard > params->shards)
        return FAIL(GSIG_ERROR_INVALID, "--shard takes I/N with I from 1 to N, such as 3/8, not '%s'", text);
    return GSIG_OK;
}

static void cancel_on_signal(const display *d)
{
    if (cli_deferred_signal())
        gsig_batch_cancel(d->batch);
}

/* Not every message names its file: a message about the chain does not. */
static void print_message(const char *kind, const char *input, const char *message)
{
    const size_t length = strlen(input);
    const bool named = !strncmp(message, input, length) && strchr(":,", message[length]);
    cli_error(CLI_FAILED, "%s%s%s%s", kind, named ? "" : input, named ? "" : ": ", message);
}

static void show_result(void *user, const gsig_batch_result *result)
{
    display *d = user;
    if (result->n_warnings || result->error || (d->progress.shown && isatty(STDOUT_FILENO)))
        cli_progress_end(&d->progress);
    for (int i = 0; i < result->n_warnings; i++)
        print_message("warning: ", result->input, result->warnings[i]);
    if (result->error)
        print_message("", result->input, result->error);
    if (result->status == GSIG_BATCH_DONE && d->prints_paths)
        cli_announce(d->common, result->output);
    cancel_on_signal(d);
}

static void show_progress(void *user, const gsig_batch_stats *stats)
{
    display *d = user;
    d->progress.total = stats->to_run;
    cli_progress_bar(&d->progress, stats->progress, stats->done + stats->failed);
    cancel_on_signal(d);
}

static void print_count(int64_t count, const char *what)
{
    if (count)
        fprintf(stderr, ", %" PRId64 " %s", count, what);
}

static void print_summary(const gsig_batch_params *params, const gsig_batch_stats *s, double seconds)
{
    fprintf(stderr, "gpusig: %" PRId64 " of %" PRId64 " done", s->done, s->done + s->skipped + s->failed + s->stopped);
    print_count(s->skipped, "skipped as up to date");
    print_count(s->failed, "failed");
    print_count(s->stopped, "left for --resume");
    print_count(s->warned, "with warnings");
    fprintf(stderr, "; %.2f s on %s", seconds, s->devices);
    if (params->shards > 1)
        fprintf(stderr, "; shard %" PRId64 "/%" PRId64 " of %" PRId64 " inputs", params->shard, params->shards,
                s->inputs);
    if (s->ignored)
        fprintf(stderr, "; %" PRId64 " skipped in folders (hidden, of no known type%s)", s->ignored,
                params->recursive ? "" : ", or folders without --recursive");
    fputc('\n', stderr);
}

static void print_stats(const gsig_batch_stats *s)
{
    fprintf(stderr,
            "  %" PRId64 " frames, -j %d; ms busy: read %.1f, upload %.1f, compute %.1f, download %.1f, write %.1f\n",
            s->frames_in, s->workers, 1e3 * s->read, 1e3 * s->upload, 1e3 * s->compute, 1e3 * s->download,
            1e3 * s->write);
}

static cli_exit run(display *d, const gsig_batch_params *params, double began)
{
    d->progress = cli_progress_begin(d->common, NULL, 0, 0);
    cli_defer_signals();
    const gsig_status status = gsig_batch_run(d->batch);
    cli_progress_end(&d->progress);
    const cli_exit code = status == GSIG_ERROR_CANCELLED ? CLI_INTERRUPTED : cli_report(status);

    const gsig_batch_stats *stats = gsig_batch_get_stats(d->batch);
    if (stats->workers && (!d->common->quiet || stats->failed || stats->stopped))
        print_summary(params, stats, cli_now() - began);
    if (stats->workers && d->common->stats)
        print_stats(stats);
    return code ? code : cli_batch_exit(stats);
}

cli_exit filter_run_batch(const cli_common *common, const filter_arguments *args, const gsig_pipeline_params *pipeline)
{
    const double began = cli_now();
    const gsig_source_params reading = cli_source_params(common, NULL);
    display d = { .common = common, .prints_paths = !args->report || !cli_is_stdout(args->report) };
    gsig_batch_params params =
        GSIG_BATCH_PARAMS(.inputs = (const char *const *)common->operands + 1, .n_inputs = common->n_operands - 1,
                          .files_from = args->files_from, .recursive = args->recursive, .out_dir = args->out_dir,
                          .pipeline = pipeline, .reading = &reading, .device = common->device, .jobs = args->jobs,
                          .resume = args->resume, .report = args->report, .result = show_result,
                          .progress = show_progress, .user = &d);
    cli_exit code = cli_report(args->shard ? parse_shard(args->shard, &params) : GSIG_OK);
    if (!code)
        code = cli_plan_batch(&params, &d.batch);
    if (!code)
        code = run(&d, &params, began);
    gsig_batch_destroy(d.batch);
    return code;
}
