/* Input gathers into a chunk, which is filtered forward and stored. The first drain filters the chunks backward, from
 * the last, and they are then handed out. */
#include "pipeline/chain/zero_phase.h"
#include "core/spill/chunk_store.h"
#include "signal/iir/forward_backward.h"

#include <complex.h>
#include <math.h>

#define CHUNK_SHARE 2 /* of a slice */

typedef struct zero_phase_setup {
    size_t struct_size;
    const cascade *sections;
    int64_t memory_limit;
} zero_phase_setup;

typedef struct zero_phase {
    gsig_op op;
    forward_backward filter;
    int64_t memory_limit;
    int64_t chunk; /* frames */
    void *work;    /* a chunk */
    history tail;
    chunk_store chunk_store;
} zero_phase;

static gsig_status plan(gsig_op *op, const void *params)
{
    const zero_phase_setup *setup = params;
    zero_phase *z = (zero_phase *)op;
    z->memory_limit = setup->memory_limit;
    z->filter = (forward_backward){ .padtype = GSIG_PAD_ODD, .padlen = GSIG_AUTO };
    TRY(forward_backward_plan(&z->filter, setup->sections->sos, setup->sections->n_sections, &op->in));
    op->out.dtype = dtype_of_results(op->in.dtype);
    op->latency = INFINITY;
    op->recursive = true;
    op->work = 2.5 * cascade_work(&z->filter.cascade);
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    (void)op, (void)frames;
    return 0;
}

static gsig_status start(gsig_op *op)
{
    zero_phase *z = (zero_phase *)op;
    const int64_t frame_size = (int64_t)gsig_format_frame_size(&op->out);
    const int64_t length = op->in.length == GSIG_UNKNOWN ? INT64_MAX : op->in.length;
    z->chunk = slice_frames(op->ctx, CHUNK_SHARE * (size_t)frame_size);
    z->chunk = MIN(z->chunk, MAX(length, 4096));
    z->chunk = MAX(MIN(z->chunk, z->memory_limit / frame_size), z->filter.padlen + 1);

    const int64_t size = z->chunk * frame_size;
    TRY(forward_backward_start(&z->filter, op->ctx, &op->in));
    TRY(history_start(&z->tail, op->ctx, op->out.dtype, op->out.channels, z->filter.padlen + 1));
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)size, &z->work));
    TRY(op->ctx->backend->zero(op->ctx->queue, z->work, (size_t)size));
    return chunk_store_start(&z->chunk_store, op->ctx, "zero phase", (size_t)size,
                             MIN(z->memory_limit / size, div_up(length, z->chunk)));
}

static gsig_status reset(gsig_op *op)
{
    zero_phase *z = (zero_phase *)op;
    z->tail.held = 0;
    chunk_store_clear(&z->chunk_store);
    return GSIG_OK;
}

static kernel_signal chunk_signal(const zero_phase *z, void *data)
{
    return block_signal(&GSIG_BLOCK(.data = data, .pitch = z->chunk), &z->op.out);
}

static kernel_signal shelved(const zero_phase *z, int64_t index)
{
    return chunk_signal(z, chunk_store_place(&z->chunk_store, index));
}

static gsig_status filter_forward(zero_phase *z, int64_t index, int64_t frames)
{
    const kernel_stream gathered = signal_alone(chunk_signal(z, z->work), frames);
    if (!index)
        TRY(forward_backward_begin(&z->filter, &gathered));
    TRY(cascade_run(&z->filter.cascade, gathered.now, shelved(z, index), frames));
    TRY(history_push(&z->tail, &gathered.now, frames));
    return chunk_store_keep(&z->chunk_store, index);
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    (void)out;
    zero_phase *z = (zero_phase *)op;
    for (int64_t done = 0, count; done < in->frames; done += count) {
        const int64_t position = op->frames_in + done, filled = position % z->chunk;
        count = MIN(in->frames - done, z->chunk - filled);
        TRY(signal_copy(op->ctx, signal_from(chunk_signal(z, z->work), filled),
                        signal_from(block_signal(in, &op->in), done), count));
        if (filled + count == z->chunk)
            TRY(filter_forward(z, position / z->chunk, z->chunk));
    }
    return GSIG_OK;
}

static gsig_status filter_backward(zero_phase *z, int64_t index, int64_t frames)
{
    gsig_context *ctx = z->op.ctx;
    TRY(chunk_store_fetch(&z->chunk_store, index));
    TRY(cascade_run(&z->filter.cascade, signal_reversed(shelved(z, index), frames),
                    signal_reversed(chunk_signal(z, z->work), frames), frames));
    TRY(ctx->backend->copy(ctx->queue, chunk_store_place(&z->chunk_store, index), z->work, z->chunk_store.chunk_size));
    return chunk_store_keep(&z->chunk_store, index);
}

static gsig_status turn(zero_phase *z)
{
    const int64_t total = z->op.frames_in, last = (total - 1) / z->chunk, last_frames = total - last * z->chunk;
    TRY(forward_backward_check_length(z->filter.padlen, total));
    if (last_frames < z->chunk)
        TRY(filter_forward(z, last, last_frames));
    const kernel_stream tail = history_stream(&z->tail, NULL, 0);
    TRY(forward_backward_turn(&z->filter, &tail, signal_from(shelved(z, last), last_frames - 1)));
    for (int64_t index = last; index >= 0; index--)
        TRY(filter_backward(z, index, index == last ? last_frames : z->chunk));
    return GSIG_OK;
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    zero_phase *z = (zero_phase *)op;
    if (op->frames_in && !op->draining)
        TRY(turn(z));
    const int64_t index = op->frames_out / z->chunk, given = op->frames_out % z->chunk;
    out->frames = MIN(MIN(op->frames_in - op->frames_out, z->chunk - given), out->capacity);
    if (!out->frames)
        return GSIG_OK;
    TRY(chunk_store_fetch(&z->chunk_store, index));
    return signal_copy(op->ctx, block_signal(out, &op->out), signal_from(shelved(z, index), given), out->frames);
}

static void respond(const gsig_op *op, tone *t)
{
    tone one_way = { .hz = t->hz, .gain = 1 };
    cascade_respond(&((const zero_phase *)op)->filter.cascade, op->in.rate, &one_way);
    t->gain *= one_way.gain * conj(one_way.gain);
}

static void destroy(gsig_op *op)
{
    zero_phase *z = (zero_phase *)op;
    forward_backward_destroy(&z->filter);
    history_destroy(&z->tail);
    chunk_store_destroy(&z->chunk_store);
    memory_free(op->ctx, MEMORY_DEVICE, z->work);
}

static const op_class op_zero_phase = {
    .info = { .name = "zero phase" },
    .defaults = &(zero_phase_setup){ .struct_size = sizeof(zero_phase_setup) },
    .size = sizeof(zero_phase),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .respond = respond,
    .destroy = destroy,
};

gsig_status zero_phase_create(const cascade *sections, int64_t memory_limit, const gsig_format *input, gsig_op **op)
{
    return op_create(NULL, &op_zero_phase, &(zero_phase_setup){ sizeof(zero_phase_setup), sections, memory_limit },
                     input, op);
}
