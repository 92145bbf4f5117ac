/* Convolution with any kernel. For a large one, the rows of a padded plane are laid end to end, and so are the kernel's
 * at the same pitch: that makes it one long FIR filter, which goes through transforms. */
#include "kernels/image/pixels.h"
#include "kernels/image/stencil.h"
#include "signal/fir/convolver.h"
#include "signal/image/image_op.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MAX_SIDE   1024
#define MAX_DIRECT 400 /* the most weights that are applied directly */

enum { COVERAGE = 2 }; /* the index of the filter that weighting by alpha adds */

typedef struct convolve {
    gsig_op op;
    double *weights;
    convolve_job job;
    int planes; /* how many planes are filtered */
    bool direct;
    double sum, size;     /* of the weights, and of their magnitudes */
    convolver filters[3]; /* for the first plane; for the others; and of the weights' magnitudes, for alpha */
    void *unfolded[3];    /* the input, the output, and the output of the alpha filter */
} convolve;

static gsig_status take_weights(convolve *c, const convolve_setup *s)
{
    const int64_t count = s->rows * s->columns;
    double sum = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += s->weights[i];
        size += fabs(s->weights[i]);
    }
    if (!(size < 1e20))
        return FAIL(GSIG_ERROR_INVALID, "the kernel has a weight that is not finite, or is absurdly large");
    if (s->normalize && fabs(sum) <= 1e-12 * size)
        return FAIL(GSIG_ERROR_INVALID, "the kernel sums to 0, so it cannot be normalized");
    c->weights = malloc((size_t)count * sizeof(double));
    if (!c->weights)
        return fail_memory();
    const double divisor = s->normalize ? sum : 1;
    for (int64_t i = 0; i < count; i++)
        c->weights[i] = s->weights[i] / divisor;
    c->sum = sum / divisor;
    c->size = size / fabs(divisor);
    return GSIG_OK;
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const convolve_setup *s = params;
    convolve *c = (convolve *)op;
    if (MAX(s->rows, s->columns) > MAX_SIDE)
        return FAIL(GSIG_ERROR_INVALID, "the kernel has %" PRId64 " rows of %" PRId64 "; the most is %d each way",
                    s->rows, s->columns, MAX_SIDE);
    TRY(take_weights(c, s));

    /* Chroma is filtered about its neutral level. */
    const float middle = (float)depth_middle(op_layout(op)->depth);
    c->job = (convolve_job){ .rows = (int)s->rows,
                             .columns = (int)s->columns,
                             .offsets = { (float)(middle * c->sum + image_levels(op, s->bias)), middle, middle } };
    c->planes = s->luma ? 1 : layout_planes(op_layout(op));
    c->direct = s->rows * s->columns <= MAX_DIRECT && s->columns < STENCIL_MAX_SIDE;
    op->halo = c->direct ? c->job.rows / 2 * plane_span_y(op, 1) : op->in.height;
    op->work = image_work(&op->in, c->direct ? 0.4e-9 + 0.06e-9 * (double)(s->rows * s->columns) : 25e-9);
    return GSIG_OK;
}

static gsig_status start_direct(convolve *c)
{
    float weights[MAX_DIRECT];
    const int count = c->job.rows * c->job.columns;
    for (int i = 0; i < count; i++)
        weights[i] = (float)c->weights[i];
    void *device = NULL;
    const gsig_status status = memory_from_host(c->op.ctx, weights, (size_t)count * sizeof(float), &device);
    c->job.weights = device;
    return status;
}

static unfold_job unfolding(const convolve *c, kernel_plane plane)
{
    return (unfold_job){ .pitch = plane.width + c->job.columns - 1,
                         .rows = plane.height + c->job.rows - 1,
                         .left = (c->job.columns - 1) / 2,
                         .top = (c->job.rows - 1) / 2,
                         .offset = (float)-depth_middle(op_layout(&c->op)->depth),
                         .coverage = c->unfolded[COVERAGE],
                         .sum = (float)c->sum };
}

static gsig_status start_filter(convolve *c, int index)
{
    const bool covers = index == COVERAGE;
    const kernel_plane plane = format_plane(&c->op, &c->op.in, covers ? 0 : index);
    const int64_t pitch = unfolding(c, plane).pitch;
    convolver *filter = &c->filters[index];
    *filter = (convolver){ .n_taps = (c->job.rows - 1) * pitch + c->job.columns,
                           .partition = GSIG_AUTO,
                           .method = GSIG_METHOD_FFT };
    double *taps = calloc((size_t)filter->n_taps, sizeof(double));
    if (!taps)
        return fail_memory();
    for (int i = 0; i < c->job.rows * c->job.columns; i++)
        taps[i / c->job.columns * pitch + i % c->job.columns] = covers ? fabs(c->weights[i]) / c->size : c->weights[i];
    const gsig_format format = GSIG_FORMAT(.layout = GSIG_PLANAR, .channels = covers ? 1 : plane.channels,
                                           .length = pitch * unfolding(c, plane).rows);
    const gsig_status status = convolver_start_from_host(filter, c->op.ctx, taps, GSIG_FLOAT64, 1, &format, &format);
    free(taps);
    return status;
}

