/* Sorting networks in registers. The compiler drops the exchanges that a median does not depend on, and shares those
 * that overlapping windows have in common. */
#ifndef KERNELS_CUDA_FILTER_NETWORK_CUH
#define KERNELS_CUDA_FILTER_NETWORK_CUH

#include "kernels/filter/median_select.h"

#include <type_traits>
#include <utility>

int neighbours_running_median(const running_median_job *job, kernel_queue *queue);
int merged_median(const running_median_job *job, kernel_queue *queue); /* for sizes from 17 */

/* Medians along one axis, of windows up to a few thousand wide. */
bool wide_median_takes(const neighbours_job *job);
int wide_median(const neighbours_job *job, kernel_queue *queue);

template <class T>
using key_of = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

/* Maps a float to an unsigned key that sorts in the same order. */
template <class T, class Key = key_of<T>>
__device__ inline Key to_key(T value)
{
    constexpr Key SIGN = Key(1) << (8 * sizeof(Key) - 1);
    Key bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits & SIGN ? ~bits : bits | SIGN;
}

template <class T, class Key>
__device__ inline T from_key(Key key)
{
    constexpr Key SIGN = Key(1) << (8 * sizeof(Key) - 1);
    const Key bits = key & SIGN ? key ^ SIGN : ~key;
    T value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* Compare and exchange. If either value is NaN, both become NaN. */
template <class T>
__device__ __forceinline__ void exchange(T &low, T &high)
{
    const T a = low, b = high;
    if constexpr (std::is_integral_v<T>) {
        low = min(a, b);
        high = max(a, b);
        return;
    }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float>) {
        asm("min.NaN.f32 %0, %1, %2;" : "=f"(low) : "f"(a), "f"(b));
        asm("max.NaN.f32 %0, %1, %2;" : "=f"(high) : "f"(a), "f"(b));
        return;
    }
#endif
    low = a < b || a != a ? a : b;
    high = a > b || a != a ? a : b;
}

template <int N>
struct sorting_network {
    int count, low[12 * N], high[12 * N];

    __host__ __device__ constexpr sorting_network() : count(), low(), high()
    {
        FOR_EACH_EXCHANGE(N)
        {
            low[count] = i;
            high[count++] = j;
        }
    }
};

template <class T, int N, int... STEPS>
__device__ __forceinline__ void sort_by_steps(T (&values)[N], std::integer_sequence<int, STEPS...>)
{
    constexpr sorting_network<N> network;
    (exchange(values[std::integral_constant<int, network.low[STEPS]>::value],
              values[std::integral_constant<int, network.high[STEPS]>::value]),
     ...);
}

template <class T, int N>
__device__ __forceinline__ void sort_registers(T (&values)[N])
{
    sort_by_steps(values, std::make_integer_sequence<int, sorting_network<N>().count>());
}

#endif
