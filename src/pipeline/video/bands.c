/* A band's way through the three streams. Each stage goes as far as its input allows, so no row is computed twice. */
#include "pipeline/video/frame_loop.h"
#include "signal/op/series.h"

bool video_plane_copy(const image_rows *rows, int plane, row_copy *copy)
{
    int64_t size;
    int all;
    if (plane >= IMAGE_PLANES || !gsig_image_plane_size(rows->in, plane, &size, &all))
        return false;
    const int shift = pixel_layout_of(rows->in->pixels)->shift_y, begin = subsampled(rows->begin, plane, shift);
    const int64_t to_stride = rows->out->strides[plane], from_stride = rows->in->strides[plane];
    *copy = (row_copy){ .to = (char *)rows->out->planes[plane] + begin * to_stride,
                        .from = (const char *)rows->in->planes[plane] + begin * from_stride,
                        .to_stride = to_stride,
                        .from_stride = from_stride,
                        .size = (size_t)size,
                        .rows = subsampled(rows->end, plane, shift) - begin };
    return true;
}

static gsig_status queue_copy(gsig_video *v, kernel_queue *stream, const image_rows *rows)
{
    row_copy copy;
    for (int i = 0; rows->begin < rows->end && video_plane_copy(rows, i, &copy); i++)
        TRY(v->ctx->backend->copy_rows(stream, &copy));
    return GSIG_OK;
}

static gsig_status queue_work(gsig_video *v, const video_slot *slot, int band, int step)
{
    const frame_route *in = &slot->routes[VIDEO_IN], *out = &slot->routes[VIDEO_OUT];
    const int *begin = &v->ready[(ptrdiff_t)band * (v->stages + 1)],
              *end = begin + (ptrdiff_t)slot->step * (v->stages + 1);
    if (step == VIDEO_UPLOAD)
        return queue_copy(v, v->streams[step], &(image_rows){ &in->pinned, &in->device, begin[0], end[0] });
    if (step == VIDEO_DOWNLOAD)
        return queue_copy(v, v->streams[step],
                          &(image_rows){ &out->device, &out->pinned, begin[v->stages], end[v->stages] });
    for (int i = 0; i < v->stages; i++) {
        gsig_op *stage = series_stage(v->chain, i);
        const image_rows rows = { i ? &v->between[i - 1] : &in->device,
                                  i < v->stages - 1 ? &v->between[i] : &out->device, begin[i + 1], end[i + 1] };
        if (rows.begin < rows.end)
            TRY(stage->class->process_rows(stage, &rows));
    }
    return GSIG_OK;
}

gsig_status video_queue_band(gsig_video *v, video_slot *slot, int band)
{
    const backend *on = v->ctx->backend;
    const band_events *events = &slot->events[band];
    const int first = slot_first_step(slot);
    for (int step = first; step <= slot_last_step(slot); step++) {
        if (step > first)
            TRY(on->event_wait(events->ended[step - 1], v->streams[step]));
        if (v->timed)
            TRY(on->event_record(events->began[step], v->streams[step]));
        TRY(queue_work(v, slot, band, step));
        TRY(on->event_record(events->ended[step], v->streams[step]));
    }
    return GSIG_OK;
}
