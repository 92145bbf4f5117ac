/* Finding and measuring peaks. Each job is a function of one item, which both backends run for `count` of them. Pairs
 * are the left side and then the right. */
#ifndef KERNELS_PEAKS_PEAKS_H
#define KERNELS_PEAKS_PEAKS_H

#include "kernels/peaks/distance.h"

/* An item is a block of the level. */
typedef struct level_job {
    minmax_pyramid pyramid;
    int level;
} level_job;

KERNEL_INLINE void level_item(const level_job *job, int64_t i)
{
    minmax_pyramid_merge(&job->pyramid, job->level, i);
}

typedef enum relation { IS_GREATER, IS_GREATER_EQUAL, IS_LESS, IS_LESS_EQUAL, IS_EQUAL, IS_NOT_EQUAL } relation;

#define RELATES(how, a, b)                                                                                             \
    ((how) == IS_GREATER         ? (a) > (b)                                                                           \
     : (how) == IS_GREATER_EQUAL ? (a) >= (b)                                                                          \
     : (how) == IS_LESS          ? (a) < (b)                                                                           \
     : (how) == IS_LESS_EQUAL    ? (a) <= (b)                                                                          \
                                 : ((a) == (b)) == ((how) == IS_EQUAL))

/* An item is an element of a dense array, whose axis has `length` elements `stride` apart. */
typedef struct extremum_job {
    real_samples x;
    int64_t length, stride, order; /* the order is at most the length */
    relation how;
    bool wrap;
    bool *marks;
} extremum_job;

/* Whether element `i` has the relation `how` to both of the elements at these offsets. */
KERNEL_INLINE bool relates_to_both(real_samples x, relation how, int64_t i, int64_t before, int64_t after)
{
    if (x.is_double) {
        const double *at = (const double *)x.data + i;
        return RELATES(how, *at, at[before]) & RELATES(how, *at, at[after]);
    }
    const float *at = (const float *)x.data + i;
    return RELATES(how, *at, at[before]) & RELATES(how, *at, at[after]);
}

/* The offset of the element `k` positions on from `along`, which may be past an end. */
KERNEL_INLINE int64_t neighbour_offset(const extremum_job *job, int64_t along, int64_t k)
{
    if (along + k < 0)
        k = job->wrap ? k + job->length : -along;
    else if (along + k >= job->length)
        k = job->wrap ? k - job->length : job->length - 1 - along;
    return k * job->stride;
}

KERNEL_INLINE void extremum_item(const extremum_job *job, int64_t i)
{
    const int64_t row = job->stride == 1 ? i : i / job->stride, along = row < job->length ? row : row % job->length;
    bool holds = true;
    if (along >= job->order && along + job->order < job->length)
        for (int64_t offset = job->stride; holds && offset <= job->order * job->stride; offset += job->stride)
            holds = relates_to_both(job->x, job->how, i, -offset, offset);
    else
        for (int64_t k = 1; holds && k <= job->order; k++)
            holds =
                relates_to_both(job->x, job->how, i, neighbour_offset(job, along, -k), neighbour_offset(job, along, k));
    job->marks[i] = holds;
}

/* Going from `i` in steps of 1 or -1, the first sample that differs from it, or else the signal's end. */
KERNEL_INLINE int64_t plateau_end(const minmax_pyramid *s, int64_t i, int step)
{
    const double top = real_sample(s->x, i);
    if (real_sample(s->x, i + step) != top)
        return i + step;
    const int64_t end = step > 0 ? s->length - 1 : 0;
    return minmax_pyramid_walk(s, i + step, end, step, nextafter(top, -(double)INFINITY), top).stop;
}

/* An item is a group of samples. For each local maximum whose left edge is there, it sets the bit of the middle. */
typedef struct maximum_job {
    minmax_pyramid pyramid;
    uint32_t *bits; /* cleared beforehand */
} maximum_job;

KERNEL_INLINE void maximum_item(const maximum_job *job, int64_t i)
{
    const minmax_pyramid *s = &job->pyramid;
    const int64_t first = i * PYRAMID_GROUP;
    double x[PYRAMID_GROUP + 2]; /* with the sample on each side; NaN past the ends */
    x[0] = first ? real_sample(s->x, first - 1) : NAN;
    if (first + PYRAMID_GROUP < s->length) {
        real_group(s->x, i, x + 1);
        x[PYRAMID_GROUP + 1] = real_sample(s->x, first + PYRAMID_GROUP);
    } else {
        for (int k = 0; k <= PYRAMID_GROUP; k++)
            x[k + 1] = first + k < s->length ? real_sample(s->x, first + k) : NAN;
    }

    uint32_t sharp = 0, flat = 0;
    for (int k = 0; k < PYRAMID_GROUP; k++) {
        sharp |= (uint32_t)((x[k] < x[k + 1]) & (x[k + 1] > x[k + 2])) << k;
        flat |= (uint32_t)((x[k] < x[k + 1]) & (x[k + 1] == x[k + 2])) << k;
    }
    if (sharp)
        set_bits(job->bits, first, sharp);
    for (; flat; flat &= flat - 1) {
        const int64_t left = first + lowest_bit(flat), end = plateau_end(s, left, 1);
        if (real_sample(s->x, end) < real_sample(s->x, left))
            set_bits(job->bits, (left + end - 1) / 2, 1);
    }
}

