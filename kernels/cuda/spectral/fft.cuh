/* Transforms of up to 64 points in one thread's registers, and roots of unity made at compile time.
 * Throughout, W(n) is exp(-2 pi i / n), and V is float2 or double2. Every loop here unrolls, so the arrays never leave
 * the registers. */
#ifndef KERNELS_CUDA_SPECTRAL_FFT_CUH
#define KERNELS_CUDA_SPECTRAL_FFT_CUH

#include <type_traits>

template <class V>
using real_of = decltype(V::x);

/* V, if it is a complex type. */
template <class V>
using if_complex = std::enable_if_t<std::is_same_v<V, float2> || std::is_same_v<V, double2>, V>;

/* W(n)^k, by Taylor's series in double. */
template <class V = float2>
__host__ __device__ constexpr V unit_root(int n, int k)
{
    k %= n;
    const double angle = -6.283185307179586476925 * (2 * k > n ? k - n : k) / n;
    double sums[2] = {}, term = 1;
    for (int i = 0; i < 32; i++) {
        sums[i % 2] += i % 4 < 2 ? term : -term;
        term *= angle / (i + 1);
    }
    return { real_of<V>(sums[0]), real_of<V>(sums[1]) };
}

/* W(N)^k for k < N. */
template <int N, class V = float2>
struct unit_roots {
    V w[N];

    __host__ __device__ constexpr unit_roots() : w()
    {
        for (int k = 0; k < N; k++)
            w[k] = unit_root<V>(N, k);
    }
};

template <class V>
__device__ inline if_complex<V> operator+(V a, V b)
{
    return { a.x + b.x, a.y + b.y };
}

template <class V>
__device__ inline if_complex<V> operator-(V a, V b)
{
    return { a.x - b.x, a.y - b.y };
}

template <class V>
__device__ inline if_complex<V> operator*(V a, V b)
{
    return { a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

template <class V>
__device__ inline if_complex<V> operator*(real_of<V> a, V b)
{
    return { a * b.x, a * b.y };
}

template <class V>
__device__ inline if_complex<V> conj(V a)
{
    return { a.x, -a.y };
}

template <class V>
__device__ inline V times_minus_i(V a)
{
    return { a.y, -a.x };
}

template <class V>
__device__ inline real_of<V> power_of(V a)
{
    return a.x * a.x + a.y * a.y;
}

/* w * W(N)^k for k < N / 2. The second quarter reuses the first's products. */
template <int N, class V>
__device__ __forceinline__ V turned(V w, int k)
{
    constexpr unit_roots<N, V> roots;
    const bool second = N % 4 == 0 && k >= N / 4;
    k -= second ? N / 4 : 0;
    w = k ? w * roots.w[k] : w;
    return second ? times_minus_i(w) : w;
}

/* a, b = a + w b, a - w b, in six multiply-adds. */
template <class V>
__device__ __forceinline__ void butterfly(V &a, V &b, V w)
{
    constexpr real_of<V> two = 2;
    const V sum = { fma(-w.y, b.y, fma(w.x, b.x, a.x)), fma(w.y, b.x, fma(w.x, b.y, a.y)) };
    b = { fma(two, a.x, -sum.x), fma(two, a.y, -sum.y) };
    a = sum;
}

/* The transform of an odd prime number of points, by its symmetry: out[k * STRIDE] is bin k. */
template <int P, int STRIDE, class V>
__device__ __forceinline__ void prime_dft(const V *in, V *out)
{
    constexpr unit_roots<P, V> roots;
    V sums[P / 2], differences[P / 2];
    out[0] = in[0];
#pragma unroll
    for (int n = 1; n <= P / 2; n++) {
        sums[n - 1] = in[n] + in[P - n];
        differences[n - 1] = in[n] - in[P - n];
        out[0] = out[0] + sums[n - 1];
    }
#pragma unroll
    for (int k = 1; k <= P / 2; k++) {
        V even = in[0] + roots.w[k].x * sums[0], odd = roots.w[k].y * differences[0];
#pragma unroll
        for (int n = 2; n <= P / 2; n++) {
            even = even + roots.w[n * k % P].x * sums[n - 1];
            odd = odd + roots.w[n * k % P].y * differences[n - 1];
        }
        out[k * STRIDE] = even - times_minus_i(odd);
        out[(P - k) * STRIDE] = even + times_minus_i(odd);
    }
}

/* out[k] = sum over n of in[n * STRIDE] * W(R)^(n k) */
template <int R, int STRIDE = 1, class V>
__device__ __forceinline__ void fft(const V *in, V *out)
{
    constexpr unit_roots<R, V> roots;
    if constexpr (R == 1) {
        out[0] = in[0];
    } else if constexpr (R % 2) {
        constexpr int P = R % 3 == 0 ? 3 : R % 5 == 0 ? 5 : R, Q = R / P;
#pragma unroll
        for (int n = 0; n < P; n++)
            fft<Q, P * STRIDE>(in + n * STRIDE, out + n * Q);
#pragma unroll
        for (int k = 0; k < Q; k++) {
            V column[P];
#pragma unroll
            for (int n = 0; n < P; n++)
                column[n] = n && k ? out[n * Q + k] * roots.w[n * k] : out[n * Q + k];
            prime_dft<P, Q>(column, out + k);
        }
    } else {
        fft<R / 2, 2 * STRIDE>(in, out);
        fft<R / 2, 2 * STRIDE>(in + STRIDE, out + R / 2);
#pragma unroll
        for (int k = 0; k < R / 2; k++) {
            if (k && 4 * k != R) {
                butterfly(out[k], out[k + R / 2], roots.w[k]);
            } else {
                const V a = out[k], b = k ? times_minus_i(out[k + R / 2]) : out[k + R / 2];
                out[k] = a + b;
                out[k + R / 2] = a - b;
            }
        }
    }
}

/* How many powers of w fft_twiddled() takes: w^(2^s) for each factor of 2 in the radix, and then for the odd factor
 * that is left, each multiple of the next such exponent. */
__host__ __device__ constexpr int twiddle_count(int radix)
{
    int twos = 0;
    for (; radix % 2 == 0; radix /= 2)
        twos++;
    return twos + radix - 1;
}

/* The exponent of w in twiddle `index` of fft_twiddled(). */
__host__ __device__ constexpr int twiddle_exponent(int radix, int index)
{
    int exponent = 1;
    for (; radix % 2 == 0 && index; radix /= 2, index--)
        exponent *= 2;
    return exponent * (index + 1);
}

/* The transform of in[n * STRIDE] * w^n. Folding w into the butterflies takes fewer operations than a multiplication
 * before them, and for a power of two, log2(R) twiddles in place of R. */
template <int R, int STRIDE = 1, class V>
__device__ __forceinline__ void fft_twiddled(const V *in, V *out, const V *twiddles)
{
    if constexpr (R % 2) {
        V products[R] = { in[0] };
#pragma unroll
        for (int n = 1; n < R; n++)
            products[n] = in[n * STRIDE] * twiddles[n - 1];
        fft<R>(products, out);
    } else {
        fft_twiddled<R / 2, 2 * STRIDE>(in, out, twiddles + 1);
        fft_twiddled<R / 2, 2 * STRIDE>(in + STRIDE, out + R / 2, twiddles + 1);
#pragma unroll
        for (int k = 0; k < R / 2; k++)
            butterfly(out[k], out[k + R / 2], turned<R>(twiddles[0], k));
    }
}

#endif
