/* The verb `spectrogram` on one input. Every possible check runs before an output opens or a device starts. */
#include "plot/signature.h"
#include "verbs/spectrogram/spectrogram.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOOK_AHEAD    (16 << 20) /* bytes: a minute and a half of CD audio */
#define DEFAULT_WIDTH 1200
#define DEFAULT_NFFT  1024
#define MIN_MEASURED  4 /* samples: with fewer, little is left once their mean is gone */
#define MAX_FRAMES    0x1p62

typedef struct job {
    spectrogram_batch *batch;
    const spectrogram_plan *plan;
    const char *input, *name; /* the path, and what messages call it */
    gsig_source *source;
    const gsig_format *format;
    double start, duration;      /* seconds; the duration may be GSIG_AUTO */
    int64_t first_frame, frames; /* to read; the count may be GSIG_UNKNOWN */
    gsig_op *op;
    gsig_output *output;
    gsig_sink *sink;
    spectrogram_picture picture;
    cli_progress progress;
    gsig_pipeline_stats stats;
    double startup, drawing; /* seconds spent */
} job;

static bool is_picture(const job *j)
{
    return j->plan->type != SPECTROGRAM_NPY;
}

/* The source's length, or GSIG_UNKNOWN unless it is exact. */
static int64_t exact_length(const job *j)
{
    return gsig_source_describe(j->source)->length_exact ? gsig_source_format(j->source)->length : GSIG_UNKNOWN;
}

static int64_t to_frames(const job *j, double seconds)
{
    return llround(fmin(seconds * j->format->rate, MAX_FRAMES));
}

static double to_seconds(const job *j, spectrogram_time time)
{
    return time.in_samples ? time.value / j->format->rate : time.value;
}

static gsig_status fail_no_samples(const job *j)
{
    const int64_t length = exact_length(j);
    if (length == 0 || j->start == 0)
        return gsig_fail(GSIG_ERROR_DATA, "%s: it has no samples", j->name);
    if (length == GSIG_UNKNOWN)
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the start, %.9g s, is past its end", j->name, j->start);
    return gsig_fail(GSIG_ERROR_INVALID, "%s: the start, %.9g s, is past its end at %.9g s", j->name, j->start,
                     (double)length / j->format->rate);
}

static gsig_status place_span(job *j)
{
    j->start = to_seconds(j, j->plan->start);
    j->duration = to_seconds(j, j->plan->duration);
    if (j->plan->start.from_end) {
        if (j->format->length == GSIG_UNKNOWN)
            return gsig_fail(GSIG_ERROR_INVALID, "%s: its length is unknown, so -S cannot count from the end", j->name);
        j->start = fmax((double)j->format->length / j->format->rate - j->start, 0);
    }
    j->first_frame = to_frames(j, j->start);
    j->frames = j->duration == GSIG_AUTO ? GSIG_UNKNOWN : to_frames(j, j->duration);
    if (j->frames == 0)
        return gsig_fail(GSIG_ERROR_INVALID, "%s: a duration of %g s holds no sample at %g Hz", j->name, j->duration,
                         j->format->rate);
    return exact_length(j) != GSIG_UNKNOWN && j->first_frame >= exact_length(j) ? fail_no_samples(j) : GSIG_OK;
}

/* The frames that will be read, or GSIG_UNKNOWN. */
static int64_t expected_frames(const job *j)
{
    if (j->format->length == GSIG_UNKNOWN || j->format->length < j->first_frame)
        return j->frames;
    const int64_t left = j->format->length - j->first_frame;
    return j->frames != GSIG_UNKNOWN && j->frames < left ? j->frames : left;
}

