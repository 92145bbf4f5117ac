/* Feeds the library's Welch operator and reduces its output. Hann segments that overlap by half are cut here, so that
 * each can have its gaps interpolated and its mean removed.
 *
 * That mean is weighted by the window, which changes only the first bin. An unweighted mean leaves an offset that fills
 * the bin with power from higher frequencies, and a high-pass would seem to fail there. Complex samples keep their
 * mean, since 0 Hz is a frequency like any other to them. */
#include "verbs/filter/plot/measurements.h"

#include "plot/common.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WANTED_SECONDS 16.0   /* in a segment: eight bins up to 0.5 Hz */
#define FEWEST         3      /* segments that must fit end to end, even if that makes them shorter */
#define MOST           16     /* beyond this many segments, more input makes them longer instead */
#define MIN_SEGMENT    16     /* frames, if there are so many */
#define MAX_SEGMENT    0x1p19 /* 0.09 Hz a bin at 48 kHz */
#define MAX_VALUES     0x1p21 /* in the segments of all channels */
#define ENOUGH_WHOLE   4      /* segments with gaps are left out if at least 1 in this many has no gap */

enum { WHOLE, BRIDGED, KINDS, EMPTY = KINDS };

/* The segments of one kind. A channel whose segment is of another kind is given zeros, which add nothing. */
typedef struct average {
    gsig_op *op;   /* created for the first segment of this kind */
    double *power; /* (channels, bins), once the input has ended: the mean of all its segments */
    int64_t given, counts[FILTER_PLOT_ROWS];
} average;

