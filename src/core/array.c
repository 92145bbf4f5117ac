#include "core/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct array_storage {
    void *memory;
    int64_t views;
};

typedef struct shape_text {
    char text[GSIG_MAX_DIMS * 22 + 4];
} shape_text;

static shape_text shape_to_text(int ndim, const int64_t *shape)
{
    shape_text s = { "(" };
    size_t used = 1;
    for (int d = 0; d < ndim; d++)
        used += (size_t)snprintf(s.text + used, sizeof(s.text) - used, "%s%" PRId64, d ? ", " : "", shape[d]);
    s.text[used] = ')';
    return s;
}

static gsig_status dense_view(gsig_dtype dtype, int ndim, const int64_t *shape, strided *view)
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

static size_t byte_size(const strided *view)
{
    return (size_t)strided_size(view) * gsig_dtype_size(view->dtype);
}

static gsig_status new_view(const gsig_array *of, const strided *view, gsig_array **array)
{
    *array = malloc(sizeof(**array));
    if (!*array)
        return fail_memory();
    **array = (gsig_array){ .ctx = of->ctx, .storage = of->storage, .view = *view };
    of->storage->views++;
    return GSIG_OK;
}

/* Passes a status on, and on failure takes back the array that was being made. */
static gsig_status keep_if_ok(gsig_status status, gsig_array **array)
{
    if (status) {
        gsig_array_destroy(*array);
        *array = NULL;
    }
    return status;
}

gsig_status gsig_array_empty(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, gsig_array **array)
{
    gsig_array model = { .ctx = ctx };
    *array = NULL;
    TRY(dense_view(dtype, ndim, shape, &model.view));
    TRY(context_enter(ctx));

    model.storage = calloc(1, sizeof(*model.storage));
    if (!model.storage)
        return fail_memory();
    gsig_status status = memory_alloc(ctx, MEMORY_DEVICE, byte_size(&model.view), &model.storage->memory);
    model.view.data = model.storage->memory;
    status = status ? status : new_view(&model, &model.view, array);
    if (status) {
        memory_free(ctx, MEMORY_DEVICE, model.storage->memory);
        free(model.storage);
    }
    return status;
}

gsig_status gsig_array_from_host(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, const void *host,
                                 gsig_array **array)
{
    TRY(gsig_array_empty(ctx, dtype, ndim, shape, array));
    const size_t size = byte_size(&(*array)->view);
    return size ? keep_if_ok(memory_upload(ctx, (*array)->view.data, host, size), array) : GSIG_OK;
}

gsig_status array_contiguous(const gsig_array *array, gsig_array **contiguous)
{
    const strided *from = &array->view;
    if (strided_is_contiguous(from))
        return new_view(array, from, contiguous);
    TRY(gsig_array_empty(array->ctx, from->dtype, from->ndim, from->shape, contiguous));
    return keep_if_ok(strided_copy(array->ctx, &(*contiguous)->view, from), contiguous);
}

gsig_status gsig_array_to_host(const gsig_array *array, void *host)
{
    gsig_context *ctx = array->ctx;
    const size_t size = byte_size(&array->view);
    gsig_array *dense;
    TRY(context_enter(ctx));
    TRY(array_contiguous(array, &dense));
    const gsig_status status = size ? ctx->backend->copy(ctx->queue, host, dense->view.data, size) : GSIG_OK;
    gsig_array_destroy(dense);
    return status ? status : ctx->backend->stream_sync(ctx->queue);
}

void gsig_array_destroy(gsig_array *array)
{
    if (array && !--array->storage->views) {
        memory_free(array->ctx, MEMORY_DEVICE, array->storage->memory);
        free(array->storage);
    }
    free(array);
}

gsig_dtype gsig_array_dtype(const gsig_array *array)
{
    return array->view.dtype;
}

int gsig_array_ndim(const gsig_array *array)
{
    return array->view.ndim;
}

const int64_t *gsig_array_shape(const gsig_array *array)
{
    return array->view.shape;
}

const int64_t *gsig_array_strides(const gsig_array *array)
{
    return array->view.strides;
}

int64_t gsig_array_size(const gsig_array *array)
{
    return strided_size(&array->view);
}

void *gsig_array_data(const gsig_array *array)
{
    return array->view.data;
}

gsig_status array_axis(const gsig_array *array, int *axis)
{
    const strided *view = &array->view;
    if (*axis < -view->ndim || *axis >= view->ndim)
        return FAIL(GSIG_ERROR_INVALID, "an array of shape %s has no axis %d",
                    shape_to_text(view->ndim, view->shape).text, *axis);
    *axis += *axis < 0 ? view->ndim : 0;
    return GSIG_OK;
}

gsig_status gsig_array_slice(const gsig_array *array, int axis, int64_t start, int64_t count, int64_t step,
                             gsig_array **view)
{
    *view = NULL;
    TRY(array_axis(array, &axis));
    strided s = array->view;
    const int64_t length = s.shape[axis];
    const bool starts_inside = start >= 0 && start < length + !count;
    if (!starts_inside || count < 0 || !step ||
        (count > 1 && count - 1 > (step > 0 ? length - 1 - start : -start) / step))
        return FAIL(GSIG_ERROR_INVALID,
                    "%" PRId64 " elements from %" PRId64 " in steps of %" PRId64 " do not lie in an axis of %" PRId64,
                    count, start, step, length);

    if (count && strided_size(&s))
        s.data += start * s.strides[axis] * (int64_t)gsig_dtype_size(s.dtype);
    s.shape[axis] = count;
    s.strides[axis] *= count > 1 ? step : 1;
    return new_view(array, &s, view);
}

gsig_status gsig_array_transpose(const gsig_array *array, const int *axes, gsig_array **view)
{
    strided s = array->view;
    unsigned seen = 0;
    *view = NULL;
    for (int d = 0; d < s.ndim; d++) {
        int from = axes ? axes[d] : s.ndim - 1 - d;
        TRY(array_axis(array, &from));
        if (seen & 1U << from)
            return FAIL(GSIG_ERROR_INVALID, "axis %d is named twice", from);
        seen |= 1U << from;
        s.shape[d] = array->view.shape[from];
        s.strides[d] = array->view.strides[from];
    }
    return new_view(array, &s, view);
}

gsig_status gsig_array_copy(gsig_array *to, const gsig_array *from)
{
    const strided *a = &to->view, *b = &from->view;
    if (to->ctx != from->ctx)
        return FAIL(GSIG_ERROR_INVALID, "cannot copy between arrays of different contexts");
    if (a->dtype != b->dtype || a->ndim != b->ndim ||
        memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof(int64_t)) != 0)
        return FAIL(GSIG_ERROR_INVALID, "cannot copy %s %s into %s %s", gsig_dtype_name(b->dtype),
                    shape_to_text(b->ndim, b->shape).text, gsig_dtype_name(a->dtype),
                    shape_to_text(a->ndim, a->shape).text);
    TRY(context_enter(to->ctx));
    return strided_copy(to->ctx, a, b);
}
