/* The operator equalize. */
#include "kernels/image/pixels.h"
#include "signal/image/image_op.h"

typedef struct equalize {
    gsig_op op;
    void *counts;
} equalize;

static gsig_status plan(gsig_op *op, const void *params)
{
    (void)params;
    op->halo = op->in.height;
    op->work = image_work(&op->in, 1.5e-9);
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    const size_t counts = (size_t)op_layout(op)->channels[0] * (size_t)(op_layout(op)->depth.peak + 1);
    return memory_alloc(op->ctx, MEMORY_DEVICE, counts * sizeof(uint32_t), &((equalize *)op)->counts);
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    const level_range luma = luma_range(&op->in);
    const equalize_job job = { image_pass_part(op, rows, 0, 1), ((equalize *)op)->counts, luma.zero,
                               luma.zero + luma.span, format_weights_by_alpha(&op->in) };
    TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, pixels)->equalize(&job, op->ctx->queue)));
    return image_copy_planes(op, rows, 1);
}

static void destroy(gsig_op *op)
{
    memory_free(op->ctx, MEMORY_DEVICE, ((equalize *)op)->counts);
}

const op_class op_equalize = {
    IMAGE_OPERATOR("equalize", "Spread each frame's levels evenly; on YUV, those of the luma"),
    .defaults = &(size_t){ sizeof(size_t) },
    .size = sizeof(equalize),
    .plan = plan,
    .start = start,
    .process_rows = process_rows,
    .destroy = destroy,
};
