/* The verb `filter` on one input. All that can be checked is, before a device starts. */
#include "filter.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MANY_CHANNELS 256 /* with fewer frames than these, an array is likely to be on its side */

typedef struct job {
    filter_batch *batch;
    const char *name; /* of the input, in messages */
    gsig_source *source;
    gsig_pipeline *pipeline;
    cli_progress progress;
    double startup; /* seconds */
} job;

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* 0 if the input has none. */
static double true_rate(const job *j)
{
    return gsig_source_describe(j->source)->has_rate ? gsig_source_format(j->source)->rate : 0;
}

static gsig_status start(job *j)
{
    filter_batch *batch = j->batch;
    const double began = cli_now();
    gsig_status status = GSIG_OK;
    if (!batch->ctx) {
        const double work =
            cli_work(j->source, gsig_pipeline_get_op(j->pipeline), gsig_source_format(j->source)->length);
        status = gsig_context_create(
            &GSIG_CONTEXT_PARAMS(.device = batch->common->device, .work = work * batch->remaining), &batch->ctx);
    }
    if (!status)
        status = gsig_pipeline_start(j->pipeline, batch->ctx);
    j->startup = cli_now() - began;
    return status;
}

/* Zero phase reads everything and only then writes, so each is half of the job. */
static void show_progress(void *user, const gsig_pipeline_stats *stats)
{
    job *j = user;
    const gsig_op *op = gsig_pipeline_get_op(j->pipeline);
    const double written = (double)stats->frames_out * gsig_op_input_format(op)->rate / gsig_op_output_format(op)->rate;
    cli_progress_update(&j->progress,
                        j->batch->params.zero_phase ? (stats->frames_in + (int64_t)written) / 2 : stats->frames_in);
}

static gsig_status run(job *j)
{
    j->progress =
        cli_progress_begin(j->batch->common, basename(j->name), gsig_source_format(j->source)->length, true_rate(j));
    const gsig_status status = gsig_pipeline_run(j->pipeline);
    cli_progress_end(&j->progress);
    return status;
}

static void warn_of_shape(const job *j)
{
    const gsig_format *format = gsig_source_format(j->source);
    if (format->channels >= MANY_CHANNELS && format->length >= 0 && format->length < MANY_CHANNELS)
        cli_warn("%s: read as %" PRId64 " frame%s of %d channels; an array is (frames, channels)", j->name,
                 format->length, plural(format->length), format->channels);
}

static void warn_of_gaps(const job *j, const gsig_gaps_info *gaps)
{
    static const char *const fates[] = {
        [GSIG_NAN_KEEP] = "kept as NaN",
        [GSIG_NAN_INTERP] = "interpolated",
        [GSIG_NAN_ZERO] = "set to zero",
        [GSIG_NAN_PASS] = "left in place",
    };
    const bool forced = gaps->nan == GSIG_NAN_INTERP && j->batch->params.nan == GSIG_NAN_KEEP;
    const bool spectra = gsig_op_output_format(gsig_pipeline_get_op(j->pipeline))->media == GSIG_MEDIA_SPECTRA;
    const char *reason = spectra ? ", since an IIR filter would spread it" : ", since the output cannot hold NaN";
    char time[48] = "";
    if (true_rate(j) > 0)
        snprintf(time, sizeof(time), " (%.9g s)", (double)gaps->first_frame / true_rate(j));
    cli_warn("%s: %" PRId64 " gap%s of NaN or Inf, %" PRId64
             " sample%s in all, the first in channel %d at frame %" PRId64 "%s: %s%s",
             j->name, gaps->count, plural(gaps->count), gaps->samples, plural(gaps->samples), gaps->first_channel + 1,
             gaps->first_frame, time, fates[gaps->nan], forced ? reason : "");
}

static void report(const job *j, const char *output, double seconds)
{
    const gsig_pipeline_stats *stats = gsig_pipeline_get_stats(j->pipeline);
    if (stats->gaps && stats->gaps->count)
        warn_of_gaps(j, stats->gaps);
    if (stats->clipped)
        cli_warn("%s: %" PRId64 " sample%s clipped; add gain=-DB to the chain, or write a .wav with --sample-type f32",
                 strcmp(output, "-") ? output : "standard output", stats->clipped, plural(stats->clipped));
    if (j->batch->params.zero_phase && !isinf(gsig_op_latency(gsig_pipeline_get_op(j->pipeline))))
        cli_warn("--zero-phase changes only IIR filters, and the chain has none");
    if (!j->batch->common->stats)
        return;
    cli_print_stats(j->name, true_rate(j), seconds, j->batch->ctx, j->startup, stats);
    fprintf(stderr, "  chain     %s\n", gsig_chain_describe(gsig_pipeline_get_op(j->pipeline)));
}

gsig_status filter_convert(filter_batch *batch, const char *input, const char *output)
{
    const double began = cli_now();
    job j = { .batch = batch, .name = strcmp(input, "-") ? input : "standard input" };
    gsig_source_params reading = cli_source_params(batch->common, input);
    reading.rate_optional = true;
    gsig_status status = gsig_source_open(&reading, &j.source);
    if (status)
        return status;
    warn_of_shape(&j);

    gsig_pipeline_params params = batch->params;
    params.source = j.source;
    params.output = output;
    params.progress = show_progress;
    params.user = &j;
    status = gsig_pipeline_create(NULL, &params, &j.pipeline);
    if (!status)
        status = start(&j);
    if (!status)
        status = run(&j);
    cli_warn_about(j.source);
    if (!status)
        report(&j, output, cli_now() - began);
    gsig_pipeline_destroy(j.pipeline);
    gsig_source_close(j.source);
    return status;
}
