/* Overlap-save in one kernel: load, transform, multiply, transform back, store. Several channels to a block make the
 * accesses to interleaved channels contiguous. */
#include "kernels/cuda/filter/fir/block_fft.cuh"

namespace
{

constexpr int PREFETCH_SAMPLES = 1 << 20;

struct tiling {
    int groups; /* groups of ABREAST channels */
    int ahead;  /* frames from a segment to the one that it fetches for a later block */
};

template <class Real, int N, int ABREAST, int THREADS = N / RADIX_OF<Real> *ABREAST>
__global__ void __launch_bounds__(THREADS, RESIDENT / THREADS)
    fused_kernel(const __grid_constant__ fir_call call, tiling tiles)
{
    using V = pair_of<Real>;
    constexpr int RADIX = RADIX_OF<Real>, T = N / RADIX, LINE = LINE_FLOATS * sizeof(float) / sizeof(Real);
    extern __shared__ __align__(16) char memory[];
    const fir_job &job = call.job;
    const int t = threadIdx.x / ABREAST, hop = int(call.cut.hop), first_channel = blockIdx.x % tiles.groups * ABREAST;
    const int wanted = first_channel + threadIdx.x % ABREAST, channel = min(wanted, job.out.channels - 1);
    const int64_t begin = int64_t(blockIdx.x / tiles.groups) * hop, start = begin - call.cut.overlap;
    const bool real = !dtype_is_complex(job.out.dtype);

    V x[RADIX];
    load_points(x, reinterpret_cast<V *>(memory) + threadIdx.x, job.in, channel, job.first + start + t, T, real);
    if constexpr (ABREAST <= 2)
        for (int step = LINE / ABREAST >> !real, i = t * step; i < hop; i += T * step)
            prefetch_frame(job.in, channel * dtype_parts(job.in.now.dtype), job.first + start + tiles.ahead + i);
    const bool dropped = !call.prepare && drop_samples(x);
    if (real)
        twist<false>(x, phasor(Real(t) / (2 * N)));
    V *spectrum = static_cast<V *>(call.spectra) + int64_t(job.plain.channels > 1 ? channel : 0) * N + t;
    if (!convolve_in_block<N, ABREAST>(x, reinterpret_cast<V *>(memory) + threadIdx.x % ABREAST,
                                       static_cast<const V *>(call.roots), spectrum, t, call.prepare, N))
        return;
    if (real)
        twist<true>(x, phasor(Real(t) / (2 * N)));
    store_points(x, job.out, channel, start + t, T, begin, wanted == channel ? job.count : 0);
    if (!__syncthreads_or(dropped))
        return;
#pragma unroll 1
    for (int c = first_channel; c < min(first_channel + ABREAST, job.out.channels); c++)
        mend_in_block<Real>(job, job.plain, c, begin, min(begin + hop, job.count));
}

template <class Real, int N, int ABREAST>
int launch_as(const fir_call &call, kernel_queue *queue)
{
    const int channels = call.job.out.channels;
    const tiling tiles = { int(blocks_for(channels, ABREAST)), PREFETCH_SAMPLES / channels };
    return launch(fused_kernel<Real, N, ABREAST>, tiles.groups * call.cut.count, N / RADIX_OF<Real> * ABREAST,
                  block_fft_shared(N, sizeof(Real) == 8, ABREAST), queue, call, tiles);
}

template <class Real, int N, int ABREAST>
constexpr block_kernel costing(double cost)
{
    return { sizeof(Real) == 8, N, ABREAST, cost, launch_as<Real, N, ABREAST> };
}

constexpr block_kernel KERNELS[] = {
    costing<float, 1024, 1>(5.6), costing<float, 1024, 2>(5.9),  costing<float, 1024, 8>(7),
    costing<float, 2048, 8>(10),  costing<float, 4096, 1>(7.3),  costing<float, 8192, 1>(7.2),
    costing<float, 16384, 1>(9),  costing<double, 1024, 1>(5.4), costing<double, 1024, 2>(5.7),
    costing<double, 1024, 4>(8),  costing<double, 4096, 1>(6.5),
};

} // namespace

int fir_fused(const fir_call &call, kernel_queue *queue)
{
    for (const auto &kernel : KERNELS)
        if (kernel.doubles == dtype_is_double(call.job.out.dtype) && kernel.size == call.job.plan.row &&
            kernel.abreast == call.job.plan.abreast)
            return kernel.launch(call, queue);
    return cudaErrorInvalidValue;
}

block_kernels fir_fused_kernels()
{
    return { KERNELS, std::end(KERNELS) };
}
