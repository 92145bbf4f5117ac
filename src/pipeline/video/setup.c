/* Creates and destroys a frame loop, and schedules the rows of its bands. */
#include "pipeline/video/frame_loop.h"
#include "signal/op/series.h"

#include <gpusig/chain.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Each band costs the time of about this many bytes on the bus, and the first and last bands cross one way only. */
#define BAND_COST_BYTES (400 << 10)

static gsig_status check_params(const gsig_context *ctx, const gsig_video_params *p)
{
    if (!ctx)
        return FAIL(GSIG_ERROR_INVALID, "the context is NULL");
    if (p->depth < 1 || p->depth > TRANSFER_MAX_SLOTS)
        return FAIL(GSIG_ERROR_INVALID, "depth is %" PRId64 "; the range is 1 to %d", p->depth, TRANSFER_MAX_SLOTS);
    if (p->bands != GSIG_AUTO && (p->bands < 1 || p->bands > TRANSFER_MAX_BANDS))
        return FAIL(GSIG_ERROR_INVALID, "bands is %" PRId64 "; the range is 1 to %d", p->bands, TRANSFER_MAX_BANDS);
    return GSIG_OK;
}

static bool has_bus(const gsig_video *v)
{
    return v->ctx->backend != &backend_cpu;
}

static int choose_bands(const gsig_video *v)
{
    const double bytes = (double)MIN(image_size(&v->chain->in), image_size(&v->chain->out));
    return has_bus(v) && v->depth == 1 ? (int)fmin(fmax(round(sqrt(bytes / BAND_COST_BYTES)), 1), TRANSFER_MAX_BANDS)
                                       : 1;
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

/* A kernel's tile may read rows that its band does not need, before they are written. */
static gsig_status clear(const gsig_video *v, void *image, const gsig_format *format)
{
    return v->ctx->backend->zero(v->ctx->queue, image, image_size(format));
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
            TRY(memory_alloc(v->ctx, MEMORY_DEVICE, image_size(&stage->out), &v->between[i].planes[0]));
            TRY(clear(v, v->between[i].planes[0], &stage->out));
            v->between[i] = image_packed(&stage->out, v->between[i].planes[0]);
        }
    }
    return GSIG_OK;
}

static gsig_status start_transfer(gsig_video *v, bool timed)
{
    const transfer_params params = { .slots = v->depth, .bands = v->bands, .overlap = has_bus(v), .timed = timed };
    TRY(transfer_open(&v->transfer, v->ctx, &params));
    if (!has_bus(v))
        return GSIG_OK;
    TRY(transfer_allocate(&v->transfer, (size_t[]){ image_size(&v->chain->in), image_size(&v->chain->out) },
                          (bool[]){ true, true }));
    for (const transfer_slot *slot = v->transfer.slots; slot < v->transfer.slots + v->depth; slot++) {
        TRY(clear(v, slot->device[SIDE_IN], &v->chain->in));
        TRY(clear(v, slot->device[SIDE_OUT], &v->chain->out));
    }
    return GSIG_OK;
}

/* Runs blank frames from pageable memory, which loads every kernel, starts every thread and touches every buffer. */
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
    TRY(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = p->chain, .parsed_chain = p->parsed_chain), p->input,
                          &v->chain));
    if (v->chain->in.media != GSIG_MEDIA_IMAGES)
        return FAIL(GSIG_ERROR_INVALID, "the input's format is not that of images");
    while (series_stage(v->chain, v->stages))
        v->stages++;
    v->whole_on_device = p->bands == GSIG_AUTO;
    v->bands = p->bands == GSIG_AUTO ? choose_bands(v) : (int)p->bands;
    TRY(schedule(v));
    TRY(start_stages(v));
    TRY(start_transfer(v, p->timed));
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
    *v = (gsig_video){ .ctx = ctx, .depth = (int)params.depth };
    const gsig_status status = start(v, &params);
    if (status)
        gsig_video_destroy(v);
    else
        *video = v;
    return status;
}

void gsig_video_destroy(gsig_video *v)
{
    if (!v)
        return;
    transfer_sync(&v->transfer);
    transfer_close(&v->transfer);
    for (int i = 0; v->between && i < v->stages; i++)
        memory_free(v->ctx, MEMORY_DEVICE, v->between[i].planes[0]);
    gsig_op_destroy(v->chain);
    free(v->between);
    free(v->ready);
    free(v);
}