static gsig_status start(gsig_op *op)
{
    convolve *c = (convolve *)op;
    if (c->direct)
        return start_direct(c);
    size_t size = 0;
    for (int i = 0; i < MIN(c->planes, 2); i++) {
        const kernel_plane plane = format_plane(op, &op->in, i);
        const unfold_job shape = unfolding(c, plane);
        size = MAX(size, (size_t)shape.pitch * (size_t)shape.rows * (size_t)plane.channels * sizeof(float));
        TRY(start_filter(c, i));
    }
    if (format_weights_by_alpha(&op->in) && c->size > 0) {
        TRY(start_filter(c, COVERAGE));
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, size / 4, &c->unfolded[COVERAGE]));
    }
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, size, &c->unfolded[0]));
    return memory_alloc(op->ctx, MEMORY_DEVICE, size, &c->unfolded[1]);
}

static gsig_status filter_afresh(convolver *filter, kernel_signal in, int64_t length, kernel_signal out)
{
    convolver_reset(filter);
    return convolver_run(filter, &in, length, filter->n_taps - 1, out);
}

static gsig_status transform_plane(convolve *c, const image_rows *rows, int index)
{
    gsig_context *ctx = c->op.ctx;
    const kernel_plane plane = op_plane(&c->op, rows->in, index);
    convolver *filter = &c->filters[MIN(index, 1)];
    unfold_job job = unfolding(c, plane);
    const int64_t length = (int64_t)job.pitch * job.rows;
    const kernel_signal in = signal_planar(c->unfolded[0], GSIG_FLOAT32, plane.channels, length);
    const kernel_signal out = signal_planar(c->unfolded[1], GSIG_FLOAT32, plane.channels, length);

    job.pass = image_pass_part(&c->op, rows, index, index + 1);
    job.values = in.data;
    TRY(context_check(ctx, CONTEXT_KERNELS(ctx, pixels)->unfold(&job, ctx->queue)));
    TRY(filter_afresh(filter, in, length, out));
    if (job.coverage)
        TRY(filter_afresh(&c->filters[COVERAGE],
                          signal_planar(job.values + IMAGE_ALPHA * length, GSIG_FLOAT32, 1, length), length,
                          signal_planar(c->unfolded[COVERAGE], GSIG_FLOAT32, 1, length)));
    job.values = out.data;
    job.offset = c->job.offsets[index];
    return context_check(ctx, CONTEXT_KERNELS(ctx, pixels)->fold(&job, ctx->queue));
}

static gsig_status convolve_directly(convolve *c, const image_rows *rows)
{
    gsig_op *op = &c->op;
    convolve_job *job = &c->job;
    job->pass = image_pass_part(op, rows, 0, c->planes);
    TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, stencil)->convolve(job, op->ctx->queue)));
    return image_weight_by_alpha(op, rows,
                                 (alpha_job){ .filter = ALPHA_CONVOLVE,
                                              .reach_x = job->columns / 2,
                                              .reach_y = job->rows / 2,
                                              .convolve = { job->weights, job->rows, job->columns, job->offsets[0] } });
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    convolve *c = (convolve *)op;
    if (c->direct)
        TRY(convolve_directly(c, rows));
    for (int i = 0; !c->direct && i < c->planes; i++)
        TRY(transform_plane(c, rows, i));
    return image_copy_planes(op, rows, c->planes);
}

static void destroy(gsig_op *op)
{
    convolve *c = (convolve *)op;
    for (int i = 0; i < COUNT(c->filters); i++) {
        convolver_destroy(&c->filters[i]);
        memory_free(op->ctx, MEMORY_DEVICE, c->unfolded[i]);
    }
    memory_free(op->ctx, MEMORY_DEVICE, (void *)c->job.weights);
    free(c->weights);
}

static const op_class op_image_convolve = {
    IMAGE_OPERATOR("convolve", NULL),
    .defaults = &(convolve_setup){ .struct_size = sizeof(convolve_setup) },
    .size = sizeof(convolve),
    .plan = plan,
    .start = start,
    .process_rows = process_rows,
    .by_field = true,
    .destroy = destroy,
};

gsig_status image_convolve_create(convolve_setup setup, const gsig_format *input, gsig_op **op)
{
    setup.struct_size = sizeof(setup);
    return op_create(NULL, &op_image_convolve, &setup, input, op);
}
