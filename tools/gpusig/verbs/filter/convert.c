/* The verb `filter` on one input. All that can be checked is, before a device starts. */
#include "verbs/filter/filter.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct conversion {
    filter_job *job;
    const char *name; /* of the input, in messages */
    gsig_source *source;
    gsig_pipeline *pipeline;
    cli_progress progress;
    double startup; /* seconds */
} conversion;

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

__attribute__((format(printf, 2, 3))) static void warn(const conversion *c, const char *format, ...)
{
    char message[2 * PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    if (c->job->warn)
        c->job->warn(c->job->user, message);
    else
        cli_warn("%s", message);
}

/* 0 if the input has none. */
static double true_rate(const conversion *c)
{
    return gsig_source_describe(c->source)->has_rate ? gsig_source_format(c->source)->rate : 0;
}

/* `job` is NULL for an input that is only looked at. */
static gsig_status open_input(const cli_common *common, const char *input, const filter_job *job, gsig_source **source)
{
    gsig_source_params reading = cli_source_params(common, input);
    reading.rate_optional = true;
    reading.output = job ? job->output : NULL;
    reading.strict = job && !job->warn;
    return gsig_source_open(&reading, source);
}

static gsig_status start(conversion *c)
{
    filter_job *job = c->job;
    const double began = cli_now();
    gsig_status status = GSIG_OK;
    if (!job->ctx) {
        const double work =
            cli_work(c->source, gsig_pipeline_get_op(c->pipeline), gsig_source_format(c->source)->length);
        status = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = job->common->device, .work = work), &job->ctx);
    }
    if (!status)
        status = gsig_pipeline_start(c->pipeline, job->ctx);
    c->startup = cli_now() - began;
    return status;
}

/* Zero phase reads everything and only then writes, so each is half of the job. */
static void show_progress(void *user, const gsig_pipeline_stats *stats)
{
    conversion *c = user;
    const filter_job *job = c->job;
    const gsig_op *op = gsig_pipeline_get_op(c->pipeline);
    const double written = (double)stats->frames_out * gsig_op_input_format(op)->rate / gsig_op_output_format(op)->rate;
    const int64_t frames = job->params->zero_phase ? (stats->frames_in + (int64_t)written) / 2 : stats->frames_in;
    const int64_t total = c->progress.total;
    if (!job->advance)
        cli_progress_update(&c->progress, frames);
    else if (!job->advance(job->user, total > 0 ? fmin((double)frames / (double)total, 1) : 0))
        gsig_pipeline_cancel(c->pipeline);
}

static gsig_status run(conversion *c)
{
    c->progress =
        cli_progress_begin(c->job->common, basename(c->name), gsig_source_format(c->source)->length, true_rate(c));
    if (c->job->watch)
        c->job->watch(c->job->user, c->pipeline);
    const gsig_status status = gsig_pipeline_run(c->pipeline);
    if (c->job->watch)
        c->job->watch(c->job->user, NULL);
    cli_progress_end(&c->progress);
    return status;
}

/* In a batch, --rate is often meant only for the files that have none. */
static void warn_of_rate(const conversion *c)
{
    const double own = gsig_source_describe(c->source)->file_rate;
    if (c->job->warn && own > 0 && fabs(true_rate(c) / own - 1) > 0.05 && !c->job->common->regrid)
        warn(c, "%s: its own rate is %.9g Hz, but --rate has it read as %.9g Hz", c->name, own, true_rate(c));
}