/* An item is a peak, whose plateau it measures. */
typedef struct plateau_job {
    minmax_pyramid pyramid;
    const int64_t *peaks;
    int64_t *sizes, *edges[2];
} plateau_job;

KERNEL_INLINE void plateau_item(const plateau_job *job, int64_t i)
{
    const int64_t left = plateau_end(&job->pyramid, job->peaks[i], -1) + 1;
    const int64_t right = plateau_end(&job->pyramid, job->peaks[i], 1) - 1;
    job->sizes[i] = right - left + 1;
    job->edges[0][i] = left;
    job->edges[1][i] = right;
}

/* An item is a peak. Its base on one side is the nearest of the lowest samples before a sample higher than the peak,
 * within `reach`. */
typedef struct prominence_job {
    minmax_pyramid pyramid;
    const int64_t *peaks;
    int64_t reach;
    double *prominences;
    int64_t *bases[2];
} prominence_job;

KERNEL_INLINE void prominence_item(const prominence_job *job, int64_t i)
{
    const minmax_pyramid *s = &job->pyramid;
    const int64_t peak = job->peaks[i];
    const double top = real_sample(s->x, peak);
    double higher_base = -INFINITY;
    for (int side = 0, step = -1; side < 2; side++, step += 2) {
        const int64_t room = side ? s->length - 1 - peak : peak;
        const int64_t end = peak + step * (1 + (room < job->reach ? room : job->reach));
        const double base = minmax_pyramid_walk(s, peak, end, step, NAN, top).least;
        job->bases[side][i] = minmax_pyramid_walk(s, peak, end, step, base, top).stop;
        higher_base = base > higher_base ? base : higher_base;
    }
    job->prominences[i] = top - higher_base;
}

/* An item is a peak. Its width ends where the signal, joined by lines, falls to the height, or else at the bases. */
typedef struct width_job {
    minmax_pyramid pyramid;
    const int64_t *peaks, *bases[2];
    const double *heights;
    double *widths, *ends[2];
} width_job;

KERNEL_INLINE double width_end(const minmax_pyramid *s, int64_t peak, int64_t base, int step, double height)
{
    const int64_t at = isnan(height) ? peak : minmax_pyramid_walk(s, peak, base, step, height, INFINITY).stop;
    const double outer = real_sample(s->x, at);
    if (at == peak || !(outer < height))
        return (double)at;
    return (double)at - step * ((height - outer) / (real_sample(s->x, at - step) - outer));
}

KERNEL_INLINE void width_item(const width_job *job, int64_t i)
{
    const double left = width_end(&job->pyramid, job->peaks[i], job->bases[0][i], -1, job->heights[i]),
                 right = width_end(&job->pyramid, job->peaks[i], job->bases[1][i], 1, job->heights[i]);
    job->ends[0][i] = left;
    job->ends[1][i] = right;
    job->widths[i] = right - left;
}

typedef struct peaks_kernels {
    int (*level)(const level_job *job, int64_t count, kernel_queue *queue);
    int (*extrema)(const extremum_job *job, int64_t count, kernel_queue *queue);
    int (*maxima)(const maximum_job *job, int64_t count, kernel_queue *queue);
    int (*plateaus)(const plateau_job *job, int64_t count, kernel_queue *queue);
    int (*prominences)(const prominence_job *job, int64_t count, kernel_queue *queue);
    int (*widths)(const width_job *job, int64_t count, kernel_queue *queue);
    int (*tally)(const marks_job *job, int64_t count, kernel_queue *queue);
    int (*list)(const marks_job *job, int64_t count, kernel_queue *queue);

    /* All NULL if thinning peaks out in one pass on the host is as fast. */
    int (*listed)(const listed_job *job, int64_t count, kernel_queue *queue);
    int (*summits)(const summit_job *job, int64_t count, kernel_queue *queue);
    int (*thin)(const thin_job *job, int64_t count, kernel_queue *queue);
} peaks_kernels;

GSIG_BEGIN_DECLS
extern const peaks_kernels peaks_kernels_cpu;
extern const peaks_kernels peaks_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
