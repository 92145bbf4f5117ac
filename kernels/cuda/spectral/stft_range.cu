/* One block samples the input and rescales the window, as kernels/spectral/range.h describes. Reading all of the input
 * would cost Welch's estimate half as much again. */
#include "kernels/cuda/spectral/stft.cuh"
#include "kernels/signal.h"
#include "kernels/spectral/range.h"

#include <climits>

namespace
{

constexpr int WARPS = 32, MAX_CHANNELS = 1024; /* a warp samples a channel, once in each lane */

/* The exponent of the largest finite sample that the warp reads; INT_MIN if all such samples are zero. */
__device__ int peak_exponent(const stft_range_job &job, int channel)
{
    const uint64_t scattered = threadIdx.x * 2654435769U; /* the golden ratio, so that no tone aliases */
    const int64_t frame = int64_t(__umul64hi(scattered << 32, uint64_t(job.frames)));
    const float *x =
        static_cast<const float *>(job.in.data) + lane_index(&job.in, channel * dtype_parts(job.in.dtype), frame);
    const float size = fmaxf(fabsf(x[0]), fabsf(x[dtype_parts(job.in.dtype) - 1]));
    int exponent = size > 0 && size <= FLT_MAX ? ilogbf(size) : INT_MIN;
    for (int distance = WARP / 2; distance; distance /= 2)
        exponent = max(exponent, warp_read(exponent, int(threadIdx.x % WARP) ^ distance));
    return exponent;
}

__global__ void __launch_bounds__(WARPS *WARP) range_kernel(const __grid_constant__ stft_range_job job)
{
    __shared__ int loudest, quietest;
    const int before = *job.shift, sampled = min(max(job.in.channels, WARPS), MAX_CHANNELS);
    if (!threadIdx.x)
        loudest = INT_MIN, quietest = INT_MAX;
    __syncthreads();
    for (int i = threadIdx.x / WARP; i < sampled; i += WARPS) {
        const int peak = peak_exponent(job, int(int64_t(i) * job.in.channels / sampled));
        if (peak != INT_MIN && threadIdx.x % WARP == 0) {
            atomicMax(&loudest, peak + job.window_exponent);
            atomicMin(&quietest, peak + job.window_exponent);
        }
    }
    __syncthreads();

    const int shift = loudest == INT_MIN ? 0 : range_shift(loudest, quietest);
    if (shift == before)
        return;
    for (int64_t i = threadIdx.x; i < job.nfft; i += blockDim.x)
        job.window[i] = ldexpf(job.window[i], shift - before);
    if (!threadIdx.x)
        *job.shift = shift;
}

} // namespace

int stft_fit_range(const stft_range_job *job, kernel_queue *queue)
{
    return launch(range_kernel, 1, WARPS * WARP, 0, queue, *job);
}
