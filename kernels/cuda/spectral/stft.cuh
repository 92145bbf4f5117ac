/* The kernels that make spectra on the GPU without cuFFT. */
#ifndef KERNELS_CUDA_SPECTRAL_STFT_CUH
#define KERNELS_CUDA_SPECTRAL_STFT_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/spectral/stft.h"

/* One kernel, for any type at sizes that have no prime factor above 7 and fit in shared memory. */
bool stft_mixed_takes(const stft_shape *shape, const kernel_queue *queue);
stft_needs stft_mixed_needs(const stft_shape *shape, const kernel_queue *queue);
int stft_mixed_prepare(const stft_job *job, kernel_queue *queue);
int stft_mixed(const stft_job *job, kernel_queue *queue);

/*
 * A faster kernel, for power spectra of real single-precision input at powers of two from 256 to 4096. The window must
 * be halved.
 */
bool stft_fused_takes(const stft_shape *shape);
int stft_fused_breadth(const stft_shape *shape); /* rows x channels that a multiprocessor sums at once */
int stft_fused(const stft_job *job, kernel_queue *queue);

int stft_fit_range(const stft_range_job *job, kernel_queue *queue);

#endif
