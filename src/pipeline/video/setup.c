/* The frame loop's life: its bands, buffers, streams and events. */
#include "pipeline/video/frame_loop.h"
#include "signal/op/series.h"

#include <gpusig/chain.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Each band costs the time of about this many bytes on the bus, and the first and last cross it one way only. */
#define BAND_COST_BYTES (400 << 10)
#define MAX_STAGERS     8

static gsig_status check_params(const gsig_context *ctx, const gsig_video_params *p)
{
    if (!ctx)
        return FAIL(GSIG_ERROR_INVALID, "the context is NULL");
    if (p->depth < 1 || p->depth > VIDEO_MAX_DEPTH)
        return FAIL(GSIG_ERROR_INVALID, "depth is %" PRId64 "; the range is 1 to %d", p->depth, VIDEO_MAX_DEPTH);
    if (p->bands != GSIG_AUTO && (p->bands < 1 || p->bands > VIDEO_MAX_BANDS))
        return FAIL(GSIG_ERROR_INVALID, "bands is %" PRId64 "; the range is 1 to %d", p->bands, VIDEO_MAX_BANDS);
    return GSIG_OK;
}

static bool has_bus(const gsig_video *v)
{
    return v->ctx->backend != &backend_cpu;
}

static int choose_bands(const gsig_video *v)
{
    const double bytes = (double)MIN(image_size(&v->chain->in), image_size(&v->chain->out));
    return has_bus(v) && v->depth == 1 ? (int)fmin(fmax(round(sqrt(bytes / BAND_COST_BYTES)), 1), VIDEO_MAX_BANDS) : 1;
}

/* The most rows that a stage can make from the top `rows` of its input: all of them, or an even number. */
static int rows_from(const gsig_op *stage, int rows)
{
    if (rows == stage->in.height)
        return stage->out.height;
    int low = 0, high = (stage->out.height - 1) / 2;
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (gsig_op_rows_needed(stage, 2 * middle) <= rows)
            low = middle;
        else
            high = middle - 1;
    }
    return 2 * low;
}

static gsig_status schedule(gsig_video *v)
{
    const int height = v->chain->in.height;
    int *ready = v->ready = calloc((size_t)(v->bands + 1) * (size_t)(v->stages + 1), sizeof(int));
    if (!ready)
        return fail_memory();
    for (int band = 1; band <= v->bands; band++) {
        ready += v->stages + 1;
        ready[0] = band < v->bands ? height * band / v->bands / 2 * 2 : height;
        for (int i = 0; i < v->stages; i++)
            ready[i + 1] = rows_from(series_stage(v->chain, i), ready[i]);
    }
    return GSIG_OK;
}

/* Cleared, since a tile may read rows that its band does not need, before they are written. */
static gsig_status allocate(gsig_video *v, memory_kind kind, const gsig_format *format, void **memory)
{
    TRY(memory_alloc(v->ctx, kind, image_size(format), memory));
    return v->ctx->backend->zero(v->ctx->queue, *memory, image_size(format));
}

static gsig_status start_stages(gsig_video *v)
{
    v->between = calloc((size_t)v->stages, sizeof(gsig_image));
    if (!v->between)
        return fail_memory();
    for (int i = 0; i < v->stages; i++) {
        gsig_op *stage = series_stage(v->chain, i);
        TRY(gsig_op_start(stage, v->ctx));
        if (i < v->stages - 1) {
            TRY(allocate(v, MEMORY_DEVICE, &stage->out, &v->between[i].planes[0]));
            v->between[i] = image_packed(&stage->out, v->between[i].planes[0]);
        }
    }
    return GSIG_OK;
}

static gsig_status start_slot(gsig_video *v, video_slot *slot)
{
    for (int way = VIDEO_IN; way <= VIDEO_OUT && has_bus(v); way++) {
        const gsig_format *format = way == VIDEO_IN ? &v->chain->in : &v->chain->out;
        TRY(allocate(v, MEMORY_DEVICE, format, &slot->device[way]));
        TRY(memory_alloc(v->ctx, MEMORY_PINNED, image_size(format), &slot->pinned[way]));
    }
    slot->events = calloc((size_t)v->bands, sizeof(band_events));
    if (!slot->events)
        return fail_memory();
    for (int i = 0; i < v->bands * VIDEO_STEPS; i++) {
        TRY(v->ctx->backend->event_create(v->ctx->device->index,
                                          &slot->events[i / VIDEO_STEPS].began[i % VIDEO_STEPS]));
        TRY(v->ctx->backend->event_create(v->ctx->device->index,
                                          &slot->events[i / VIDEO_STEPS].ended[i % VIDEO_STEPS]));
    }
    return GSIG_OK;
}

