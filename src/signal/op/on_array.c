/* Runs an operator once, over a whole array. */
#include "signal/op/op.h"

#include <gpusig/array_arrange.h>

gsig_status op_stream_whole(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    gsig_block rest = *out;
    TRY(op_feed(op, in, &rest));
    while (rest.frames < rest.capacity) {
        rest = block_from(&rest, &op->out, rest.frames);
        TRY(gsig_op_drain(op, &rest));
        if (!rest.frames)
            return FAIL(GSIG_ERROR_DEVICE, "%s gave fewer frames than its format declares", op->class->info.name);
    }
    return GSIG_OK;
}

gsig_status op_run_whole(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    TRY(op->class->whole ? op->class->whole(op, in, out) : op_stream_whole(op, in, out));
    op->frames_in = in->frames; /* a later stage may count its outputs from these */
    return GSIG_OK;
}

gsig_status op_apply(const op_maker *maker, const gsig_array *x, int axis, double rate, gsig_array **result)
{
    array_block in, out = { 0 };
    gsig_op *op = NULL;
    *result = NULL;
    TRY(array_axis(x, &axis));
    TRY(array_as_block(x, axis, rate, &in));

    gsig_status status = maker->create(maker->user, &in.format, &op);
    if (!status && op->out.media != GSIG_MEDIA_SAMPLES)
        status = FAIL(GSIG_ERROR_UNSUPPORTED, "%s must give samples to be run on an array", op->class->info.name);
    if (!status && op->out.channels != op->in.channels)
        status = FAIL(GSIG_ERROR_UNSUPPORTED, "%s must keep the number of channels to be run on an array",
                      op->class->info.name);
    status = status ? status : array_block_like(&in, axis, &op->out, &out);
    if (!status && in.block.frames)
        status = op_run_whole(op, &in.block, &out.block);
    if (!status && maker->finish)
        status = maker->finish(maker->user, op);

    gsig_op_destroy(op);
    gsig_array_destroy(in.array);
    if (status)
        gsig_array_destroy(out.array);
    else
        *result = out.array;
    return status;
}

typedef struct class_call {
    gsig_context *ctx;
    const op_class *class;
    const void *params;
} class_call;

static gsig_status create_class(const void *user, const gsig_format *input, gsig_op **op)
{
    const class_call *call = user;
    return op_create(call->ctx, call->class, call->params, input, op);
}

/* Filters up to GSIG_MAX_CHANNELS rows from `first` on. The first slab allocates `all`. */
static gsig_status apply_to_slab(const op_maker *maker, const gsig_array *rows, int64_t first, double rate,
                                 gsig_array **all)
{
    const int64_t channels = rows->view.shape[0], count = MIN(channels - first, GSIG_MAX_CHANNELS);
    gsig_array *slab, *made;
    TRY(gsig_array_slice(rows, 0, first, count, 1, &slab));
    TRY(op_apply(maker, slab, 1, rate, &made));
    if (!first)
        TRY(gsig_array_empty(rows->ctx, made->view.dtype, 2, (int64_t[]){ channels, made->view.shape[1] }, all));
    TRY(gsig_array_slice(*all, 0, first, count, 1, &slab));
    TRY(gsig_array_copy(slab, made));
    gsig_array_destroy(made);
    return GSIG_OK;
}

static gsig_status apply_in_slabs(const op_maker *maker, const gsig_array *x, int axis, double rate,
                                  gsig_array **result)
{
    TRY(array_axis(x, &axis));
    strided shape = strided_without(x->view, axis);
    const int64_t channels = strided_size(&shape);
    if (channels <= GSIG_MAX_CHANNELS)
        return op_apply(maker, x, axis, rate, result);

    gsig_array *rows, *all;
    int64_t first = 0;
    TRY(gsig_array_moveaxis(x, axis, -1, &rows));
    TRY(gsig_array_reshape(rows, 2, (int64_t[]){ channels, x->view.shape[axis] }, &rows));
    do {
        TRY(apply_to_slab(maker, rows, first, rate, &all));
        first += GSIG_MAX_CHANNELS;
    } while (first < channels && gsig_array_size(all));
    shape = strided_with(shape, shape.ndim, all->view.shape[1], 0);
    TRY(gsig_array_reshape(all, shape.ndim, shape.shape, &all));
    return gsig_array_moveaxis(all, -1, axis, result);
}

gsig_status op_apply_class(const op_class *class, const void *params, const gsig_array *x, int axis, double rate,
                           gsig_array **result)
{
    *result = NULL;
    TRY(array_given(x));
    const class_call call = { x->ctx, class, params };
    const op_maker maker = { .create = create_class, .user = &call };
    RETURN_SCOPED(x, apply_in_slabs(&maker, x, axis, rate, result), result);
}
