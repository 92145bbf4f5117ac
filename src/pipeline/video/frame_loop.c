/* The frame loop: submitting a frame, and waiting for it. */
#include "pipeline/video/frame_loop.h"
#include "core/threads/thread.h"
#include "signal/op/series.h"

static gsig_status locate(const gsig_video *v, const gsig_image *image, memory_place *place)
{
    int on_device = 0, pinned = 0;
    const int planes = layout_planes(pixel_layout_of(image->pixels));
    for (int i = 0; i < planes; i++) {
        TRY(v->ctx->backend->locate(v->ctx->device->index, image->planes[i], place));
        on_device += *place == PLACE_DEVICE;
        pinned += *place == PLACE_PINNED && image->strides[i] > 0;
    }
    if (on_device && on_device < planes)
        return FAIL(GSIG_ERROR_INVALID, "an image has planes both on the GPU and on the host");
    *place = on_device ? PLACE_DEVICE : pinned == planes ? PLACE_PINNED : PLACE_PAGEABLE;
    return GSIG_OK;
}

static gsig_status choose_route(const gsig_video *v, video_slot *slot, int way, const gsig_image *given)
{
    const gsig_format *format = way == VIDEO_IN ? &v->chain->in : &v->chain->out;
    frame_route *route = &slot->routes[way];
    memory_place place = PLACE_DEVICE;
    TRY(image_import(&route->given, given, format, way == VIDEO_IN ? "input" : "output"));
    TRY(locate(v, &route->given, &place));
    route->pinned = place == PLACE_PAGEABLE ? image_packed(format, slot->pinned[way]) : route->given;
    route->device = place == PLACE_DEVICE ? route->given : image_packed(format, slot->device[way]);
    return GSIG_OK;
}

static gsig_status queue_frame(gsig_video *v, video_slot *slot)
{
    if (route_is_staged(&slot->routes[VIDEO_IN]))
        return video_stage_in(v, slot);
    for (int band = 0; band < v->bands; band += slot->step)
        TRY(video_queue_band(v, slot, band));
    return GSIG_OK;
}

void video_settle(gsig_video *v)
{
    for (int step = 0; step < VIDEO_STEPS; step++)
        if (v->streams[step])
            v->ctx->backend->stream_sync(v->streams[step]);
}

gsig_status gsig_video_submit(gsig_video *v, const gsig_image *in, const gsig_image *out)
{
    if (v->submitted - v->finished == v->depth)
        return FAIL(GSIG_ERROR_INVALID, "the depth is %d, and that many frames are in flight; wait for one", v->depth);
    video_slot *slot = &v->slots[v->submitted % v->depth];
    slot->submitted = clock_now();
    TRY(choose_route(v, slot, VIDEO_IN, in));
    TRY(choose_route(v, slot, VIDEO_OUT, out));
    if (images_overlap(&slot->routes[VIDEO_IN].given, &slot->routes[VIDEO_OUT].given))
        return FAIL(GSIG_ERROR_INVALID, "the input and the output overlap");
    slot->step = v->whole_on_device && slot_first_step(slot) == slot_last_step(slot) ? v->bands : 1;

    v->ctx->backend->range_begin("gpusig frame");
    const gsig_status status = queue_frame(v, slot);
    v->ctx->backend->range_end();
    if (status)
        video_settle(v); /* the caller's images are its own again */
    v->submitted += !status;
    return status;
}

static gsig_status add_times(gsig_video *v, const video_slot *slot)
{
    double *const sums[] = { &v->times.upload, &v->times.kernels, &v->times.download };
    for (const band_events *e = slot->events; e < slot->events + v->bands; e += slot->step) {
        for (int step = slot_first_step(slot); step <= slot_last_step(slot); step++) {
            double seconds;
            TRY(v->ctx->backend->event_elapsed(e->began[step], e->ended[step], &seconds));
            *sums[step] += seconds;
        }
    }
    return GSIG_OK;
}

gsig_status gsig_video_wait(gsig_video *v)
{
    if (v->finished == v->submitted)
        return FAIL(GSIG_ERROR_INVALID, "no frame is in flight");
    video_slot *slot = &v->slots[v->finished++ % v->depth];
    if (route_is_staged(&slot->routes[VIDEO_OUT]))
        video_stage_out(v, slot);
    TRY(v->ctx->backend->event_sync(slot->events[v->bands - slot->step].ended[slot_last_step(slot)]));
    v->times = (gsig_video_times){ .total = clock_now() - slot->submitted };
    return v->timed ? add_times(v, slot) : GSIG_OK;
}

static gsig_status check_idle(const gsig_video *v)
{
    return v->finished == v->submitted ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "a frame is in flight; wait for it first");
}

gsig_status gsig_video_process(gsig_video *v, const gsig_image *in, const gsig_image *out)
{
    TRY(check_idle(v));
    TRY(gsig_video_submit(v, in, out));
    return gsig_video_wait(v);
}

gsig_status gsig_video_reset(gsig_video *v)
{
    TRY(check_idle(v));
    for (int i = 0; i < v->stages; i++)
        TRY(gsig_op_reset(series_stage(v->chain, i)));
    return GSIG_OK;
}

const gsig_op *gsig_video_get_op(const gsig_video *v)
{
    return v->chain;
}

const gsig_video_times *gsig_video_get_times(const gsig_video *v)
{
    return &v->times;
}
