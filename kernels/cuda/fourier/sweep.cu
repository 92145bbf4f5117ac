/* The kernel of a sweep, and its passes through shared memory. */
#include "kernels/cuda/fourier/prime.cuh"
#include "kernels/cuda/fourier/store.cuh"

namespace tiled
{
namespace
{

constexpr int UNFOLD_PIECE = BATCH / 2 * EACH_THREADS; /* pairs of bins to a block */

/* If the compiler saw that these are the addresses of the loads, it would keep them all, and spill registers. */
template <int R, class V>
__device__ __forceinline__ void put_back(const pass &p, const butterfly_place<V> &b, const V (&x)[R])
{
    FOR_BATCH(r, R)
    *reinterpret_cast<V *>(b.first - r * p.back) = x[r];
}

template <int R, class V>
__device__ __forceinline__ void butterfly_of(const pass &p, const sweep &s, const butterfly_place<V> &b)
{
    const factors &f = p.factors;
    const auto multiply = [&](V(&to)[R], const auto &from) {
        const unsigned index = b.owner - s.row_lanes.quotient(b.owner) * s.row_lanes.value;
        const V *own = element(static_cast<const V *>(f.table), index * f.by_lane + b.index * f.by_butterfly);
        FOR_BATCH(r, R)
        to[r] = __ldg(element(own, f.by_point, r * sizeof(V)));
        FOR_BATCH(r, R)
        to[r] = conj(to[r] * from[r]);
    };
    V x[R], y[R];
    if (p.variety > 1) {
        V twiddles[twiddle_count(R)];
        const V *own = element(static_cast<const V *>(s.tables), b.twiddles);
        FOR_BATCH(t, twiddle_count(R))
        twiddles[t] = __ldg(element(own, p.variety, t * sizeof(V)));
        FOR_BATCH(r, R)
        x[r] = b[r];
        fft_twiddled<R>(x, y, twiddles);
        if (!f.table)
            return put_back(p, b, y);
        multiply(x, y);
    } else if (f.table) {
        multiply(x, b);
    } else {
        FOR_BATCH(r, R)
        x[r] = b[r];
    }
    fft<R>(x, y);
    put_back(p, b, y);
}

/* Does about MAX_RADIX points in each thread, from task `done` on, and returns the number of tasks. */
template <int R, class V>
__device__ __forceinline__ int round_of(const pass &p, const sweep &s, V *shared, int done)
{
#pragma unroll 1
    for (int i = 0; i < MAX_RADIX / R; i++) {
        const butterfly_place<V> b(p, s, shared, done + i * blockDim.x + threadIdx.x);
        if (b.index < p.butterflies && b.owner < s.all_lanes)
            butterfly_of<R>(p, s, b);
    }
    return MAX_RADIX / R * blockDim.x;
}

template <class V>
__device__ __forceinline__ int any_round(const pass &p, const sweep &s, V *shared, int done)
{
    if (p.radix == MAX_RADIX)
        return round_of<MAX_RADIX>(p, s, shared, done);
#define CASE(R)                                                                                                        \
    case R:                                                                                                            \
        return round_of<R>(p, s, shared, done);
    switch (p.radix) {
        /* clang-format off */
    CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) CASE(13) CASE(14) CASE(15)
        /* clang-format on */
    }
#undef CASE
    return prime_round(p, s, shared, done);
}

/* One loop serves all the passes and their rounds, so the compiler finds little to hoist into scarce registers. */
template <class V>
__device__ __forceinline__ void transform(const sweep &s, V *shared)
{
#pragma unroll 1
    for (int i = 0, done = 0; i < s.stage.passes;) {
        const pass &p = s.stage.pass[i];
        done += any_round(p, s, shared, done);
        if (done >= p.butterflies << s.tile.lanes_log2) {
            __syncthreads();
            done = 0, i++;
        }
    }
}

template <class V>
__global__ void __launch_bounds__(max_threads(sizeof(V)), 1) sweep_kernel(const __grid_constant__ sweep s)
{
    extern __shared__ double2 memory[];
    V *shared = reinterpret_cast<V *>(memory);
    with_lane(s, s.loading_log2, shared, [&](const lane<V> &l) { load_lane(s, l); });

    __syncthreads();
    transform(s, shared);
    with_lane(s, s.storing_log2, shared, [&](const lane<V> &l) { store_lane(s, l); });
}

template <class V>
__global__ void unfold_kernel(const __grid_constant__ sweep s, unsigned pieces)
{
    const unsigned row = blockIdx.x / pieces, first = blockIdx.x % pieces * UNFOLD_PIECE + threadIdx.x;
    const V *results = static_cast<const V *>(s.scratch) + row * s.scratch_pitch;
    unsigned k[BATCH];
    V x[BATCH];
    get_unfolded(
        s, first, EACH_THREADS, [&](int p) { return __ldcg(element(results, p)); }, k, x);
    put_results(s, s.out.start<real_of<V>>(s.rows, row), k, x);
}

} // namespace

int launch_unfolding(const sweep &s, int64_t rows, size_t point_size, kernel_queue *queue)
{
    const int64_t pieces = blocks_for(s.size / 4 + 1, UNFOLD_PIECE);
    return launch(point_size == sizeof(float2) ? unfold_kernel<float2> : unfold_kernel<double2>, rows * pieces,
                  EACH_THREADS, 0, queue, s, unsigned(pieces));
}

int launch_sweep(const sweep &s, size_t point_size, kernel_queue *queue)
{
    return launch(
        point_size == sizeof(float2) ? sweep_kernel<float2> : sweep_kernel<double2>,
        std::max<int64_t>(
            blocks_for(int64_t(s.all_lanes) - s.synthesis.halo, (1 << s.tile.lanes_log2) - s.synthesis.halo), 1),
        s.tile.width.value << s.tile.lanes_log2, s.tile.size(point_size), queue, s);
}

} // namespace tiled
