/* The operator bilateral. */
#include "kernels/image/stencil.h"
#include "signal/image/image_op.h"

#include <math.h>

#define TRUNCATE  2 /* the Gaussian is cut off at this many sigmas */
#define MAX_SIGMA 16

_Static_assert(2 * TRUNCATE * MAX_SIGMA < STENCIL_MAX_SIDE, "the window must fit");

typedef struct bilateral_params {
    size_t struct_size;
    double sigma, range;
} bilateral_params;

typedef struct bilateral {
    gsig_op op;
    bilateral_job job;
} bilateral;

/* The factor k for which a Gaussian is 2^(-k x^2). */
static float falloff(double sigma)
{
    return (float)(M_LOG2E / (2 * sigma * sigma));
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const bilateral_params *p = params;
    bilateral_job *job = &((bilateral *)op)->job;
    job->range = falloff(image_levels(op, p->range));
    for (int i = 0; i < layout_planes(op_layout(op)); i++) {
        const double across = p->sigma / plane_span_x(op, i), down = p->sigma / plane_span_y(op, i);
        job->planes[i].radius_x = (int)ceil(TRUNCATE * across);
        job->planes[i].radius_y = (int)ceil(TRUNCATE * down);
        job->planes[i].across = falloff(across);
        job->planes[i].down = falloff(down);
        op->halo = MAX(op->halo, job->planes[i].radius_y * plane_span_y(op, i));
    }
    op->work = image_work(&op->in, 0.4e-9 * pow(2 * job->planes[0].radius_x + 1, 2));
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    bilateral_job *job = &((bilateral *)op)->job;
    job->pass = image_pass_of(op, rows);
    TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, stencil)->bilateral(job, op->ctx->queue)));
    return image_weight_by_alpha(op, rows,
                                 (alpha_job){ .filter = ALPHA_BILATERAL,
                                              .reach_x = job->planes[0].radius_x,
                                              .reach_y = job->planes[0].radius_y,
                                              .bilateral = { job->planes[0].across, job->range } });
}

static const option options[] = {
    OPTION(bilateral_params, sigma, .type = GSIG_OPTION_REAL, .min = 0.1, .max = MAX_SIGMA,
           .help = "Of the Gaussian over distance, in pixels"),
    OPTION(bilateral_params, range, .type = GSIG_OPTION_REAL, .min = 0.1, .max = 1000,
           .help = "Of the Gaussian over difference, in 255ths of the full scale"),
};

const op_class op_bilateral = {
    IMAGE_OPERATOR("bilateral", "Smooth, but not across edges"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(bilateral_params){ sizeof(bilateral_params), .sigma = 2, .range = 20 },
    .size = sizeof(bilateral),
    .plan = plan,
    .process_rows = process_rows,
    .by_field = true,
};
