/* Cutting a sequence into runs of a fractional length, and joining the powers in a run. */
#ifndef KERNELS_POOLING_H
#define KERNELS_POOLING_H

#include "kernels/queue.h"

#include <float.h>
#include <math.h>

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

/* Starts from 0. Unlike fmax(), it keeps a NaN, so that a gap shows. */
#define POOL_JOIN(pool, a, b) ((pool) == POOLING_SUM ? (a) + (b) : (b) > (a) || (b) != (b) ? (b) : (a))

KERNEL_INLINE double decibels_double(double power)
{
    return 10 * log10(power < DBL_MIN ? DBL_MIN : power);
}

#endif
