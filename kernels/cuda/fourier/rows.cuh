/* Finding and reading the rows of a tiled job. */
#ifndef KERNELS_CUDA_FOURIER_ROWS_CUH
#define KERNELS_CUDA_FOURIER_ROWS_CUH

#include "kernels/cuda/fourier/plan.cuh"

namespace tiled
{

/* As `divider`, for any dividend and divisor under 2^31. */
struct long_divider {
    unsigned value, reciprocal;
    int shift;

    long_divider() = default;
    explicit long_divider(int64_t divisor)
        : value(unsigned(divisor)), shift(divisor > 1 ? 64 - __builtin_clzll(divisor - 1) : 0)
    {
        reciprocal = unsigned(((uint64_t(1) << (31 + shift)) + divisor - 1) / divisor);
    }
    __device__ unsigned quotient(unsigned n) const { return __umulhi(2 * n, reciprocal) >> shift; }
};

/* The rows of a launch. */
struct row_range {
    int64_t first_outer;
    unsigned first_inner;
    long_divider breadth;

    row_range() = default;
    row_range(int64_t first, int64_t width)
        : first_outer(first / width), first_inner(unsigned(first % width)), breadth(width)
    {
    }
};

/* tiled_rows, with distances in bytes. */
struct row_view {
    char *data;
    int64_t outer, inner;
    unsigned stride;
    unsigned second; /* from a point's first part to its second */
    bool whole;      /* both parts of each point can be accessed at once */

    row_view() = default;
    row_view(const tiled_rows &rows, gsig_dtype dtype)
    {
        const unsigned size = unsigned(gsig_dtype_size(dtype)), part = size / dtype_parts(dtype);
        data = static_cast<char *>(rows.data);
        outer = rows.outer * size;
        inner = rows.inner * size;
        stride = rows.stride * size;
        second = dtype_is_complex(dtype) ? part : stride;
        whole = second == part && (reinterpret_cast<intptr_t>(data) | outer | inner) % (2 * part) == 0;
    }

    template <class Part>
    __device__ Part *start(const row_range &range, unsigned row) const
    {
        const unsigned own = range.first_inner + row, more = range.breadth.quotient(own);
        return reinterpret_cast<Part *>(data + (range.first_outer + more) * outer +
                                        (own - more * range.breadth.value) * inner);
    }
};

/* Element `index` of an array. With unsigned factors, the address takes one instruction. */
template <class T>
__device__ __forceinline__ T *element(T *start, unsigned index, unsigned bytes = sizeof(T))
{
    return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(start) + uint64_t(index) * bytes);
}

#define FOR_BATCH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

template <class V>
__device__ __forceinline__ V entry(const void *table, unsigned index)
{
    return __ldg(element(static_cast<const V *>(table), index));
}

/* The address and the value are computed either way, so that the store needs no branch. */
template <class T>
__device__ __forceinline__ void store_if(bool condition, T *at, T value)
{
    if (condition)
        __stcg(at, value);
}

/* A number in both precisions, since most GPUs are slow even to convert a double. */
struct constant {
    double wide;
    float narrow;

    constant() = default;
    constant(double value) : wide(value), narrow(float(value)) {}

    template <class Real>
    __device__ Real as() const
    {
        if constexpr (sizeof(Real) == sizeof(float))
            return narrow;
        else
            return wide;
    }
};

/* Calls `body` with a value of the type of the samples' parts. */
template <class Real, class Body>
__device__ __forceinline__ void with_part(gsig_dtype dtype, Body body)
{
    if constexpr (sizeof(Real) == sizeof(double))
        body(double());
    else if (dtype == GSIG_INT32)
        body(int32_t());
    else if (dtype == GSIG_INT16)
        body(int16_t());
    else
        body(float());
}

/* Whether a trend must be found and subtracted in double, for a small signal on it to survive. */
__device__ inline bool trend_is_wide(gsig_dtype dtype, int detrend)
{
    return detrend > 1 || (detrend && dtype == GSIG_INT32);
}

} // namespace tiled

#endif
