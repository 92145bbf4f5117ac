/* Chooses each output signal's limits, which map its integers to its values. */
#include "io/edf/plan.h"
#include "io/source/source.h"

#include <math.h>
#include <stdio.h>

#define RANGE_SLACK 0.01 /* the fraction of a signal's span that a limit may give up to avoid an exponent */
#define MAX_PLACES  6    /* decimals that a limit can have */

/* Constants for detecting that one huge stretch leaves too few steps for the rest of a signal. */
#define BLOCKS       64
#define MIN_BLOCK    16    /* frames */
#define MIN_STEPS    16    /* the fewest steps from the lowest to the highest value of a typical block */
#define SIMILAR      100   /* the ratio of such spans within a steady signal, which a filter's decay soon exceeds */
#define ROUNDING     1e-10 /* the fraction of the whole span below which a block is constant but for rounding */
#define LARGEST_SPAN 1e9   /* a larger span comes from an outlier, and says nothing of the rounding */

/* An iterator over a track's values, which skips holes. Set the first four fields. */
typedef struct walk {
    const track_buffer *track_buffer;
    track *track;
    int64_t frame, end;
    const double *values;
    int64_t count;
    gsig_status status;
} walk;

/* Gives the next value. False at the end, or on a failure, which sets w->status. */
static bool walk_on(walk *w, double *value)
{
    while (!w->count || !w->values) {
        w->frame += w->count;
        if (w->frame >= w->end ||
            (w->status = track_buffer_read(w->track_buffer, w->track, w->frame, &w->values, &w->count)))
            return false;
        w->count = MIN(w->count, w->end - w->frame);
    }
    *value = *w->values++;
    w->count--;
    w->frame++;
    return true;
}

static walk walk_all(const edf_plan *p, track *t)
{
    return (walk){ .track_buffer = &p->track_buffer, .track = t, .end = t->frames };
}

void edf_set_digital(edf_signal *s, int32_t low, int32_t high)
{
    snprintf(s->digital[LOW], sizeof(edf_number), "%d", low);
    snprintf(s->digital[HIGH], sizeof(edf_number), "%d", high);
}

static void swap_limits(edf_number limits[2])
{
    edf_number low;
    memcpy(low, limits[LOW], sizeof(low));
    memcpy(limits[LOW], limits[HIGH], sizeof(low));
    memcpy(limits[HIGH], low, sizeof(low));
}

void edf_mend_limits(edf_signal *s, int width)
{
    if (*s->physical[LOW] && edf_parse(s->digital[LOW]) > edf_parse(s->digital[HIGH])) {
        swap_limits(s->digital);
        swap_limits(s->physical);
    }
    const int32_t most = edf_largest(width);
    const double low = edf_parse(s->digital[LOW]), high = edf_parse(s->digital[HIGH]);
    if (*s->physical[LOW] && low >= -most - 1 && low < high && high <= most && low == floor(low) &&
        high == floor(high)) {
        edf_set_digital(s, (int32_t)low, (int32_t)high);
        return;
    }
    edf_set_digital(s, -most - 1, most);
    edf_print_limit(s->physical[LOW], s->base - s->gain * (most + 1), LOW, fabs(s->gain) / 2);
    edf_print_limit(s->physical[HIGH], s->base + s->gain * most, HIGH, fabs(s->gain) / 2);
}

/* Whether the input's limits hold every value exactly, as after `copy`. */
static gsig_status is_on_steps(const edf_plan *p, const edf_signal *s, track *t, bool *exact)
{
    const double low = edf_parse(s->digital[LOW]), high = edf_parse(s->digital[HIGH]);
    /* Else all the variation may be lost within one step. */
    *exact = t->high == t->low || t->high - t->low > fabs(s->gain) / 2;
    walk w = walk_all(p, t);
    for (double value; *exact && walk_on(&w, &value);) {
        const double step = (value - s->base) / s->gain, nearest = rint(step);
        *exact = fabs(step - nearest) < 1e-6 && nearest >= low && nearest <= high;
    }
    return w.status;
}

/* The greatest common divisor of the values' distances from `low`, once `scale` has made them whole; -1 if it does not.
 */
