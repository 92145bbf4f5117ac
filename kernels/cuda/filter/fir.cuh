/* Declarations shared by the FIR kernels and the resampler. */
#ifndef KERNELS_CUDA_FILTER_FIR_CUH
#define KERNELS_CUDA_FILTER_FIR_CUH

#include "kernels/cuda/lanes.cuh"
#include "kernels/filter/fir.h"

/* out[n] = sum over k of taps[k] * in[first + n * down - k], with the taps in planes. */
int fir_decimate(const fir_job *job, int down, kernel_queue *queue);

bool fir_choose_plan(const fir_usage *usage, const kernel_queue *queue, fir_plan *plan);
int fir_prepare(const fir_job *job, kernel_queue *queue);
int fir_overlap_save(const fir_job *job, kernel_queue *queue);

#endif
