/* Cutting a sequence into runs of a fractional length, and joining the powers in a run. */
#ifndef KERNELS_SPECTRAL_POOLING_H
#define KERNELS_SPECTRAL_POOLING_H

#include "kernels/queue.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define GRID_ONE ((int64_t)1 << 32)

/* Run r starts at floor((origin + r * step) / GRID_ONE), kept within [0, items]. Fixed point, so that the host and
 * the device agree on every edge. */
typedef struct run_grid {
    int64_t origin, step;
    int64_t items;
} run_grid;

KERNEL_INLINE int64_t grid_edge(const run_grid *grid, int64_t run)
{
    const int64_t edge = (grid->origin + run * grid->step) >> 32;
    return edge < 0 ? 0 : edge > grid->items ? grid->items : edge;
}

typedef enum pooling { POOLING_NONE, POOLING_MAX, POOLING_SUM } pooling;

/* Joins two powers; a run starts from 0. Unlike fmax(), the maximum keeps a NaN, so that a gap shows: powers order as
 * their bits do, with NaN above infinity. */
KERNEL_INLINE float pool_join(pooling pool, float a, float b)
{
    uint32_t a_bits, b_bits;
    memcpy(&a_bits, &a, sizeof(a));
    memcpy(&b_bits, &b, sizeof(b));
    a_bits = a_bits > b_bits ? a_bits : b_bits;
    float larger;
    memcpy(&larger, &a_bits, sizeof(larger));
    return pool == POOLING_SUM ? a + b : larger;
}

KERNEL_INLINE double pool_join_double(pooling pool, double a, double b)
{
    return pool == POOLING_SUM ? a + b : b > a || isnan(b) ? b : a;
}

KERNEL_INLINE double decibels_double(double power)
{
    return 10 * log10(power < DBL_MIN ? DBL_MIN : power);
}

#endif