static gsig_status find_step(const edf_plan *p, const edf_slot *slot, double low, double scale, int64_t *step)
{
    walk w = walk_all(p, slot->track);
    *step = 0;
    for (double value, last = NAN; *step >= 0 && walk_on(&w, &value);) {
        if (value == last)
            continue;
        last = value;
        const double scaled = (isnan(value) ? edf_blank(slot) : value) * scale, whole = rint(scaled);
        /* float32's 0.1 counts as 0.1. */
        const bool near = fabs(scaled - whole) <= (scale > 1 ? 1e-7 * fabs(whole) : 0);
        *step = near && fabs(whole) < 0x1p53 ? common_divisor(llabs(llround(whole - rint(low * scale))), *step) : -1;
    }
    return w.status;
}

/* False unless eight characters give the value exactly. */
static bool print_exactly(edf_number text, double value)
{
    edf_print_limit(text, value + fabs(value) * 1e-12, LOW, fabs(value) * 1e-11);
    return fabs(edf_parse(text) - value) <= fabs(value) * 1e-14;
}

/* Codes that fit are stored as they are, since MNE reads a trigger channel's integers whatever its limits. */
static bool fit_codes(edf_signal *s, int width, double low, double high, double scale, int64_t step)
{
    const int32_t most = edf_largest(width);
    if (scale == 1 && low >= -most - 1 && high <= most) {
        edf_set_digital(s, -most - 1, most);
        memcpy(s->physical, s->digital, sizeof(s->physical));
        return edf_calibrate(s);
    }
    const double first = rint(low * scale), steps = step ? (rint(high * scale) - first) / (double)step : 1;
    if (steps > 2.0 * most + 1)
        return false;
    const int32_t bottom = steps <= most ? 0 : -most - 1;
    edf_set_digital(s, bottom, bottom + (int32_t)steps);
    return print_exactly(s->physical[LOW], first / scale) &&
           print_exactly(s->physical[HIGH], (first + steps * (double)MAX(step, 1)) / scale) && edf_calibrate(s);
}

/* Sets limits that hold a channel of codes exactly, if there are any. */
static gsig_status hold_codes(const edf_plan *p, const writer *w, edf_signal *s, const edf_slot *slot, bool *exact)
{
    const track *t = slot->track;
    int64_t step = -1;
    int places = -1;
    while (step < 0 && ++places <= MAX_PLACES)
        TRY(find_step(p, slot, t->low, pow(10, places), &step));
    *exact = step >= 0 && fit_codes(s, p->header.width, t->low, t->high, pow(10, places), step);
    if (*exact || places || t->channel.info.role == GSIG_ROLE_CLOCK)
        return GSIG_OK;
    const bool bdf_would = p->header.width == 2 && fit_codes(s, 3, t->low, t->high, 1, step);
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the format cannot hold the codes of %s, from %.15g to %.15g; write %s",
                w->name, s->label, t->low, t->high, bdf_would ? ".bdf" : ".csv");
}

/* Whether a channel that was not filtered can keep the input's integers. */
static bool keeps_integers(const edf_plan *p, const writer *w, const edf_signal *s, const track *t)
{
    const double a = rint((t->low - s->base) / s->gain), b = rint((t->high - s->base) / s->gain);
    const int32_t most = edf_largest(p->header.width);
    if (fmin(a, b) >= -most - 1 && fmax(a, b) <= most)
        return true;
    if (strcmp(s->label, "Status") != 0)
        return false;
    source_warn(w->origin,
                "%s keeps only the 16 trigger bits of Status; to keep the amplifier's status bits too, write .bdf",
                w->name);
    return true;
}

