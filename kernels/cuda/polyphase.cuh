/* The resampling kernel that keeps its weights in registers. */
#ifndef KERNELS_CUDA_POLYPHASE_CUH
#define KERNELS_CUDA_POLYPHASE_CUH

#include "kernels/cuda/lanes.cuh"
#include "kernels/polyphase.h"

/* Whether it can do the job, and would be the fastest. */
bool polyphase_short_takes(const polyphase_job *job, const kernel_queue *queue);
int polyphase_short(const polyphase_job *job, kernel_queue *queue);

#endif
