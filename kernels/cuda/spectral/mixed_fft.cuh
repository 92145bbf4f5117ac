/* Complex transforms in shared memory, of any size whose prime factors are at most 7. The radices are chosen at run
 * time, so one kernel serves every size.
 *
 * With radices R0, R1, ..., the points are an array of R0 x R1 x ..., in their natural order. Pass i transforms along
 * axis i, in place, and so needs only a barrier before it. Bin k0 + R0 k1 + R0 R1 k2 + ... ends at [k0][k1][k2]...
 * The first axis is called the rows, and the others together the columns. Each row is padded to an odd length, and
 * after the first pass adjacent threads take adjacent rows, so that they use different banks. */
#ifndef KERNELS_CUDA_SPECTRAL_MIXED_FFT_CUH
#define KERNELS_CUDA_SPECTRAL_MIXED_FFT_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/spectral/fft.cuh"

/* Largest first. Radices of 25 and 32 would need twice the registers, and on an H200 lose as often as they gain. */
#define MIXED_RADICES(X) X(20) X(18) X(16) X(15) X(14) X(12) X(10) X(9) X(8) X(7) X(6) X(5) X(4) X(3) X(2)

constexpr int MIXED_MAX_RADIX = 20, MIXED_MAX_POINTS = 1 << 14, MIXED_MAX_PASSES = 7;

/* Divides by a multiplication. The dividend times the divisor must be under 2^31. */
struct divider {
    int value;
    unsigned reciprocal;

    divider() = default;
    explicit divider(int divisor) : value(divisor), reciprocal(((1U << 31) + divisor - 1) / divisor) {}
    __device__ int quotient(int n) const { return int(__umulhi(2 * n, reciprocal)); }
};

struct mixed_pass {
    int radix, butterflies;
    divider stride; /* between a butterfly's points, leaving out the padding */
    int done;       /* the product of the earlier radices */
    int twiddles;   /* where this pass's twiddles start in the table, as (twiddle_count(radix), done) */
};

struct mixed_plan {
    int points, passes;
    divider rows, columns;
    int pitch;    /* of a row */
    int twiddles; /* in the table */
    mixed_pass pass[MIXED_MAX_PASSES];

    /* Points that a transform takes in shared memory. */
    int span() const { return rows.value * pitch; }

    /* Where bin k ends up. Slow, so only for filling a table. */
    __device__ int place_of_bin(int k) const
    {
        int place = 0;
        for (int i = 0; i < passes; k /= pass[i++].radix)
            place += k % pass[i].radix * (i ? pass[i].stride.value : pitch);
        return place;
    }
};

/* The plan has no passes if `points` is too large or has another factor. A `staged` plan has a first
 * radix of 1: the caller puts the points into shared memory in their natural order, and calls only mixed_finish(). */
mixed_plan mixed_plan_for(int64_t points, bool staged);

/* W(n)^k at run time. */
template <class V>
__device__ inline V computed_root(int n, int k)
{
    double sine, cosine;
    sincospi(-2.0 * k / n, &sine, &cosine);
    return { real_of<V>(cosine), real_of<V>(sine) };
}

/* Entry `index` of the plan's table of twiddles. */
template <class V>
__device__ V mixed_twiddle(const mixed_plan &plan, int index)
{
    int last = plan.passes - 1;
    while (index < plan.pass[last].twiddles)
        last--;
    const mixed_pass &pass = plan.pass[last];
    index -= pass.twiddles;

    int bin = 0, rest = index % pass.done / plan.rows.value;
    for (int i = last - 1; i > 0; rest /= plan.pass[i--].radix)
        bin = bin * plan.pass[i].radix + rest % plan.pass[i].radix;
    bin = bin * plan.rows.value + index % plan.rows.value;
    return computed_root<V>(pass.done * pass.radix, bin * twiddle_exponent(pass.radix, index / pass.done));
}

/* Calls `body` with the radix, which is one of MIXED_RADICES, as a constant. */
template <class Body>
__device__ __forceinline__ auto with_radix(int radix, Body body)
{
#define CASE(R)                                                                                                        \
    case R:                                                                                                            \
        return body(std::integral_constant<int, R>());
    switch (radix) {
    default:
        MIXED_RADICES(CASE)
    }
#undef CASE
}

/* The first pass, of a column that the caller holds in registers, for R rows. `top` is where the column goes. */
template <int R, class V>
__device__ __forceinline__ void mixed_first_pass(const mixed_plan &plan, const V *column, V *top)
{
    V out[R];
    fft<R>(column, out);
#pragma unroll
    for (int r = 0; r < R; r++)
        top[r * plan.pitch] = out[r];
}

template <int R, class V>
__device__ __forceinline__ void mixed_later_pass(const mixed_plan &plan, const mixed_pass &pass, const V *table,
                                                 V *points, int lane, int lanes)
{
    constexpr int TWIDDLES = twiddle_count(R);
    const int stride = pass.stride.value;
#pragma unroll 1
    for (int i = lane; i < pass.butterflies; i += lanes) {
        const int column = plan.rows.quotient(i), row = i - column * plan.rows.value;
        const int group = pass.stride.quotient(column);
        V *first = points + (row * plan.pitch + column + group * stride * (R - 1));
        const V *own = table + (pass.twiddles + group * plan.rows.value + row);
        V twiddles[TWIDDLES], in[R], out[R];
#pragma unroll
        for (int t = 0; t < TWIDDLES; t++)
            twiddles[t] = __ldg(own + t * pass.done);
#pragma unroll
        for (int r = 0; r < R; r++)
            in[r] = first[r * stride];
        fft_twiddled<R>(in, out, twiddles);
#pragma unroll
        for (int r = 0; r < R; r++)
            first[r * stride] = out[r];
    }
}

/* The other passes, over `points`, which `lanes` threads share. The whole block must call this; it starts and ends with
 * a barrier. */
template <class V>
__device__ __forceinline__ void mixed_finish(const mixed_plan &plan, const V *table, V *points, int lane, int lanes)
{
    __syncthreads();
#pragma unroll 1
    for (int i = 1; i < plan.passes; i++) {
        const mixed_pass &pass = plan.pass[i];
        with_radix(pass.radix, [&](auto radix) {
            mixed_later_pass<decltype(radix)::value>(plan, pass, table, points, lane, lanes);
        });
        __syncthreads();
    }
}

#endif
