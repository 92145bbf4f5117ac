#include "signal/smooth/sliding.h"

#define MIN_SLICE 4096 /* frames, however short the stream claims to be */

/* Frames that a window has after its centre. */
static int64_t delay_of(const sliding *s)
{
    return (s->size - 1) / 2;
}

gsig_status sliding_plan(sliding *s)
{
    gsig_op *op = &s->op;
    if (dtype_is_complex(op->in.dtype))
        return FAIL(GSIG_ERROR_INVALID, "takes real samples, not %s", gsig_dtype_name(op->in.dtype));
    op->out.dtype = dtype_of_results(op->in.dtype);
    op->latency = (double)delay_of(s) / op->in.rate;
    op->work = (2e-9 + (s->is_median ? 0.8e-9 : 0.3e-9) * (double)s->size) * op->in.channels;
    return GSIG_OK;
}

gsig_status sliding_start(gsig_op *op)
{
    sliding *s = (sliding *)op;
    op->efficient_block = HISTORY_BLOCK;
    TRY(history_start(&s->history, op->ctx, op->in.dtype, op->in.channels, s->size - 1));
    if (s->is_median && s->size > 1 && s->size <= RUNNING_MEDIAN_MOST &&
        CONTEXT_KERNELS(op->ctx, neighbours)->running_median)
        return GSIG_OK;

    s->slice = MAX(slice_frames(op->ctx, gsig_format_frame_size(&op->out)), s->size);
    if (op->in.length != GSIG_UNKNOWN)
        s->slice = MIN(s->slice, MAX(op->in.length, MIN_SLICE));
    TRY(signal_alloc(op->ctx, op->out.dtype, op->out.channels, s->slice + s->size - 1, &s->staged));
    if (s->is_median)
        return GSIG_OK;
    const float narrow = (float)s->noise;
    return memory_from_host(op->ctx, dtype_is_double(op->out.dtype) ? (const void *)&s->noise : &narrow,
                            gsig_dtype_size(op->out.dtype), &s->operand);
}

gsig_status sliding_reset(gsig_op *op)
{
    sliding *s = (sliding *)op;
    s->history.held = s->position = 0;
    return GSIG_OK;
}

/* Gives the outputs of the `count` windows that end at frames `first` and on. */
static gsig_status filter(const sliding *s, const kernel_stream *in, int64_t first, int64_t count, kernel_signal out)
{
    gsig_context *ctx = s->op.ctx;
    const neighbours_kernels *kernels = CONTEXT_KERNELS(ctx, neighbours);
    if (!s->staged.data)
        return context_check(
            ctx, kernels->running_median(&(running_median_job){ *in, out, first, count, (int)s->size }, ctx->queue));

    const int64_t reach = s->size - 1;
    for (int64_t done = 0; done < count; done += s->slice) {
        const neighbours_job job = { .dtype = out.dtype,
                                     .in = s->staged.data,
                                     .out = signal_from(out, done).data,
                                     .images = 1,
                                     .height = out.channels,
                                     .width = MIN(count - done, s->slice),
                                     .size = { 1, s->size },
                                     .in_pitch = s->staged.channel_stride,
                                     .out_pitch = out.channel_stride,
                                     .out_step = out.frame_stride,
                                     .operand = s->operand };
        TRY(signal_convert(
            ctx,
            &(convert_job){
                .in = *in, .out = s->staged, .first = first + done - reach, .count = job.width + reach, .gain = 1 }));
        TRY(windows_run(ctx, s->is_median ? kernels->median : kernels->wiener, &job));
    }
    return GSIG_OK;
}

static int64_t still_to_drop(const sliding *s)
{
    return MAX(delay_of(s) - s->position, 0);
}

/* A NULL `in` is silence. */
static gsig_status advance(sliding *s, const kernel_signal *in, int64_t frames, gsig_block *out)
{
    const int64_t skip = MIN(still_to_drop(s), frames);
    const kernel_stream stream = history_stream(&s->history, in, frames);
    out->frames = frames - skip;
    if (out->frames)
        TRY(filter(s, &stream, skip, out->frames, block_signal(out, &s->op.out)));
    s->position += frames;
    return history_push(&s->history, in, frames);
}

gsig_status sliding_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const kernel_signal signal = block_signal(in, &op->in);
    return advance((sliding *)op, &signal, in->frames, out);
}

gsig_status sliding_drain(gsig_op *op, gsig_block *out)
{
    sliding *s = (sliding *)op;
    const int64_t left = op->frames_in - op->frames_out;
    return left ? advance(s, NULL, still_to_drop(s) + MIN(left, out->capacity), out) : GSIG_OK;
}

gsig_status sliding_whole(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    const sliding *s = (const sliding *)op;
    const kernel_signal signal = block_signal(in, &op->in);
    const kernel_stream stream = history_stream(&s->history, &signal, in->frames);
    return filter(s, &stream, delay_of(s), in->frames, block_signal(out, &op->out));
}

void sliding_destroy(gsig_op *op)
{
    sliding *s = (sliding *)op;
    history_destroy(&s->history);
    memory_free(op->ctx, MEMORY_DEVICE, s->staged.data);
    memory_free(op->ctx, MEMORY_DEVICE, s->operand);
}
