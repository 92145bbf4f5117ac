/* All that the kernels assume about warps. */
#ifndef KERNELS_CUDA_WARP_CUH
#define KERNELS_CUDA_WARP_CUH

constexpr int WARP_SHIFT = 5, WARP = 1 << WARP_SHIFT;
constexpr unsigned WHOLE_WARP = 0xffffffffU;

/* Orders the warp's accesses to shared memory. */
__device__ inline void warp_sync()
{
    __syncwarp();
}

__device__ inline bool warp_any(bool condition)
{
    return __any_sync(WHOLE_WARP, condition);
}

/* Bit i is the condition in lane i. */
__device__ inline unsigned warp_ballot(bool condition)
{
    return __ballot_sync(WHOLE_WARP, condition);
}

/* The value in lane `lane` of the caller's group of LANES. */
template <int LANES = WARP, class T>
__device__ inline T warp_read(T value, int lane)
{
    return __shfl_sync(WHOLE_WARP, value, lane, LANES);
}

/* The value in the lane `distance` before the caller's, or the caller's own value if there is none. */
template <class T>
__device__ inline T warp_earlier(T value, int distance)
{
    return __shfl_up_sync(WHOLE_WARP, value, distance);
}

/* warp_earlier() for the lane `distance` after the caller's. */
template <class T>
__device__ inline T warp_later(T value, int distance)
{
    return __shfl_down_sync(WHOLE_WARP, value, distance);
}

/* The value in the lane whose number differs from the caller's in the bits of `mask`. */
template <class T>
__device__ inline T warp_partner(T value, int mask)
{
    return __shfl_xor_sync(WHOLE_WARP, value, mask);
}

/* The sum over the caller's group of LANES, with the same bits in each. */
template <int LANES = WARP, class T>
__device__ inline T warp_sum(T value)
{
#pragma unroll
    for (int distance = LANES / 2; distance; distance /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
}

#endif
