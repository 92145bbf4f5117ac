/* Reductions and running sums along one axis of a real array. A long row is cut into parts by its shape alone, and the
 * parts' results are combined by another job, so the order of a sum never varies. */
#ifndef KERNELS_ARRAY_REDUCE_H
#define KERNELS_ARRAY_REDUCE_H

#include "kernels/array/elements.h"

/* Row r starts where the element with index r in C order lies, in an array of the other axes. */
typedef struct row_strides {
    int64_t across[ARRAY_MAX_DIMS], along;
} row_strides;

typedef struct kernel_rows {
    void *data;
    gsig_dtype dtype;
    int ndim; /* of the other axes; at least 1 */
    int64_t shape[ARRAY_MAX_DIMS];
    row_strides strides;
    int64_t count, length; /* the number of rows; the elements in a row */
    int64_t parts, span;   /* the parts in a row; the elements in each part but the last */
    int abreast;           /* about how many rows lie side by side in memory: a power of 2, up to MAX_ABREAST */
} kernel_rows;

#define MAX_ABREAST 64

typedef enum reduce_op { REDUCE_SUM, REDUCE_SQUARES, REDUCE_MIN, REDUCE_MAX } reduce_op;

/* A sum is in int64 if that is the output's type, and else in double. */
typedef struct reduce_job {
    reduce_op op;
    kernel_rows in;
    void *out; /* (rows, parts) */
    gsig_dtype out_dtype;

    const double *centres; /* REDUCE_SQUARES: what to subtract from each row's elements; may be NULL */
    double divisor;        /* a sum in double is divided by this */
    bool root;             /* take the square root after dividing */

    int64_t *places;        /* (rows, parts): where in the row the extreme is; may be NULL */
    const int64_t *origins; /* (rows, length): if not NULL, the place to give for each element */
} reduce_job;

typedef struct scan_job {
    kernel_rows in;
    void *out;
    gsig_dtype out_dtype;
    row_strides out_strides;
    const void *totals; /* (rows, parts) of int64 or double: the sum to the end of each part; NULL for one part */
} scan_job;

typedef struct reduce_kernels {
    int (*reduce)(const reduce_job *job, kernel_queue *queue);
    int (*scan)(const scan_job *job, kernel_queue *queue);
} reduce_kernels;

GSIG_BEGIN_DECLS
extern const reduce_kernels reduce_kernels_cpu;
extern const reduce_kernels reduce_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* The offset of element `at` of a row. */
KERNEL_INLINE int64_t row_offset(const kernel_rows *rows, const row_strides *strides, int64_t row, int64_t at)
{
    int64_t offset = at * strides->along;
    for (int d = rows->ndim - 1; d > 0; d--) {
        const int64_t outer = row / rows->shape[d];
        offset += (row - outer * rows->shape[d]) * strides->across[d];
        row = outer;
    }
    return offset + row * strides->across[0];
}

KERNEL_INLINE int64_t part_end(const kernel_rows *rows, int64_t part)
{
    return part + 1 < rows->parts ? (part + 1) * rows->span : rows->length;
}

/* Whether `x` is more extreme than `best`. NaN beats every number. */
#define BEATS(op, x, best) ((best) == (best) && ((x) != (x) || ((op) == REDUCE_MIN ? (x) < (best) : (x) > (best))))

KERNEL_INLINE double reduce_finish(const reduce_job *job, double sum)
{
    sum = job->divisor == 1 ? sum : sum / job->divisor;
    return job->root ? sqrt(sum) : sum;
}

KERNEL_INLINE void reduce_set_place(const reduce_job *job, int64_t row, int64_t part, int64_t at)
{
    if (job->places)
        job->places[row * job->in.parts + part] = job->origins ? job->origins[row * job->in.length + at] : at;
}

#endif
