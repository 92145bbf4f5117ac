/* Overlap-save in one kernel: load, transform, multiply, transform back, store.
 *
 * A transform of N = 32 x 32 x LAST points belongs to N / 32 threads, each with every (N / 32)th point in its
 * registers, before and after. The stages meet in shared memory. A real signal has two consecutive segments of one
 * channel as the two parts, so that no channel's rounding or NaN reaches another. ABREAST transforms share a block, in
 * alternate threads, which makes the accesses to interleaved channels contiguous. */
#include "kernels/cuda/filter/fir.cuh"
#include "kernels/cuda/spectral/fft.cuh"

namespace
{

constexpr int RADIX = 32, RADIX_BITS = 5;
constexpr int PLANE = RADIX * RADIX;
constexpr int PREFETCH_SAMPLES = 1 << 20;

/* The most taps for each size: from there the next one, which overlaps less, is faster. */
constexpr struct {
    int size, taps;
} SIZES[] = { { 1024, 449 }, { 4096, 1281 }, { 8192, 6145 } };

constexpr size_t shared_size(int size, int abreast)
{
    return (size + RADIX) * abreast * sizeof(float2);
}

template <int THREADS>
__device__ inline void barrier()
{
    if constexpr (THREADS == WARP)
        warp_sync();
    else
        __syncthreads();
}

/* squares[s] = W(N)^(k 2^s) */
template <int N, int BITS>
__device__ __forceinline__ void load_squares(float2 (&squares)[BITS], const float2 *roots, int k)
{
#pragma unroll
    for (int s = 0; s < BITS; s++)
        squares[s] = roots[(k << s) % N];
}

/* `t` is the thread's index in its transform, whose shared elements are ABREAST apart. */
template <int LAST, int ABREAST>
__device__ __forceinline__ void transform(float2 (&x)[RADIX], float2 *shared, const float2 *roots, int t)
{
    constexpr int N = PLANE * LAST, T = N / RADIX;
    float2 y[RADIX], squares[RADIX_BITS];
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
            float2 in[LAST], out[LAST], turns[LAST == 4 ? 2 : 3];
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

/* Where one part of a transform comes from or goes to. A lane of -1 is none. */
struct part_place {
    int lane;
    int64_t frame;
};

template <int STEP>
__device__ __forceinline__ void load(float (&x)[RADIX], const kernel_stream &in, part_place from)
{
    with_lane<float>(in, max(from.lane, 0), [&](auto reader) {
        if (from.lane >= 0 && reader.in_block(from.frame, from.frame + (RADIX - 1) * STEP)) {
            const auto *at = reader.at(from.frame);
            const int64_t stride = STEP * lane_stride(&in.now);
#pragma unroll
            for (int i = 0; i < RADIX; i++, at += stride)
                x[i] = sample_value<float>(*at);
        } else {
#pragma unroll
            for (int i = 0; i < RADIX; i++)
                x[i] = from.lane < 0 ? 0 : reader[from.frame + i * STEP];
        }
    });
}

/* Stores the points from index `skip` on that fall before the job's end. */
template <int STEP, class Part>
__device__ __forceinline__ void store(const fir_job &job, part_place place, int skip, Part part)
{
    float *to = lane_at<float>(job.out, place.lane, place.frame);
    const int64_t stride = STEP * lane_stride(&job.out);
    const int left = int(max(min(job.count - place.frame, int64_t(RADIX * STEP)), int64_t(0)));
    const unsigned begin = (max(skip, 0) + STEP - 1) / STEP, end = (left + STEP - 1) / STEP;
    const unsigned wanted = unsigned(((1ULL << end) - 1) & ~((1ULL << begin) - 1));
#pragma unroll
    for (int i = 0; i < RADIX; i++, to += stride)
        if (wanted >> i & 1)
            *to = part(i);
}

/* Makes the outputs that store() wrote again, by the direct method. */
template <int STEP>
__device__ void store_direct(const fir_job &job, part_place place, int skip)
{
    const int parts = dtype_parts(job.out.dtype), in_parts = dtype_parts(job.in.now.dtype);
    const int channel = place.lane / parts, part = place.lane % parts;
#pragma unroll 1
    for (int i = (max(skip, 0) + STEP - 1) / STEP; i < RADIX && place.frame + i * STEP < job.count; i++) {
        const int64_t n = place.frame + i * STEP;
        float sum = 0;
        for (int from = 0; from < in_parts; from++) {
            if (!fir_joins(&job.plain, from, part))
                continue;
            with_lane<float>(job.in, channel * in_parts + from, [&](auto reader) {
#pragma unroll 4
                for (int k = 0; k < job.n_taps; k++)
                    sum = fma(float(fir_weight(&job.plain, channel, k, from, part)), reader[job.first + n - k], sum);
            });
        }
        *lane_at<float>(job.out, place.lane, n) = sum;
    }
}

struct tiling {
    int overlap; /* frames before a segment's first output */
    int groups;  /* of ABREAST channels */
    int ahead;   /* frames from a segment to the one that it fetches for a later block */
    bool prepare;
};

template <int LAST, int ABREAST>
__global__ void __launch_bounds__(RADIX *LAST *ABREAST, 512 / (RADIX * LAST * ABREAST))
    fused_kernel(const __grid_constant__ fir_job job, tiling tiles)
{
    constexpr int N = PLANE * LAST, T = N / RADIX;
    extern __shared__ __align__(16) char memory[];
    float2 *shared = reinterpret_cast<float2 *>(memory) + threadIdx.x % ABREAST;
    const float2 *roots = static_cast<const float2 *>(job.roots);
    const int t = threadIdx.x / ABREAST, hop = N - tiles.overlap;
    const int wanted = blockIdx.x % tiles.groups * ABREAST + threadIdx.x % ABREAST;
    const int channel = min(wanted, job.out.channels - 1);
    float2 *spectrum = static_cast<float2 *>(job.taps) + channel * job.tap_pitch + t;

    const bool paired = !dtype_is_complex(job.out.dtype), real_input = !dtype_is_complex(job.in.now.dtype);
    const int64_t frame = int64_t(blockIdx.x / tiles.groups) * (paired ? 2 * hop : hop) - tiles.overlap + t;
    float re[RADIX], im[RADIX];
    load<T>(re, job.in, { real_input ? channel : 2 * channel, job.first + frame });
    load<T>(im, job.in, { paired ? channel : real_input ? -1 : 2 * channel + 1, job.first + frame + paired * hop });
    if constexpr (ABREAST <= 2)
        for (int i = t * (LINE_FLOATS / ABREAST); i < (paired ? 2 * hop : hop); i += T * (LINE_FLOATS / ABREAST))
            prefetch_frame(job.in, real_input ? channel : 2 * channel, job.first + frame - t + tiles.ahead + i);
    float2 x[RADIX];
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = { re[i], im[i] };
    transform<LAST, ABREAST>(x, shared, roots, t);

    if (tiles.prepare) {
#pragma unroll
        for (int i = 0; i < RADIX; i++)
            spectrum[i * T] = { x[i].x / N, x[i].y / N };
        return;
    }

    /* With the parts exchanged on both sides, the same transform is the inverse. */
#pragma unroll
    for (int i = 0; i < RADIX; i++) {
        const float2 product = x[i] * spectrum[i * T];
        x[i] = { product.y, product.x };
    }
    transform<LAST, ABREAST>(x, shared, roots, t);
    if (wanted != channel)
        return;
    const auto place = [&](int part) {
        return part_place{ paired ? channel : 2 * channel + part, frame + part * paired * hop };
    };
    store<T>(job, place(0), tiles.overlap - t, [&](int i) { return x[i].y; });
    store<T>(job, place(1), tiles.overlap - t, [&](int i) { return x[i].x; });
#pragma unroll 1
    for (int part = 0; part < 2 && !isfinite(x[0].x + x[0].y); part++)
        store_direct<T>(job, place(part), tiles.overlap - t);
}

bool fits(int size, int abreast, kernel_queue *queue)
{
    return shared_size(size, abreast) <= queue->shared;
}

template <int LAST, int ABREAST>
int launch_as(const fir_job *job, bool prepare, kernel_queue *queue)
{
    constexpr int N = PLANE * LAST;
    const tiling tiles = { prepare ? 0 : int(blocks_for(job->n_taps - 1, WARP) * WARP),
                           int(blocks_for(job->out.channels, ABREAST)), PREFETCH_SAMPLES / job->out.channels, prepare };
    const int64_t outputs = (N - tiles.overlap) * (dtype_is_complex(job->out.dtype) ? 1 : 2);
    return launch(fused_kernel<LAST, ABREAST>, tiles.groups * blocks_for(job->count, outputs), RADIX * LAST * ABREAST,
                  shared_size(N, ABREAST), queue, *job, tiles);
}

int launch_fused(const fir_job *job, bool prepare, kernel_queue *queue)
{
    const int breadth = prepare ? 1 : signal_breadth(&job->in.now) / dtype_parts(job->in.now.dtype);
    if (job->size == 8192)
        return launch_as<8, 1>(job, prepare, queue);
    if (job->size == 4096)
        return launch_as<4, 1>(job, prepare, queue);
    if (breadth > 4 && fits(job->size, 8, queue))
        return launch_as<1, 8>(job, prepare, queue);
    return breadth > 1 ? launch_as<1, 2>(job, prepare, queue) : launch_as<1, 1>(job, prepare, queue);
}

} // namespace

int fir_fused_size(int64_t n_taps, int breadth, kernel_queue *queue, bool *planar)
{
    for (const auto &choice : SIZES) {
        *planar = choice.size > PLANE && breadth > 4;
        if (n_taps <= choice.taps)
            return fits(choice.size, 1, queue) ? choice.size : 0;
    }
    return 0;
}

int fir_fused_prepare(const fir_job *job, kernel_queue *queue)
{
    fir_job whole = *job;
    whole.out = job->in.now;
    whole.out.dtype = GSIG_COMPLEX64;
    whole.first = 0;
    whole.count = 1;
    return launch_fused(&whole, true, queue);
}

int fir_fused(const fir_job *job, kernel_queue *queue)
{
    return launch_fused(job, false, queue);
}
