/* The two ways to a power spectrum on the GPU. */
#ifndef KERNELS_CUDA_STFT_CUH
#define KERNELS_CUDA_STFT_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/stft.h"

/* One kernel, for real input in single precision at powers of two from 256 to 4096. It wants the window halved. */
bool stft_fused_takes(const stft_shape *shape);
int stft_fused_breadth(const stft_shape *shape); /* rows x channels that a multiprocessor sums at once */
int stft_fused(const stft_job *job, kernel_queue *queue);

int stft_fit_range(const stft_range_job *job, kernel_queue *queue);

#endif
