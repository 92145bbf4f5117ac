/* Finding and measuring peaks. Each job is a function of one item, which both backends run for `count` of them. Pairs
 * are the left side and then the right. */
#ifndef KERNELS_PEAKS_H
#define KERNELS_PEAKS_H

#include "kernels/skyline.h"

/* An item is a block of the level. */
typedef struct level_job {
    skyline sky;
    int level;
} level_job;

KERNEL_INLINE void level_item(const level_job *job, int64_t i)
{
    skyline_merge(&job->sky, job->level, i);
}

/* How one number compares with another. */
enum { COMPARES_LESS = 1, COMPARES_EQUAL = 2, COMPARES_GREATER = 4, COMPARES_UNORDERED = 8 };

/* An item is an element of a dense array, whose axis has `length` elements `stride` apart. */
typedef struct extremum_job {
    real_samples x;
    int64_t length, stride, order; /* the order is at most the length */
    unsigned accepted;             /* COMPARES_* */
    bool wrap;
    bool *marks;
} extremum_job;

KERNEL_INLINE bool extremum_holds(const extremum_job *job, int64_t i, int64_t along, int64_t other)
{
    if (other < 0)
        other = job->wrap ? other + job->length : 0;
    else if (other >= job->length)
        other = job->wrap ? other - job->length : job->length - 1;
    const double a = real_sample(job->x, i), b = real_sample(job->x, i + (other - along) * job->stride);
    const unsigned outcome = (a < b) * COMPARES_LESS | (a == b) * COMPARES_EQUAL | (a > b) * COMPARES_GREATER;
    return job->accepted & (outcome ? outcome : (unsigned)COMPARES_UNORDERED);
}

KERNEL_INLINE void extremum_item(const extremum_job *job, int64_t i)
{
    const int64_t row = job->stride == 1 ? i : i / job->stride, along = row < job->length ? row : row % job->length;
    bool holds = true;
    for (int64_t k = 1; holds && k <= job->order; k++) {
        const bool before = extremum_holds(job, i, along, along - k), after = extremum_holds(job, i, along, along + k);
        holds = before && after;
    }
    job->marks[i] = holds;
}

/* The first sample after `i` that differs from it, or else the signal's last. */
KERNEL_INLINE int64_t plateau_end(const skyline *s, int64_t i)
{
    const double top = real_sample(s->x, i);
    if (real_sample(s->x, i + 1) != top)
        return i + 1;
    return skyline_walk(s, i + 1, s->length - 1, 1, nextafter(top, -(double)INFINITY), top).stop;
}

/* An item is a sample, which is marked if it is the left edge of a local maximum. */
typedef struct maximum_job {
    skyline sky;
    bool *marks;
} maximum_job;

KERNEL_INLINE void maximum_item(const maximum_job *job, int64_t i)
{
    const skyline *s = &job->sky;
    const double top = real_sample(s->x, i);
    job->marks[i] =
        i > 0 && i < s->length - 1 && real_sample(s->x, i - 1) < top && real_sample(s->x, plateau_end(s, i)) < top;
}

/* An item is a left edge, which is replaced with the middle of its plateau. */
typedef struct plateau_job {
    skyline sky;
    int64_t *peaks;
    int64_t *sizes, *edges[2]; /* all three or none */
} plateau_job;

KERNEL_INLINE void plateau_item(const plateau_job *job, int64_t i)
{
    const int64_t left = job->peaks[i], right = plateau_end(&job->sky, left) - 1;
    job->peaks[i] = (left + right) / 2;
    if (!job->sizes)
        return;
    job->sizes[i] = right - left + 1;
    job->edges[0][i] = left;
    job->edges[1][i] = right;
}

/* An item is a peak. Its base on one side is the nearest of the lowest samples before a higher one, within `reach`. */
typedef struct prominence_job {
    skyline sky;
    const int64_t *peaks;
    int64_t reach;
    double *prominences;
    int64_t *bases[2];
} prominence_job;

KERNEL_INLINE void prominence_item(const prominence_job *job, int64_t i)
{
    const skyline *s = &job->sky;
    const int64_t peak = job->peaks[i];
    const double top = real_sample(s->x, peak);
    double higher_base = -INFINITY;
    for (int side = 0, step = -1; side < 2; side++, step += 2) {
        const int64_t room = side ? s->length - 1 - peak : peak;
        const int64_t end = peak + step * (1 + (room < job->reach ? room : job->reach));
        const double base = skyline_walk(s, peak, end, step, NAN, top).least;
        job->bases[side][i] = skyline_walk(s, peak, end, step, base, top).stop;
        higher_base = base > higher_base ? base : higher_base;
    }
    job->prominences[i] = top - higher_base;
}

/* An item is a peak. Its width ends where the signal, joined by lines, falls to the height, or else at the bases. */
typedef struct width_job {
    skyline sky;
    const int64_t *peaks, *bases[2];
    const double *heights;
    double *widths, *ends[2];
} width_job;

KERNEL_INLINE double width_end(const skyline *s, int64_t peak, int64_t base, int step, double height)
{
    const int64_t at = isnan(height) ? peak : skyline_walk(s, peak, base, step, height, INFINITY).stop;
    const double outer = real_sample(s->x, at);
    if (at == peak || !(outer < height))
        return (double)at;
    return (double)at - step * ((height - outer) / (real_sample(s->x, at - step) - outer));
}

KERNEL_INLINE void width_item(const width_job *job, int64_t i)
{
    const double left = width_end(&job->sky, job->peaks[i], job->bases[0][i], -1, job->heights[i]),
                 right = width_end(&job->sky, job->peaks[i], job->bases[1][i], 1, job->heights[i]);
    job->ends[0][i] = left;
    job->ends[1][i] = right;
    job->widths[i] = right - left;
}

#define MARK_GROUP 16

/* An item is a group of marks. One pass counts those that are set, and given the running totals of the counts, another
 * lists their positions. */
typedef struct marks_job {
    const bool *marks;
    int64_t length;
    uint8_t *counts;
    const int64_t *totals;
    int64_t *positions;
} marks_job;

KERNEL_INLINE unsigned group_bits(const marks_job *job, int64_t i)
{
    const int64_t left = job->length - i * MARK_GROUP;
    unsigned bits = 0;
    for (int k = 0; k < MARK_GROUP; k++)
        if (k < left)
            bits |= (unsigned)job->marks[i * MARK_GROUP + k] << k;
    return bits;
}

KERNEL_INLINE int count_bits(unsigned bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

KERNEL_INLINE void tally_item(const marks_job *job, int64_t i)
{
    job->counts[i] = (uint8_t)count_bits(group_bits(job, i));
}

KERNEL_INLINE void list_item(const marks_job *job, int64_t i)
{
    int64_t *next = job->positions + job->totals[i] - job->counts[i];
    for (unsigned bits = group_bits(job, i); bits; bits &= bits - 1)
        *next++ = i * MARK_GROUP + count_bits((bits - 1) & ~bits);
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
} peaks_kernels;

GSIG_BEGIN_DECLS
extern const peaks_kernels peaks_kernels_cpu;
extern const peaks_kernels peaks_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
