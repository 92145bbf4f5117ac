/* Reads a recording and computes its spectrum. */
#include "verbs/psd/psd.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static gsig_status fail_no_samples(const psd_spectrum *s)
{
    return gsig_fail(GSIG_ERROR_DATA, "%s: it has no samples", s->name);
}

/* As in SciPy, the window shrinks to fit a shorter input. Reading one frame past a window shows whether a pipe is
 * shorter. */
static gsig_status fit_window(psd_spectrum *s)
{
    gsig_welch_params *p = &s->params;
    const size_t frame_size = gsig_format_frame_size(gsig_source_format(s->source));
    const gsig_status status = gsig_source_look_ahead(s->source, (size_t)(p->nperseg + 1) * frame_size);
    if (status)
        return status;

    const int64_t length = gsig_source_format(s->source)->length;
    if (gsig_source_describe(s->source)->length_exact && length < p->nperseg) {
        if (!length)
            return fail_no_samples(s);
        cli_warn("%s: it is shorter than a window of %" PRId64 ", which shrinks to %" PRId64, s->name, p->nperseg,
                 length);
        p->nperseg = length;
    }
    if (p->hop == GSIG_AUTO)
        p->hop = p->nperseg - p->nperseg / 2;
    return GSIG_OK;
}

static void describe(psd_spectrum *s)
{
    const gsig_format *format = gsig_source_format(s->source);
    const gsig_source_info *info = gsig_source_describe(s->source);
    s->channels = format->channels;
    s->rate = format->rate;
    s->two_sided = format->dtype == GSIG_COMPLEX64 || format->dtype == GSIG_COMPLEX128;
    s->dtype = format->dtype == GSIG_FLOAT64 || format->dtype == GSIG_COMPLEX128 ? GSIG_FLOAT64 : GSIG_FLOAT32;
    s->center = s->two_sided && isfinite(info->center_frequency) ? info->center_frequency : 0;
    if (info->parts > 1)
        cli_warn("%s: it holds %d sets of signals that do not share their frames, and only the first, at %g Hz, is "
                 "measured; --columns chooses others, and --by a group of a table's rows",
                 s->name, info->parts, s->rate);
}

gsig_status psd_prepare(psd_spectrum *s, const cli_common *common, int64_t channel, gsig_op **op)
{
    const char *input = common->operands[0];
    gsig_source_params reading = cli_source_params(common, input);
    reading.strict = true;
    reading.channel = channel == GSIG_AUTO ? GSIG_AUTO : channel - 1;
    s->first_channel = channel == GSIG_AUTO ? 1 : (int)channel;
    s->name = strcmp(input, "-") ? input : "standard input";

    gsig_status status = gsig_source_open(&reading, &s->source);
    if (status || (status = fit_window(s)))
        return status;
    describe(s);
    s->params.wide = true;
    status = gsig_welch_create(NULL, &s->params, gsig_source_format(s->source), op);
    if (status)
        return gsig_fail(status, "%s: %s", s->name, gsig_last_error());
    s->bins = gsig_op_output_format(*op)->bins;
    return GSIG_OK;
}

/* The operator gives one frame. As in a spectrogram, zero power counts as the type's smallest normal number. */
static gsig_status take_levels(void *user, const gsig_block *block)
{
    psd_spectrum *s = user;
    const int64_t count = s->channels * s->bins;
    const double least = s->dtype == GSIG_FLOAT32 ? FLT_MIN : DBL_MIN;
    if (!block->frames)
        return GSIG_OK;
    s->levels = malloc((size_t)count * sizeof(*s->levels));
    if (!s->levels)
        return fail_memory();
    for (int64_t i = 0; i < count; i++) {
        const double power = ((const double *)block->data)[i];
        s->levels[i] = s->linear ? power : 10 * log10(power == 0 ? least : power);
    }
    return GSIG_OK;
}

static void show_progress(void *user, const gsig_pipeline_stats *stats)
{
    cli_progress_update(user, stats->frames_in);
}

static void warn_of_gaps(const psd_spectrum *s, const gsig_gaps_info *gaps)
{
    if (gaps && gaps->count)
        cli_warn("%s: gaps of NaN or Inf are interpolated; they hold %" PRId64
                 " of its samples, the first in channel %d "
                 "at frame %" PRId64,
                 s->name, gaps->samples, s->first_channel + gaps->first_channel, gaps->first_frame);
}

gsig_status psd_measure(psd_spectrum *s, const cli_common *common, gsig_op *op, gsig_context **ctx)
{
    const double began = cli_now();
    const int64_t length = gsig_source_format(s->source)->length;
    gsig_status status = gsig_context_create(
        &GSIG_CONTEXT_PARAMS(.device = common->device, .work = gsig_source_work(s->source, op, length)), ctx);
    const double startup = cli_now() - began;

    cli_progress progress = cli_progress_begin(common, basename(s->name), length, s->rate);
    gsig_pipeline_params params = GSIG_PIPELINE_PARAMS(.source = s->source, .op = op, .nan = GSIG_NAN_INTERP,
                                                       .progress = show_progress, .user = &progress);
    gsig_pipeline *pipeline = NULL;
    status = status ? status : gsig_sink_from_callback(take_levels, s, &params.sink);
    status = status ? status : gsig_pipeline_create(*ctx, &params, &pipeline);
    status = status ? status : gsig_pipeline_run(pipeline);
    cli_progress_end(&progress);
    if (!status) {
        const gsig_pipeline_stats *stats = gsig_pipeline_get_stats(pipeline);
        s->frames = stats->frames_in;
        warn_of_gaps(s, stats->gaps);
        if (common->stats)
            cli_print_stats(s->name, s->rate, cli_now() - began, *ctx, startup, stats);
    }
    gsig_pipeline_destroy(pipeline);
    gsig_sink_close(params.sink);
    if (!status && !s->levels)
        return gsig_fail(GSIG_ERROR_DATA, "%s: it ended before a whole window", s->name);
    return status;
}
