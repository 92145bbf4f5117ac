/* A signal with the extremes of its aligned blocks of 16, 256, 4096... samples, so that a walk along it passes whole
 * blocks at once. A walk of any length then takes at most 32 steps a level. */
#ifndef KERNELS_PEAKS_MINMAX_PYRAMID_H
#define KERNELS_PEAKS_MINMAX_PYRAMID_H

#include "kernels/array/elements.h"

#define PYRAMID_SHIFT  4
#define PYRAMID_GROUP  (1 << PYRAMID_SHIFT)
#define PYRAMID_LEVELS (64 / PYRAMID_SHIFT)

/* Adjacent floats or doubles. */
typedef struct real_samples {
    const void *data;
    bool is_double;
} real_samples;

KERNEL_INLINE double real_sample(real_samples x, int64_t i)
{
    return x.is_double ? ((const double *)x.data)[i] : ((const float *)x.data)[i];
}

#define GROUP_ALIGNMENT 16 /* bytes; real_group() needs samples that start on a multiple of this */

/* Samples PYRAMID_GROUP * i and on, in wide loads. */
KERNEL_INLINE void real_group(real_samples x, int64_t i, double values[PYRAMID_GROUP])
{
    if (x.is_double) {
        const double *from = (const double *)__builtin_assume_aligned(x.data, GROUP_ALIGNMENT) + i * PYRAMID_GROUP;
        for (int k = 0; k < PYRAMID_GROUP; k++)
            values[k] = from[k];
    } else {
        const float *from = (const float *)__builtin_assume_aligned(x.data, GROUP_ALIGNMENT) + i * PYRAMID_GROUP;
        for (int k = 0; k < PYRAMID_GROUP; k++)
            values[k] = from[k];
    }
}

typedef struct __attribute__((aligned(16))) extremes {
    double least, most; /* `most` is NaN if any sample is */
} extremes;

typedef struct minmax_pyramid {
    real_samples x; /* level 0 */
    int64_t length;
    extremes *levels[PYRAMID_LEVELS]; /* from level 1; each holds whole blocks only */
} minmax_pyramid;

KERNEL_INLINE extremes minmax_pyramid_block(const minmax_pyramid *pyramid, int level, int64_t i)
{
    if (level)
        return pyramid->levels[level][i];
    const double value = real_sample(pyramid->x, i);
    const extremes sample = { value, value };
    return sample;
}

KERNEL_INLINE void extremes_widen(extremes *all, double least, double most)
{
    all->least = least < all->least ? least : all->least;
    all->most = most > all->most || isnan(most) ? most : all->most;
}

/* Makes block `i` of a level from the level below. */
KERNEL_INLINE void minmax_pyramid_merge(const minmax_pyramid *pyramid, int level, int64_t i)
{
    extremes all = { INFINITY, -INFINITY };
    if (level == 1) {
        double values[PYRAMID_GROUP];
        real_group(pyramid->x, i, values);
        for (int k = 0; k < PYRAMID_GROUP; k++)
            extremes_widen(&all, values[k], values[k]);
    } else {
        for (int k = 0; k < PYRAMID_GROUP; k++) {
            const extremes part = pyramid->levels[level - 1][i * PYRAMID_GROUP + k];
            extremes_widen(&all, part.least, part.most);
        }
    }
    pyramid->levels[level][i] = all;
}

typedef struct walk {
    int64_t stop; /* the first sample that was not passed */
    double least; /* the least of the samples that were passed */
} walk;

/* Goes from `at` in steps of 1 or -1, and stops on `end` or at a sample that is NaN, at or under `floor`, or over
 * `ceiling`. A floor of NaN is none. `end` is never read, so it may be just outside the signal. */
KERNEL_INLINE walk minmax_pyramid_walk(const minmax_pyramid *pyramid, int64_t at, int64_t end, int step, double floor,
                                       double ceiling)
{
    double least = INFINITY;
    for (int level = 0; level >= 0;) {
        const int shift = level * PYRAMID_SHIFT;
        const int64_t size = (int64_t)1 << shift;
        if (size <= (end - at) * step) {
            const extremes block = minmax_pyramid_block(pyramid, level, at >> shift);
            if (block.most <= ceiling && !(block.least <= floor)) {
                least = block.least < least ? block.least : least;
                at += step * size;
                level += !((at + (step < 0)) >> shift & (PYRAMID_GROUP - 1));
                continue;
            }
        }
        level--;
    }
    const walk done = { at, least };
    return done;
}

#endif
