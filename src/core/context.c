/* Choosing a device, and creating and destroying contexts and events. */
#include "core/context.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024

/* "auto" takes the GPU for a job that would keep every core busy for longer than CUDA takes to start and stop.
 * docs/performance.md has the measurement. */
#define GPU_START_SECONDS 0.2

struct gsig_event {
    gsig_context *ctx;
    backend_event *event;
    bool recorded;
};

static gsig_status parse_device(const char *name, gsig_device_kind *kind, int *index)
{
    name = name ? name : "auto";
    *kind = !strcmp(name, "auto") ? GSIG_DEVICE_AUTO : !strcmp(name, "cpu") ? GSIG_DEVICE_CPU : GSIG_DEVICE_GPU;
    *index = 0;
    if (*kind != GSIG_DEVICE_GPU || !strcmp(name, "gpu"))
        return GSIG_OK;

    const size_t digits = strncmp(name, "gpu:", 4) != 0 ? 0 : strspn(name + 4, "0123456789");
    if (!digits || digits > 6 || name[4 + digits])
        return FAIL(GSIG_ERROR_INVALID, "the device is auto, cpu, gpu or gpu:N, not '%s'", name);
    *index = (int)strtol(name + 4, NULL, 10);
    return GSIG_OK;
}

gsig_status gsig_gpu_count(int *count)
{
    return backend_cuda.count(count);
}

gsig_status gsig_device_describe(const char *device, const gsig_device_info **info)
{
    gsig_device_kind kind;
    int index;
    *info = NULL;
    TRY(parse_device(device, &kind, &index));
    if (kind == GSIG_DEVICE_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "'auto' is not one device; name cpu, gpu or gpu:N");
    return (kind == GSIG_DEVICE_GPU ? &backend_cuda : &backend_cpu)->describe(index, info);
}

/* `threads` is 0 for the device's own count. */
static gsig_status context_open(const backend *on, int index, int threads, void *stream, gsig_context **out)
{
    const gsig_device_info *device;
    kernel_queue *queue;
    TRY(on->describe(index, &device));
    TRY(stream ? on->stream_borrow(index, device->processors, stream, &queue)
               : on->stream_create(index, threads ? threads : device->processors, &queue));

    *out = malloc(sizeof(**out));
    if (!*out) {
        on->stream_destroy(queue);
        return fail_memory();
    }
    **out = (gsig_context){ .backend = on, .device = device, .queue = queue, .plan_limit = FFT_CACHE_SIZE };
    (*out)->pools[MEMORY_DEVICE].limit = (*out)->pools[MEMORY_PINNED].limit = SIZE_MAX;
    return GSIG_OK;
}

static gsig_status open_chosen(const gsig_context_params *params, gsig_context **ctx)
{
    gsig_device_kind kind;
    int index;
    TRY(parse_device(params->device, &kind, &index));
    if (params->threads != GSIG_AUTO && (params->threads < 1 || params->threads > MAX_THREADS))
        return FAIL(GSIG_ERROR_INVALID, "threads is %" PRId64 "; the range is 1 to %d", params->threads, MAX_THREADS);
    if (params->stream && params->stream != GSIG_NO_STREAM && kind != GSIG_DEVICE_GPU)
        return FAIL(GSIG_ERROR_INVALID, "with a CUDA stream, the device must be gpu or gpu:N");
    if (kind == GSIG_DEVICE_GPU)
        return context_open(&backend_cuda, index, 0, stream_handle(params->stream), ctx);

    const gsig_device_info *cpu;
    TRY(backend_cpu.describe(0, &cpu));
    const int threads = params->threads == GSIG_AUTO ? cpu->processors : (int)params->threads;
    const bool worth_a_gpu = params->work < 0 || params->work > GPU_START_SECONDS * threads;
    if (kind == GSIG_DEVICE_AUTO && worth_a_gpu && !context_open(&backend_cuda, 0, 0, NULL, ctx))
        return GSIG_OK;
    return context_open(&backend_cpu, 0, threads, NULL, ctx);
}

gsig_status gsig_context_create(const gsig_context_params *given, gsig_context **ctx)
{
    gsig_context_params params = GSIG_CONTEXT_PARAMS();
    *ctx = NULL;
    TRY(params_import(&params, given, "gsig_context_params"));
    if (!params.allocate != !params.release)
        return FAIL(GSIG_ERROR_INVALID, "an allocator needs both allocate and release");
    TRY(open_chosen(&params, ctx));
    (*ctx)->allocator = (array_allocator){ params.allocate, params.release, params.user };
    return GSIG_OK;
}

void gsig_context_destroy(gsig_context *ctx)
{
    if (!ctx)
        return;
    gsig_pool_trim(ctx);
    expressions_destroy(ctx);
    ctx->backend->stream_destroy(ctx->queue);
    free(ctx);
}

const gsig_device_info *gsig_context_device(const gsig_context *ctx)
{
    return ctx->device;
}

gsig_status gsig_context_sync(gsig_context *ctx)
{
    return ctx->backend->stream_sync(ctx->queue);
}

void *gsig_context_stream(const gsig_context *ctx)
{
    return ctx->queue->stream;
}

void *gsig_context_enter(const gsig_context *ctx)
{
    return ctx->queue->swap_context ? ctx->queue->swap_context(ctx->queue->context) : NULL;
}

void gsig_context_leave(const gsig_context *ctx, void *previous)
{
    if (ctx->queue->swap_context)
        ctx->queue->swap_context(previous);
}

gsig_status context_order(gsig_context *ctx, kernel_queue *first, kernel_queue *then)
{
    backend_event *event;
    if (first->stream == then->stream && first->device == then->device)
        return GSIG_OK;
    TRY(ctx->backend->event_create(first->device, &event));
    gsig_status status = ctx->backend->event_record(event, first);
    status = status ? status : ctx->backend->event_wait(event, then);
    ctx->backend->event_destroy(event);
    return status;
}

gsig_status gsig_event_create(gsig_context *ctx, gsig_event **event)
{
    backend_event *inner;
    *event = NULL;
    TRY(ctx->backend->event_create(ctx->device->index, &inner));

    *event = malloc(sizeof(**event));
    if (!*event) {
        ctx->backend->event_destroy(inner);
        return fail_memory();
    }
    **event = (gsig_event){ .ctx = ctx, .event = inner };
    return GSIG_OK;
}

void gsig_event_destroy(gsig_event *event)
{
    if (event)
        event->ctx->backend->event_destroy(event->event);
    free(event);
}

gsig_status gsig_event_record(gsig_event *event)
{
    TRY(event->ctx->backend->event_record(event->event, event->ctx->queue));
    event->recorded = true;
    return GSIG_OK;
}

gsig_status gsig_event_sync(gsig_event *event)
{
    return event->ctx->backend->event_sync(event->event);
}

gsig_status gsig_context_wait(gsig_context *ctx, gsig_event *event)
{
    if (ctx->device->kind != GSIG_DEVICE_GPU || event->ctx->device->kind != GSIG_DEVICE_GPU)
        return gsig_event_sync(event);
    return ctx->backend->event_wait(event->event, ctx->queue);
}

gsig_status gsig_event_elapsed(gsig_event *start, gsig_event *end, double *seconds)
{
    if (!start->recorded || !end->recorded || start->ctx->device != end->ctx->device)
        return FAIL(GSIG_ERROR_INVALID, "both events must have been recorded, on the same device");
    TRY(gsig_event_sync(start));
    TRY(gsig_event_sync(end));
    return start->ctx->backend->event_elapsed(start->event, end->event, seconds);
}
