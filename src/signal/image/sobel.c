/* The operator sobel. */
#include "kernels/image/stencil.h"
#include "signal/image/image_op.h"

typedef struct sobel_params {
    size_t struct_size;
    double gain;
} sobel_params;

typedef struct sobel {
    gsig_op op;
    float gain;
} sobel;

static gsig_status plan(gsig_op *op, const void *params)
{
    ((sobel *)op)->gain = (float)((const sobel_params *)params)->gain;
    op->halo = 1;
    op->work = image_work(&op->in, 0.6e-9);
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    const sobel_job job = { image_pass_of(op, rows), ((const sobel *)op)->gain };
    TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, stencil)->sobel(&job, op->ctx->queue)));
    return image_weight_by_alpha(op, rows,
                                 (alpha_job){ .filter = ALPHA_SOBEL, .reach_x = 1, .reach_y = 1, .gain = job.gain });
}

static const option options[] = {
    OPTION(sobel_params, gain, .type = GSIG_OPTION_REAL, .max = 1000, .help = "Multiplies the gradient's size"),
};

const op_class op_sobel = {
    IMAGE_OPERATOR("sobel", "Show edges; on YUV, those of the luma, in grey"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(sobel_params){ sizeof(sobel_params), 1 },
    .size = sizeof(sobel),
    .plan = plan,
    .process_rows = process_rows,
    .by_field = true,
};
