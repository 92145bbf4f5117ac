/* Strided arrays on a context's device. */
#ifndef GPUSIG_ARRAY_H
#define GPUSIG_ARRAY_H

#include <gpusig/context.h>
#include <gpusig/format.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_DIMS 8

/* A view of pooled device memory. Views share the memory, which goes back to the pool with the last of them, in
 * stream order: an array may be destroyed while work on it is queued. Used by its context's thread. */
typedef struct gsig_array gsig_array;

/* An array in C order, with undefined contents. */
GSIG_API gsig_status gsig_array_empty(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                      gsig_array **array);

/* A copy of `host`, which is in C order and is free again when the call returns. */
GSIG_API gsig_status gsig_array_from_host(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                          const void *host, gsig_array **array);

/* Waits for the array and writes its gsig_array_size() elements to `host` in C order. */
GSIG_API gsig_status gsig_array_to_host(const gsig_array *array, void *host);

GSIG_API void gsig_array_destroy(gsig_array *array);

GSIG_API gsig_dtype gsig_array_dtype(const gsig_array *array);
GSIG_API int gsig_array_ndim(const gsig_array *array);
GSIG_API const int64_t *gsig_array_shape(const gsig_array *array);
GSIG_API const int64_t *gsig_array_strides(const gsig_array *array); /* in elements */
GSIG_API int64_t gsig_array_size(const gsig_array *array);
GSIG_API void *gsig_array_data(const gsig_array *array); /* the device address of the first element */

/* A view of `count` elements along `axis`, from `start`, `step` apart. A negative axis counts from the last, and a
 * negative step goes backwards. */
GSIG_API gsig_status gsig_array_slice(const gsig_array *array, int axis, int64_t start, int64_t count, int64_t step,
                                      gsig_array **view);

/* A view whose axis i is the array's axis `axes[i]`; NULL reverses the axes. */
GSIG_API gsig_status gsig_array_transpose(const gsig_array *array, const int *axes, gsig_array **view);

/* Copies between arrays of one context, type and shape, which must not overlap. */
GSIG_API gsig_status gsig_array_copy(gsig_array *to, const gsig_array *from);

GSIG_END_DECLS

#endif
