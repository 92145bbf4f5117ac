/* Chooses the frequencies of a response. From an even grid, the intervals that may hide the most detail are halved
 * repeatedly. */
#include "verbs/response/response.h"

#include <stdlib.h>

#define LINEAR_POINTS 1024
#define LOG_POINTS    2048
#define LOG_SPAN      1e-7 /* of the highest frequency */
#define ROUNDS        40
#define ROUND_POINTS  256
#define TOLERANCE     3e-7 /* of the peak gain: a notch is followed down to 140 dB */
#define MAX_STEP      0.02 /* of the peak gain, between neighbours */

typedef struct interval {
    double middle, hidden;
} interval;

gsig_status response_add(response_curve *curve, const gsig_op *op, const double *hz, int count)
{
    if (!count)
        return GSIG_OK;
    response_point *points = realloc(curve->points, (size_t)(curve->count + count) * sizeof(*points));
    if (!points)
        return fail_memory();
    curve->points = points;
    double(*gain)[2] = calloc((size_t)count, sizeof(*gain)), *delay = calloc((size_t)count, sizeof(*delay));
    const gsig_status status = gain && delay ? gsig_op_response(op, hz, count, *gain, delay) : fail_memory();
    for (int i = 0; !status && i < count; i++)
        points[curve->count++] =
            (response_point){ hz[i], hypot(gain[i][0], gain[i][1]), atan2(gain[i][1], gain[i][0]), delay[i] };
    free(gain);
    free(delay);
    return status;
}

static int by_frequency(const void *a, const void *b)
{
    const double x = ((const response_point *)a)->hz, y = ((const response_point *)b)->hz;
    return (x > y) - (x < y);
}

void response_sort(response_curve *curve)
{
    if (!curve->count)
        return;
    qsort(curve->points, (size_t)curve->count, sizeof(*curve->points), by_frequency);
    int kept = 1;
    for (int i = 1; i < curve->count; i++)
        if (curve->points[i].hz > curve->points[kept - 1].hz)
            curve->points[kept++] = curve->points[i];
    curve->count = kept;
}

double response_peak(const response_curve *curve)
{
    double peak = 0;
    for (int i = 0; i < curve->count; i++)
        peak = isfinite(curve->points[i].size) ? fmax(peak, curve->points[i].size) : peak;
    return peak > 0 ? peak : 1;
}

/* Estimates the detail hidden between two points. Across a smooth stretch the phase turns as the group delay predicts,
 * however long the delay. A notch or resonance upsets that prediction from much further away than it shows in the
 * gains. */
static double hidden_between(const response_point *a, const response_point *b, double peak)
{
    const double expected = -M_PI * (b->hz - a->hz) * (a->delay + b->delay);
    const double surprise = fabs(remainder(b->phase - a->phase - expected, 2 * M_PI));
    const double step = fabs(b->size - a->size) / peak;
    return fmax(a->size && b->size ? surprise * fmax(a->size, b->size) / peak : 0, step > MAX_STEP ? step : 0);
}

static int by_most_hidden(const void *a, const void *b)
{
    const double x = ((const interval *)a)->hidden, y = ((const interval *)b)->hidden;
    return (x < y) - (x > y);
}

static gsig_status refine(response_curve *curve, const gsig_op *op)
{
    interval *intervals = malloc((size_t)curve->count * sizeof(*intervals));
    if (!intervals)
        return fail_memory();
    const double peak = response_peak(curve);
    int count = 0;
    for (const response_point *b = curve->points + 1; b < curve->points + curve->count; b++) {
        intervals[count] = (interval){ (b[-1].hz + b->hz) / 2, hidden_between(b - 1, b, peak) };
        count += intervals[count].hidden > TOLERANCE;
    }
    qsort(intervals, (size_t)count, sizeof(*intervals), by_most_hidden);

    double hz[ROUND_POINTS];
    count = count < ROUND_POINTS ? count : ROUND_POINTS;
    for (int i = 0; i < count; i++)
        hz[i] = intervals[i].middle;
    free(intervals);
    return response_add(curve, op, hz, count);
}

static gsig_status add_grid(response_curve *curve, const gsig_op *op, double lo, double hi)
{
    double hz[LINEAR_POINTS + 1 + LOG_POINTS];
    int count = 0;
    for (int i = 0; i <= LINEAR_POINTS; i++)
        hz[count++] = i < LINEAR_POINTS ? lo + (hi - lo) * i / LINEAR_POINTS : hi;
    for (int i = 1; hi > 0 && i <= LOG_POINTS; i++)
        hz[count++] = hi * pow(fmax(lo / hi, LOG_SPAN), i / (LOG_POINTS + 1.0));
    return response_add(curve, op, hz, count);
}

static gsig_status evaluate_again(response_curve *curve, const gsig_op *op)
{
    const int count = curve->count;
    double *hz = malloc((size_t)count * sizeof(*hz));
    if (!hz)
        return fail_memory();
    for (int i = 0; i < count; i++)
        hz[i] = curve->points[i].hz;
    curve->count = 0;
    const gsig_status status = response_add(curve, op, hz, count);
    free(hz);
    return status;
}

gsig_status response_trace(response_curve *curve, const gsig_op *op, const gsig_op *causal, double lo, double hi)
{
    gsig_status status = add_grid(curve, causal, lo, hi);
    response_sort(curve);
    for (int round = 0, before = 0; !status && round < ROUNDS && curve->count > before; round++) {
        before = curve->count;
        status = refine(curve, causal);
        response_sort(curve);
    }
    return status || op == causal ? status : evaluate_again(curve, op);
}
