/* Arithmetic on shapes and strides, and strided copies. */
#include "core/array.h"
#include "kernels/array/copy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

shape_text shape_to_text(int ndim, const int64_t *shape)
{
    shape_text s = { "(" };
    size_t used = 1;
    for (int d = 0; d < ndim; d++)
        used += (size_t)snprintf(s.text + used, sizeof(s.text) - used, "%s%" PRId64, d ? ", " : "", shape[d]);
    s.text[used] = ')';
    return s;
}

gsig_status strided_dense(gsig_dtype dtype, int ndim, const int64_t *shape, strided *view)
{
    if (!gsig_dtype_size(dtype))
        return FAIL(GSIG_ERROR_INVALID, "there is no dtype %d", dtype);
    if (ndim < 0 || ndim > GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_INVALID, "an array has 0 to %d dimensions, not %d", GSIG_MAX_DIMS, ndim);

    *view = (strided){ .dtype = dtype, .ndim = ndim };
    const int64_t most = INT64_MAX / (int64_t)gsig_dtype_size(dtype);
    int64_t stride = 1;
    for (int d = ndim - 1; d >= 0; stride *= MAX(shape[d], 1), d--) {
        if (shape[d] < 0 || shape[d] > most / stride)
            return FAIL(GSIG_ERROR_INVALID, "the shape %s is negative or too large", shape_to_text(ndim, shape).text);
        view->shape[d] = shape[d];
        view->strides[d] = stride;
    }
    return GSIG_OK;
}

int64_t strided_size(const strided *s)
{
    int64_t size = 1;
    for (int d = 0; d < s->ndim; d++)
        size *= s->shape[d];
    return size;
}

size_t strided_bytes(const strided *s)
{
    return (size_t)strided_size(s) * gsig_dtype_size(s->dtype);
}

bool strided_is_contiguous(const strided *s)
{
    int64_t dense = 1;
    for (int d = s->ndim - 1; d >= 0; dense *= s->shape[d--])
        if (s->shape[d] > 1 && s->strides[d] != dense)
            return !strided_size(s);
    return true;
}

bool strided_same_shape(const strided *a, const strided *b)
{
    return a->ndim == b->ndim && !memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof(int64_t));
}

strided strided_without(strided s, int axis)
{
    s.ndim--;
    for (int d = axis; d < s.ndim; d++) {
        s.shape[d] = s.shape[d + 1];
        s.strides[d] = s.strides[d + 1];
    }
    return s;
}

strided strided_with(strided s, int axis, int64_t length, int64_t stride)
{
    for (int d = s.ndim++; d > axis; d--) {
        s.shape[d] = s.shape[d - 1];
        s.strides[d] = s.strides[d - 1];
    }
    s.shape[axis] = length;
    s.strides[axis] = stride;
    return s;
}

strided strided_part(strided s, int axis, int64_t start, int64_t count)
{
    s.shape[axis] = count;
    if (strided_size(&s))
        s.data += start * s.strides[axis] * (int64_t)gsig_dtype_size(s.dtype);
    return s;
}

bool strided_unite(strided *shape, const strided *other)
{
    while (shape->ndim < other->ndim)
        *shape = strided_with(*shape, 0, 1, 0);
    for (int d = 0; d < other->ndim; d++) {
        int64_t *length = &shape->shape[d + shape->ndim - other->ndim];
        if (*length == 1)
            *length = other->shape[d];
        else if (other->shape[d] != 1 && other->shape[d] != *length)
            return false;
    }
    return true;
}

bool strided_broadcast(strided *s, const strided *shape)
{
    while (s->ndim < shape->ndim)
        *s = strided_with(*s, 0, 1, 0);
    for (int d = 0; d < shape->ndim; d++) {
        if (s->shape[d] == 1) {
            s->shape[d] = shape->shape[d];
            s->strides[d] = 0;
        }
    }
    return strided_same_shape(s, shape);
}

static void span_of(const strided *s, intptr_t *first, intptr_t *end)
{
    const int64_t size = (int64_t)gsig_dtype_size(s->dtype);
    *first = (intptr_t)s->data;
    *end = *first + size;
    for (int d = 0; d < s->ndim; d++)
        *(s->strides[d] < 0 ? first : end) += (s->shape[d] - 1) * s->strides[d] * size;
}

