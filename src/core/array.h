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

struct array_storage {
    int64_t views;
    void *memory; /* from memory_alloc_array(), or NULL */

    /* For foreign memory. */
    void (*release)(void *user);
    void *user;
    bool wait; /* wait for the context before releasing the memory */
};

struct gsig_array {
    gsig_context *ctx;
    array_storage *storage;
    strided view;
    gsig_array *earlier, *later; /* links in the context's list of arrays */
    uint64_t serial;
};

typedef struct shape_text {
    char text[GSIG_MAX_DIMS * 22 + 4];
} shape_text;

shape_text shape_to_text(int ndim, const int64_t *shape);
#define SHAPE_OF(view) (shape_to_text((view)->ndim, (view)->shape).text)

/* Checks a type and a shape, and lays them out in C order, with no memory. */
gsig_status strided_dense(gsig_dtype dtype, int ndim, const int64_t *shape, strided *view);

int64_t strided_size(const strided *s);
size_t strided_bytes(const strided *s);
bool strided_is_contiguous(const strided *s);
bool strided_same_shape(const strided *a, const strided *b);

/* A view without an axis, with a new axis, or with `count` elements from `start` along an axis. */
strided strided_without(strided s, int axis);
strided strided_with(strided s, int axis, int64_t length, int64_t stride);
strided strided_part(strided s, int axis, int64_t start, int64_t count);

/* strided_unite() grows `shape` to what it and `other` broadcast to. strided_broadcast() gives a view that shape. Both
 * return false if the shapes do not broadcast. */
bool strided_unite(strided *shape, const strided *other);
bool strided_broadcast(strided *s, const strided *shape);

/* Whether the byte ranges of two views intersect. */
bool strided_may_overlap(const strided *a, const strided *b);

/* Whether two of a view's elements may share memory, as after broadcasting. */
bool strided_repeats(const strided *s);

/* Rewrites views of the same shape to have as few axes as possible, and at least one. Elements still correspond. With
 * `reorder` the elements come in the order of the first view's memory, and else stay in C order. */
void strided_simplify(strided *views, int count, bool reorder);

/* Queues a copy between two views of the same type and shape. */
gsig_status strided_copy(gsig_context *ctx, const strided *to, const strided *from);

/* As strided_copy(), but position i along `axis` comes from position indices[i]. */
gsig_status strided_gather(gsig_context *ctx, const strided *to, const strided *from, int axis, const int64_t *indices);

/* array_over() makes an array that shares the storage. storage_release() drops one reference to it. */
gsig_status array_over(gsig_context *ctx, array_storage *storage, const strided *view, gsig_array **array);
void storage_release(gsig_context *ctx, array_storage *storage);

static inline gsig_status array_view(const gsig_array *of, const strided *view, gsig_array **array)
{
    return array_over(of->ctx, of->storage, view, array);
}

static inline gsig_status array_like(gsig_context *ctx, gsig_dtype dtype, const strided *shape, gsig_array **array)
{
    return gsig_array_empty(ctx, dtype, shape->ndim, shape->shape, array);
}

/* Refuses NULL. array_axis(), array_same_context() and RETURN_SCOPED call it first, so few functions need to. */
static inline gsig_status array_given(const gsig_array *array)
{
    return array ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "an array is NULL; did the call that should make it fail?");
}

/* Turns an axis that may count from the last into an index, or fails. */
gsig_status array_axis(const gsig_array *array, int *axis);

gsig_status array_same_context(const gsig_array *a, const gsig_array *b);

/* A view if the array already has that type, and else a copy. */
gsig_status array_as(const gsig_array *array, gsig_dtype dtype, gsig_array **result);

/* A view with `axis` last, or for GSIG_ALL_AXES the array flattened. */
gsig_status array_rows(const gsig_array *array, int axis, gsig_array **rows);

/* An unscaled FFT of `n` points along the last axis. The result's rows may have gaps between them. */
gsig_status array_transform(const gsig_array *rows, bool real, bool inverse, int64_t n, gsig_array **result);

/* A floating-point matrix, contiguous and not empty, times its conjugate transpose. Call it in a scope. */
gsig_status array_gram(const gsig_array *x, gsig_array **result);

/* The least and greatest element, on the host. Call it in a scope. */
gsig_status array_range(const gsig_array *x, double range[2]);

/* Fails in the name of `function` if the array is complex. */
gsig_status array_check_real(const gsig_array *array, const char *function);

/* A scope on the array's context. The scope of a NULL array holds nothing, and can still be ended. */
static inline gsig_scope array_scope(const gsig_array *array)
{
    return array ? gsig_scope_begin(array->ctx) : (gsig_scope){ 0 };
}

/* End a scope and return `status`. On success the results outlive the scope, and on failure they are set to NULL. A
 * NULL result pointer means that the result is not wanted. */
gsig_status scope_finish(gsig_scope scope, gsig_status status, gsig_array **result);
gsig_status scope_finish_two(gsig_scope scope, gsig_status status, gsig_array *const made[2], gsig_array **first,
                             gsig_array **second);

/* The body of a function that makes an array: makes `call`, which may leave intermediate arrays behind, in a scope that
 * only *result outlives. `result` may be NULL. */
#define RETURN_SCOPED_IN(ctx, call, result)                                                                            \
    do {                                                                                                               \
        const gsig_scope scope = gsig_scope_begin(ctx);                                                                \
        return scope_finish(scope, call, result);                                                                      \
    } while (0)

/* As RETURN_SCOPED_IN, on the context of `array`. If `array` is NULL, fails without making the call. */
#define RETURN_SCOPED(array, call, result)                                                                             \
    do {                                                                                                               \
        const gsig_scope scope = array_scope(array);                                                                   \
        return scope_finish(scope, (array) ? (call) : array_given(NULL), result);                                      \
    } while (0)

#endif
