/* Vectorised loops for the CPU kernels. They are plain C, compiled once for each instruction set. */
#ifndef KERNELS_CPU_VECTOR_H
#define KERNELS_CPU_VECTOR_H

#include "kernels/queue.h"

#include <float.h>
#include <string.h>

/* Marks a function whose loops, inlined loops included, are worth a clone for each instruction set; the loader picks a
 * clone. ThreadSanitizer is not yet running at that point, and under AddressSanitizer the clones take minutes to
 * compile. Clang 14's clones do not link: an external function loses its name, and static functions of the same name
 * collide. */
#if !defined(__x86_64__) || defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || defined(__clang__)
#define CPU_DISPATCH
#elif __GNUC__ < 12
#define CPU_DISPATCH __attribute__((target_clones("avx2", "default")))
#else
#define CPU_DISPATCH __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif

/* Marks a function that is written for 64-byte vectors (AVX-512). Call it only if cpu_has_broad_vectors(). */
#ifdef __x86_64__
#define CPU_BROAD               __attribute__((target("avx512f")))
#define cpu_has_broad_vectors() __builtin_cpu_supports("avx512f")
#else
#define CPU_BROAD
#define cpu_has_broad_vectors() false
#endif

/* Put at the end of a loop around a vector loop, so that GCC does not unroll and jam it into a form that it cannot
 * vectorise. */
#define CPU_KEEP_APART() __asm__ volatile("")

/* The elements of two vectors of one type that the indices name; those of `b` follow those of `a`. */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...)                                                                                             \
    __builtin_shuffle(a, b, (__typeof__(((a) < (b))[0]) __attribute__((vector_size(sizeof(a))))){ __VA_ARGS__ })
#endif

#define CPU_ENQUEUE(queue, task, job, count, grain)                                                                    \
    do {                                                                                                               \
        _Static_assert(sizeof(*(job)) <= KERNEL_MAX_JOB, "the job does not fit in the queue");                         \
        (queue)->enqueue(queue, task, job, sizeof(*(job)), count, grain);                                              \
    } while (0)

/* How many items of `elements` each are worth handing to a worker at once. */
KERNEL_INLINE int64_t cpu_grain(int64_t elements)
{
    return 1 + 32768 / elements;
}

/* Workers treat denormal numbers as zero, which would otherwise slow a decaying filter a hundredfold. A task that must
 * see denormals turns that off while it runs. */
static inline void flush_denormals(bool flush)
{
#if defined(__x86_64__)
    const unsigned bits = 0x8040, rest = __builtin_ia32_stmxcsr() & ~bits; /* flush to zero, denormals are zero */
    __builtin_ia32_ldmxcsr(flush ? rest | bits : rest);
#elif defined(__aarch64__)
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    __asm__ volatile("msr fpcr, %0" : : "r"(flush ? fpcr | 1 << 24 : fpcr & ~(1ULL << 24)));
#endif
}

/* One channel of 16-bit stereo, times 65536. It reads the next value too, but a loop of these needs no shuffles. */
KERNEL_INLINE int32_t raised_of_pair(const int16_t *pair)
{
    uint32_t bits;
    memcpy(&bits, pair, sizeof(bits));
    return (int32_t)(bits << 16);
}

/* 10 log10(power), to float's rounding, with no call or branch. The mantissa m is brought into [sqrt(1/2), sqrt(2)),
 * where ln m = 2 atanh(s) with s = (m - 1) / (m + 1), and four terms of the series are enough. */
KERNEL_INLINE float decibels_float(float power)
{
    const float floored = power < FLT_MIN ? FLT_MIN : power;
    uint32_t bits;
    memcpy(&bits, &floored, sizeof(bits));
    const int32_t exponent = (int32_t)(bits - 0x3f3504f3U) >> 23;
    bits -= (uint32_t)exponent << 23;
    float m;
    memcpy(&m, &bits, sizeof(m));

    const float s = (m - 1) / (m + 1), s2 = s * s;
    const float atanh_s = s + s * s2 * (1 / 3.F + s2 * (1 / 5.F + s2 * (1 / 7.F)));
    const float level = 3.01029995664F * (float)exponent + 8.68588963807F * atanh_s;
    return power <= FLT_MAX ? level : power;
}

#endif
