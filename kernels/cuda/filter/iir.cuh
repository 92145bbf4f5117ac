/* The small kernels around the cascade, which work on states. */
#ifndef KERNELS_CUDA_FILTER_IIR_CUH
#define KERNELS_CUDA_FILTER_IIR_CUH

#include "kernels/cuda/lanes.cuh"
#include "kernels/filter/iir.h"

/* Turns the state that each segment but the last leaves from rest into its true final state. */
int iir_carry(const iir_job *job, const iir_split &split, kernel_queue *queue);

/* Keeps the last segment's state, and spreads a NaN to the segments that started after it. */
int iir_finish(const iir_job *job, const iir_split &split, kernel_queue *queue);

int iir_steady(const iir_steady_job *job, kernel_queue *queue);

#endif
