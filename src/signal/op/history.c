#include "signal/op/history.h"

#define SLICE_BYTES_PER_PROCESSOR ((int64_t)1 << 20)
#define MAX_SLICE_BYTES           ((int64_t)16 << 20)

gsig_status history_start(history *h, gsig_context *ctx, gsig_dtype dtype, int channels, int64_t size)
{
    *h = (history){ .ctx = ctx, .size = size, .room = size };
    TRY(signal_alloc(ctx, dtype, channels, 2 * size, &h->memory));
    h->kept = signal_from(h->memory, size);
    return GSIG_OK;
}

void history_destroy(history *h)
{
    memory_free(h->ctx, MEMORY_DEVICE, h->memory.data);
}

kernel_stream history_stream(const history *h, const kernel_signal *block, int64_t frames)
{
    return (kernel_stream){
        .past = h->kept, .now = block ? *block : h->kept, .begin = -h->held, .end = block ? frames : 0
    };
}

gsig_status history_push(history *h, const kernel_signal *block, int64_t frames)
{
    const bool appends = frames < h->size && frames <= h->room;
    const int64_t held = MIN(h->held + frames, h->size), count = appends ? frames : held;
    const kernel_signal next = appends ? signal_from(h->kept, frames) : signal_from(h->memory, h->size);
    TRY(signal_convert(h->ctx, &(convert_job){ .in = history_stream(h, block, frames),
                                               .out = signal_from(next, -count),
                                               .first = frames - count,
                                               .count = count,
                                               .gain = 1 }));
    h->kept = next;
    h->held = held;
    h->room = appends ? h->room - frames : h->size;
    return GSIG_OK;
}

gsig_status signal_alloc(gsig_context *ctx, gsig_dtype dtype, int channels, int64_t frames, kernel_signal *signal)
{
    size_t size;
    *signal = signal_planar(NULL, dtype, channels, frames);
    if (__builtin_mul_overflow(frames, (size_t)channels * gsig_dtype_size(dtype), &size))
        return fail_memory();
    return memory_alloc(ctx, MEMORY_DEVICE, size, &signal->data);
}

static gsig_status alloc_doubles(gsig_context *ctx, const kernel_signal *like, int64_t frames, kernel_signal *doubles)
{
    return signal_alloc(ctx, dtype_floating(true, dtype_is_complex(like->dtype)), like->channels, frames, doubles);
}

gsig_status signal_download(gsig_context *ctx, double *to, const kernel_stream *from, int64_t first, int64_t frames)
{
    convert_job job = { .in = *from, .first = first, .count = frames, .gain = 1 };
    TRY(alloc_doubles(ctx, &from->now, frames, &job.out));
    const size_t size = sizeof(double) * (size_t)(signal_lanes(&job.out) * frames);
    gsig_status status = signal_convert(ctx, &job);
    status = status ? status : ctx->backend->copy(ctx->queue, to, job.out.data, size);
    memory_free(ctx, MEMORY_DEVICE, job.out.data);
    return status ? status : ctx->backend->stream_sync(ctx->queue);
}

gsig_status signal_upload(gsig_context *ctx, kernel_signal to, const double *from, int64_t frames)
{
    kernel_signal doubles;
    TRY(alloc_doubles(ctx, &to, frames, &doubles));
    gsig_status status = memory_upload(ctx, doubles.data, from, sizeof(double) * (size_t)(signal_lanes(&to) * frames));
    status = status ? status : signal_copy(ctx, to, doubles, frames);
    memory_free(ctx, MEMORY_DEVICE, doubles.data);
    return status;
}

int64_t slice_frames(const gsig_context *ctx, size_t frame_size)
{
    return div_up(MIN(SLICE_BYTES_PER_PROCESSOR * ctx->queue->processors, MAX_SLICE_BYTES), (int64_t)frame_size);
}
