/* Memory, streams and events on CUDA. Destructors ignore errors: at exit, the runtime may already be gone. */
#include "core/cuda/cuda.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

struct backend_event {
    cudaEvent_t handle;
    int device;
};

gsig_status cuda_check(cudaError_t error, const char *doing)
{
    if (!error)
        return GSIG_OK;
    TRY(cuda_check_fork());
    return FAIL(error == cudaErrorMemoryAllocation ? GSIG_ERROR_MEMORY : GSIG_ERROR_DEVICE, "CUDA failed while %s: %s",
                doing, cudaGetErrorString(error));
}

static gsig_status explain(int index, int code)
{
    ON_DEVICE(index);
    if (code >= CUFFT_ERROR_BASE && cuda_library_out_of_memory())
        return FAIL(GSIG_ERROR_MEMORY, "out of GPU memory in cuFFT: error %d", code - CUFFT_ERROR_BASE);
    if (code >= CUFFT_ERROR_BASE)
        return FAIL(GSIG_ERROR_DEVICE, "cuFFT failed with error %d", code - CUFFT_ERROR_BASE);
    return cuda_check((cudaError_t)code, "launching a kernel");
}

static gsig_status allocate(int index, memory_kind kind, size_t size, void **memory)
{
    ON_DEVICE(index);
    const bool pinned = kind == MEMORY_PINNED;
    const cudaError_t error = pinned ? cudaHostAlloc(memory, size, cudaHostAllocPortable) : cudaMalloc(memory, size);
    if (error != cudaErrorMemoryAllocation)
        return cuda_check(error, "allocating");
    return FAIL(GSIG_ERROR_MEMORY, "out of %s memory: %zu bytes were asked for", pinned ? "pinned" : "GPU", size);
}

static void release(int index, memory_kind kind, void *memory)
{
    ON_DEVICE(index);
    (kind == MEMORY_PINNED ? cudaFreeHost : cudaFree)(memory);
}

static gsig_status locate(int index, const void *memory, memory_place *place)
{
    ON_DEVICE(index);
    struct cudaPointerAttributes is;
    TRY(cuda_check(cudaPointerGetAttributes(&is, memory), "asking about an address"));
    if (is.type == cudaMemoryTypeDevice && is.device != index)
        return FAIL(GSIG_ERROR_INVALID, "the memory is on gpu:%d, and the context on gpu:%d", is.device, index);
    *place = is.type == cudaMemoryTypeUnregistered ? PLACE_PAGEABLE
             : is.type == cudaMemoryTypeHost       ? PLACE_PINNED
                                                   : PLACE_DEVICE;
    return GSIG_OK;
}

static gsig_status stream_new(cuda_stream model, kernel_queue **queue)
{
    const gsig_device_info *device;
    TRY(cuda_describe(model.queue.device, &device));
    cuda_stream *stream = malloc(sizeof(*stream));
    if (!stream)
        return fail_memory();
    *stream = model;
    stream->queue.shared = (size_t)device->shared_memory;
    stream->queue.context = cuda_primary_context(model.queue.device);
    stream->queue.swap_context = cuda_swap_context;
    *queue = &stream->queue;
    return GSIG_OK;
}

static gsig_status stream_create(int index, int processors, kernel_queue **queue)
{
    TRY(cuda_start(index));
    ON_DEVICE(index);
    cudaStream_t handle;
    TRY(cuda_check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "creating a stream"));
    const gsig_status status =
        stream_new((cuda_stream){ .queue = { .device = index, .stream = handle, .processors = processors } }, queue);
    if (status)
        cudaStreamDestroy(handle);
    return status;
}

static gsig_status stream_check(int index, void *handle)
{
    ON_DEVICE(index);
    int device;
    if (handle == cudaStreamPerThread)
        return FAIL(GSIG_ERROR_INVALID, "cudaStreamPerThread cannot be used, since a context may change threads");
    TRY(cuda_check(cudaStreamGetDevice(handle, &device), "asking about a stream"));
    if (device != index)
        return FAIL(GSIG_ERROR_INVALID, "the stream is on gpu:%d, and the context on gpu:%d", device, index);
    return GSIG_OK;
}

static gsig_status stream_borrow(int index, int processors, void *handle, kernel_queue **queue)
{
    TRY(cuda_start(index));
    TRY(stream_check(index, handle));
    return stream_new(
        (cuda_stream){ { .device = index, .stream = handle, .processors = processors }, .borrowed = true }, queue);
}

