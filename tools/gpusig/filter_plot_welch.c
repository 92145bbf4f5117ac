/* Welch's density, as scipy.signal.welch has it: Hann segments that overlap by half, each less its mean.
 *
 * That mean is weighted by the window, which changes only the first bin. A plain one leaves an offset that fills the
 * bin with power from higher frequencies, and a high-pass would seem to fail there. Complex samples keep their mean,
 * since 0 Hz is a frequency like any other to them. */
#include "filter_plot_parts.h"

#include "plot/common.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WANTED_SECONDS 16.0   /* in a segment: eight bins up to 0.5 Hz */
#define FEWEST         3      /* segments end to end, even if that makes them shorter */
#define MOST           16     /* beyond which length goes to resolution */
#define MIN_SEGMENT    16     /* frames, if there are so many */
#define MAX_SEGMENT    0x1p19 /* 0.09 Hz a bin at 48 kHz */
#define MAX_VALUES     0x1p21 /* in the segments of all channels */
#define ENOUGH_WHOLE   4      /* segments with gaps are left out if one in so many has none */

enum { WHOLE, BRIDGED, KINDS };

struct welch {
    gsig_op *op;          /* one segment of one channel to its spectrum */
    int channels, values; /* doubles in a sample */
    int64_t segment, bins, held;
    double *samples;                 /* (channels, segment, values) */
    double *window, *mended, *power; /* for one segment */
    double *sums;                    /* (KINDS, channels, bins) */
    int64_t counts[KINDS][FILTER_PLOT_ROWS];
};

/* The largest size up to `size` that transforms fast, since it has no prime factor over 7. */
static int64_t smooth_below(int64_t size)
{
    for (;; size--) {
        int64_t rest = size;
        for (int factor = 2; factor <= 7; factor++)
            while (rest > 1 && rest % factor == 0)
                rest /= factor;
        if (rest <= 1)
            return size;
    }
}

static int64_t segment_for(double frames, double rate, int values)
{
    const double wanted = fmin(fmax(WANTED_SECONDS * rate, fmax(frames / MOST, 1024)), frames / FEWEST);
    const double size = fmin(wanted, fmin(MAX_SEGMENT, MAX_VALUES / values));
    return size < MIN_SEGMENT ? (int64_t)fmin(frames, MIN_SEGMENT) : smooth_below((int64_t)size);
}

/* Bins of one width give a tone one height at both stages, so a pair of sizes in just the ratio of the rates is worth
 * a quarter of their length. Only a very large ratio leaves the slower stage to choose for itself. */
void welch_choose_segments(plot_part *part)
{
    const plot_stage fast = part->rates[AFTER] > part->rates[BEFORE] ? AFTER : BEFORE,
                     slow = fast == AFTER ? BEFORE : AFTER;
    const double frames[STAGES] = { (double)part->frames,
                                    floor((double)part->frames * (part->rates[AFTER] / part->rates[BEFORE])) };
    const double ratio = part->rates[slow] / part->rates[fast];
    const int values = part->rows * (part->two_sided ? 2 : 1);
    const int64_t longest = part->segments[fast] = segment_for(frames[fast], part->rates[fast], values);
    if ((double)longest * ratio < MIN_SEGMENT) {
        part->segments[slow] = segment_for(frames[slow], part->rates[slow], values);
        return;
    }
    part->segments[slow] = smooth_below((int64_t)((double)longest * ratio));
    for (int64_t size = longest; 4 * size >= 3 * longest; size = smooth_below(size - 1)) {
        const int64_t other = llround((double)size * ratio);
        if (fabs((double)size * ratio - (double)other) < 1e-6 && smooth_below(other) == other) {
            part->segments[fast] = size;
            part->segments[slow] = other;
            return;
        }
    }
}

gsig_status welch_create(gsig_context *ctx, const gsig_format *format, int channels, int64_t segment, welch **result)
{
    welch *w = *result = calloc(1, sizeof(*w));
    if (!w)
        return plot_fail_memory();
    if (segment < 2)
        return GSIG_OK;
    const bool iq = format->dtype == GSIG_COMPLEX128;
    *w = (welch){
        .channels = channels, .values = iq ? 2 : 1, .segment = segment, .bins = iq ? segment : segment / 2 + 1
    };
    w->samples = calloc((size_t)(segment * channels * w->values), sizeof(double));
    w->window = calloc((size_t)segment, sizeof(double));
    w->mended = calloc((size_t)(segment * w->values), sizeof(double));
    w->power = calloc((size_t)w->bins, sizeof(double));
    w->sums = calloc((size_t)(w->bins * channels * KINDS), sizeof(double));
    if (!w->samples || !w->window || !w->mended || !w->power || !w->sums)
        return plot_fail_memory();
    const gsig_spectrogram_params params =
        GSIG_SPECTROGRAM_PARAMS(.window = "hann", .nperseg = segment, .hop = segment);
    const gsig_status status = gsig_get_window(params.window, segment, GSIG_WINDOW_PERIODIC, w->window);
    return status ? status : gsig_spectrogram_create(ctx, &params, format, &w->op);
}

