/* Sets of positions, as booleans or as bits, and the lists of those positions. */
#ifndef KERNELS_PEAKS_MARKS_H
#define KERNELS_PEAKS_MARKS_H

#include "kernels/queue.h"

#define MARK_GROUP 16
#define WORD_SHIFT 5 /* position i is bit i % 32 of word i / 32 */
#define WORD_BITS  (1 << WORD_SHIFT)

KERNEL_INLINE int count_bits(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

KERNEL_INLINE int lowest_bit(uint32_t bits)
{
    return count_bits((bits - 1) & ~bits);
}

/* Sets `bits`, shifted up to position `first`, within one word. Other threads may be setting bits of that word. */
KERNEL_INLINE void set_bits(uint32_t *words, int64_t first, uint32_t bits)
{
    uint32_t *word = words + (first >> WORD_SHIFT);
#ifdef __CUDA_ARCH__
    atomicOr(word, bits << (first & (WORD_BITS - 1)));
#else
    __atomic_fetch_or(word, bits << (first & (WORD_BITS - 1)), __ATOMIC_RELAXED);
#endif
}

/* An item is a group of marks. One pass counts the marks that are set, and given the running totals of the counts,
 * another lists their positions. */
typedef struct marks_job {
    const bool *marks; /* or else NULL, and the marks are bits */
    const uint32_t *bits;
    int64_t length;
    uint8_t *counts;
    const int64_t *totals;
    int64_t *positions;
} marks_job;

KERNEL_INLINE uint32_t group_bits(const marks_job *job, int64_t i)
{
    const int64_t first = i * MARK_GROUP, left = job->length - first;
    if (!job->marks)
        return job->bits[first >> WORD_SHIFT] >> (first & (WORD_BITS - 1)) & ((1U << MARK_GROUP) - 1);
    uint32_t bits = 0;
    for (int k = 0; k < MARK_GROUP; k++)
        if (k < left)
            bits |= (uint32_t)job->marks[first + k] << k;
    return bits;
}

KERNEL_INLINE void tally_item(const marks_job *job, int64_t i)
{
    job->counts[i] = (uint8_t)count_bits(group_bits(job, i));
}

KERNEL_INLINE void list_item(const marks_job *job, int64_t i)
{
    int64_t *next = job->positions + job->totals[i] - job->counts[i];
    for (uint32_t bits = group_bits(job, i); bits; bits &= bits - 1)
        *next++ = i * MARK_GROUP + lowest_bit(bits);
}

/* An item is one of a list of positions. With no `marks` it sets its bit, and otherwise it reads its bit as its mark.
 */
typedef struct listed_job {
    const int64_t *positions;
    uint32_t *bits;
    bool *marks;
} listed_job;

KERNEL_INLINE void listed_item(const listed_job *job, int64_t i)
{
    const int64_t at = job->positions[i];
    if (job->marks)
        job->marks[i] = job->bits[at >> WORD_SHIFT] >> (at & (WORD_BITS - 1)) & 1;
    else
        set_bits(job->bits, at, 1);
}

#endif
