/* Short-time spectra of any size, for the shapes that the kernels of spectral/stft.cuh do not take. */
#ifndef KERNELS_CUDA_FOURIER_WINDOWS_CUH
#define KERNELS_CUDA_FOURIER_WINDOWS_CUH

#include "kernels/spectral/stft.h"

stft_needs stft_tiled_needs(const stft_shape *shape, const kernel_queue *queue);
int stft_tiled_prepare(const stft_job *job, kernel_queue *queue);
int stft_tiled(const stft_job *job, kernel_queue *queue);

#endif
