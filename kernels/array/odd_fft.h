/* Real transforms of odd size, done as complex transforms, on CUDA only. cuFFT would pack two such rows into one
 * complex transform, so that each took the other's rounding errors and NaNs. */
#ifndef KERNELS_ARRAY_ODD_FFT_H
#define KERNELS_ARRAY_ODD_FFT_H

#include "kernels/queue.h"

typedef struct odd_fft_job {
    int64_t rows, size;
    bool is_double, inverse;
    const void *in; /* rows of `size` real samples, or for the inverse of size / 2 + 1 bins */
    void *whole;    /* rows of `size` complex values, which are transformed between the two steps */
    void *out;
} odd_fft_job;

typedef struct odd_fft_kernels {
    int (*widen)(const odd_fft_job *job, kernel_queue *queue);
    int (*narrow)(const odd_fft_job *job, kernel_queue *queue);
} odd_fft_kernels;

extern const odd_fft_kernels odd_fft_kernels_cuda KERNEL_OPTIONAL;

#endif
