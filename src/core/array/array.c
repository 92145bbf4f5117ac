/* Creating and destroying arrays, scopes, and copies to and from the host. */
#include "core/array.h"

#include <stdlib.h>

gsig_status array_over(gsig_context *ctx, array_storage *storage, const strided *view, gsig_array **array)
{
    gsig_array *made = malloc(sizeof(*made));
    if (made) {
        *made = (gsig_array){ ctx, storage, *view, .earlier = ctx->arrays, .serial = ctx->arrays_made++ };
        if (ctx->arrays)
            ctx->arrays->later = made;
        ctx->arrays = made;
        storage->views++;
    }
    *array = made;
    return made ? GSIG_OK : fail_memory();
}

void storage_release(gsig_context *ctx, array_storage *storage)
{
    if (--storage->views)
        return;
    if (storage->wait)
        gsig_context_sync(ctx);
    if (storage->release)
        storage->release(storage->user);
    memory_free_array(ctx, storage->memory);
    free(storage);
}

gsig_status gsig_array_empty(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, gsig_array **array)
{
    strided view;
    *array = NULL;
    TRY(strided_dense(dtype, ndim, shape, &view));

    array_storage *storage = malloc(sizeof(*storage));
    if (!storage)
        return fail_memory();
    *storage = (array_storage){ .views = 1 };
    gsig_status status = memory_alloc_array(ctx, strided_bytes(&view), &storage->memory);
    view.data = storage->memory;
    if (status)
        gsig_fail(status, "%s, for %s %s", gsig_last_error(), gsig_dtype_name(dtype), SHAPE_OF(&view));
    else
        status = array_over(ctx, storage, &view, array);
    storage_release(ctx, storage);
    return status;
}

void gsig_array_destroy(gsig_array *array)
{
    if (!array)
        return;
    *(array->later ? &array->later->earlier : &array->ctx->arrays) = array->earlier;
    if (array->earlier)
        array->earlier->later = array->later;
    storage_release(array->ctx, array->storage);
    free(array);
}

gsig_scope gsig_scope_begin(gsig_context *ctx)
{
    return (gsig_scope){ ctx, ctx->arrays_made };
}

void gsig_scope_end(gsig_scope scope, gsig_array *const *keep, int n_keep)
{
    if (!scope.ctx)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): destroying an array takes it off the list */
    for (gsig_array *array = scope.ctx->arrays, *next; array && array->serial >= scope.begin; array = next) {
        bool kept = false;
        for (int i = 0; i < n_keep; i++)
            kept |= keep[i] == array;
        const bool calls_back = !kept && array->storage->release && array->storage->views == 1;
        next = array->earlier;
        if (!kept)
            gsig_array_destroy(array);
        if (calls_back) /* release() may have destroyed other arrays */
            next = scope.ctx->arrays;
    }
}

gsig_status scope_finish(gsig_scope scope, gsig_status status, gsig_array **result)
{
    if (status && result)
        *result = NULL;
    gsig_scope_end(scope, result, result != NULL);
    return status;
}

gsig_status scope_finish_two(gsig_scope scope, gsig_status status, gsig_array *const made[2], gsig_array **first,
                             gsig_array **second)
{
    gsig_array **places[] = { first, second }, *kept[] = { NULL, NULL };
    for (int i = 0; i < COUNT(places); i++)
        if (places[i])
            *places[i] = kept[i] = status ? NULL : made[i];
    gsig_scope_end(scope, kept, COUNT(kept));
    return status;
}

static gsig_status from_host(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, const void *host,
                             gsig_array **array)
{
    TRY(gsig_array_empty(ctx, dtype, ndim, shape, array));
    return memory_upload(ctx, (*array)->view.data, host, (size_t)gsig_array_size(*array) * gsig_dtype_size(dtype));
}

gsig_status gsig_array_from_host(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, const void *host,
                                 gsig_array **array)
{
    RETURN_SCOPED_IN(ctx, from_host(ctx, dtype, ndim, shape, host, array), array);
}

gsig_status gsig_array_to_host(const gsig_array *array, void *host)
{
    gsig_array *dense;
    TRY(gsig_array_contiguous(array, &dense));
    const gsig_status status = gsig_array_download(dense, host);
    gsig_array_destroy(dense);
    return status ? status : array->ctx->backend->stream_sync(array->ctx->queue);
}

static gsig_status transfer(const gsig_array *array, void *to, const void *from)
{
    gsig_context *ctx = array->ctx;
    const size_t size = strided_bytes(&array->view);
    if (!strided_is_contiguous(&array->view))
        return FAIL(GSIG_ERROR_INVALID, "a queued copy needs a contiguous array, which this view %s is not",
                    SHAPE_OF(&array->view));
    if (size && (!to || !from))
        return FAIL(GSIG_ERROR_INVALID, "the host memory for an array %s is NULL", SHAPE_OF(&array->view));
    return size ? ctx->backend->copy(ctx->queue, to, from, size) : GSIG_OK;
}

gsig_status gsig_array_upload(gsig_array *array, const void *host)
{
    TRY(array_given(array));
    return transfer(array, array->view.data, host);
}

gsig_status gsig_array_download(const gsig_array *array, void *host)
{
    TRY(array_given(array));
    return transfer(array, host, array->view.data);
}

gsig_context *gsig_array_context(const gsig_array *array)
{
    return array->ctx;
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

bool gsig_array_is_contiguous(const gsig_array *array)
{
    return strided_is_contiguous(&array->view);
}

gsig_status array_axis(const gsig_array *array, int *axis)
{
    TRY(array_given(array));
    const strided *view = &array->view;
    if (*axis == GSIG_ALL_AXES)
        return FAIL(GSIG_ERROR_INVALID, "this function takes one axis of %s, not GSIG_ALL_AXES", SHAPE_OF(view));
    if (*axis < -view->ndim || *axis >= view->ndim)
        return FAIL(GSIG_ERROR_INVALID, "an array of shape %s has no axis %d", SHAPE_OF(view), *axis);
    *axis += *axis < 0 ? view->ndim : 0;
    return GSIG_OK;
}

gsig_status array_same_context(const gsig_array *a, const gsig_array *b)
{
    TRY(array_given(a));
    TRY(array_given(b));
    if (a->ctx == b->ctx)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID,
                "the arrays %s on %s and %s on %s belong to different contexts; see gsig_array_to_context()",
                SHAPE_OF(&a->view), a->ctx->device->name, SHAPE_OF(&b->view), b->ctx->device->name);
}

gsig_status array_check_real(const gsig_array *array, const char *function)
{
    if (dtype_is_complex(array->view.dtype))
        return FAIL(GSIG_ERROR_INVALID, "%s takes real numbers, not %s", function, gsig_dtype_name(array->view.dtype));
    return GSIG_OK;
}
