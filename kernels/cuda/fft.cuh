/* Transforms of up to 64 points in one thread's registers, and roots of unity made at compile time.
 * Throughout, W(n) is exp(-2 pi i / n). Every loop here unrolls, so the arrays never leave the registers. */
#ifndef KERNELS_CUDA_FFT_CUH
#define KERNELS_CUDA_FFT_CUH

/* W(n)^k, by Taylor's series in double. */
__host__ __device__ constexpr float2 unit_root(int n, int k)
{
    k %= n;
    const double angle = -6.283185307179586476925 * (2 * k > n ? k - n : k) / n;
    double sums[2] = {}, term = 1;
    for (int i = 0; i < 32; i++) {
        sums[i % 2] += i % 4 < 2 ? term : -term;
        term *= angle / (i + 1);
    }
    return { float(sums[0]), float(sums[1]) };
}

/* W(N)^k for k < N / 2. */
template <int N>
struct unit_roots {
    float2 w[N / 2];

    __host__ __device__ constexpr unit_roots() : w()
    {
        for (int k = 0; k < N / 2; k++)
            w[k] = unit_root(N, k);
    }
};

__device__ inline float2 operator+(float2 a, float2 b)
{
    return { a.x + b.x, a.y + b.y };
}

__device__ inline float2 operator-(float2 a, float2 b)
{
    return { a.x - b.x, a.y - b.y };
}

__device__ inline float2 operator*(float2 a, float2 b)
{
    return { a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

__device__ inline float2 conj(float2 a)
{
    return { a.x, -a.y };
}

__device__ inline float2 times_minus_i(float2 a)
{
    return { a.y, -a.x };
}

__device__ inline float power_of(float2 a)
{
    return a.x * a.x + a.y * a.y;
}

/* w * W(N)^k for k < N / 2. The second quarter reuses the first's products. */
template <int N>
__device__ __forceinline__ float2 turned(float2 w, int k)
{
    constexpr unit_roots<N> roots;
    const bool second = N >= 4 && k >= N / 4;
    k -= second ? N / 4 : 0;
    w = k ? w * roots.w[k] : w;
    return second ? times_minus_i(w) : w;
}

/* a, b = a + w b, a - w b, in six multiply-adds. */
__device__ __forceinline__ void butterfly(float2 &a, float2 &b, float2 w)
{
    const float2 sum = { fmaf(-w.y, b.y, fmaf(w.x, b.x, a.x)), fmaf(w.y, b.x, fmaf(w.x, b.y, a.y)) };
    b = { fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y) };
    a = sum;
}

/* out[k] = sum over n of in[n * STRIDE] * W(R)^(n k) */
template <int R, int STRIDE = 1>
__device__ __forceinline__ void fft(const float2 *in, float2 *out)
{
    if constexpr (R == 1) {
        out[0] = in[0];
    } else {
        constexpr unit_roots<R> roots;
        fft<R / 2, 2 * STRIDE>(in, out);
        fft<R / 2, 2 * STRIDE>(in + STRIDE, out + R / 2);
#pragma unroll
        for (int k = 0; k < R / 2; k++) {
            if (k && 4 * k != R) {
                butterfly(out[k], out[k + R / 2], roots.w[k]);
            } else {
                const float2 a = out[k], b = k ? times_minus_i(out[k + R / 2]) : out[k + R / 2];
                out[k] = a + b;
                out[k + R / 2] = a - b;
            }
        }
    }
}

/* The same of in[n * STRIDE] * w^n, where squares[s] is w^(2^s). Folding w into the butterflies takes fewer
 * operations than a multiplication before them, and log2(R) twiddles in place of R. */
template <int R, int STRIDE = 1>
__device__ __forceinline__ void fft_twiddled(const float2 *in, float2 *out, const float2 *squares)
{
    if constexpr (R == 1) {
        out[0] = in[0];
    } else {
        fft_twiddled<R / 2, 2 * STRIDE>(in, out, squares + 1);
        fft_twiddled<R / 2, 2 * STRIDE>(in + STRIDE, out + R / 2, squares + 1);
#pragma unroll
        for (int k = 0; k < R / 2; k++)
            butterfly(out[k], out[k + R / 2], turned<R>(squares[0], k));
    }
}

#endif