bool strided_may_overlap(const strided *a, const strided *b)
{
    intptr_t a_first, a_end, b_first, b_end;
    span_of(a, &a_first, &a_end);
    span_of(b, &b_first, &b_end);
    return strided_size(a) && strided_size(b) && a_first < b_end && b_first < a_end;
}

static void sort_axes(strided *views, int count)
{
    for (int d = 1; d < views->ndim; d++) {
        int to = d;
        while (to && llabs(views->strides[to - 1]) < llabs(views->strides[d]))
            to--;
        for (strided *s = views; to != d && s < views + count; s++)
            *s = strided_with(strided_without(*s, d), to, s->shape[d], s->strides[d]);
    }
}

static bool can_merge(const strided *views, int count, int outer, int inner)
{
    for (const strided *s = views; s < views + count; s++)
        if (s->strides[outer] != s->shape[inner] * s->strides[inner])
            return false;
    return true;
}

void strided_simplify(strided *views, int count, bool reorder)
{
    if (reorder)
        sort_axes(views, count);
    int ndim = 0;
    for (int d = 0; d < views->ndim; d++) {
        if (views->shape[d] == 1)
            continue;
        const bool merge = ndim && can_merge(views, count, ndim - 1, d);
        ndim += !merge;
        for (strided *s = views; s < views + count; s++) {
            s->shape[ndim - 1] = s->shape[d] * (merge ? s->shape[ndim - 1] : 1);
            s->strides[ndim - 1] = s->strides[d];
        }
    }
    for (strided *s = views; s < views + count; s++) {
        s->ndim = MAX(ndim, 1);
        if (!ndim)
            s->shape[0] = s->strides[0] = 1;
    }
}

bool strided_repeats(const strided *s)
{
    strided sorted = *s;
    int64_t reach = 0; /* the span of the inner axes together */
    strided_simplify(&sorted, 1, true);
    for (int d = sorted.ndim - 1; d >= 0; d--) {
        if (llabs(sorted.strides[d]) <= reach)
            return strided_size(s) != 0;
        reach += llabs(sorted.strides[d]) * (sorted.shape[d] - 1);
    }
    return false;
}

/* A block's complex elements may be aligned only as their parts are, and are then copied as two reals. */
static gsig_status run_copy(gsig_context *ctx, const strided *to, const strided *from, copy_job job)
{
    const int size = (int)gsig_dtype_size(to->dtype);
    const int parts = ((uintptr_t)to->data | (uintptr_t)from->data) & (uintptr_t)(size - 1) ? 2 : 1;
    job.to = to->data;
    job.from = from->data;
    job.unit = size / parts;
    job.ndim = to->ndim + parts - 1;
    for (int d = 0; d < job.ndim; d++) {
        job.shape[d] = d < to->ndim ? to->shape[d] : parts;
        job.to_strides[d] = d < to->ndim ? to->strides[d] * parts : 1;
        job.from_strides[d] = d < to->ndim ? from->strides[d] * parts : 1;
    }
    return context_check(ctx, CONTEXT_KERNELS(ctx, copy)->strided(&job, strided_size(to) * parts, ctx->queue));
}

gsig_status strided_copy(gsig_context *ctx, const strided *to, const strided *from)
{
    strided views[] = { *to, *from };
    if (!strided_size(to))
        return GSIG_OK;
    strided_simplify(views, COUNT(views), true);
    if (views->ndim == 1 && views[0].strides[0] == 1 && views[1].strides[0] == 1)
        return ctx->backend->copy(ctx->queue, to->data, from->data, strided_bytes(to));
    return run_copy(ctx, &views[0], &views[1], (copy_job){ 0 });
}

gsig_status strided_gather(gsig_context *ctx, const strided *to, const strided *from, int axis, const int64_t *indices)
{
    return strided_size(to) ? run_copy(ctx, to, from, (copy_job){ .indices = indices, .axis = axis }) : GSIG_OK;
}
