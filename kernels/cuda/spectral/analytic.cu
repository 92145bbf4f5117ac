/*
 * The analytic signal's quadrature and join steps. Both are bound by memory, so a thread loads all of its EACH elements
 * before it stores any.
 */
#include "kernels/cuda/lanes.cuh"
#include "kernels/spectral/analytic.h"

namespace
{

constexpr int EACH = 4, PIECE = EACH * EACH_THREADS;

/* A row's pieces have 2^shift threads each, so that short rows share a block. */
template <class T>
__global__ void quadrature_kernel(const quadrature_job job, int shift, unsigned pieces)
{
    const int64_t row = (int64_t(blockIdx.x / pieces) << (EACH_SHIFT - shift)) + (threadIdx.x >> shift);
    const int64_t first = int64_t(blockIdx.x % pieces) * PIECE + (threadIdx.x & ((1 << shift) - 1));
    if (row >= job.rows)
        return;
    pair_of<T> *bins = static_cast<pair_of<T> *>(job.spectra) + row * job.pitch, a[EACH], b[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const int64_t k = first + (i << shift);
        if (k && 2 * k <= job.bins)
            a[i] = bins[k], b[i] = bins[job.bins - k];
    }
    const T gain = 1 / T(job.bins);
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const int64_t k = first + (i << shift);
        T s, c;
        if constexpr (sizeof(T) == 4)
            sincospif(T(k) * gain, &s, &c);
        else
            sincospi(T(k) * gain, &s, &c);
        s *= gain, c *= gain;
        if (!k) {
            bins[0] = { 0, 0 };
        } else if (2 * k <= job.bins) {
            bins[k] = { c * b[i].x - s * a[i].y, s * a[i].x - c * b[i].y };
            bins[job.bins - k] = { -c * a[i].x - s * b[i].y, s * b[i].x + c * a[i].y };
        }
    }
}

/* Joins real and imaginary parts. cuFFT's rows are contiguous, so they are treated as one row. */
template <class T>
__global__ void join_kernel(const join_job job)
{
    const int64_t first = int64_t(blockIdx.x) * PIECE + threadIdx.x, count = job.rows * job.length;
    pair_of<T> values[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (const int64_t at = first + i * EACH_THREADS; at < count)
            values[i] = { static_cast<const T *>(job.real)[at], static_cast<const T *>(job.imag)[at] };
#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (const int64_t at = first + i * EACH_THREADS; at < count)
            __stcs(static_cast<pair_of<T> *>(job.out) + at, values[i]);
}

int quadrature(const quadrature_job *job, kernel_queue *queue)
{
    const int64_t pairs = job->bins / 2 + 1, pieces = blocks_for(pairs, PIECE);
    int shift = 0;
    while (shift < EACH_SHIFT && EACH << shift < pairs)
        shift++;
    return launch(job->wide ? quadrature_kernel<double> : quadrature_kernel<float>,
                  pieces * blocks_for(job->rows, EACH_THREADS >> shift), EACH_THREADS, 0, queue, *job, shift,
                  unsigned(pieces));
}

int join(const join_job *job, kernel_queue *queue)
{
    return launch(job->wide ? join_kernel<double> : join_kernel<float>, blocks_for(job->rows * job->length, PIECE),
                  EACH_THREADS, 0, queue, *job);
}

} // namespace

const analytic_kernels analytic_kernels_cuda = { quadrature, join };
