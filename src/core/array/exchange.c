/* Passing arrays to and from other contexts and other libraries. */
#include "core/array.h"

#include <gpusig/array_exchange.h>

#include <dlpack/dlpack.h>
#include <inttypes.h>
#include <stdatomic.h>

#define DLPACK_BOOL 6 /* kDLBool, which headers before 0.8 lack */

static const uint8_t type_codes[] = {
    [GSIG_FLOAT32] = kDLFloat, [GSIG_FLOAT64] = kDLFloat, [GSIG_COMPLEX64] = kDLComplex, [GSIG_COMPLEX128] = kDLComplex,
    [GSIG_INT16] = kDLInt,     [GSIG_INT32] = kDLInt,     [GSIG_INT64] = kDLInt,         [GSIG_BOOL] = DLPACK_BOOL,
    [GSIG_INT8] = kDLInt,      [GSIG_UINT8] = kDLUInt,    [GSIG_UINT16] = kDLUInt,       [GSIG_UINT32] = kDLUInt,
};

static bool on_gpu(const gsig_context *ctx)
{
    return ctx->device->kind == GSIG_DEVICE_GPU;
}

/* Wraps a caller's stream in a queue, whose stream is NULL if there is none. */
static gsig_status foreign_queue(const gsig_context *ctx, void *stream, kernel_queue *queue)
{
    *queue = (kernel_queue){ .device = ctx->device->index, .stream = on_gpu(ctx) ? stream_handle(stream) : NULL };
    if (!on_gpu(ctx) && stream && stream != GSIG_NO_STREAM)
        return FAIL(GSIG_ERROR_INVALID, "a CPU context takes no CUDA stream");
    return queue->stream ? ctx->backend->stream_check(queue->device, queue->stream) : GSIG_OK;
}

static gsig_status cross(const gsig_array *from, gsig_array *to)
{
    gsig_context *source = from->ctx, *target = to->ctx;
    if (!on_gpu(target)) {
        TRY(gsig_context_sync(target)); /* the target's earlier work may still use this memory */
        return gsig_array_to_host(from, to->view.data);
    }
    TRY(on_gpu(source) ? context_order(target, source->queue, target->queue) : gsig_context_sync(source));
    TRY(gsig_array_upload(to, from->view.data));
    return on_gpu(source) ? context_order(target, target->queue, source->queue) : gsig_context_sync(target);
}

gsig_status gsig_array_to_context(const gsig_array *array, gsig_context *ctx, gsig_array **copy)
{
    gsig_array *dense, *made = NULL;
    gsig_status status = gsig_array_contiguous(array, &dense);
    status = status ? status : array_like(ctx, dense->view.dtype, &dense->view, &made);
    status = status ? status : cross(dense, made);
    gsig_array_destroy(dense);
    if (status)
        gsig_array_destroy(made);
    *copy = status ? NULL : made;
    return status;
}

static gsig_status foreign_view(gsig_context *ctx, const gsig_wrap_params *p, strided *view)
{
    TRY(strided_dense(p->dtype, p->ndim, p->shape, view));
    view->data = p->data;
    if (!strided_size(view))
        return GSIG_OK;
    for (int d = 0; p->strides && d < p->ndim; d++) {
        const int64_t most = INT64_MAX / 16 / GSIG_MAX_DIMS / view->shape[d];
        view->strides[d] = view->shape[d] > 1 ? p->strides[d] : view->strides[d];
        if (view->strides[d] > most || view->strides[d] < -most)
            return FAIL(GSIG_ERROR_INVALID, "a stride of %" PRId64 " is too large for %s", p->strides[d],
                        SHAPE_OF(view));
    }
    if (!p->data || (uintptr_t)p->data & (gsig_dtype_size(p->dtype) - 1))
        return FAIL(GSIG_ERROR_INVALID, "the memory at %p is not aligned for %s", p->data, gsig_dtype_name(p->dtype));
    memory_place place;
    TRY(ctx->backend->locate(ctx->device->index, p->data, &place));
    if (place == PLACE_PAGEABLE)
        return FAIL(GSIG_ERROR_INVALID, "a GPU cannot reach the memory at %p; see gsig_array_from_host()", p->data);
    return GSIG_OK;
}

gsig_status gsig_array_wrap(gsig_context *ctx, const gsig_wrap_params *params, gsig_array **array)
{
    gsig_wrap_params p = GSIG_WRAP_PARAMS();
    strided view;
    kernel_queue owner;
    *array = NULL;
    TRY(params_import(&p, params, "gsig_wrap_params"));
    TRY(foreign_queue(ctx, p.stream, &owner));
    TRY(foreign_view(ctx, &p, &view));
    if (owner.stream)
        TRY(context_order(ctx, &owner, ctx->queue));

    array_storage *storage = malloc(sizeof(*storage));
    if (!storage)
        return fail_memory();
    *storage = (array_storage){ .release = p.release,
                                .user = p.user,
                                .wait = !owner.stream || owner.stream != ctx->queue->stream };
    const gsig_status status = array_over(ctx, storage, &view, array);
    if (status)
        free(storage);
    return status;
}

static void delete_foreign(void *user)
{
    DLManagedTensor *tensor = user;
    if (tensor->deleter)
        tensor->deleter(tensor);
}

static bool can_reach(const gsig_context *ctx, DLDevice device)
{
    if (device.device_type == kDLCUDAHost || device.device_type == kDLCUDAManaged)
        return true;
    return on_gpu(ctx) ? device.device_type == kDLCUDA && device.device_id == ctx->device->index
                       : device.device_type == kDLCPU;
}

