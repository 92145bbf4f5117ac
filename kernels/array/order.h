/* Sorting rows, and counting values into bins. */
#ifndef KERNELS_ARRAY_ORDER_H
#define KERNELS_ARRAY_ORDER_H

#include "kernels/array/elements.h"

/* A radix sort of dense real rows. One of `values` and `places` is NULL. */
typedef struct sort_job {
    const void *in;
    gsig_dtype dtype;
    int size; /* bytes in an element */
    int64_t rows, length;
    void *values;
    int64_t *places;
    void *scratch;
    size_t scratch_size;
} sort_job;

typedef struct histogram_job {
    void *in;
    gsig_dtype dtype;
    int64_t count, stride;
    const double *edges; /* bins + 1 */
    int64_t bins;
    double first, scale; /* (x - first) * scale is a guess at x's bin */
    int64_t *counts;     /* the job adds to these counts */
} histogram_job;

typedef struct order_kernels {
    int (*sort_scratch)(sort_job *job, kernel_queue *queue); /* sets the job's `scratch_size` */
    int (*sort)(const sort_job *job, kernel_queue *queue);
    int (*histogram)(const histogram_job *job, kernel_queue *queue);
} order_kernels;

GSIG_BEGIN_DECLS
extern const order_kernels order_kernels_cpu;
extern const order_kernels order_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE uint64_t sort_load(const sort_job *job, int64_t i)
{
    return job->size == 4   ? ((const uint32_t *)job->in)[i]
           : job->size == 8 ? ((const uint64_t *)job->in)[i]
           : job->size == 2 ? ((const uint16_t *)job->in)[i]
                            : ((const uint8_t *)job->in)[i];
}

KERNEL_INLINE void sort_store(const sort_job *job, int64_t i, uint64_t bits)
{
    if (job->size == 4)
        ((uint32_t *)job->values)[i] = (uint32_t)bits;
    else if (job->size == 8)
        ((uint64_t *)job->values)[i] = bits;
    else if (job->size == 2)
        ((uint16_t *)job->values)[i] = (uint16_t)bits;
    else
        ((uint8_t *)job->values)[i] = (uint8_t)bits;
}

KERNEL_INLINE bool sort_has_sign(gsig_dtype dtype)
{
    return dtype != GSIG_BOOL && dtype != GSIG_UINT8 && dtype != GSIG_UINT16 && dtype != GSIG_UINT32;
}

/* Maps an element's bits to a key that sorts as an unsigned number. All NaNs share a key; when sorting for `places`, so
 * do -0 and +0. */
KERNEL_INLINE uint64_t sort_key(const sort_job *job, uint64_t bits)
{
    const uint64_t sign = 1ULL << (8 * job->size - 1), all = 2 * sign - 1, size = bits & ~sign;
    if (dtype_is_integer(job->dtype))
        return sort_has_sign(job->dtype) ? bits ^ sign : bits;
    if (size > (job->size == 4 ? 0x7f800000 : 0x7ff0000000000000))
        return all;
    return bits & sign && (size || job->values) ? bits ^ all : bits | sign;
}

/* The inverse of sort_key(). Bits above the element's size are ignored. */
KERNEL_INLINE uint64_t sort_value(const sort_job *job, uint64_t key)
{
    const uint64_t sign = 1ULL << (8 * job->size - 1);
    if (dtype_is_integer(job->dtype))
        return sort_has_sign(job->dtype) ? key ^ sign : key;
    return key & sign ? key ^ sign : ~key;
}

/* Returns the bin of `x`, or -1 if it is in no bin. */
KERNEL_INLINE int64_t histogram_bin(const histogram_job *job, double x)
{
    const double guess = (x - job->first) * job->scale;
    int64_t low = guess >= 0 && guess < (double)job->bins ? (int64_t)guess : 0, high = job->bins;
    if (x >= job->edges[low] && x < job->edges[low + 1])
        return low;
    if (!(x >= job->edges[0] && x <= job->edges[high]))
        return -1;
    for (low = 0; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        if (x >= job->edges[middle])
            low = middle;
        else
            high = middle;
    }
    return low;
}

#endif
