/* Circular convolution within a block.
 *
 * A transform of N = R x R x LAST points belongs to N / R threads, each with every (N / R)th point in its registers,
 * before and after. The stages meet in shared memory. ABREAST transforms share a block, in alternate threads. */
#ifndef KERNELS_CUDA_FILTER_FIR_BLOCK_FFT_CUH
#define KERNELS_CUDA_FILTER_FIR_BLOCK_FFT_CUH

#include "kernels/cuda/filter/fir/segment.cuh"

template <int THREADS>
__device__ inline void barrier()
{
    if constexpr (THREADS == WARP)
        warp_sync();
    else
        __syncthreads();
}

/* squares[s] = W(N)^(k 2^s) */
template <int N, int BITS, class V>
__device__ __forceinline__ void load_squares(V (&squares)[BITS], const V *roots, int k)
{
#pragma unroll
    for (int s = 0; s < BITS; s++)
        squares[s] = roots[(k << s) % N];
}

/* `t` is the thread's index in its transform, whose shared elements are ABREAST apart. */
template <int LAST, int ABREAST, class V, int RADIX>
__device__ __forceinline__ void transform(V (&x)[RADIX], V *shared, const V *roots, int t)
{
    constexpr int PLANE = RADIX * RADIX, N = PLANE * LAST, T = N / RADIX;
    V y[RADIX], squares[log2_of(RADIX)];
    fft<RADIX>(x, y);
    barrier<T * ABREAST>();
#pragma unroll
    for (int k = 0; k < RADIX; k++)
        shared[(k * (T + 1) + t) * ABREAST] = y[k];
    load_squares<N>(squares, roots, t % RADIX * LAST);
    barrier<T * ABREAST>();
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        y[i] = shared[(t % RADIX * (T + 1) + t / RADIX + i * LAST) * ABREAST];
    fft_twiddled<RADIX>(y, x, squares);

    if constexpr (LAST > 1) {
        barrier<T * ABREAST>();
#pragma unroll
        for (int k = 0; k < RADIX; k++)
            shared[(t / RADIX * PLANE + k * RADIX + t % RADIX) * ABREAST] = x[k];
        barrier<T * ABREAST>();
#pragma unroll
        for (int q = 0; q < RADIX / LAST; q++) {
            V in[LAST], out[LAST], turns[log2_of(LAST)];
            load_squares<N>(turns, roots, t + q * T);
#pragma unroll
            for (int i = 0; i < LAST; i++)
                in[i] = shared[(i * PLANE + t + q * T) * ABREAST];
            fft_twiddled<LAST>(in, out, turns);
#pragma unroll
            for (int k = 0; k < LAST; k++)
                x[q + k * (RADIX / LAST)] = out[k];
        }
    }
}

/* Convolves `x` with the taps whose `spectrum` starts at this thread's first bin, and returns true. With `prepare`, `x`
 * holds the taps: writes their spectrum, divided by `size`, and returns false. */
template <int N, int ABREAST, class V, int RADIX>
__device__ __forceinline__ bool convolve_in_block(V (&x)[RADIX], V *shared, const V *roots, V *spectrum, int t,
                                                  bool prepare, int64_t size)
{
    constexpr int T = N / RADIX, LAST = T / RADIX;
    transform<LAST, ABREAST>(x, shared, roots, t);
    if (prepare) {
        const real_of<V> scale = 1 / real_of<V>(size);
#pragma unroll
        for (int i = 0; i < RADIX; i++)
            spectrum[i * T] = scale * x[i];
        return false;
    }
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = swapped(x[i] * spectrum[i * T]);
    transform<LAST, ABREAST>(x, shared, roots, t);
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = swapped(x[i]);
    return true;
}

#endif
