/* Declarations shared by the FIR kernels and the resampler. */
#ifndef KERNELS_CUDA_FILTER_FIR_CUH
#define KERNELS_CUDA_FILTER_FIR_CUH

#include "kernels/cuda/lanes.cuh"
#include "kernels/filter/fir.h"

/* out[n] = sum over k of taps[k] * in[first + n * down - k], with the taps in planes. */
int fir_decimate(const fir_job *job, int down, kernel_queue *queue);

int fir_fused_size(int64_t n_taps, bool doubles, int breadth, kernel_queue *queue, bool *planar);
int fir_fused_prepare(const fir_job *job, kernel_queue *queue);
int fir_fused(const fir_job *job, kernel_queue *queue);

#endif
