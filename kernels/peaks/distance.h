/* Keeping the highest of the peaks that are nearer together than a distance; of equals, the later. The result is that
 * of taking the peaks from the highest down, but nothing is sorted.
 *
 * A climb starts at a sample before which everything is settled. It moves to the highest peak within the distance ahead
 * for as long as that is higher, and so ends on a top, which is kept. So are the highest peak that is at least the
 * distance before the top, and the same before that one, back to the start. The next climb starts a distance later.
 *
 * A leader is a peak that outranks all within the distance on both sides. It is a top wherever the climbs began, so the
 * stretches between leaders can be thinned out in parallel. */
#ifndef KERNELS_PEAKS_DISTANCE_H
#define KERNELS_PEAKS_DISTANCE_H

#include "kernels/peaks/marks.h"
#include "kernels/peaks/minmax_pyramid.h"

typedef struct __attribute__((aligned(16))) summit {
    double height;
    int64_t at; /* negative for none */
} summit;

/* Some of a signal's peaks, with the highest in each word of their bits, and in each aligned 16, 256... words. */
typedef struct peak_tree {
    real_samples x;
    int64_t length;
    const uint32_t *bits;
    summit *levels[PYRAMID_LEVELS]; /* those past the first hold whole blocks only */
} peak_tree;

KERNEL_INLINE summit no_summit(void)
{
    const summit none = { -INFINITY, -1 };
    return none;
}

KERNEL_INLINE bool outranks(summit a, summit b)
{
    return a.height > b.height || (a.height == b.height && a.at > b.at);
}

KERNEL_INLINE summit higher(summit a, summit b)
{
    return outranks(a, b) ? a : b;
}

/* The highest of `best` and of the peaks that `mask` selects in a word. */
KERNEL_INLINE summit highest_in_word(const peak_tree *tree, int64_t word, uint32_t mask, summit best)
{
    for (uint32_t bits = tree->bits[word] & mask; bits; bits &= bits - 1) {
        const int64_t at = word * WORD_BITS + lowest_bit(bits);
        const summit peak = { real_sample(tree->x, at), at };
        best = higher(peak, best);
    }
    return best;
}

/* The highest peak among samples [begin, end), which may reach past the signal. */
KERNEL_INLINE summit highest_in(const peak_tree *tree, int64_t begin, int64_t end)
{
    const int64_t first = begin < 0 ? 0 : begin, last = (end < tree->length ? end : tree->length) - 1;
    if (first > last)
        return no_summit();
    int64_t low = first >> WORD_SHIFT, high = last >> WORD_SHIFT;
    const uint32_t from_first = ~0U << (first & (WORD_BITS - 1)), to_last = ~0U >> (~last & (WORD_BITS - 1));
    summit best = highest_in_word(tree, low, low == high ? from_first & to_last : from_first, no_summit());
    if (low++ < high)
        best = highest_in_word(tree, high, to_last, best);
    for (int level = 0; low < high; level++, low >>= PYRAMID_SHIFT, high >>= PYRAMID_SHIFT) {
        for (; low < high && low % PYRAMID_GROUP; low++)
            best = higher(tree->levels[level][low], best);
        while (low < high && high % PYRAMID_GROUP)
            best = higher(tree->levels[level][--high], best);
    }
    return best;
}

/* An item is a block of the level. */
typedef struct summit_job {
    peak_tree tree;
    int level;
} summit_job;

KERNEL_INLINE void summit_item(const summit_job *job, int64_t i)
{
    summit best = no_summit();
    if (job->level)
        for (int k = 0; k < PYRAMID_GROUP; k++)
            best = higher(job->tree.levels[job->level - 1][i * PYRAMID_GROUP + k], best);
    else
        best = highest_in_word(&job->tree, i, ~0U, best);
    job->tree.levels[job->level][i] = best;
}

/* An item is a chunk of samples. It thins out the stretches that the leaders in it begin. The first item also takes the
 * stretch at the start of the signal. */
typedef struct thin_job {
    peak_tree tree;
    int64_t distance, chunk;
    int64_t most_steps; /* of an item's climbs, in all */
    uint32_t *kept;     /* bits, cleared beforehand */
    bool *given_up;     /* set if an item needs more steps; `kept` is then incomplete */
} thin_job;

/* Moves *from on, over samples with no peak, until there is one within the distance. Returns the highest there, or none
 * if *from reaches `limit`. */
KERNEL_INLINE summit first_step(const thin_job *job, int64_t *from, int64_t limit)
{
    for (int64_t span = job->distance; *from < limit;) {
        const summit found = highest_in(&job->tree, *from, *from + span);
        if (found.at >= 0 && span == job->distance)
            return found;
        *from += found.at < 0 ? span : 0;
        span = found.at < 0 ? 2 * span : span / 2;
    }
    return no_summit();
}

/* The top of the climb from *from, which first_step() may move on. There is none if the climb reaches `limit` or runs
 * out of steps. */
KERNEL_INLINE summit climb(const thin_job *job, int64_t *from, int64_t limit, int64_t *steps)
{
    summit top = no_summit();
    for (summit next = first_step(job, from, limit); outranks(next, top);
         next = highest_in(&job->tree, top.at + 1, top.at + job->distance)) {
        top = next;
        if (top.at >= limit)
            return no_summit();
        if (++*steps > job->most_steps) {
            *job->given_up = true;
            return no_summit();
        }
    }
    return top;
}

KERNEL_INLINE void thin_item(const thin_job *job, int64_t i)
{
    const peak_tree *tree = &job->tree;
    const int64_t distance = job->distance, end = (i + 1) * job->chunk;
    int64_t from = i * job->chunk, steps = 0;
    bool settled = !i; /* whether the climbs are those of a pass from the start of the signal */
    for (summit top; (top = climb(job, &from, settled ? tree->length : end, &steps)).at >= 0;
         from = top.at + distance) {
        for (int64_t at = top.at; settled && (at = highest_in(tree, from, at - distance + 1).at) >= 0;)
            set_bits(job->kept, at, 1);

        const bool awaited = !settled || top.at >= end; /* a leader starts this item's work, or else ends it */
        const bool leads = awaited && outranks(top, highest_in(tree, top.at - distance + 1, from));
        if (leads && settled)
            return;
        settled |= leads;
        if (settled)
            set_bits(job->kept, top.at, 1);
    }
}

#endif
