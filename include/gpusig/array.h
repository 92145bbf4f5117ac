/* Strided arrays on a context's device, and views of them. The operations on arrays are in array_*.h.
 *
 * A call that makes an array sets its result pointer to NULL on failure. That pointer may hold an input, which is not
 * destroyed: within a scope, `gsig_sum(x, 0, &x)` loses nothing. A call that returns a status refuses NULL for an array
 * that it needs, with GSIG_ERROR_INVALID. A negative axis counts from the last. */
#ifndef GPUSIG_ARRAY_H
#define GPUSIG_ARRAY_H

#include <gpusig/context.h>
#include <gpusig/format.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_DIMS 8

/* As an axis, where a comment allows it: NumPy's axis=None, the array flattened in C order. */
#define GSIG_ALL_AXES (-1000)

/* A view of pooled device memory. Views share the memory, which goes back to the pool when the last view is destroyed,
 * in stream order: an array may be destroyed while work on it is queued. Use an array only on its context's thread. */
typedef struct gsig_array gsig_array;

/* An array in C order, with undefined contents. */
GSIG_API gsig_status gsig_array_empty(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                      gsig_array **array);

/* Copies `host`, which is in C order, into a new array. `host` may be reused as soon as the call returns. */
GSIG_API gsig_status gsig_array_from_host(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                          const void *host, gsig_array **array);

/* Waits for the array and writes its gsig_array_size() elements to `host` in C order. */
GSIG_API gsig_status gsig_array_to_host(const gsig_array *array, void *host);

/* Queue a copy of a whole contiguous array from or to `host`, which must stay untouched until the context has done the
 * copy. If `host` is from gsig_host_alloc(), the call does not wait, and the copy overlaps the work of other
 * contexts. */
GSIG_API gsig_status gsig_array_upload(gsig_array *array, const void *host);
GSIG_API gsig_status gsig_array_download(const gsig_array *array, void *host);

GSIG_API void gsig_array_destroy(gsig_array *array);

/* A scope saves destroying intermediate arrays one by one. gsig_scope_end() destroys every remaining array that was
 * made on the context since gsig_scope_begin(), except the `n_keep` in `keep`, which pass to the enclosing scope.
 * Scopes nest. */
typedef struct gsig_scope {
    gsig_context *ctx;
    uint64_t begin;
} gsig_scope;

GSIG_API gsig_scope gsig_scope_begin(gsig_context *ctx);
GSIG_API void gsig_scope_end(gsig_scope scope, gsig_array *const *keep, int n_keep);

GSIG_API gsig_context *gsig_array_context(const gsig_array *array);
GSIG_API gsig_dtype gsig_array_dtype(const gsig_array *array);
GSIG_API int gsig_array_ndim(const gsig_array *array);
GSIG_API const int64_t *gsig_array_shape(const gsig_array *array);
GSIG_API const int64_t *gsig_array_strides(const gsig_array *array); /* in elements */
GSIG_API int64_t gsig_array_size(const gsig_array *array);
GSIG_API void *gsig_array_data(const gsig_array *array);         /* the device address of the first element */
GSIG_API bool gsig_array_is_contiguous(const gsig_array *array); /* in C order */

/* A view of `count` elements along `axis`, from `start`, `step` apart. A negative step goes backwards. */
GSIG_API gsig_status gsig_array_slice(const gsig_array *array, int axis, int64_t start, int64_t count, int64_t step,
                                      gsig_array **view);

/* A view of one position along `axis`, without that axis. A negative index counts from the end. */
GSIG_API gsig_status gsig_array_index(const gsig_array *array, int axis, int64_t index, gsig_array **view);

/* A view whose axis i is the array's axis `axes[i]`; NULL reverses the axes. */
GSIG_API gsig_status gsig_array_transpose(const gsig_array *array, const int *axes, gsig_array **view);

/* Views, as made by the NumPy functions of the same names. A view that repeats elements, as a broadcast does, cannot be
 * an output. */
GSIG_API gsig_status gsig_array_moveaxis(const gsig_array *array, int from, int to, gsig_array **view);
GSIG_API gsig_status gsig_array_expand_dims(const gsig_array *array, int axis, gsig_array **view);
GSIG_API gsig_status gsig_array_flip(const gsig_array *array, int axis, gsig_array **view);
GSIG_API gsig_status gsig_array_broadcast_to(const gsig_array *array, int ndim, const int64_t *shape,
                                             gsig_array **view);
GSIG_API gsig_status gsig_array_sliding_window_view(const gsig_array *array, int axis, int64_t window,
                                                    gsig_array **view);
GSIG_API gsig_status gsig_array_real(const gsig_array *array, gsig_array **view);
GSIG_API gsig_status gsig_array_imag(const gsig_array *array, gsig_array **view); /* new zeros for a real array */

/* As in NumPy, reshape and contiguous give a view if the strides allow one, and else a copy. One length may be -1, to
 * be inferred from the others. */
GSIG_API gsig_status gsig_array_reshape(const gsig_array *array, int ndim, const int64_t *shape, gsig_array **result);
GSIG_API gsig_status gsig_array_contiguous(const gsig_array *array, gsig_array **result);

/* A copy in C order, of any type. Conversion to an integer drops the fraction, makes NaN 0, and wraps on overflow.
 * Complex numbers become only complex or bool. */
GSIG_API gsig_status gsig_array_astype(const gsig_array *array, gsig_dtype dtype, gsig_array **copy);

/* Copies between arrays of one context, type and shape. */
GSIG_API gsig_status gsig_array_copy(gsig_array *to, const gsig_array *from);

/* An argument that is an array or a number. A number adopts the precision of the other operands, as a Python scalar
 * does in NumPy. Make an operand with the functions below. */
typedef struct gsig_operand {
    const gsig_array *array; /* NULL for a number */
    gsig_dtype kind;         /* of a number: GSIG_INT64, GSIG_FLOAT64 or GSIG_COMPLEX128 */
    int64_t integer;
    double real, imag;
} gsig_operand;

static inline gsig_operand gsig_of(const gsig_array *array)
{
    const gsig_operand operand = { array, GSIG_BOOL, 0, 0, 0 };
    return operand;
}

static inline gsig_operand gsig_int(int64_t value)
{
    const gsig_operand operand = { NULL, GSIG_INT64, value, 0, 0 };
    return operand;
}

static inline gsig_operand gsig_float(double value)
{
    const gsig_operand operand = { NULL, GSIG_FLOAT64, 0, value, 0 };
    return operand;
}

static inline gsig_operand gsig_complex(double real, double imag)
{
    const gsig_operand operand = { NULL, GSIG_COMPLEX128, 0, real, imag };
    return operand;
}

/* numpy.copyto with casting="unsafe": broadcasts `from`, and converts it as gsig_array_astype() does. A number must fit
 * an integer type. */
GSIG_API gsig_status gsig_array_assign(gsig_array *to, gsig_operand from);

GSIG_END_DECLS

#endif
