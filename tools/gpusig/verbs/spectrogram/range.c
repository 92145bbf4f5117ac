/* The levels that a spectrogram's colours span. Audio in dBFS keeps one scale, so that pictures can be compared. Other
 * levels take their top from the peak, and those of sensors and IQ take their floor from the data too. */
#include "verbs/spectrogram/spectrogram.h"

#include <float.h>
#include <math.h>

#define HEADROOM     7.0F   /* dB: full-scale input can read up to 6 dB high, as a square wave or a constant does */
#define MIN_POWER    1e-30F /* a lower peak does not set the top of the colours */
#define NEAR_SILENCE 9.0F   /* dB */
#define LANES        64
#define ROUND_DB     5 /* a panel's automatic limits are multiples of this */
#define MIN_STEPS    6 /* the fewest steps of ROUND_DB between the limits */
#define MAX_STEPS    24
#define UNDER_FLOOR  0.05 /* this share of a panel's pixels may be below the first colour */

/* One channel of the picture's levels. */
typedef struct panel {
    const float *levels;
    size_t width, height, pitch;
} panel;

/* Returns the panel's finite peak, and adds its NaNs to `*missing`. Keeping LANES peaks lets the loop vectorise. */
static float find_peak(const panel *p, int64_t *missing)
{
    float peaks[LANES];
    int count = 0;
    for (int lane = 0; lane < LANES; lane++)
        peaks[lane] = -FLT_MAX;
    for (size_t x = 0; x < p->width; x++) {
        for (size_t y = 0; y < p->height; y += LANES) {
            const float *levels = p->levels + x * p->pitch + y;
            const size_t lanes = p->height - y < LANES ? p->height - y : LANES;
            for (size_t lane = 0; lane < lanes; lane++) {
                const float finite = levels[lane] == INFINITY ? -FLT_MAX : levels[lane];
                count += isnan(levels[lane]) ? 1 : 0;
                peaks[lane] = finite > peaks[lane] ? finite : peaks[lane];
            }
        }
    }
    *missing += count;
    float peak = -FLT_MAX;
    for (int lane = 0; lane < LANES; lane++)
        peak = fmaxf(peak, peaks[lane]);
    return peak;
}

/* Decibels from `top` down to the panel's noise. Silence does not count, since no range would reach it. */
static double depth_of(const panel *p, float silence, float top)
{
    int64_t counts[MAX_STEPS] = { 0 }, total = 0;
    for (size_t x = 0; x < p->width; x++) {
        for (const float *level = p->levels + x * p->pitch, *end = level + p->height; level < end; level++) {
            if (!(*level > silence && *level <= top))
                continue;
            const int step = (int)((top - *level) / ROUND_DB);
            counts[step < MAX_STEPS ? step : MAX_STEPS - 1]++;
            total++;
        }
    }
    int steps = MAX_STEPS;
    for (int64_t under = counts[steps - 1]; steps > MIN_STEPS && (double)under <= UNDER_FLOOR * (double)total;)
        under += counts[--steps - 1];
    return steps * ROUND_DB;
}

float spectrogram_silence(const spectrogram_picture *picture)
{
    return (float)gsig_sonogram_describe(picture->op)->silence + NEAR_SILENCE;
}

static void set_ends(const spectrogram_picture *picture, const panel *p, spectrogram_range *range)
{
    const spectrogram_plan *plan = picture->plan;
    const float peak = range->peak, silence = spectrogram_silence(picture);
    if (plan->analysis.units == GSIG_UNITS_POWER) {
        range->lo = 0;
        range->hi = !isnan(plan->top) ? pow(10, plan->top / 10) : peak > MIN_POWER ? peak : 1;
        return;
    }
    const bool full_scale = !picture->own_colours && plan->analysis.scaling != GSIG_SCALING_DENSITY;
    const double round = picture->own_colours ? ROUND_DB : 10;
    range->hi = plan->top;
    if (isnan(plan->top))
        range->hi = peak > (full_scale ? HEADROOM : silence) ? round * ceil(peak / round) : 0;
    range->lo =
        range->hi - (picture->own_colours && !plan->range_given ? depth_of(p, silence, (float)range->hi) : plan->range);
}

int64_t spectrogram_choose_ranges(const spectrogram_picture *picture, spectrogram_range *ranges)
{
    const gsig_format *format = gsig_op_output_format(picture->op);
    const size_t height = (size_t)format->bins;
    panel panels[SPECTROGRAM_MAX_PANELS];
    int64_t missing = 0;
    float highest = -FLT_MAX;
    const int count = format->channels;
    for (int i = 0; i < count; i++) {
        panels[i] = (panel){ picture->levels + i * height, (size_t)picture->width, height, count * height };
        ranges[i].peak = find_peak(&panels[i], &missing);
        highest = fmaxf(highest, ranges[i].peak);
    }
    for (int i = 0; i < count; i++) {
        if (!picture->own_colours)
            ranges[i].peak = highest;
        set_ends(picture, &panels[i], &ranges[i]);
    }
    return missing;
}
