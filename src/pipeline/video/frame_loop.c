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

static gsig_status choose_buffers(gsig_video *v, int slot, int side, const gsig_image *given)
{
    const gsig_format *format = side == SIDE_IN ? &v->chain->in : &v->chain->out;
    const transfer_slot *own = &v->transfer.slots[slot];
    frame_buffers *buffers = &v->frames[slot].sides[side];
    memory_place place = PLACE_DEVICE;
    TRY(image_import(&buffers->given, given, format, side == SIDE_IN ? "input" : "output"));
    TRY(locate(v, &buffers->given, &place));
    buffers->pinned = place == PLACE_PAGEABLE ? image_packed(format, own->pinned[side]) : buffers->given;
    buffers->device = place == PLACE_DEVICE ? buffers->given : image_packed(format, own->device[side]);
    return GSIG_OK;
}

static bool is_staged(const frame_buffers *buffers)
{
    return buffers->given.planes[0] != buffers->pinned.planes[0];
}

static bool crosses_bus(const frame_buffers *buffers)
{
    return buffers->pinned.planes[0] != buffers->device.planes[0];
}

/* The rows of a stage's input that a band covers. The stage past the last stands for the chain's output. */
static image_rows band_rows(const video_frame *frame, int band, int stage, const gsig_image *in, const gsig_image *out)
{
    const gsig_video *v = frame->video;
    const ptrdiff_t pitch = (ptrdiff_t)frame->step * (v->stages + 1);
    return (image_rows){ in, out, v->ready[band * pitch + stage], v->ready[(band + 1) * pitch + stage] };
}

/* One copy for each plane. */
static int describe_band(const void *user, transfer_step step, int band, row_copy copies[TRANSFER_MAX_COPIES])
{
    const video_frame *frame = user;
    const frame_buffers *in = &frame->sides[SIDE_IN], *out = &frame->sides[SIDE_OUT];
    const int last = frame->video->stages;
    const image_rows rows = step == STEP_STAGE_IN   ? band_rows(frame, band, 0, &in->given, &in->pinned)
                            : step == STEP_UPLOAD   ? band_rows(frame, band, 0, &in->pinned, &in->device)
                            : step == STEP_DOWNLOAD ? band_rows(frame, band, last, &out->device, &out->pinned)
                                                    : band_rows(frame, band, last, &out->pinned, &out->given);
    const pixel_layout *layout = pixel_layout_of(rows.in->pixels);
    const int planes = rows.begin < rows.end ? layout_planes(layout) : 0;
    for (int plane = 0; plane < planes; plane++) {
        int64_t size;
        gsig_image_plane_size(rows.in, plane, &size, &(int){ 0 });
        const int begin = subsampled(rows.begin, plane, layout->shift_y);
        const int64_t to_stride = rows.out->strides[plane], from_stride = rows.in->strides[plane];
        copies[plane] = (row_copy){ .to = (char *)rows.out->planes[plane] + begin * to_stride,
                                    .from = (const char *)rows.in->planes[plane] + begin * from_stride,
                                    .to_stride = to_stride,
                                    .from_stride = from_stride,
                                    .size = (size_t)size,
                                    .rows = subsampled(rows.end, plane, layout->shift_y) - begin };
    }
    return planes;
}

/* Each stage goes as far as its input allows, so no row is computed twice. */
static gsig_status compute_band(void *user, int band)
{
    const video_frame *frame = user;
    const gsig_video *v = frame->video;
    for (int i = 0; i < v->stages; i++) {
        gsig_op *stage = series_stage(v->chain, i);
        const image_rows rows = band_rows(frame, band, i + 1, i ? &v->between[i - 1] : &frame->sides[SIDE_IN].device,
                                          i < v->stages - 1 ? &v->between[i] : &frame->sides[SIDE_OUT].device);
        if (rows.begin < rows.end)
            TRY(stage->class->process_rows(stage, &rows));
    }
    return GSIG_OK;
}

gsig_status gsig_video_submit(gsig_video *v, const gsig_image *in, const gsig_image *out)
{
    if (v->submitted - v->finished == v->depth)
        return FAIL(GSIG_ERROR_INVALID, "the depth is %d, and that many frames are in flight; wait for one", v->depth);
    const int slot = (int)(v->submitted % v->depth);
    video_frame *frame = &v->frames[slot];
    frame->video = v;
    frame->submitted = clock_now();
    TRY(choose_buffers(v, slot, SIDE_IN, in));
    TRY(choose_buffers(v, slot, SIDE_OUT, out));
    if (images_overlap(&frame->sides[SIDE_IN].given, &frame->sides[SIDE_OUT].given))
        return FAIL(GSIG_ERROR_INVALID, "the input and the output overlap");

    transfer_job job = { .stage_in = is_staged(&frame->sides[SIDE_IN]),
                         .upload = crosses_bus(&frame->sides[SIDE_IN]),
                         .download = crosses_bus(&frame->sides[SIDE_OUT]),
                         .stage_out = is_staged(&frame->sides[SIDE_OUT]),
                         .describe = describe_band,
                         .compute = compute_band,
                         .user = frame };
    frame->step = v->whole_on_device && !job.upload && !job.download ? v->bands : 1;
    job.bands = v->bands / frame->step;

    v->ctx->backend->range_begin("gpusig frame");
    const gsig_status status = transfer_submit(&v->transfer, slot, &job);
    v->ctx->backend->range_end();
    if (status)
        transfer_sync(&v->transfer); /* so that the caller may free its images */
    v->submitted += !status;
    return status;
}

gsig_status gsig_video_wait(gsig_video *v)
{
    if (v->finished == v->submitted)
        return FAIL(GSIG_ERROR_INVALID, "no frame is in flight");
    const int slot = (int)(v->finished++ % v->depth);
    TRY(transfer_wait(&v->transfer, slot));
    const double total = clock_now() - v->frames[slot].submitted;
    double busy[TRANSFER_STREAMS] = { 0 };
    if (v->transfer.params.timed)
        TRY(transfer_add_times(&v->transfer, slot, busy));
    v->times = (gsig_video_times){
        .total = total, .upload = busy[STEP_UPLOAD], .kernels = busy[STEP_COMPUTE], .download = busy[STEP_DOWNLOAD]
    };
    return GSIG_OK;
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
