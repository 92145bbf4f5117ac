/* Elements of arrays of any type. Kernels convert them as they load and store, and compute in a few types: int64_t,
 * real_t and COMPLEX. On CUDA real_t is a template's float or double; on the CPU it is always double. */
#ifndef KERNELS_ARRAY_ELEMENTS_H
#define KERNELS_ARRAY_ELEMENTS_H

#include "kernels/queue.h"

#include <math.h>

#define ARRAY_MAX_DIMS 8

#define INTEGER_ELEMENTS(X)                                                                                            \
    X(GSIG_INT8, int8_t)                                                                                               \
    X(GSIG_UINT8, uint8_t)                                                                                             \
    X(GSIG_INT16, int16_t)                                                                                             \
    X(GSIG_UINT16, uint16_t) X(GSIG_INT32, int32_t) X(GSIG_UINT32, uint32_t) X(GSIG_INT64, int64_t)
#define FLOAT_ELEMENTS(X) X(GSIG_FLOAT32, float) X(GSIG_FLOAT64, double)

#ifdef __CUDACC__
template <class real_t>
struct alignas(2 * sizeof(real_t)) complex_of {
    real_t re, im;
};
#define COMPLEX complex_of<real_t>
#define FOR_ANY_REAL                                                                                                   \
    template <class real_t>                                                                                            \
    __device__ inline
#else
typedef double real_t;
typedef struct complex_double {
    double re, im;
} complex_double;
#define COMPLEX      complex_double
#define FOR_ANY_REAL KERNEL_INLINE
#endif

/* Converts to int64: rounds toward zero, saturates, and gives 0 for NaN. */
FOR_ANY_REAL int64_t truncated(real_t x)
{
    const real_t limit = (real_t)0x1p63;
    return x >= limit ? INT64_MAX : x >= -limit ? (int64_t)x : x < 0 ? INT64_MIN : 0;
}

#endif
