/* Finding and measuring peaks. Each job is a function of one item, which both backends run for `count` of them. Pairs
 * are the left side and then the right. */
#ifndef KERNELS_PEAKS_PEAKS_H
#define KERNELS_PEAKS_PEAKS_H

#include "kernels/peaks/minmax_pyramid.h"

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

/* The first sample after `i` that differs from it, or else the signal's last. */
KERNEL_INLINE int64_t plateau_end(const minmax_pyramid *s, int64_t i)
{
    const double top = real_sample(s->x, i);
    if (real_sample(s->x, i + 1) != top)
        return i + 1;
    return minmax_pyramid_walk(s, i + 1, s->length - 1, 1, nextafter(top, -(double)INFINITY), top).stop;
}

/* An item is a sample, which is marked if it is the left edge of a local maximum. */
typedef struct maximum_job {
    minmax_pyramid pyramid;
    bool *marks;
} maximum_job;

KERNEL_INLINE void maximum_item(const maximum_job *job, int64_t i)
{
    const minmax_pyramid *s = &job->pyramid;
    const double top = real_sample(s->x, i);
    job->marks[i] =
        i > 0 && i < s->length - 1 && real_sample(s->x, i - 1) < top && real_sample(s->x, plateau_end(s, i)) < top;
}

/* An item is a left edge, which is replaced with the middle of its plateau. */
typedef struct plateau_job {
    minmax_pyramid pyramid;
    int64_t *peaks;
    int64_t *sizes, *edges[2]; /* all three or none */
} plateau_job;

KERNEL_INLINE void plateau_item(const plateau_job *job, int64_t i)
{
    const int64_t left = job->peaks[i], right = plateau_end(&job->pyramid, left) - 1;
    job->peaks[i] = (left + right) / 2;
    if (!job->sizes)
        return;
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

/* Keeping the highest of the peaks that are nearer together than `distance`; of equals, the later. A leader is a peak
 * that outranks all those near it. Leaders are kept whatever happens elsewhere, so the stretches between them can be
 * thinned out apart. An item is a peak. */
typedef struct distance_job {
    const int64_t *peaks;
    const double *heights;
    int64_t count, distance;
    bool *leaders, *marks;
    int64_t longest; /* peaks in a stretch that an item takes on */
    bool *given_up;  /* set if a stretch is longer; the marks are then incomplete */
} distance_job;

KERNEL_INLINE void leader_item(const distance_job *job, int64_t i)
{
    const int64_t peak = job->peaks[i];
    const double height = job->heights[i];
    bool leads = true;
    for (int64_t k = 1; leads; k++) {
        const bool left = k <= i && peak - job->peaks[i - k] < job->distance;
        const bool right = i + k < job->count && job->peaks[i + k] - peak < job->distance;
        if (!left && !right)
            break;
        leads =
            k <= job->longest && !(left && job->heights[i - k] > height) && !(right && job->heights[i + k] >= height);
    }
    job->leaders[i] = leads;
}

/* Marks which of peaks [begin, end) are kept, as taking them from the highest down would, but with no sort. Peaks
 * `begin` and `end` are leaders or the ends of the list. Going forward, a peak that is near the last survivor and lower
 * is lost for certain: whatever removes that survivor is higher and later, and so is nearer still. Of two near
 * survivors the later is now the higher, so going back meets them in order of priority. */
KERNEL_INLINE void thin_out(const distance_job *job, int64_t begin, int64_t end)
{
    int64_t last = job->peaks[begin], next = end < job->count ? job->peaks[end] : INT64_MAX;
    double last_height = job->heights[begin];
    for (int64_t i = begin; i < end; i++) {
        const bool kept = (job->peaks[i] - last >= job->distance) | (job->heights[i] >= last_height);
        job->marks[i] = kept;
        last = kept ? job->peaks[i] : last;
        last_height = kept ? job->heights[i] : last_height;
    }
    for (int64_t i = end - 1; i >= begin; i--) {
        const bool kept = job->marks[i] & (next - job->peaks[i] >= job->distance);
        job->marks[i] = kept;
        next = kept ? job->peaks[i] : next;
    }
}

/* The first peak and each leader thin out the stretch that they begin. */
KERNEL_INLINE void stretch_item(const distance_job *job, int64_t i)
{
    if (i && !job->leaders[i])
        return;
    int64_t end = i + 1;
    while (end < job->count && end - i <= job->longest && !job->leaders[end])
        end++;
    if (end - i > job->longest)
        *job->given_up = true;
    else
        thin_out(job, i, end);
}

#define MARK_GROUP 16

/* An item is a group of marks. One pass counts the marks that are set, and given the running totals of the counts,
 * another lists their positions. */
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

    /* Both NULL if one thin_out() on the host is as fast. */
    int (*leaders)(const distance_job *job, int64_t count, kernel_queue *queue);
    int (*stretches)(const distance_job *job, int64_t count, kernel_queue *queue);
} peaks_kernels;

GSIG_BEGIN_DECLS
extern const peaks_kernels peaks_kernels_cpu;
extern const peaks_kernels peaks_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
