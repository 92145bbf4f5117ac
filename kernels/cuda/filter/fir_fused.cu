/* Overlap-save in one kernel: load, transform, multiply, transform back, store.
 *
 * A transform of N = R x R x LAST points belongs to N / R threads, each with every (N / R)th point in its registers,
 * before and after. The radix R is 32, or 16 in double precision, which takes as many registers. The stages meet in
 * shared memory. A real signal has two consecutive segments of one channel as the two parts, so that no channel's
 * rounding or NaN reaches another. ABREAST transforms share a block, in alternate threads, which makes the accesses to
 * interleaved channels contiguous. */
#include "kernels/cuda/filter/fir.cuh"
#include "kernels/cuda/spectral/fft.cuh"

namespace
{

constexpr int PREFETCH_SAMPLES = 1 << 20;
constexpr int NAN_CHECK_TAPS = 64; /* a direct sum stops this soon after it becomes NaN */
constexpr int RESIDENT = 512;      /* threads on a multiprocessor, at 128 registers each */

template <class Real>
constexpr int RADIX_OF = 128 / sizeof(Real);

__host__ __device__ constexpr int log2_of(int n)
{
    return n > 1 ? 1 + log2_of(n / 2) : 0;
}

constexpr size_t shared_size(int size, bool doubles, int abreast)
{
    return doubles ? (size + RADIX_OF<double>)*abreast * sizeof(double2)
                   : (size + RADIX_OF<float>)*abreast * sizeof(float2);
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

/* Where one part of a transform comes from or goes to. A lane of -1 means no part. */
struct part_place {
    int lane;
    int64_t frame;
};

template <int STEP, class Real, int RADIX>
__device__ __forceinline__ void load(Real (&x)[RADIX], const kernel_stream &in, part_place from)
{
    with_lane<Real>(in, max(from.lane, 0), [&](auto reader) {
        if (from.lane >= 0 && reader.in_block(from.frame, from.frame + (RADIX - 1) * STEP)) {
            const auto *at = reader.at(from.frame);
            const int64_t stride = STEP * lane_stride(&in.now);
#pragma unroll
            for (int i = 0; i < RADIX; i++, at += stride)
                x[i] = sample_value<Real>(*at);
        } else {
#pragma unroll
            for (int i = 0; i < RADIX; i++)
                x[i] = from.lane < 0 ? 0 : reader[from.frame + i * STEP];
        }
    });
}

/* Stores the points from index `skip` on that fall before the job's end. */
template <int STEP, class Real, class Part>
__device__ __forceinline__ void store(const fir_job &job, part_place place, int skip, Part part)
{
    constexpr int RADIX = RADIX_OF<Real>;
    Real *to = lane_at<Real>(job.out, place.lane, place.frame);
    const int64_t stride = STEP * lane_stride(&job.out);
    const int left = int(max(min(job.count - place.frame, int64_t(RADIX * STEP)), int64_t(0)));
    const unsigned begin = (max(skip, 0) + STEP - 1) / STEP, end = (left + STEP - 1) / STEP;
    const unsigned wanted = unsigned(((1ULL << end) - 1) & ~((1ULL << begin) - 1));
#pragma unroll
    for (int i = 0; i < RADIX; i++, to += stride)
        if (wanted >> i & 1)
            *to = part(i);
}

/* Recomputes by the direct method the outputs that store() wrote. */
template <int STEP, class Real>
__device__ void store_direct(const fir_job &job, part_place place, int skip)
{
    const int parts = dtype_parts(job.out.dtype), in_parts = dtype_parts(job.in.now.dtype);
    const int channel = place.lane / parts, part = place.lane % parts;
#pragma unroll 1
    for (int i = (max(skip, 0) + STEP - 1) / STEP; i < RADIX_OF<Real> && place.frame + i * STEP < job.count; i++) {
        const int64_t n = place.frame + i * STEP;
        Real sum = 0;
        for (int from = 0; from < in_parts; from++) {
            if (!fir_joins(&job.plain, from, part))
                continue;
            with_lane<Real>(job.in, channel * in_parts + from, [&](auto reader) {
                for (int k = 0; k < job.n_taps && !isnan(sum);) {
#pragma unroll 4
                    for (const int end = min(k + NAN_CHECK_TAPS, int(job.n_taps)); k < end; k++)
                        sum = fma(Real(fir_weight(&job.plain, channel, k, from, part)), reader[job.first + n - k], sum);
                }
            });
        }
        *lane_at<Real>(job.out, place.lane, n) = sum;
    }
}

struct tiling {
    int overlap; /* frames before a segment's first output */
    int groups;  /* groups of ABREAST channels */
    int ahead;   /* frames from a segment to the one that it fetches for a later block */
    bool prepare;
};

template <class Real, int N, int ABREAST, int THREADS = N / RADIX_OF<Real> *ABREAST>
__global__ void __launch_bounds__(THREADS, RESIDENT / THREADS)
    fused_kernel(const __grid_constant__ fir_job job, tiling tiles)
{
    using V = pair_of<Real>;
    constexpr int RADIX = RADIX_OF<Real>, T = N / RADIX, LAST = T / RADIX,
                  LINE = LINE_FLOATS * sizeof(float) / sizeof(Real);
    extern __shared__ __align__(16) char memory[];
    V *shared = reinterpret_cast<V *>(memory) + threadIdx.x % ABREAST;
    const V *roots = static_cast<const V *>(job.roots);
    const int t = threadIdx.x / ABREAST, hop = N - tiles.overlap;
    const int wanted = blockIdx.x % tiles.groups * ABREAST + threadIdx.x % ABREAST;
    const int channel = min(wanted, job.out.channels - 1);
    V *spectrum = static_cast<V *>(job.taps) + channel * job.tap_pitch + t;

    const bool paired = !dtype_is_complex(job.out.dtype), real_input = !dtype_is_complex(job.in.now.dtype);
    const int64_t frame = int64_t(blockIdx.x / tiles.groups) * (paired ? 2 * hop : hop) - tiles.overlap + t;
    Real re[RADIX], im[RADIX];
    load<T>(re, job.in, { real_input ? channel : 2 * channel, job.first + frame });
    load<T>(im, job.in, { paired ? channel : real_input ? -1 : 2 * channel + 1, job.first + frame + paired * hop });
    if constexpr (ABREAST <= 2)
        for (int i = t * (LINE / ABREAST); i < (paired ? 2 * hop : hop); i += T * (LINE / ABREAST))
            prefetch_frame(job.in, real_input ? channel : 2 * channel, job.first + frame - t + tiles.ahead + i);
    V x[RADIX];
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

    /* With real and imaginary parts swapped before and after, the same transform is the inverse. */
#pragma unroll
    for (int i = 0; i < RADIX; i++) {
        const V product = x[i] * spectrum[i * T];
        x[i] = { product.y, product.x };
    }
    transform<LAST, ABREAST>(x, shared, roots, t);
    if (wanted != channel)
        return;
    const auto place = [&](int part) {
        return part_place{ paired ? channel : 2 * channel + part, frame + part * paired * hop };
    };
    store<T, Real>(job, place(0), tiles.overlap - t, [&](int i) { return x[i].y; });
    store<T, Real>(job, place(1), tiles.overlap - t, [&](int i) { return x[i].x; });
#pragma unroll 1
    for (int part = 0; part < 2 && !isfinite(x[0].x + x[0].y); part++)
        store_direct<T, Real>(job, place(part), tiles.overlap - t);
}

template <class Real, int N, int ABREAST>
int launch_as(const fir_job *job, bool prepare, kernel_queue *queue)
{
    const tiling tiles = { prepare ? 0 : int(blocks_for(job->n_taps - 1, WARP) * WARP),
                           int(blocks_for(job->out.channels, ABREAST)), PREFETCH_SAMPLES / job->out.channels, prepare };
    const int64_t outputs = (N - tiles.overlap) * (dtype_is_complex(job->out.dtype) ? 1 : 2);
    return launch(fused_kernel<Real, N, ABREAST>, tiles.groups * blocks_for(job->count, outputs),
                  N / RADIX_OF<Real> * ABREAST, shared_size(N, std::is_same_v<Real, double>, ABREAST), queue, *job,
                  tiles);
}

/* Only the smallest size takes several channels to a block. */
constexpr int SMALLEST = 1024;

template <class Real>
int launch_smallest(const fir_job *job, bool prepare, kernel_queue *queue)
{
    constexpr int SECTOR = 32 / sizeof(Real);
    const int breadth = prepare ? 1 : signal_breadth(&job->in.now) / dtype_parts(job->in.now.dtype);
    if (breadth > SECTOR / 2 && shared_size(SMALLEST, std::is_same_v<Real, double>, SECTOR) <= queue->shared)
        return launch_as<Real, SMALLEST, SECTOR>(job, prepare, queue);
    return breadth > 1 ? launch_as<Real, SMALLEST, 2>(job, prepare, queue)
                       : launch_as<Real, SMALLEST, 1>(job, prepare, queue);
}

constexpr struct {
    bool doubles;
    int size;
    int best_taps; /* past this many, the next size, which overlaps less, is faster */
    int most_taps; /* past this many, cuFFT is faster, if there is no next size that fits */
    int (*launch)(const fir_job *job, bool prepare, kernel_queue *queue);
} SIZES[] = {
    { false, SMALLEST, 449, 449, launch_smallest<float> },  { false, 4096, 1281, 3073, launch_as<float, 4096, 1> },
    { false, 8192, 4609, 6145, launch_as<float, 8192, 1> }, { false, 16384, 14337, 14337, launch_as<float, 16384, 1> },
    { true, SMALLEST, 385, 833, launch_smallest<double> },  { true, 4096, 3329, 3329, launch_as<double, 4096, 1> },
};

int launch_fused(const fir_job *job, bool prepare, kernel_queue *queue)
{
    for (const auto &choice : SIZES)
        if (choice.size == job->size && choice.doubles == dtype_is_double(job->out.dtype))
            return choice.launch(job, prepare, queue);
    return cudaErrorInvalidValue;
}

} // namespace

int fir_fused_size(int64_t n_taps, bool doubles, int breadth, kernel_queue *queue, bool *planar)
{
    int size = 0;
    for (const auto &choice : SIZES) {
        if (choice.doubles != doubles || n_taps > choice.most_taps ||
            shared_size(choice.size, doubles, 1) > queue->shared)
            continue;
        size = choice.size;
        if (n_taps <= choice.best_taps)
            break;
    }
    *planar = size > SMALLEST && breadth > 4;
    return size;
}

int fir_fused_prepare(const fir_job *job, kernel_queue *queue)
{
    fir_job whole = *job;
    whole.out = job->in.now;
    whole.out.dtype = dtype_floating(dtype_is_double(whole.out.dtype), true);
    whole.first = 0;
    whole.count = 1;
    return launch_fused(&whole, true, queue);
}

int fir_fused(const fir_job *job, kernel_queue *queue)
{
    return launch_fused(job, false, queue);
}
