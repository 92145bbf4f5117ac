/* Arrays, and copies between strided memory, as the rest of the library sees them. */
#ifndef CORE_ARRAY_H
#define CORE_ARRAY_H

#include "core/context.h"

#include <gpusig/array.h>

/* Device memory with a shape, owned elsewhere. */
typedef struct strided {
    char *data;
    gsig_dtype dtype;
    int ndim;
    int64_t shape[GSIG_MAX_DIMS], strides[GSIG_MAX_DIMS]; /* in elements */
} strided;

typedef struct array_storage array_storage;

struct gsig_array {
    gsig_context *ctx;
    array_storage *storage;
    strided view;
};

int64_t strided_size(const strided *s);
bool strided_is_contiguous(const strided *s);

/* Queues a copy between two views of one type and shape. */
gsig_status strided_copy(gsig_context *ctx, const strided *to, const strided *from);

/* Turns an axis that may count from the last into an index, or fails. */
gsig_status array_axis(const gsig_array *array, int *axis);

/* The array in C order: a view if it already is, else a copy. */
gsig_status array_contiguous(const gsig_array *array, gsig_array **contiguous);

#endif
