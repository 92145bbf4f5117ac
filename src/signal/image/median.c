/* The operator median. */
#include "kernels/image/stencil.h"
#include "signal/image/image_op.h"

typedef struct median_params {
    size_t struct_size;
    int64_t size;
} median_params;

typedef struct median {
    gsig_op op;
    int size;
} median;

static gsig_status plan(gsig_op *op, const void *params)
{
    const int size = (int)((const median_params *)params)->size;
    if (size % 2 == 0)
        return FAIL(GSIG_ERROR_INVALID, "size is 3 or 5, not %d", size);
    ((median *)op)->size = size;
    op->halo = size / 2 * plane_span_y(op, 1);
    op->work = image_work(&op->in, size == 3 ? 0.4e-9 : 2.5e-9);
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    const median_job job = { image_pass_of(op, rows), ((const median *)op)->size };
    TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, stencil)->median(&job, op->ctx->queue)));
    return image_weight_by_alpha(
        op, rows, (alpha_job){ .filter = ALPHA_MEDIAN, .reach_x = job.size / 2, .reach_y = job.size / 2 });
}

static const option options[] = {
    OPTION(median_params, size, .type = GSIG_OPTION_INT, .min = 3, .max = 5,
           .help = "The side of the square, 3 or 5 samples in every plane"),
};

const op_class op_median = {
    IMAGE_OPERATOR("median", "Remove specks with a median"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(median_params){ sizeof(median_params), 3 },
    .size = sizeof(median),
    .plan = plan,
    .process_rows = process_rows,
    .by_field = true,
};
