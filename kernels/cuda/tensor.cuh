/* Small matrix products that a whole warp makes on the tensor cores, or by shuffles where those lack the type.
 *
 * Each adds A B to a 16 x 8 matrix. With g = lane / 4 and t = lane % 4, a lane holds row g of A and of the sums
 * (`upper`) and row g + 8 (`lower`), column g of B, and columns 2 t and 2 t + 1 of the sums. Of the terms, it holds
 * part t of 4. */
#ifndef KERNELS_CUDA_TENSOR_CUH
#define KERNELS_CUDA_TENSOR_CUH

#include "kernels/cuda/warp.cuh"

constexpr int TENSOR_PARTS = 4;

/* Rounds two floats to half precision; `first` goes in the low bits. */
__device__ inline unsigned halves_pack(float first, float second)
{
    unsigned packed;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(packed) : "f"(first), "f"(second));
#elif defined(__CUDA_ARCH__)
    asm("{.reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b};}"
        : "=r"(packed)
        : "f"(first), "f"(second));
#else
    const auto bits = [](float value) {
        const unsigned size = (__float_as_uint(fabsf(value) * 0x1p-112F) + 0x1000) >> 13;
        return (__float_as_uint(value) >> 31 << 15) | (size < 0x7c00 ? size : 0x7fff);
    };
    packed = bits(first) | bits(second) << 16;
#endif
    return packed;
}

__device__ inline float2 halves_unpack(unsigned packed)
{
    float2 values;
#ifdef __CUDA_ARCH__
    asm("{.reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
        : "=f"(values.x), "=f"(values.y)
        : "r"(packed));
#else
    const auto value = [](unsigned bits) {
        return (bits & 0x7fff) >= 0x7c00 ? NAN : __uint_as_float(bits >> 15 << 31 | (bits & 0x7fff) << 13) * 0x1p112F;
    };
    values = { value(packed & 0xffff), value(packed >> 16) };
#endif
    return values;
}

/* Four values, each as the sum of two halves, which keeps 23 bits. */
struct alignas(16) split_quad {
    uint2 high, low;
};

/* The values must be under 65504. Those under 1/4 are kept only to the nearest 2^-24. */
__device__ inline split_quad halves_split(float x, float y, float z, float w)
{
    const uint2 high = { halves_pack(x, y), halves_pack(z, w) };
    const float2 first = halves_unpack(high.x), second = halves_unpack(high.y);
    return { high, { halves_pack(x - first.x, y - first.y), halves_pack(z - second.x, w - second.y) } };
}

/* tensor_add() by shuffles. `add(sum, a, b)` adds the terms of one part. */
template <class T, class Part, class Add>
__device__ inline void tensor_add_plainly(T (&sums)[4], Part upper, Part lower, Part b, Add add)
{
    const int t = threadIdx.x % TENSOR_PARTS;
#pragma unroll 1
    for (int part = 0; part < TENSOR_PARTS; part++) {
        const Part rows[] = { warp_read<TENSOR_PARTS>(upper, part), warp_read<TENSOR_PARTS>(lower, part) };
        const Part columns[] = { warp_read(b, 2 * t * TENSOR_PARTS + part),
                                 warp_read(b, (2 * t + 1) * TENSOR_PARTS + part) };
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[i] = add(sums[i], rows[i / 2], columns[i % 2]);
    }
}

/* 16 terms in half precision. The tensor cores round the sums toward zero, so keep the chains of these short. */
__device__ __forceinline__ void tensor_add(float (&sums)[4], uint2 upper, uint2 lower, uint2 b)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y));
#elif defined(__CUDA_ARCH__)
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%6,%7}, {%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y));
#else
    const auto add = [](float sum, unsigned row, unsigned column) {
        const float2 r = halves_unpack(row), c = halves_unpack(column);
        return sum + (r.x * c.x + r.y * c.y);
    };
    tensor_add_plainly(sums, upper.x, lower.x, b.x, add);
    tensor_add_plainly(sums, upper.y, lower.y, b.y, add);
#endif
}

/* 4 terms in double precision. */
__device__ __forceinline__ void tensor_add(double (&sums)[4], double upper, double lower, double b)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(upper), "d"(lower), "d"(b));
#else
    tensor_add_plainly(sums, upper, lower, b,
                       [](double sum, double row, double column) { return fma(row, column, sum); });
#endif
}

#endif