void welch_destroy(welch *w)
{
    if (!w)
        return;
    gsig_op_destroy(w->op);
    free(w->samples);
    free(w->window);
    free(w->mended);
    free(w->power);
    free(w->sums);
    free(w);
}

/* Draws a line across each gap in every `step`th value, level at an end. Returns how many values were missing. */
static int64_t bridge(double *x, int64_t count, int64_t step)
{
    int64_t missing = 0;
    for (int64_t begin = 0, end = 0; begin < count; begin = ++end) {
        while (end < count && !isfinite(x[end * step]))
            end++;
        if (end == begin)
            continue;
        if (end - begin == count)
            return count;
        const double to = x[(end < count ? end : begin - 1) * step], from = begin ? x[(begin - 1) * step] : to;
        for (int64_t i = begin; i < end; i++)
            x[i * step] = from + (to - from) * (double)(i - begin + 1) / (double)(end - begin + 1);
        missing += end - begin;
    }
    return missing;
}

/* Taking the first sample off first keeps the digits of a small signal on a large offset. */
static void remove_mean(double *x, const double *window, int64_t count)
{
    const double first = x[0];
    double sum = 0, weight = 0;
    for (int64_t i = 0; i < count; i++) {
        x[i] -= first;
        sum += window[i] * x[i];
        weight += window[i];
    }
    const double mean = sum / weight;
    for (int64_t i = 0; i < count; i++)
        x[i] -= mean;
}

static double *sum_of(const welch *w, int kind, int channel)
{
    return w->sums + (kind * w->channels + channel) * w->bins;
}

static gsig_status add_segment(welch *w, int channel, const double *samples)
{
    memcpy(w->mended, samples, (size_t)(w->segment * w->values) * sizeof(double));
    int64_t missing = 0;
    for (int i = 0; i < w->values; i++) {
        const int64_t count = bridge(w->mended + i, w->segment, w->values);
        missing = count > missing ? count : missing;
    }
    if (missing == w->segment)
        return GSIG_OK;
    if (w->values == 1)
        remove_mean(w->mended, w->window, w->segment);

    const gsig_status status = gsig_op_process_host(w->op, &GSIG_BLOCK(.data = w->mended, .frames = w->segment),
                                                    &GSIG_BLOCK(.data = w->power, .capacity = 1));
    const int kind = missing ? BRIDGED : WHOLE;
    double *sum = sum_of(w, kind, channel);
    for (int64_t i = 0; !status && i < w->bins; i++)
        sum[i] += w->power[i];
    w->counts[kind][channel]++;
    return status;
}

gsig_status welch_add(welch *w, const double *samples, size_t pitch, int64_t frames)
{
    const size_t size = (size_t)w->values * sizeof(double);
    const int64_t overlap = w->segment / 2;
    gsig_status status = GSIG_OK;
    while (w->op && frames && !status) {
        const int64_t count = frames < w->segment - w->held ? frames : w->segment - w->held;
        const bool full = w->held + count == w->segment;
        for (int c = 0; !status && c < w->channels; c++) {
            double *segment = w->samples + c * w->segment * w->values;
            memcpy(segment + w->held * w->values, samples + c * pitch, (size_t)count * size);
            if (full) {
                status = add_segment(w, c, segment);
                memcpy(segment, segment + (w->segment - overlap) * w->values, (size_t)overlap * size);
            }
        }
        w->held = full ? overlap : w->held + count;
        samples += count * w->values;
        frames -= count;
    }
    return status;
}

static int cell_of(const plot_axis *axis, double hz)
{
    return (int)fmin(gsig_freq_to_position(axis->scale, axis->lo, axis->hi, hz) * SPECTRUM_CELLS, SPECTRUM_CELLS - 1);
}

void welch_finish(const welch *w, int channel, const plot_axis *axis, channel_trace *trace)
{
    const int64_t whole = w->counts[WHOLE][channel], all = whole + w->counts[BRIDGED][channel];
    if (!all)
        return;
    trace->bridged = ENOUGH_WHOLE * whole < all;
    const double *sums[KINDS] = { sum_of(w, WHOLE, channel), sum_of(w, BRIDGED, channel) };
    const double hz = gsig_op_input_format(w->op)->rate / (double)w->segment,
                 segments = (double)(trace->bridged ? all : whole);
    const int64_t first = w->values == 2 ? -(w->segment / 2) : 1,
                  last = w->values == 2 ? first + w->segment - 1 : w->bins - 1;
    for (int64_t begin = first, end = first; begin <= last; begin = end) {
        const int cell = cell_of(axis, hz * (double)begin);
        double power = 0;
        for (; end <= last && cell_of(axis, hz * (double)end) == cell; end++) {
            const int64_t i = end < 0 ? end + w->segment : end;
            power += sums[WHOLE][i] + (trace->bridged ? sums[BRIDGED][i] : 0);
        }
        const double mean = power / (double)(end - begin) / segments;
        trace->spectrum[trace->n_spectrum++] = (plot_point){ hz * (double)(begin + end - 1) / 2, 10 * log10(mean) };
    }
}
