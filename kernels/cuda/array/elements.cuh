/*
 * A thread's few array elements, converted to and from the type that it computes in. The branch on the stored type is
 * the same for every thread, and is taken once for all its elements, so their loads are in flight together.
 */
#ifndef KERNELS_CUDA_ARRAY_ELEMENTS_CUH
#define KERNELS_CUDA_ARRAY_ELEMENTS_CUH

#include "kernels/array/elements.h"
#include "kernels/cuda/launch.cuh"

#include <type_traits>

template <class T>
constexpr bool is_complex = std::is_same_v<T, complex_of<float>> || std::is_same_v<T, complex_of<double>>;

template <class To, class From>
__device__ inline To convert(From x)
{
    if constexpr (is_complex<To> && is_complex<From>)
        return { decltype(To::re)(x.re), decltype(To::re)(x.im) };
    else if constexpr (is_complex<To>)
        return { decltype(To::re)(x), 0 };
    else if constexpr (is_complex<From> && std::is_same_v<To, bool>)
        return x.re != 0 || x.im != 0;
    else if constexpr (is_complex<From>)
        return convert<To>(x.re);
    else if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && std::is_floating_point_v<From>)
        return To(truncated(x));
    else
        return To(x);
}

/* The first `count` of a thread's elements: `first`, `first + step` and so on. */
struct element_run {
    void *data;
    gsig_dtype dtype;
    int64_t first, step;
    int count;
};

template <class Stored, class T, int N>
__device__ inline void load_as(T (&to)[N], const element_run &from)
{
    const Stored *at = static_cast<const Stored *>(from.data) + from.first;
#pragma unroll
    for (int i = 0; i < N; i++, at += from.step)
        if (i < from.count)
            to[i] = convert<T>(*at);
}

template <class Stored, class T, int N>
__device__ inline void store_as(const element_run &to, const T (&from)[N])
{
    Stored *at = static_cast<Stored *>(to.data) + to.first;
#pragma unroll
    for (int i = 0; i < N; i++, at += to.step)
        if (i < to.count)
            *at = convert<Stored>(from[i]);
}

#define COMPLEX_ELEMENTS(X) X(GSIG_COMPLEX64, complex_of<float>) X(GSIG_COMPLEX128, complex_of<double>)
#define LOAD_IF(type_name, type)                                                                                       \
    if (from.dtype == type_name)                                                                                       \
        return load_as<type>(to, from);
#define STORE_IF(type_name, type)                                                                                      \
    if (to.dtype == type_name)                                                                                         \
        return store_as<type>(to, from);

/* Loads only the types that T can represent: integers for int64_t, and real numbers for float and double. */
template <class T, int N>
__device__ inline void load(T (&to)[N], const element_run &from)
{
    if constexpr (is_complex<T>) {
        COMPLEX_ELEMENTS(LOAD_IF)
    }
    if constexpr (!std::is_integral_v<T>) {
        FLOAT_ELEMENTS(LOAD_IF)
    }
    INTEGER_ELEMENTS(LOAD_IF)
    load_as<bool>(to, from);
}

/* Complex numbers do not become integers. */
template <class T, int N>
__device__ inline void store(const element_run &to, const T (&from)[N])
{
    FLOAT_ELEMENTS(STORE_IF)
    COMPLEX_ELEMENTS(STORE_IF)
    if constexpr (!is_complex<T>) {
        INTEGER_ELEMENTS(STORE_IF)
    }
    store_as<bool>(to, from);
}

/* How many of `left` elements fall to a thread that takes every `step`-th, and at most N. `step` is 1 << shift. */
template <int N>
__device__ inline int run_length(int64_t left, int shift)
{
    return left >= int64_t(N) << shift ? N : left <= 0 ? 0 : (int(left - 1) >> shift) + 1;
}

/* The least shift with 1 << shift >= count, and at most `most`. */
inline int shift_for(int64_t count, int most)
{
    int shift = 0;
    while (shift < most && int64_t(1) << shift < count)
        shift++;
    return shift;
}

#endif
