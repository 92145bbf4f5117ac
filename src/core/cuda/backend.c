/* Memory, streams and events on CUDA. Destructors ignore errors: at exit, the runtime may already be gone. */
#include "core/cuda/cuda.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

gsig_status cuda_check(cudaError_t error, const char *doing)
{
    if (!error)
        return GSIG_OK;
    return FAIL(error == cudaErrorMemoryAllocation ? GSIG_ERROR_MEMORY : GSIG_ERROR_DEVICE, "CUDA failed while %s: %s",
                doing, cudaGetErrorString(error));
}

static gsig_status explain(int code)
{
    if (code >= CUFFT_ERROR_BASE && cuda_library_starved())
        return FAIL(GSIG_ERROR_MEMORY, "out of GPU memory in cuFFT: error %d", code - CUFFT_ERROR_BASE);
    if (code >= CUFFT_ERROR_BASE)
        return FAIL(GSIG_ERROR_DEVICE, "cuFFT failed with error %d", code - CUFFT_ERROR_BASE);
    return cuda_check((cudaError_t)code, "launching a kernel");
}

static gsig_status allocate(memory_kind kind, size_t size, void **memory)
{
    const bool pinned = kind == MEMORY_PINNED;
    const cudaError_t error = pinned ? cudaHostAlloc(memory, size, cudaHostAllocPortable) : cudaMalloc(memory, size);
    if (error != cudaErrorMemoryAllocation)
        return cuda_check(error, "allocating");
    return FAIL(GSIG_ERROR_MEMORY, "out of %s memory: %zu bytes were asked for", pinned ? "pinned" : "GPU", size);
}

static void release(memory_kind kind, void *memory)
{
    (kind == MEMORY_PINNED ? cudaFreeHost : cudaFree)(memory);
}

static gsig_status locate(int index, const void *memory, memory_place *place)
{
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
    *queue = &stream->queue;
    return GSIG_OK;
}

static gsig_status stream_create(int index, int processors, kernel_queue **queue)
{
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
    TRY(stream_check(index, handle));
    return stream_new(
        (cuda_stream){ { .device = index, .stream = handle, .processors = processors }, .borrowed = true }, queue);
}

static void stream_destroy(kernel_queue *queue)
{
    cuda_stream *stream = (cuda_stream *)queue;
    cudaStreamSynchronize(queue->stream);
    cuda_blas_destroy(stream);
    if (!stream->borrowed)
        cudaStreamDestroy(queue->stream);
    free(stream);
}

static gsig_status stream_sync(kernel_queue *queue)
{
    return cuda_check(cudaStreamSynchronize(queue->stream), "running");
}

static gsig_status copy(kernel_queue *queue, void *to, const void *from, size_t size)
{
    return cuda_check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue->stream), "copying");
}

static gsig_status copy_rows(kernel_queue *queue, const row_copy *c)
{
    if (c->to_stride == (int64_t)c->size && c->from_stride == (int64_t)c->size)
        return copy(queue, c->to, c->from, c->size * (size_t)c->rows);
    return cuda_check(cudaMemcpy2DAsync(c->to, (size_t)c->to_stride, c->from, (size_t)c->from_stride, c->size,
                                        (size_t)c->rows, cudaMemcpyDefault, queue->stream),
                      "copying");
}

static gsig_status zero(kernel_queue *queue, void *memory, size_t size)
{
    return cuda_check(cudaMemsetAsync(memory, 0, size, queue->stream), "clearing memory");
}

static gsig_status event_create(backend_event **event)
{
    cudaEvent_t created;
    TRY(cuda_check(cudaEventCreate(&created), "creating an event"));
    *event = (backend_event *)created;
    return GSIG_OK;
}

static void event_destroy(backend_event *event)
{
    cudaEventDestroy((cudaEvent_t)event);
}

static gsig_status event_record(backend_event *event, kernel_queue *queue)
{
    return cuda_check(cudaEventRecord((cudaEvent_t)event, queue->stream), "recording an event");
}

/* If the stream is gone, its work may not be, so the whole device is waited for. */
static void event_record_aside(backend_event *event, kernel_queue *queue)
{
    int device = queue->device;
    cudaGetDevice(&device);
    cudaSetDevice(queue->device);
    if (cudaEventRecord((cudaEvent_t)event, queue->stream) != cudaSuccess) {
        cudaGetLastError();
        cudaDeviceSynchronize();
    }
    cudaSetDevice(device);
}

static gsig_status event_wait(backend_event *event, kernel_queue *queue)
{
    return cuda_check(cudaStreamWaitEvent(queue->stream, (cudaEvent_t)event, 0), "ordering streams");
}

static gsig_status event_sync(backend_event *event)
{
    return cuda_check(cudaEventSynchronize((cudaEvent_t)event), "running");
}

static gsig_status event_elapsed(backend_event *start, backend_event *end, double *seconds)
{
    float ms;
    TRY(cuda_check(cudaEventElapsedTime(&ms, (cudaEvent_t)start, (cudaEvent_t)end), "reading events"));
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
    .count = cuda_count,
    .describe = cuda_describe,
    .enter = cuda_enter,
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
