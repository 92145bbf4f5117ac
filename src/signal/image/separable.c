#include "signal/image/separable.h"

gsig_status separable_start(gsig_op *op)
{
    separable *s = (separable *)op;
    const gsig_image in = image_packed(&op->in, NULL), out = image_packed(&op->out, NULL);
    separable_job *job = &s->job;
    job->pass = image_pass_of(&(image_rows){ &in, &out, 0, out.height });
    for (int i = 0; i < job->pass.count; i++) {
        const plane_pass *p = &job->pass.planes[i];
        TRY(s->make_axis(s, (axis_shape){ p->in.width, p->out.width, plane_span_x(op, i) }, &job->planes[i].across));
        TRY(s->make_axis(s, (axis_shape){ p->in.height, p->out.height, plane_span_y(op, i) }, &job->planes[i].down));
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
    job->pass = image_pass_of(rows);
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