struct welch {
    gsig_context *ctx;
    gsig_format format;
    int values; /* doubles in a sample */
    int64_t segment, bins, held;
    double *samples, *mended; /* (channels, segment, values) */
    double *window;
    average averages[KINDS];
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

/* Equal bin widths give a tone the same height at both stages, so the sizes shrink by up to a quarter to be in the
 * exact ratio of the rates. Only for a very large ratio is the slower stage's size chosen separately. */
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

gsig_status welch_create(gsig_context *ctx, const gsig_format *format, int64_t segment, welch **result)
{
    welch *w = *result = calloc(1, sizeof(*w));
    if (!w)
        return plot_fail_memory();
    if (segment < 2)
        return GSIG_OK;
    const bool iq = format->dtype == GSIG_COMPLEX128;
    *w = (welch){
        .ctx = ctx, .format = *format, .values = iq ? 2 : 1, .segment = segment, .bins = iq ? segment : segment / 2 + 1
    };
    w->samples = calloc((size_t)(segment * format->channels * w->values), sizeof(double));
    w->mended = calloc((size_t)(segment * format->channels * w->values), sizeof(double));
    w->window = calloc((size_t)segment, sizeof(double));
    if (!w->samples || !w->mended || !w->window)
        return plot_fail_memory();
    return gsig_get_window("hann", segment, GSIG_WINDOW_PERIODIC, w->window);
}

void welch_destroy(welch *w)
{
    if (!w)
        return;
    for (average *a = w->averages; a < w->averages + KINDS; a++) {
        gsig_op_destroy(a->op);
        free(a->power);
    }
    free(w->samples);
    free(w->mended);
    free(w->window);
    free(w);
}

/* Interpolates linearly across each gap in every `step`th value, and holds the nearest value at the ends. At least one
 * value must be finite. */
static void bridge(double *x, int64_t count, int64_t step)
{
    for (int64_t begin = 0, end = 0; begin < count; begin = ++end) {
        while (end < count && !isfinite(x[end * step]))
            end++;
        if (end == begin)
            continue;
        const double to = x[(end < count ? end : begin - 1) * step], from = begin ? x[(begin - 1) * step] : to;
        for (int64_t i = begin; i < end; i++)
            x[i * step] = from + (to - from) * (double)(i - begin + 1) / (double)(end - begin + 1);
    }
}

/* Subtracts the first sample first, which keeps the digits of a small signal on a large offset. */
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

static double *segment_of(const welch *w, double *all, int channel)
{
    return all + channel * w->segment * w->values;
}

static int kind_of(const welch *w, const double *x)
{
    int kind = WHOLE;
    for (int part = 0; part < w->values; part++) {
        int64_t finite = 0;
        for (int64_t i = 0; i < w->segment; i++)
            finite += isfinite(x[i * w->values + part]) != 0;
        if (!finite)
            return EMPTY;
        kind = finite < w->segment ? BRIDGED : kind;
    }
    return kind;
}

static void mend(welch *w, int channel, int kind)
{
    double *x = segment_of(w, w->mended, channel);
    memcpy(x, segment_of(w, w->samples, channel), (size_t)(w->segment * w->values) * sizeof(double));
    for (int part = 0; kind == BRIDGED && part < w->values; part++)
        bridge(x + part, w->segment, w->values);
    if (w->values == 1)
        remove_mean(x, w->window, w->segment);
}

static gsig_status add_kind(welch *w, int kind, const int *kinds)
{
    average *a = &w->averages[kind];
    for (int c = 0; c < w->format.channels; c++) {
        a->counts[c] += kinds[c] == kind;
        if (kinds[c] == kind)
            mend(w, c, kind);
        else
            memset(segment_of(w, w->mended, c), 0, (size_t)(w->segment * w->values) * sizeof(double));
    }
    const gsig_welch_params params = GSIG_WELCH_PARAMS(.window_values = w->window, .nperseg = w->segment,
                                                       .hop = w->segment, .detrend = GSIG_DETREND_NONE);
    const gsig_status status = a->given++ ? GSIG_OK : gsig_welch_create(w->ctx, &params, &w->format, &a->op);
    if (status)
        return status;
    if (!a->power && !(a->power = calloc((size_t)(w->bins * w->format.channels), sizeof(double))))
        return plot_fail_memory();
    return gsig_op_process_host(a->op, &GSIG_BLOCK(.data = w->mended, .frames = w->segment, .pitch = w->segment),
                                &GSIG_BLOCK(.data = a->power, .capacity = 1));
}

/* Adds the segments, which are full, and keeps their second halves. */
static gsig_status add_segments(welch *w)
{
    int kinds[FILTER_PLOT_ROWS] = { 0 };
    bool present[KINDS + 1] = { false };
    for (int c = 0; c < w->format.channels; c++) {
        kinds[c] = kind_of(w, segment_of(w, w->samples, c));
        present[kinds[c]] = true;
    }
    gsig_status status = GSIG_OK;
    for (int kind = 0; !status && kind < KINDS; kind++)
        status = present[kind] ? add_kind(w, kind, kinds) : GSIG_OK;

    w->held = w->segment / 2;
    for (int c = 0; c < w->format.channels; c++) {
        double *x = segment_of(w, w->samples, c);
        memcpy(x, x + (w->segment - w->held) * w->values, (size_t)(w->held * w->values) * sizeof(double));
    }
    return status;
}

gsig_status welch_add(welch *w, const double *samples, size_t pitch, int64_t frames)
{
    gsig_status status = GSIG_OK;
    while (w->segment && frames && !status) {
        const int64_t count = frames < w->segment - w->held ? frames : w->segment - w->held;
        for (int c = 0; c < w->format.channels; c++)
            memcpy(segment_of(w, w->samples, c) + w->held * w->values, samples + c * pitch,
                   (size_t)(count * w->values) * sizeof(double));
        w->held += count;
        samples += count * w->values;
        frames -= count;
        if (w->held == w->segment)
            status = add_segments(w);
    }
    return status;
}

gsig_status welch_end(welch *w)
{
    gsig_status status = GSIG_OK;
    for (average *a = w->averages; !status && a < w->averages + KINDS; a++)
        status = a->op ? gsig_op_drain_host(a->op, &GSIG_BLOCK(.data = a->power, .capacity = 1)) : GSIG_OK;
    return status;
}

static double sum_of(const welch *w, int kind, int channel, int64_t bin)
{
    const average *a = &w->averages[kind];
    return a->given ? a->power[channel * w->bins + bin] * (double)a->given : 0;
}

static int cell_of(const plot_axis *axis, double hz)
{
    return (int)fmin(gsig_freq_to_position(axis->scale, axis->lo, axis->hi, hz) * SPECTRUM_CELLS, SPECTRUM_CELLS - 1);
}

void welch_finish(const welch *w, int channel, const plot_axis *axis, channel_trace *trace)
{
    const int64_t whole = w->averages[WHOLE].counts[channel], all = whole + w->averages[BRIDGED].counts[channel];
    if (!all)
        return;
    trace->bridged = ENOUGH_WHOLE * whole < all;
    const double hz = w->format.rate / (double)w->segment, segments = (double)(trace->bridged ? all : whole);
    const int64_t first = w->values == 2 ? -(w->segment / 2) : 1,
                  last = w->values == 2 ? first + w->segment - 1 : w->bins - 1;
    for (int64_t begin = first, end = first; begin <= last; begin = end) {
        const int cell = cell_of(axis, hz * (double)begin);
        double power = 0;
        for (; end <= last && cell_of(axis, hz * (double)end) == cell; end++) {
            const int64_t i = end < 0 ? end + w->segment : end;
            power += sum_of(w, WHOLE, channel, i) + (trace->bridged ? sum_of(w, BRIDGED, channel, i) : 0);
        }
        const double mean = power / (double)(end - begin) / segments;
        trace->spectrum[trace->n_spectrum++] = (plot_point){ hz * (double)(begin + end - 1) / 2, 10 * log10(mean) };
    }
}
