/* Two ways to find the median of floating-point numbers, for both backends. In both, any NaN gives NaN. */
#ifndef KERNELS_FILTER_MEDIAN_SELECT_H
#define KERNELS_FILTER_MEDIAN_SELECT_H

#include "kernels/filter/neighbours.h"

#include <math.h>
#include <string.h>

/* Runs a statement for each pair i < j that Batcher's odd-even merge sort of `n` values puts in order. */
#define FOR_EACH_EXCHANGE(n)                                                                                           \
    for (int run = 1; run < (n); run *= 2)                                                                             \
        for (int gap = run; gap; gap /= 2)                                                                             \
            for (int base = gap % run; base + gap < (n); base += 2 * gap)                                              \
                for (int i = base, j = base + gap; i < base + gap && j < (n); i++, j++)                                \
                    if (i / (2 * run) == j / (2 * run))

/* Defines NAME(job, window, guess), which finds the median of a window of any size and moves nothing. A number's key is
 * an integer with the same order. A pass counts the keys on each side of the guess and notes the nearest of each, which
 * settles it if the guess is within one rank, as the median of the previous window in one dimension is. Otherwise the
 * range of keys is halved, so there are never more passes than bits. */
#define DEFINE_SELECT_MEDIAN(name, real, integer, most)                                                                \
    KERNEL_INLINE integer name##_key(real value)                                                                       \
    {                                                                                                                  \
        integer bits;                                                                                                  \
        memcpy(&bits, &value, sizeof(bits));                                                                           \
        return bits < 0 ? bits ^ (most) : bits;                                                                        \
    }                                                                                                                  \
                                                                                                                       \
    KERNEL_INLINE real name##_value(integer key)                                                                       \
    {                                                                                                                  \
        const integer bits = key < 0 ? key ^ (most) : key;                                                             \
        real value;                                                                                                    \
        memcpy(&value, &bits, sizeof(value));                                                                          \
        return value;                                                                                                  \
    }                                                                                                                  \
                                                                                                                       \
    KERNEL_INLINE real name(const neighbours_job *job, const real *window, real hint)                                  \
    {                                                                                                                  \
        const int height = (int)job->size[0], width = (int)job->size[1], rank = height * width / 2;                    \
        integer low = ~(most), high = (most);                                                                          \
        for (integer guess = name##_key(hint);; guess = (low >> 1) + (high >> 1) + (low & 1)) {                        \
            integer less = 0, more = 0, below = ~(most), above = (most), lowest = (most), highest = ~(most);           \
            for (int y = 0; y < height; y++) {                                                                         \
                for (int x = 0; x < width; x++) {                                                                      \
                    const integer key = name##_key(window[y * job->in_pitch + x]);                                     \
                    const integer is_less = -(integer)(key < guess), is_more = -(integer)(key > guess);                \
                    less -= is_less;                                                                                   \
                    more -= is_more;                                                                                   \
                    below = KEY_MAX(below, (key & is_less) | (~(most) & ~is_less));                                    \
                    above = KEY_MIN(above, (key & is_more) | ((most) & ~is_more));                                     \
                    lowest = KEY_MIN(lowest, key);                                                                     \
                    highest = KEY_MAX(highest, key);                                                                   \
                }                                                                                                      \
            }                                                                                                          \
            if (lowest < name##_key(-INFINITY) || highest > name##_key(INFINITY))                                      \
                return NAN;                                                                                            \
            if (less <= rank + 1 && more <= rank + 1)                                                                  \
                return name##_value(less > rank ? below : more > rank ? above : guess);                                \
            low = more > rank ? above : KEY_MAX(low, lowest);                                                          \
            high = less > rank ? below : KEY_MIN(high, highest);                                                       \
        }                                                                                                              \
    }

#define KEY_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KEY_MAX(a, b) ((a) > (b) ? (a) : (b))

DEFINE_SELECT_MEDIAN(select_narrow, float, int32_t, INT32_MAX)
DEFINE_SELECT_MEDIAN(select_wide, double, int64_t, INT64_MAX)

#endif