static gsig_status open_source(job *j)
{
    gsig_source_params params = cli_source_params(j->batch->common, j->input);
    params.channel = j->plan->channel;
    params.strict = j->batch->common->n_operands == 1;
    gsig_status status = gsig_source_open(&params, &j->source);
    if (status)
        return status;
    const int channels = gsig_source_format(j->source)->channels;
    if (gsig_source_describe(j->source)->parts > 1)
        cli_warn("%s: it holds %d sets of signals that do not share their frames, and only the first, at %g Hz, is %s; "
                 "--columns chooses others, and --by a group of a table's rows",
                 j->name, gsig_source_describe(j->source)->parts, gsig_source_format(j->source)->rate,
                 is_picture(j) ? "drawn" : "saved");
    if (is_picture(j) && channels > SPECTROGRAM_MAX_PANELS)
        return gsig_fail(GSIG_ERROR_UNSUPPORTED, "%s: it has %d channels, and a picture holds %d; choose a --channel",
                         j->name, channels, SPECTROGRAM_MAX_PANELS);
    /* A seek would throw away what was read ahead, and a file's declared length is near enough. */
    const bool seeks = j->plan->start.value > 0 && gsig_source_describe(j->source)->seekable &&
                       gsig_source_format(j->source)->length != GSIG_UNKNOWN;
    if (j->plan->start.from_end || (is_picture(j) && !seeks))
        status = gsig_source_look_ahead(j->source, LOOK_AHEAD);
    j->format = gsig_source_format(j->source);
    return status ? status : place_span(j);
}

/* Puts the input's name before an operator's error message. */
static gsig_status name_the_input(const job *j, gsig_status status)
{
    return status ? gsig_fail(status, "%s: %s", j->name, gsig_last_error()) : GSIG_OK;
}

/* A panel with its own colour bar needs room for that bar's labels. */
static int64_t default_height(int channels, bool own_bars)
{
    const int least = own_bars ? 96 : 64;
    return channels == 1 ? 512 : channels == 2 ? 384 : channels <= 4 ? 256 : channels <= 8 ? 128 : least;
}

/* A sensor's offset would hide everything else, so it is removed by default. IQ keeps it: there, 0 Hz is an ordinary
 * frequency. */
static gsig_status describe_input(job *j)
{
    const gsig_source_info *info = gsig_source_describe(j->source);
    const bool iq = j->format->dtype == GSIG_COMPLEX64 || j->format->dtype == GSIG_COMPLEX128;
    const bool levelled = info->measured && !iq && !j->plan->detrend_given;
    spectrogram_picture *p = &j->picture;
    p->plan = j->plan;
    p->input = j->name;
    p->measured = info->measured;
    p->own_colours = info->measured || iq;
    p->detrend = levelled ? GSIG_DETREND_CONSTANT : j->plan->analysis.detrend;
    p->center = iq && isfinite(info->center_frequency) ? info->center_frequency : 0;
    plot_text_clean(j->plan->title ? j->plan->title : basename(j->name), p->title);
    const int first = j->plan->channel == GSIG_AUTO ? 1 : (int)j->plan->channel + 1;
    for (int i = 0; i < j->format->channels; i++)
        plot_channel_describe(j->source, i, first + i, &p->channels[i]);

    const int64_t length = exact_length(j);
    if (levelled && length != GSIG_UNKNOWN && length < MIN_MEASURED)
        return gsig_fail(GSIG_ERROR_DATA, "%s: a spectrogram needs %d samples, but there are only %" PRId64, j->name,
                         MIN_MEASURED, length);
    return GSIG_OK;
}

/* --freq is in the axis's terms, and a linear axis is offset by the centre frequency. */
static gsig_status to_baseband(const job *j, gsig_sonogram_params *params)
{
    const double center = j->picture.center, half = j->format->rate / 2;
    if (center == 0 || params->freq_scale != GSIG_FREQ_LINEAR)
        return GSIG_OK;
    params->freq_lo -= center;
    params->freq_hi -= center;
    if (params->freq_lo < -half || params->freq_lo >= half || params->freq_hi <= -half)
        return gsig_fail(GSIG_ERROR_INVALID, "--freq is outside the spectrum, which runs from %.12g to %.12g Hz",
                         center - half, center + half);
    return GSIG_OK;
}