static void warn_of_gaps(const conversion *c, const gsig_gaps_info *gaps)
{
    static const char *const fates[] = {
        [GSIG_NAN_KEEP] = "kept as NaN",
        [GSIG_NAN_INTERP] = "interpolated",
        [GSIG_NAN_ZERO] = "set to zero",
        [GSIG_NAN_PASS] = "left in place",
    };
    const bool forced = gaps->nan == GSIG_NAN_INTERP && c->job->params->nan == GSIG_NAN_KEEP;
    const bool spectra = gsig_op_output_format(gsig_pipeline_get_op(c->pipeline))->media == GSIG_MEDIA_SPECTRA;
    const char *reason = spectra ? ", since the chain would spread it" : ", since the output cannot hold NaN";
    char time[48] = "";
    if (true_rate(c) > 0)
        snprintf(time, sizeof(time), " (%.9g s)", (double)gaps->first_frame / true_rate(c));
    warn(c,
         "%s: %" PRId64 " gap%s of NaN or Inf, %" PRId64 " sample%s in all, the first in channel %d at frame %" PRId64
         "%s: %s%s",
         c->name, gaps->count, plural(gaps->count), gaps->samples, plural(gaps->samples), gaps->first_channel + 1,
         gaps->first_frame, time, fates[gaps->nan], forced ? reason : "");
}

static void report(const conversion *c, double seconds)
{
    filter_job *job = c->job;
    const gsig_pipeline_stats *stats = gsig_pipeline_get_stats(c->pipeline);
    job->stats = *stats;
    job->stats.gaps = NULL;
    job->channels = gsig_source_format(c->source)->channels;
    job->rate = true_rate(c);

    if (stats->gaps && stats->gaps->count)
        warn_of_gaps(c, stats->gaps);
    if (stats->clipped)
        warn(c, "%s: %" PRId64 " sample%s clipped%s", strcmp(job->output, "-") ? job->output : "standard output",
             stats->clipped, plural(stats->clipped),
             job->params->range_low < job->params->range_high
                 ? " to the --range"
                 : "; add gain=-DB to the chain, or write floating point (--sample-type f32)");
    if (stats->frames_in && !stats->frames_out)
        warn(c, "%s: it is too short for the chain, so the output is empty", c->name);
    if (job->params->zero_phase && !isinf(gsig_op_latency(gsig_pipeline_get_op(c->pipeline))))
        warn(c, "--zero-phase changes only IIR filters other than deemphasis, and the chain has none");
    if (!job->common->stats || job->warn)
        return;
    cli_print_stats(c->name, job->rate, seconds, job->ctx, c->startup, stats);
    cli_printf(stderr, "  chain     %s\n", gsig_chain_describe(gsig_pipeline_get_op(c->pipeline)));
}

gsig_status filter_convert(filter_job *job)
{
    const double began = cli_now();
    conversion c = { .job = job, .name = strcmp(job->input, "-") ? job->input : "standard input" };
    gsig_status status = open_input(job->common, job->input, job, &c.source);
    if (status)
        return status;
    warn_of_rate(&c);

    gsig_pipeline_params params = *job->params;
    params.source = c.source;
    params.output = job->output;
    params.progress = show_progress;
    params.user = &c;
    status = gsig_pipeline_create(NULL, &params, &c.pipeline);
    if (!status)
        status = start(&c);
    if (!status)
        status = run(&c);
    for (int i = 0; gsig_source_warning(c.source, i); i++)
        warn(&c, "%s", gsig_source_warning(c.source, i));
    if (!status)
        report(&c, cli_now() - began);
    gsig_pipeline_destroy(c.pipeline);
    gsig_source_close(c.source);
    return status;
}

double filter_work(const cli_common *common, const gsig_pipeline_params *params, const char *input)
{
    gsig_source *source;
    if (open_input(common, input, NULL, &source))
        return -1;
    const gsig_format *format = gsig_source_format(source);
    gsig_op *chain;
    const gsig_status status =
        gsig_chain_create(NULL,
                          &GSIG_CHAIN_PARAMS(.text = params->chain, .zero_phase = params->zero_phase,
                                             .coefficients = params->coefficients),
                          format, &chain);
    const double work = status ? -1 : cli_work(source, chain, format->length);
    gsig_op_destroy(chain);
    gsig_source_close(source);
    return work;
}
