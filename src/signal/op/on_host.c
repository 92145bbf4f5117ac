/* Operators on blocks in host memory. */
#include "core/format.h"
#include "signal/op/op.h"

#include <string.h>

/* Up to this many bytes, a kernel reads or writes pinned memory sooner than a copy could be started. */
#define MAX_DIRECT_BYTES ((size_t)32 << 10)

void op_staging_free(gsig_context *ctx, op_staging *staging)
{
    memory_free(ctx, MEMORY_PINNED, staging->pinned);
    memory_free(ctx, MEMORY_DEVICE, staging->device);
    *staging = (op_staging){ 0 };
}

/* A dense block of `frames` for the device to use. */
static gsig_status stage(gsig_context *ctx, op_staging *staging, const gsig_format *format, int64_t frames,
                         gsig_block *block)
{
    const size_t size = (size_t)frames * gsig_format_frame_size(format);
    if (size > staging->size) {
        const size_t grown = MAX(size, MAX(2 * staging->size, MAX_DIRECT_BYTES));
        op_staging_free(ctx, staging);
        TRY(memory_alloc(ctx, MEMORY_PINNED, grown, &staging->pinned));
        TRY(memory_alloc(ctx, MEMORY_DEVICE, grown, &staging->device));
        staging->size = grown;
    }
    *block = GSIG_BLOCK(.data = size > MAX_DIRECT_BYTES ? staging->device : staging->pinned, .capacity = frames,
                        .pitch = frames);
    return GSIG_OK;
}

static void copy_frames(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, const gsig_format *format,
                        int64_t frames)
{
    const bool planar = format->layout == GSIG_PLANAR;
    const size_t unit = planar ? gsig_dtype_size(format->dtype) : gsig_format_frame_size(format);
    for (size_t c = 0; frames && c < (planar ? (size_t)format->channels : 1); c++)
        memcpy((char *)to + c * (size_t)to_pitch * unit, (const char *)from + c * (size_t)from_pitch * unit,
               (size_t)frames * unit);
}

static gsig_status send(gsig_op *op, const gsig_block *in, gsig_block *staged)
{
    op_staging *staging = &op->staging[0];
    TRY(stage(op->ctx, staging, &op->in, in->frames, staged));
    staged->frames = in->frames;
    staged->time = in->time;
    copy_frames(staging->pinned, in->frames, in->data, in->pitch, &op->in, in->frames);
    if (staged->data == staging->pinned)
        return GSIG_OK;
    return op->ctx->backend->copy(op->ctx->queue, staged->data, staging->pinned,
                                  (size_t)in->frames * gsig_format_frame_size(&op->in));
}

static gsig_status fetch(const gsig_op *op, const gsig_block *staged)
{
    const int64_t frames = op->out.layout == GSIG_PLANAR ? staged->capacity : staged->frames;
    if (!staged->frames || staged->data == op->staging[1].pinned)
        return GSIG_OK;
    return op->ctx->backend->copy(op->ctx->queue, op->staging[1].pinned, staged->data,
                                  (size_t)frames * gsig_format_frame_size(&op->out));
}

static gsig_status queue_staged(gsig_op *op, const gsig_block *in, const gsig_block *out, gsig_block *result)
{
    gsig_block staged;
    TRY(block_check_empty(out, &op->out));
    if (in) {
        TRY(block_check_full(in, &op->in));
        TRY(block_check_apart(op, in, out)); /* as on the CPU */
        TRY(send(op, in, &staged));
    }
    const int64_t most =
        in ? gsig_op_max_output(op, in->frames) : div_up((int64_t)1 << 20, (int64_t)gsig_format_frame_size(&op->out));
    TRY(stage(op->ctx, &op->staging[1], &op->out, MIN(out->capacity, most), result));
    TRY(in ? gsig_op_process(op, &staged, result) : gsig_op_drain(op, result));
    return fetch(op, result);
}

/* A NULL `in` drains. */
static gsig_status run(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    TRY(op_check_started(op));
    const bool shares_memory = op->ctx->device->kind == GSIG_DEVICE_CPU;
    gsig_block result;
    const gsig_status status = !shares_memory ? queue_staged(op, in, out, &result)
                               : in           ? gsig_op_process(op, in, out)
                                              : gsig_op_drain(op, out);
    const gsig_status waited = op->ctx->backend->stream_sync(op->ctx->queue);
    if (status || waited || shares_memory)
        return status ? status : waited;
    copy_frames(out->data, out->pitch, op->staging[1].pinned, result.pitch, &op->out, result.frames);
    out->frames = result.frames;
    out->time = result.time;
    return GSIG_OK;
}

gsig_status gsig_op_process_host(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    return in ? run(op, in, out) : block_check_full(in, &op->in);
}

gsig_status gsig_op_drain_host(gsig_op *op, gsig_block *out)
{
    return run(op, NULL, out);
}