/* With -X alone, the width is what the span needs, or the most that is allowed if the span is unknown. */
static gsig_status fit_width(const job *j, gsig_sonogram_params *params)
{
    const int64_t frames = expected_frames(j), column = params->height * j->format->channels;
    const double most = fmax(fmin(GSIG_SONOGRAM_MAX_SIDE, floor(GSIG_SONOGRAM_MAX_PIXELS / (double)column)), 1);
    const double needed = ceil((double)frames / j->format->rate * params->pixels_per_second - 1e-6);
    if (frames != GSIG_UNKNOWN && needed > most)
        return gsig_fail(GSIG_ERROR_INVALID, "-X %g needs a width of %.0f pixels, and the limit is %.0f; give -d or -x",
                         params->pixels_per_second, needed, most);
    const bool bounded = j->frames != GSIG_UNKNOWN || exact_length(j) != GSIG_UNKNOWN;
    params->width = (int64_t)(bounded ? fmax(needed, 1) : most);
    return GSIG_OK;
}

static gsig_status create_sonogram(job *j)
{
    gsig_sonogram_params params = j->plan->analysis;
    params.window = j->plan->window;
    params.start = j->start;
    params.duration = j->duration;
    params.detrend = j->picture.detrend;
    if (params.height == GSIG_AUTO)
        params.height = default_height(j->format->channels, j->picture.own_colours);

    gsig_status status = GSIG_OK;
    if (params.width == GSIG_AUTO && params.pixels_per_second != GSIG_AUTO)
        status = fit_width(j, &params);
    else if (params.width == GSIG_AUTO)
        params.width = DEFAULT_WIDTH;
    if (!status)
        status = to_baseband(j, &params);
    if (!status)
        status = gsig_sonogram_create(NULL, &params, j->format, &j->op);
    if (status)
        return name_the_input(j, status);

    const gsig_sonogram_info *chosen = gsig_sonogram_describe(j->op);
    if (chosen->hop > chosen->nperseg)
        cli_warn("%s: windows of %" PRId64 " samples, %" PRId64 " apart, leave samples out of the picture", j->name,
                 chosen->nperseg, chosen->hop);
    j->first_frame = chosen->first_frame;
    j->frames = chosen->frames;
    j->picture.op = j->op;
    status = spectrogram_picture_reserve(&j->picture, params.width);
    return status || j->plan->raw
               ? status
               : plot_channel_fonts(j->picture.title, j->picture.channels, j->format->channels, &j->picture.fonts);
}

/* The samples that the first frame needs. */
static int64_t npy_window(const job *j)
{
    if (j->plan->values != SPECTROGRAM_BINS)
        return j->plan->mel.center ? 1 : j->plan->mel.nfft;
    return j->plan->analysis.nfft == GSIG_AUTO ? DEFAULT_NFFT : j->plan->analysis.nfft;
}

static gsig_status check_npy_length(const job *j, int64_t frames)
{
    if (frames == 0)
        return fail_no_samples(j);
    if (frames != GSIG_UNKNOWN && frames < npy_window(j))
        return gsig_fail(GSIG_ERROR_DATA,
                         "%s: a window needs %" PRId64 " samples, but there are only %" PRId64
                         "; give a smaller --nfft",
                         j->name, npy_window(j), frames);
    return GSIG_OK;
}

static gsig_status create_mel(job *j, const gsig_format *span)
{
    gsig_mel_params params = j->plan->mel;
    params.window = j->plan->window;
    return (j->plan->values == SPECTROGRAM_MFCC ? gsig_mfcc_create : gsig_melspectrogram_create)(NULL, &params, span,
                                                                                                 &j->op);
}

static gsig_status create_spectrogram(job *j, const gsig_format *span)
{
    const gsig_sonogram_params *from = &j->plan->analysis;
    const gsig_spectrogram_params params =
        GSIG_SPECTROGRAM_PARAMS(.window = j->plan->window, .nperseg = npy_window(j), .hop = from->hop,
                                .detrend = from->detrend, .scaling = from->scaling, .units = from->units);
    return gsig_spectrogram_create(NULL, &params, span, &j->op);
}

static gsig_status create_values(job *j)
{
    gsig_format span = *j->format;
    span.length = expected_frames(j);
    const gsig_status status = check_npy_length(j, exact_length(j) == GSIG_UNKNOWN ? j->frames : span.length);
    if (status)
        return status;
    return name_the_input(j, j->plan->values == SPECTROGRAM_BINS ? create_spectrogram(j, &span) : create_mel(j, &span));
}

