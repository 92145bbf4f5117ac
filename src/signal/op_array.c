/* A call on an array: an operator, run once. */
#include "signal/op.h"

static gsig_status run_once(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    gsig_block rest = *out;
    TRY(op_feed(op, in, &rest));
    while (rest.frames < rest.capacity) {
        rest = block_from(&rest, &op->out, rest.frames);
        TRY(gsig_op_drain(op, &rest));
        if (!rest.frames)
            return FAIL(GSIG_ERROR_DEVICE, "%s gave less than it should", op->class->info.name);
    }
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
    status = status ? status : array_block_like(&in, axis, &op->out, &out);
    if (!status && in.block.frames)
        status = run_once(op, &in.block, &out.block);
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

gsig_status op_apply_class(const op_class *class, const void *params, const gsig_array *x, int axis, double rate,
                           gsig_array **result)
{
    const class_call call = { x->ctx, class, params };
    return op_apply(&(op_maker){ .create = create_class, .user = &call }, x, axis, rate, result);
}
