/* Medians with no branch, for both backends. */
#ifndef KERNELS_FILTER_MEDIAN_H
#define KERNELS_FILTER_MEDIAN_H

#include "kernels/queue.h"

#ifdef __CUDACC__
#define MEDIAN_INLINE static inline __device__
#define UNROLLED      _Pragma("unroll")
#define LESSER        __vminu2
#define GREATER       __vmaxu2
typedef uint32_t median_value; /* two samples, side by side */
#else
#define MEDIAN_INLINE KERNEL_INLINE
#define UNROLLED      _Pragma("GCC unroll 16")
#define LESSER(a, b)  ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
typedef uint16_t median_value;
#endif

typedef struct triple {
    median_value low, middle, high;
} triple;

MEDIAN_INLINE median_value lesser(median_value a, median_value b)
{
    return LESSER(a, b);
}

MEDIAN_INLINE median_value greater(median_value a, median_value b)
{
    return GREATER(a, b);
}

MEDIAN_INLINE triple sorted(median_value a, median_value b, median_value c)
{
    const median_value low = lesser(a, b), high = greater(a, b);
    const triple t = { lesser(low, c), greater(low, lesser(high, c)), greater(high, c) };
    return t;
}

MEDIAN_INLINE median_value median_of_9(triple a, triple b, triple c)
{
    return sorted(greater(greater(a.low, b.low), c.low), sorted(a.middle, b.middle, c.middle).middle,
                  lesser(lesser(a.high, b.high), c.high))
        .middle;
}

MEDIAN_INLINE void put_in_order(median_value *a, median_value *b)
{
    const median_value low = lesser(*a, *b);
    *b = greater(*a, *b);
    *a = low;
}

/* Neither the least nor the greatest of 14 can be the median of 25. Drop both, take in one more, and so on. */
MEDIAN_INLINE median_value median_of_25(median_value v[25])
{
    UNROLLED
    for (int first = 0; first < 11; first++) {
        const int count = 14 - first;
        UNROLLED
        for (int i = 0; i < count / 2; i++)
            put_in_order(&v[first + i], &v[13 - i]);
        UNROLLED
        for (int i = 1; i < (count + 1) / 2; i++) {
            put_in_order(&v[first], &v[first + i]);
            put_in_order(&v[13 - i], &v[13]);
        }
        v[13] = v[14 + first];
    }
    return sorted(v[11], v[12], v[13]).middle;
}

#endif