static void stream_destroy(kernel_queue *queue)
{
    ON_DEVICE(queue->device);
    cuda_stream *stream = (cuda_stream *)queue;
    cudaStreamSynchronize(queue->stream);
    cuda_blas_destroy(stream);
    if (!stream->borrowed)
        cudaStreamDestroy(queue->stream);
    free(stream);
}

static gsig_status stream_sync(kernel_queue *queue)
{
    ON_DEVICE(queue->device);
    return cuda_check(cudaStreamSynchronize(queue->stream), "running");
}

static void device_sync(int index)
{
    ON_DEVICE(index);
    cudaDeviceSynchronize();
}

static gsig_status copy(kernel_queue *queue, void *to, const void *from, size_t size)
{
    ON_DEVICE(queue->device);
    return cuda_check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue->stream), "copying");
}

static gsig_status copy_rows(kernel_queue *queue, const row_copy *c)
{
    ON_DEVICE(queue->device);
    if (c->to_stride == (int64_t)c->size && c->from_stride == (int64_t)c->size)
        return copy(queue, c->to, c->from, c->size * (size_t)c->rows);
    return cuda_check(cudaMemcpy2DAsync(c->to, (size_t)c->to_stride, c->from, (size_t)c->from_stride, c->size,
                                        (size_t)c->rows, cudaMemcpyDefault, queue->stream),
                      "copying");
}

static gsig_status zero(kernel_queue *queue, void *memory, size_t size)
{
    ON_DEVICE(queue->device);
    return cuda_check(cudaMemsetAsync(memory, 0, size, queue->stream), "clearing memory");
}

static gsig_status event_create(int index, backend_event **event)
{
    ON_DEVICE(index);
    cudaEvent_t handle;
    TRY(cuda_check(cudaEventCreate(&handle), "creating an event"));
    *event = malloc(sizeof(**event));
    if (!*event) {
        cudaEventDestroy(handle);
        return fail_memory();
    }
    **event = (backend_event){ handle, index };
    return GSIG_OK;
}

static void event_destroy(backend_event *event)
{
    ON_DEVICE(event->device);
    cudaEventDestroy(event->handle);
    free(event);
}

static gsig_status event_record(backend_event *event, kernel_queue *queue)
{
    ON_DEVICE(queue->device);
    return cuda_check(cudaEventRecord(event->handle, queue->stream), "recording an event");
}

/* A destroyed stream may still have work running, so the whole device is waited for. */
static void event_record_aside(backend_event *event, kernel_queue *queue)
{
    ON_DEVICE(queue->device);
    if (cudaEventRecord(event->handle, queue->stream) != cudaSuccess) {
        cudaGetLastError();
        cudaDeviceSynchronize();
    }
}

static gsig_status event_wait(backend_event *event, kernel_queue *queue)
{
    ON_DEVICE(queue->device);
    return cuda_check(cudaStreamWaitEvent(queue->stream, event->handle, 0), "ordering streams");
}

static gsig_status event_sync(backend_event *event)
{
    ON_DEVICE(event->device);
    return cuda_check(cudaEventSynchronize(event->handle), "running");
}

static gsig_status event_elapsed(backend_event *start, backend_event *end, double *seconds)
{
    ON_DEVICE(start->device);
    float ms;
    TRY(cuda_check(cudaEventElapsedTime(&ms, start->handle, end->handle), "reading events"));
    *seconds = 1e-3 * ms;
    return GSIG_OK;
}

static void range_begin(const char *name)
{
    nvtxRangePushA(name);
}

static void range_end(void)
{
    nvtxRangePop();
}

const backend backend_cuda = {
    .id = BACKEND_CUDA,
    .count = cuda_count,
    .describe = cuda_describe,
    .explain = explain,
    .allocate = allocate,
    .release = release,
    .locate = locate,
    .stream_create = stream_create,
    .stream_check = stream_check,
    .stream_borrow = stream_borrow,
    .event_record_aside = event_record_aside,
    .stream_destroy = stream_destroy,
    .stream_sync = stream_sync,
    .device_sync = device_sync,
    .copy = copy,
    .copy_rows = copy_rows,
    .zero = zero,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_wait = event_wait,
    .event_sync = event_sync,
    .event_elapsed = event_elapsed,
    .fft_create = cuda_fft_create,
    .fft_destroy = cuda_fft_destroy,
    .multiply = cuda_multiply,
    .compiler_version = cuda_compiler_version,
    .compile = cuda_compile,
    .program_load = cuda_program_load,
    .program_unload = cuda_program_unload,
    .program_parameter_size = cuda_program_parameter_size,
    .program_run = cuda_program_run,
    .range_begin = range_begin,
    .range_end = range_end,
};
