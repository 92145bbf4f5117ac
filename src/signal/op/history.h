/* The last frames of a stream, kept on the device so that a kernel can read across the start of the next block.
 * Short blocks are appended, and the frames move back only when the room is used up, so a push costs about a block. */
#ifndef SIGNAL_OP_HISTORY_H
#define SIGNAL_OP_HISTORY_H

#include "core/context.h"
#include "kernels/filter/samples.h"

/* Frames in a block below which fetching the history of each channel takes much of the time. */
#define HISTORY_BLOCK ((int64_t)256)

typedef struct history {
    gsig_context *ctx;
    kernel_signal memory; /* 2 * size frames */
    kernel_signal kept;   /* points past the newest frame, which has at least `size` frames of memory up to it */
    int64_t size, held;
    int64_t room; /* frames of memory from `kept` on */
} history;

gsig_status history_start(history *h, gsig_context *ctx, gsig_dtype dtype, int channels, int64_t size);
void history_destroy(history *h);

/* A view of the block and the history before it. A NULL block is silence, of any length. */
kernel_stream history_stream(const history *h, const kernel_signal *block, int64_t frames);
gsig_status history_push(history *h, const kernel_signal *block, int64_t frames);

static inline gsig_status signal_convert(gsig_context *ctx, const convert_job *job)
{
    return job->count ? context_check(ctx, CONTEXT_KERNELS(ctx, samples)->convert(job, ctx->queue)) : GSIG_OK;
}

static inline gsig_status signal_copy(gsig_context *ctx, kernel_signal to, kernel_signal from, int64_t frames)
{
    return signal_convert(ctx,
                          &(convert_job){ .in = signal_alone(from, frames), .out = to, .count = frames, .gain = 1 });
}

/* Allocates a planar signal with no padding between the channels. The caller frees `data`. */
gsig_status signal_alloc(gsig_context *ctx, gsig_dtype dtype, int channels, int64_t frames, kernel_signal *signal);

/* Copy to and from (channels, frames) doubles on the host, with two for a complex value. Both wait for the stream. */
gsig_status signal_download(gsig_context *ctx, double *to, const kernel_stream *from, int64_t first, int64_t frames);
gsig_status signal_upload(gsig_context *ctx, kernel_signal to, const double *from, int64_t frames);

/* How many frames of this size to work on at once, so that a few buffers of them stay in the device's cache. */
int64_t slice_frames(const gsig_context *ctx, size_t frame_size);

#endif