/* CuPy divides a stride in bytes by the element's size as unsigned, so a negative stride arrives as a huge one with the
 * same low bits. Returns `strides`, or the tensor's own if there are none to mend. */
static const int64_t *signed_strides(const DLTensor *t, gsig_dtype dtype, int64_t strides[GSIG_MAX_DIMS])
{
    const int64_t size = (int64_t)gsig_dtype_size(dtype);
    if (!t->strides || t->ndim > GSIG_MAX_DIMS)
        return t->strides;
    for (int d = 0; d < t->ndim; d++) {
        const int64_t bytes = (int64_t)((uint64_t)t->strides[d] * (uint64_t)size);
        strides[d] = (uint64_t)bytes / (uint64_t)size == (uint64_t)t->strides[d] ? bytes / size : t->strides[d];
    }
    return strides;
}

gsig_status gsig_array_from_dlpack(gsig_context *ctx, DLManagedTensor *tensor, void *stream, gsig_array **array)
{
    const DLTensor *t = &tensor->dl_tensor;
    gsig_dtype dtype = 0;
    *array = NULL;
    if (!can_reach(ctx, t->device))
        return FAIL(GSIG_ERROR_INVALID, "the tensor is on DLPack device %d of type %d, and the context on %s",
                    t->device.device_id, t->device.device_type, ctx->device->name);
    while ((int)dtype < COUNT(type_codes) &&
           (type_codes[dtype] != t->dtype.code || 8 * gsig_dtype_size(dtype) != t->dtype.bits))
        dtype++;
    if ((int)dtype == COUNT(type_codes) || t->dtype.lanes != 1)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "no dtype has DLPack's code %d with %d x %d bits", t->dtype.code,
                    t->dtype.lanes, t->dtype.bits);
    int64_t strides[GSIG_MAX_DIMS];
    return gsig_array_wrap(ctx,
                           &GSIG_WRAP_PARAMS(.data = t->data ? (char *)t->data + t->byte_offset : NULL, .dtype = dtype,
                                             .ndim = t->ndim, .shape = t->shape,
                                             .strides = signed_strides(t, dtype, strides), .stream = stream,
                                             .release = delete_foreign, .user = tensor),
                           array);
}

struct array_export {
    DLManagedTensor tensor;
    strided view;
    gsig_context *ctx;
    array_storage *storage;
    kernel_queue consumer;
    backend_event *returned; /* on the consumer's stream, if that is not the context's */
    array_export *next;
};

/* The DLPack deleter. It may run on any thread, so it only queues the tensor for the context's thread to free. */
static void delete_export(DLManagedTensor *tensor)
{
    array_export *exported = tensor->manager_ctx;
    gsig_context *ctx = exported->ctx;
    if (exported->returned)
        ctx->backend->event_record_aside(exported->returned, &exported->consumer);
    exported->next = atomic_load(&ctx->returned);
    while (!atomic_compare_exchange_weak(&ctx->returned, &exported->next, exported))
        continue;
}

static void export_free(array_export *exported)
{
    if (exported->returned)
        exported->ctx->backend->event_destroy(exported->returned);
    free(exported);
}

void exports_collect(gsig_context *ctx)
{
    if (!atomic_load_explicit(&ctx->returned, memory_order_relaxed))
        return;
    for (array_export *exported = atomic_exchange(&ctx->returned, NULL), *next; exported; exported = next) {
        next = exported->next;
        if (exported->returned)
            ctx->backend->event_wait(exported->returned, ctx->queue);
        else if (!exported->consumer.stream && on_gpu(ctx))
            ctx->backend->device_sync(ctx->device->index);
        storage_release(ctx, exported->storage);
        export_free(exported);
    }
}

static gsig_status hand_over(array_export *exported)
{
    gsig_context *ctx = exported->ctx;
    if (!exported->consumer.stream)
        return gsig_context_sync(ctx);
    if (exported->consumer.stream == ctx->queue->stream)
        return GSIG_OK;
    TRY(context_order(ctx, ctx->queue, &exported->consumer));
    return ctx->backend->event_create(ctx->device->index, &exported->returned);
}

gsig_status gsig_array_to_dlpack(const gsig_array *array, void *stream, DLManagedTensor **tensor)
{
    *tensor = NULL;
    TRY(array_given(array));
    gsig_context *ctx = array->ctx;
    kernel_queue consumer;
    TRY(foreign_queue(ctx, stream, &consumer));
    array_export *exported = malloc(sizeof(*exported));
    if (!exported)
        return fail_memory();
    *exported = (array_export){ .view = array->view, .ctx = ctx, .storage = array->storage, .consumer = consumer };
    const gsig_status status = hand_over(exported);
    if (status) {
        export_free(exported);
        return status;
    }

    strided *s = &exported->view;
    const DLTensor t = { .data = s->data,
                         .device = { on_gpu(ctx) ? kDLCUDA : kDLCPU, ctx->device->index },
                         .ndim = s->ndim,
                         .dtype = { type_codes[s->dtype], (uint8_t)(8 * gsig_dtype_size(s->dtype)), 1 },
                         .shape = s->shape,
                         .strides = s->strides };
    exported->tensor = (DLManagedTensor){ .dl_tensor = t, .manager_ctx = exported, .deleter = delete_export };
    exported->storage->views++;
    *tensor = &exported->tensor;
    return GSIG_OK;
}
