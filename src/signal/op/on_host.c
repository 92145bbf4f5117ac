/* Runs an operator on blocks in host memory, one block at a time. */
#include "core/format.h"
#include "core/transfer.h"
#include "signal/op/op.h"

/* Up to this many bytes, a kernel reads or writes pinned memory sooner than a copy could be started. */
#define MAX_DIRECT_BYTES ((size_t)32 << 10)
#define MAX_DRAIN_BYTES  ((int64_t)1 << 20) /* that one call stages */

typedef struct host_call {
    gsig_op *op;
    const gsig_block *in; /* NULL to drain */
    gsig_block *out;
    gsig_block staged[2]; /* dense blocks for the kernels, by side */
} host_call;

static int describe_frames(row_copy *copy, const gsig_block *to, const gsig_block *from, const gsig_format *format,
                           int64_t frames)
{
    if (!format_is_planar(format))
        return transfer_dense_copy(copy, to->data, from->data, (size_t)frames * gsig_format_frame_size(format));
    const int64_t size = (int64_t)gsig_dtype_size(format->dtype);
    *copy = (row_copy){ to->data,        from->data, to->pitch * size, from->pitch * size, (size_t)(frames * size),
                        format->channels };
    return frames != 0;
}

static int describe(const void *user, transfer_step step, int band, row_copy copies[TRANSFER_MAX_COPIES])
{
    (void)band;
    const host_call *call = user;
    const gsig_op *op = call->op;
    const int side = step == STEP_STAGE_IN || step == STEP_UPLOAD ? SIDE_IN : SIDE_OUT;
    const gsig_block *staged = &call->staged[side];
    gsig_block pinned = *staged;
    pinned.data = op->transfer->slots->pinned[side];
    if (step == STEP_STAGE_IN)
        return describe_frames(copies, &pinned, call->in, &op->in, staged->frames);
    if (step == STEP_UPLOAD)
        return describe_frames(copies, staged, &pinned, &op->in, staged->frames);
    if (step == STEP_STAGE_OUT)
        return describe_frames(copies, call->out, &pinned, &op->out, staged->frames);
    /* Whole planes make one dense copy, which is faster than a row for each channel. */
    const bool whole = op->out.layout == GSIG_PLANAR && staged->frames;
    return describe_frames(copies, &pinned, staged, &op->out, whole ? staged->capacity : staged->frames);
}

static gsig_status compute(void *user, int band)
{
    (void)band;
    host_call *call = user;
    gsig_block *out = &call->staged[SIDE_OUT];
    return call->in ? gsig_op_process(call->op, &call->staged[SIDE_IN], out) : gsig_op_drain(call->op, out);
}

/* The buffers at least double when they grow. */
static gsig_status reserve(gsig_op *op, const size_t sizes[2])
{
    if (!op->transfer) {
        transfer *t = malloc(sizeof(*t));
        TRY(t ? GSIG_OK : fail_memory());
        const gsig_status status = transfer_open(t, op->ctx, &(transfer_params){ .slots = 1, .bands = 1 });
        op->transfer = t;
        if (status) {
            op_free_transfer(op);
            return status;
        }
    }
    const size_t *held = op->transfer->sizes;
    size_t grown[2];
    for (int side = SIDE_IN; side <= SIDE_OUT; side++)
        grown[side] = MAX(sizes[side] > held[side] ? MAX(sizes[side], 2 * held[side]) : held[side], MAX_DIRECT_BYTES);
    return memcmp(grown, held, sizeof(grown)) ? transfer_allocate(op->transfer, grown, (bool[]){ true, true })
                                              : GSIG_OK;
}

void op_free_transfer(gsig_op *op)
{
    if (op->transfer)
        transfer_close(op->transfer);
    free(op->transfer);
    op->transfer = NULL;
}

static gsig_status run_on_gpu(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    TRY(block_check_empty(out, &op->out));
    if (in) {
        TRY(block_check_full(in, &op->in));
        TRY(block_check_apart(op, in, out)); /* refused here too, as on the CPU */
    }
    const size_t frame_sizes[] = { gsig_format_frame_size(&op->in), gsig_format_frame_size(&op->out) };
    const int64_t most =
        in ? gsig_op_max_output(op, in->frames) : div_up(MAX_DRAIN_BYTES, (int64_t)frame_sizes[SIDE_OUT]);
    const int64_t frames[] = { in ? in->frames : 0, MIN(out->capacity, most) };
    const size_t sizes[] = { (size_t)frames[SIDE_IN] * frame_sizes[SIDE_IN],
                             (size_t)frames[SIDE_OUT] * frame_sizes[SIDE_OUT] };
    TRY(reserve(op, sizes));

    host_call call = { .op = op, .in = in, .out = out };
    const transfer_slot *slot = op->transfer->slots;
    for (int side = SIDE_IN; side <= SIDE_OUT; side++)
        call.staged[side] = GSIG_BLOCK(.data = sizes[side] > MAX_DIRECT_BYTES ? slot->device[side] : slot->pinned[side],
                                       .capacity = frames[side], .pitch = frames[side]);
    call.staged[SIDE_IN].frames = frames[SIDE_IN];
    call.staged[SIDE_IN].time = in ? in->time : 0;

    const transfer_job job = { .bands = 1,
                               .stage_in = in,
                               .upload = sizes[SIDE_IN] > MAX_DIRECT_BYTES,
                               .download = sizes[SIDE_OUT] > MAX_DIRECT_BYTES,
                               .stage_out = true,
                               .describe = describe,
                               .compute = compute,
                               .user = &call };
    const gsig_status status = transfer_submit(op->transfer, 0, &job);
    if (status) {
        transfer_sync(op->transfer);
        return status;
    }
    TRY(transfer_wait(op->transfer, 0));
    out->frames = call.staged[SIDE_OUT].frames;
    out->time = call.staged[SIDE_OUT].time;
    return GSIG_OK;
}

/* A NULL `in` drains. */
static gsig_status run(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    TRY(op_check_started(op));
    if (op->ctx->device->kind != GSIG_DEVICE_CPU)
        return run_on_gpu(op, in, out);
    const gsig_status status = in ? gsig_op_process(op, in, out) : gsig_op_drain(op, out);
    const gsig_status waited = op->ctx->backend->stream_sync(op->ctx->queue);
    return status ? status : waited;
}

gsig_status gsig_op_process_host(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    return in ? run(op, in, out) : block_check_full(in, &op->in);
}

gsig_status gsig_op_drain_host(gsig_op *op, gsig_block *out)
{
    return run(op, NULL, out);
}