static gsig_status start_device(job *j)
{
    if (j->batch->ctx)
        return GSIG_OK;
    const double began = cli_now(), work = gsig_source_work(j->source, j->op, expected_frames(j)) * j->batch->remaining;
    const gsig_status status =
        gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = j->batch->common->device, .work = work), &j->batch->ctx);
    j->startup = cli_now() - began;
    return status;
}

static void show_progress(void *user, const gsig_pipeline_stats *stats)
{
    cli_progress_update(user, stats->frames_in);
}

static gsig_status run_pipeline(job *j)
{
    gsig_pipeline *pipeline = NULL;
    gsig_status status = start_device(j);
    if (!status && j->first_frame)
        status = gsig_source_seek(j->source, j->first_frame);
    if (!status)
        status = gsig_pipeline_create(j->batch->ctx,
                                      &GSIG_PIPELINE_PARAMS(.source = j->source, .op = j->op, .sink = j->sink,
                                                            .finish = false, .max_frames = j->frames,
                                                            .progress = show_progress, .user = &j->progress),
                                      &pipeline);
    if (!status) {
        j->progress = cli_progress_begin(j->batch->common, basename(j->name), expected_frames(j), j->format->rate);
        status = gsig_pipeline_run(pipeline);
        cli_progress_end(&j->progress);
        j->stats = *gsig_pipeline_get_stats(pipeline);
    }
    gsig_pipeline_destroy(pipeline);
    return status;
}

static gsig_status make_npy(job *j)
{
    gsig_status status =
        gsig_sink_open(j->output, &GSIG_SINK_PARAMS(.container = "npy"), gsig_op_output_format(j->op), &j->sink);
    if (!status)
        status = run_pipeline(j);
    if (!status)
        status = check_npy_length(j, j->stats.frames_in);
    return status ? status : gsig_sink_finish(j->sink);
}

static gsig_status make_picture(job *j)
{
    gsig_status status = gsig_sink_from_callback(spectrogram_picture_append, &j->picture, &j->sink);
    if (!status)
        status = run_pipeline(j);
    if (status || !j->picture.width)
        return status ? status : fail_no_samples(j);
    if (j->plan->analysis.width == GSIG_AUTO && j->duration == GSIG_AUTO && exact_length(j) == GSIG_UNKNOWN &&
        j->stats.frames_in == j->frames)
        cli_warn("%s: the picture is as wide as one can be, and ends before the input does", j->name);

    const double began = cli_now();
    if (j->picture.fonts && !plot_fonts_installed(j->picture.fonts) && !j->batch->fonts_missed) {
        cli_warn("no fonts are installed, so text is drawn in plain strokes; fonts-dejavu-core has the usual one");
        j->batch->fonts_missed = true;
    }
    status = spectrogram_picture_write(&j->picture, j->output);
    j->drawing = cli_now() - began;
    return status;
}

static void print_stats(const job *j, double total)
{
    cli_print_stats(j->name, j->format->rate, total, j->batch->ctx, j->startup, &j->stats);
    if (is_picture(j))
        fprintf(stderr, "  drawing   %.1f ms\n", 1e3 * j->drawing);
}

gsig_status spectrogram_convert(spectrogram_batch *batch, const char *input, const char *output)
{
    const double began = cli_now();
    job j = { .batch = batch, .plan = batch->plan, .input = input };
    j.name = strcmp(input, "-") ? input : "standard input";

    const bool overwrite = j.plan->overwrite || plot_is_own_picture(output);
    gsig_status status = open_source(&j);
    if (!status && is_picture(&j))
        status = describe_input(&j);
    if (!status)
        status = is_picture(&j) ? create_sonogram(&j) : create_values(&j);
    if (!status)
        status =
            gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = output, .overwrite = overwrite, .input = input), &j.output);
    if (!status)
        status = is_picture(&j) ? make_picture(&j) : make_npy(&j);
    if (j.source)
        cli_warn_about(j.source);
    if (!status && batch->common->stats)
        print_stats(&j, cli_now() - began);

    plot_fonts_close(j.picture.fonts);
    free(j.picture.levels);
    gsig_sink_close(j.sink);
    gsig_output_close(j.output);
    gsig_op_destroy(j.op);
    gsig_source_close(j.source);
    return status;
}
