#include "signal/image/separable.h"

static axis_shape axis_across(const gsig_op *op, int plane)
{
    return (axis_shape){ .in = format_plane(op, &op->in, plane).width,
                         .out = format_plane(op, &op->out, plane).width,
                         .span = plane_span_x(op, plane),
                         .pitch = plane_span_x(op, plane),
                         .origin = plane ? chroma_offset(&op->in).x : 0,
                         .ratio = (double)op->in.width / op->out.width };
}

axis_shape axis_down(const gsig_op *op, int plane)
{
    const int span = plane_span_y(op, plane);
    return (axis_shape){ .in = format_plane(op, &op->in, plane).height,
                         .out = format_plane(op, &op->out, plane).height,
                         .span = span,
                         .pitch = span * field_step(op),
                         .origin = (plane ? chroma_offset(&op->in).y : 0) + span * field_first(op),
                         .ratio = (double)op->in.height / op->out.height };
}

gsig_status separable_start(gsig_op *op)
{
    separable *s = (separable *)op;
    const gsig_image in = image_packed(&op->in, NULL), out = image_packed(&op->out, NULL);
    separable_job *job = &s->job;
    job->pass = image_pass_of(op, &(image_rows){ &in, &out, 0, out.height });
    job->weighted = format_weights_by_alpha(&op->in);
    for (int i = 0; i < job->pass.count; i++) {
        TRY(s->make_axis(s, axis_across(op, i), &job->planes[i].across));
        TRY(s->make_axis(s, axis_down(op, i), &job->planes[i].down));
    }
    for (int i = 0; i < job->pass.count; i++) {
        const size_t size = (size_t)CONTEXT_KERNELS(op->ctx, separable)->room(job, i, op->ctx->queue) * sizeof(float);
        void *between;
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, size, &between));
        job->planes[i].between = between;
    }
    return GSIG_OK;
}

gsig_status separable_process_rows(gsig_op *op, const image_rows *rows)
{
    separable_job *job = &((separable *)op)->job;
    job->pass = image_pass_of(op, rows);
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, separable)->run(job, op->ctx->queue));
}

void separable_destroy(gsig_op *op)
{
    for (int i = 0; i < IMAGE_PLANES; i++) {
        const separable_plane *p = &((separable *)op)->job.planes[i];
        const void *const memory[] = { p->across.weights, p->across.first, p->down.weights, p->down.first, p->between };
        for (int k = 0; k < COUNT(memory); k++)
            memory_free(op->ctx, MEMORY_DEVICE, (void *)memory[k]);
    }
}
