/* The operator denoise: a running mean of each sample, which forgets the past where the picture moves. */
#include "kernels/image/stencil.h"
#include "signal/image/image_op.h"

#include <math.h>

typedef struct denoise_params {
    size_t struct_size;
    double strength, threshold;
} denoise_params;

typedef struct denoise {
    gsig_op op;
    float strength, scale;
    void *means[2][IMAGE_PLANES]; /* unrounded; frames write to each set in turn */
    int64_t frames;
} denoise;

static gsig_status plan(gsig_op *op, const void *params)
{
    const denoise_params *p = params;
    denoise *d = (denoise *)op;
    d->strength = (float)p->strength;
    d->scale = (float)(sqrt(M_LOG2E) / (9 * pow(image_levels(op, p->threshold), 2)));
    op->halo = plane_span_y(op, 1);
    op->work = image_work(&op->in, 2e-9);
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    for (int i = 0; i < 2 * layout_planes(op_layout(op)); i++) {
        const kernel_plane plane = format_plane(op, &op->in, i / 2);
        const size_t size = (size_t)plane_samples(&plane) * (size_t)plane.height * sizeof(float);
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, size, &((denoise *)op)->means[i % 2][i / 2]));
    }
    return GSIG_OK;
}

static gsig_status reset(gsig_op *op)
{
    ((denoise *)op)->frames = 0;
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    denoise *d = (denoise *)op;
    denoise_job job = { image_pass_of(op, rows), .strength = d->strength, .scale = d->scale };
    for (int i = 0; i < job.pass.count; i++) {
        job.before[i] = d->frames ? d->means[(d->frames - 1) % 2][i] : NULL;
        job.after[i] = d->means[d->frames % 2][i];
    }
    d->frames += job.pass.planes[0].end == job.pass.planes[0].out.height;
    TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, stencil)->denoise(&job, op->ctx->queue)));
    const alpha_job weighted = { .filter = ALPHA_DENOISE,
                                 .reach_x = 1,
                                 .reach_y = 1,
                                 .denoise = { job.before[0], job.after[0], job.strength, job.scale } };
    return job.before[0] ? image_weight_by_alpha(op, rows, weighted) : GSIG_OK;
}

static void destroy(gsig_op *op)
{
    for (int i = 0; i < 2 * IMAGE_PLANES; i++)
        memory_free(op->ctx, MEMORY_DEVICE, ((denoise *)op)->means[i % 2][i / 2]);
}

static const option options[] = {
    OPTION(denoise_params, strength, .type = GSIG_OPTION_REAL, .max = 0.99,
           .help = "The share of the past that is kept where nothing moves"),
    OPTION(denoise_params, threshold, .type = GSIG_OPTION_REAL, .min = 0.1, .max = 255,
           .help = "The change that counts as motion, in 255ths of the full scale; about twice the noise"),
};

const op_class op_denoise = {
    IMAGE_OPERATOR("denoise", "Average over time where nothing moves; no frame is held back"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(denoise_params){ sizeof(denoise_params), .strength = 0.8, .threshold = 12 },
    .size = sizeof(denoise),
    .plan = plan,
    .start = start,
    .reset = reset,
    .process_rows = process_rows,
    .by_field = true,
    .destroy = destroy,
};