static int by_size(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The span of the values in each of `count` blocks, in ascending order. A span past `enough` is not measured to its
 * end. */
static gsig_status measure_blocks(const edf_plan *p, track *t, double enough, double *spans, int count)
{
    for (int i = 0; i < count; i++) {
        walk w = { .track_buffer = &p->track_buffer,
                   .track = t,
                   .frame = t->frames * i / count,
                   .end = t->frames * (i + 1) / count };
        double low = INFINITY, high = -INFINITY;
        for (double value; high - low < enough && walk_on(&w, &value);) {
            low = fmin(low, value);
            high = fmax(high, value);
        }
        TRY(w.status);
        spans[i] = fmax(high - low, 0);
    }
    qsort(spans, (size_t)count, sizeof(*spans), by_size);
    return GSIG_OK;
}

/* Fails if half of the signal is steady, yet so much smaller than its range that only a few steps are left for it. */
static gsig_status check_steps(const edf_plan *p, const writer *w, const edf_signal *s, track *t)
{
    const int count = (int)MIN(t->frames / MIN_BLOCK, BLOCKS), half = count / 2;
    const double enough = MIN_STEPS * s->gain, rounding = ROUNDING * fmin(t->high - t->low, LARGEST_SPAN);
    double spans[BLOCKS];
    TRY(measure_blocks(p, t, enough, spans, count));
    for (int i = 0; half > 1 && i + half < count; i++) {
        const double least = spans[i], most = spans[i + half];
        if (least > rounding && most < enough && most < SIMILAR * least)
            return FAIL(
                GSIG_ERROR_DATA,
                "%s: %s runs from %g to %g, but most of it varies by only %g, which would be %.0f of the "
                "format's steps; write %s, or clip the rest with `range_low`, or accept it with `sample_type=%s`",
                w->name, s->label, t->low, t->high, most, ceil(most / s->gain),
                p->header.width == 2 && most * 256 >= enough ? ".bdf" : ".csv or .npy",
                p->header.width == 2 ? "s16" : "s24");
    }
    return GSIG_OK;
}

/* Whether the input's own steps were no finer than the output's. */
static gsig_status was_as_coarse(const edf_plan *p, const writer *w, const edf_signal *s, const edf_slot *slot,
                                 bool *coarse)
{
    const gsig_sample_type type = w->origin ? source_sample_type(w->origin) : GSIG_SAMPLE_F64;
    int64_t step = -1;
    if (s->gain < 1 + 2 * RANGE_SLACK)
        TRY(find_step(p, slot, slot->track->low, 1, &step));
    *coarse = step >= 0 || type == GSIG_SAMPLE_S16 || (type == GSIG_SAMPLE_S24 && p->header.width == 3) ||
              (slot->from && s->gain <= 2 * fabs(slot->from->gain));
    return GSIG_OK;
}

/* A constant sits at the bottom of its range. The floor on the span is far from underflow. */
static gsig_status fit_limits(const edf_plan *p, const writer *w, edf_signal *s, double low, double high)
{
    const double span = high > low ? fmax(high - low, 1e-90) : low ? fmax(fabs(low) * 1e-3, 1e-90) : 1;
    edf_print_limit(s->physical[LOW], low, LOW, span * RANGE_SLACK);
    edf_print_limit(s->physical[HIGH], low + span, HIGH, span * RANGE_SLACK);
    edf_set_digital(s, -edf_largest(p->header.width) - 1, edf_largest(p->header.width));
    return edf_calibrate(s) ? GSIG_OK
                            : FAIL(GSIG_ERROR_DATA, "%s: signal %s runs from %g to %g, which the format cannot express",
                                   w->name, s->label, low, high);
}

static gsig_status fit_carried(const edf_plan *p, const writer *w, edf_signal *s, edf_slot *slot)
{
    const track *t = slot->track;
    bool exact = slot->keeps_integers = slot->from && keeps_integers(p, w, s, t);
    if (!exact && t->channel.info.role != GSIG_ROLE_SIGNAL)
        TRY(hold_codes(p, w, s, slot, &exact));
    return exact ? GSIG_OK : fit_limits(p, w, s, t->low, t->high);
}

gsig_status edf_fit_range(const edf_plan *p, const writer *w, edf_signal *s, edf_slot *slot)
{
    track *t = slot->track;
    if (t->has_nan && !t->channel.filtered) {
        t->low = fmin(t->low, edf_blank(slot));
        t->high = fmax(t->high, edf_blank(slot));
    }
    if ((t->has_nan && t->channel.filtered) || !isfinite(t->high - t->low))
        return FAIL(GSIG_ERROR_DATA, "%s: signal %s has NaN or infinite values, which the format cannot hold", w->name,
                    s->label);
    if (!t->channel.filtered)
        return fit_carried(p, w, s, slot);
    if (w->range[LOW] < w->range[HIGH])
        return fit_limits(p, w, s, w->range[LOW], w->range[HIGH]);

    bool settled = slot->from && p->from->header.width <= p->header.width;
    if (settled)
        TRY(is_on_steps(p, s, t, &settled));
    if (settled)
        return GSIG_OK;
    TRY(fit_limits(p, w, s, t->low, t->high));
    TRY(was_as_coarse(p, w, s, slot, &settled));
    return settled || p->coarse_allowed ? GSIG_OK : check_steps(p, w, s, t);
}