static gsig_status start_bus(gsig_video *v)
{
    const gsig_context *ctx = v->ctx;
    const gsig_device_info *host;
    TRY(backend_cpu.describe(0, &host));
    v->stagers = thread_pool_create(MIN(host->processors, MAX_STAGERS));
    if (!v->stagers)
        return fail_memory();
    TRY(ctx->backend->stream_create(ctx->device->index, 1, &v->streams[VIDEO_UPLOAD]));
    return ctx->backend->stream_create(ctx->device->index, 1, &v->streams[VIDEO_DOWNLOAD]);
}

/* A frame in ordinary memory meets every kernel, thread and buffer. */
static gsig_status warm_up(gsig_video *v)
{
    void *from = calloc(1, image_size(&v->chain->in)), *to = malloc(image_size(&v->chain->out));
    const gsig_image in = image_packed(&v->chain->in, from), out = image_packed(&v->chain->out, to);
    gsig_status status = from && to ? gsig_context_sync(v->ctx) : fail_memory();
    for (int i = 0; !status && i < (has_bus(v) ? v->depth : 1); i++)
        status = gsig_video_process(v, &in, &out);
    free(from);
    free(to);
    v->times = (gsig_video_times){ 0 };
    return status ? status : gsig_video_reset(v);
}

static gsig_status start(gsig_video *v, const gsig_video_params *p)
{
    TRY(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = p->chain), p->input, &v->chain));
    if (v->chain->in.media != GSIG_MEDIA_IMAGES)
        return FAIL(GSIG_ERROR_INVALID, "the input's format is not that of images");
    while (series_stage(v->chain, v->stages))
        v->stages++;
    v->whole_on_device = p->bands == GSIG_AUTO;
    v->bands = p->bands == GSIG_AUTO ? choose_bands(v) : (int)p->bands;
    v->streams[VIDEO_KERNELS] = v->ctx->queue;
    TRY(schedule(v));
    TRY(start_stages(v));
    for (int i = 0; i < v->depth; i++)
        TRY(start_slot(v, &v->slots[i]));
    if (has_bus(v))
        TRY(start_bus(v));
    return warm_up(v);
}

gsig_status gsig_video_create(gsig_context *ctx, const gsig_video_params *given, gsig_video **video)
{
    gsig_video_params params = GSIG_VIDEO_PARAMS();
    *video = NULL;
    TRY(params_import(&params, given, "gsig_video_params"));
    params.depth = params.depth == GSIG_AUTO ? 1 : params.depth;
    TRY(check_params(ctx, &params));
    gsig_video *v = malloc(sizeof(*v));
    if (!v)
        return fail_memory();
    *v = (gsig_video){ .ctx = ctx, .depth = (int)params.depth, .timed = params.timed };
    const gsig_status status = start(v, &params);
    if (status)
        gsig_video_destroy(v);
    else
        *video = v;
    return status;
}

static void destroy_slot(gsig_video *v, video_slot *slot)
{
    for (int i = 0; slot->events && i < v->bands * VIDEO_STEPS; i++) {
        const band_events *e = &slot->events[i / VIDEO_STEPS];
        if (e->began[i % VIDEO_STEPS])
            v->ctx->backend->event_destroy(e->began[i % VIDEO_STEPS]);
        if (e->ended[i % VIDEO_STEPS])
            v->ctx->backend->event_destroy(e->ended[i % VIDEO_STEPS]);
    }
    free(slot->events);
    for (int way = VIDEO_IN; way <= VIDEO_OUT; way++) {
        memory_free(v->ctx, MEMORY_PINNED, slot->pinned[way]);
        memory_free(v->ctx, MEMORY_DEVICE, slot->device[way]);
    }
}

void gsig_video_destroy(gsig_video *v)
{
    if (!v)
        return;
    video_settle(v);
    for (int i = 0; i < v->depth; i++)
        destroy_slot(v, &v->slots[i]);
    for (int step = 0; step < VIDEO_STEPS; step++)
        if (v->streams[step] && step != VIDEO_KERNELS)
            v->ctx->backend->stream_destroy(v->streams[step]);
    for (int i = 0; v->between && i < v->stages; i++)
        memory_free(v->ctx, MEMORY_DEVICE, v->between[i].planes[0]);
    thread_pool_destroy(v->stagers);
    gsig_op_destroy(v->chain);
    free(v->between);
    free(v->ready);
    free(v);
}
