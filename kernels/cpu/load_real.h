/* Reading floats or doubles in a loop that is compiled once for each. */
#ifndef KERNELS_CPU_LOAD_REAL_H
#define KERNELS_CPU_LOAD_REAL_H

#include "kernels/queue.h"

KERNEL_INLINE double part_at(const void *values, bool wide, int64_t at)
{
    return wide ? ((const double *)values)[at] : ((const float *)values)[at];
}

#endif
