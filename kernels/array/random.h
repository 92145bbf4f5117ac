/* Random numbers from Philox 4x64-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). Block b of an
 * array, 32 bytes, comes from the counter `counter + b + 1` and the key `seed`, as in NumPy. */
#ifndef KERNELS_ARRAY_RANDOM_H
#define KERNELS_ARRAY_RANDOM_H

#include "kernels/array/elements.h"

#define RANDOM_BLOCK 32 /* bytes */

typedef struct random_job {
    void *out;
    int64_t count;
    uint64_t seed, counter;
    bool is_double, normal;
} random_job;

typedef struct random_kernels {
    int (*draw)(const random_job *job, int64_t blocks, kernel_queue *queue);
} random_kernels;

GSIG_BEGIN_DECLS
extern const random_kernels random_kernels_cpu;
extern const random_kernels random_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE void philox(const random_job *job, int64_t block, uint64_t words[4])
{
    uint64_t key[2] = { job->seed, 0 };
    words[0] = job->counter + (uint64_t)block + 1;
    words[1] = words[2] = words[3] = 0;
    for (int round = 0; round < 10; round++) {
        const __uint128_t first = (__uint128_t)words[0] * 0xD2E7470EE14C6C93,
                          second = (__uint128_t)words[2] * 0xCA5A826395121157;
        words[0] = (uint64_t)(second >> 64) ^ words[1] ^ key[0];
        words[1] = (uint64_t)second;
        words[2] = (uint64_t)(first >> 64) ^ words[3] ^ key[1];
        words[3] = (uint64_t)first;
        key[0] += 0x9E3779B97F4A7C15;
        key[1] += 0xBB67AE8584CAA73B;
    }
}

/* Number `i` of a block, in [0, 1), with as many random bits as the type's mantissa. */
KERNEL_INLINE double uniform_double(const uint64_t words[4], int i)
{
    return (double)(words[i] >> 11) * 0x1p-53;
}

KERNEL_INLINE float uniform_float(const uint64_t words[4], int i)
{
    return (float)((uint32_t)(words[i / 2] >> i % 2 * 32) >> 8) * 0x1p-24F;
}

/* Turns two uniform numbers into two normal numbers. */
FOR_ANY_REAL void box_muller(real_t *a, real_t *b)
{
    const real_t radius = sqrt(-2 * log1p(-*a)), angle = (real_t)(2 * M_PI) * *b;
    *a = radius * cos(angle);
    *b = radius * sin(angle);
}

#endif
