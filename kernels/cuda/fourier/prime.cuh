/* A pass whose radix is a prime P above MAX_RADIX, by direct sums.
 *
 * Points n and P - n enter bins k and P - k together. Both are taken in Rader's order, as powers of a generator g, so
 * the root for point g^j and bin g^i is entry i + j of a table, and a thread's bins need one new root for each point.
 */
#ifndef KERNELS_CUDA_FOURIER_PRIME_CUH
#define KERNELS_CUDA_FOURIER_PRIME_CUH

#include "kernels/cuda/fourier/sweep.cuh"

namespace tiled
{

/* Bins g^i and -g^i, for PRIME_PAIRS values of i from `first` on, as their sums over cosines and over sines. */
template <class V>
struct prime_sums {
    V zero, even[PRIME_PAIRS], odd[PRIME_PAIRS];

    __device__ __forceinline__ void add_up(const pass &p, const butterfly_place<V> &b, const V *roots,
                                           const uint16_t *powers, int first)
    {
        V w[PRIME_PAIRS];
        zero = b[0];
        FOR_BATCH(i, PRIME_PAIRS)
        {
            even[i] = zero, odd[i] = {};
            w[i] = __ldg(roots + first + i);
        }
        roots += first + PRIME_PAIRS;
#pragma unroll 1
        for (int left = p.radix / 2; left > 0; left -= PRIME_PAIRS, roots += PRIME_PAIRS, powers += PRIME_PAIRS) {
            FOR_BATCH(j, PRIME_PAIRS)
            {
                if (j >= left)
                    break;
                const int n = __ldg(powers + j);
                const V next = __ldg(roots + j), one = b[n], other = b[p.radix - n], sum = one + other,
                        difference = one - other;
                zero = zero + sum;
                FOR_BATCH(i, PRIME_PAIRS)
                {
                    even[i] = even[i] + w[(i + j) % PRIME_PAIRS].x * sum;
                    odd[i] = odd[i] + w[(i + j) % PRIME_PAIRS].y * difference;
                }
                w[j] = next;
            }
        }
    }
};

/* Does as many butterflies from task `done` on as the block can, and returns their number. Several threads share a
 * butterfly, so all of them read it before any writes. The whole block must call this. */
template <class V>
__device__ __forceinline__ int prime_round(const pass &p, const sweep &s, V *shared, int done)
{
    const V *roots = static_cast<const V *>(s.tables) + p.roots;
    const uint16_t *powers = reinterpret_cast<const uint16_t *>(roots + prime_entries(p.radix));
    const int together = p.shares.quotient(blockDim.x), share = threadIdx.x / together, first = share * PRIME_PAIRS;
    const butterfly_place<V> b(p, s, shared, done + threadIdx.x - share * together);
    const bool present = share < p.shares.value && b.index < p.butterflies && b.owner < s.all_lanes;
    if (p.variety > 1) {
#pragma unroll 2
        for (int n = 1 + share; present && n < p.radix; n += p.shares.value)
            b[n] = b[n] * entry<V>(s.tables, b.twiddles + (n - 1) * p.variety);
        __syncthreads();
    }
    prime_sums<V> sums = {};
    if (present)
        sums.add_up(p, b, roots, powers, first);
    __syncthreads();
    if (present && !share)
        b[0] = sums.zero;
    FOR_BATCH(i, PRIME_PAIRS)
    {
        if (present && first + i < p.radix / 2) {
            const int k = __ldg(powers + first + i);
            b[k] = sums.even[i] - times_minus_i(sums.odd[i]);
            b[p.radix - k] = sums.even[i] + times_minus_i(sums.odd[i]);
        }
    }
    return together;
}

} // namespace tiled

#endif
