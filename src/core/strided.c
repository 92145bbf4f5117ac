/* Strided copies, reduced to as few dimensions as they need. */
#include "core/array.h"
#include "core/format.h"
#include "kernels/copy.h"

int64_t strided_size(const strided *s)
{
    int64_t size = 1;
    for (int d = 0; d < s->ndim; d++)
        size *= s->shape[d];
    return size;
}

bool strided_is_contiguous(const strided *s)
{
    int64_t dense = 1;
    for (int d = s->ndim - 1; d >= 0; dense *= s->shape[d--])
        if (s->shape[d] > 1 && s->strides[d] != dense)
            return false;
    return true;
}

/* Adds an innermost dimension, merged with the one before where both arrays allow it. */
static void add_dimension(copy_job *job, int64_t length, int64_t to_stride, int64_t from_stride)
{
    if (length == 1)
        return;
    const int last = job->ndim - 1;
    if (last >= 0 && job->to_strides[last] == length * to_stride && job->from_strides[last] == length * from_stride)
        job->shape[last] *= length;
    else
        job->shape[job->ndim++] = length;
    job->to_strides[job->ndim - 1] = to_stride;
    job->from_strides[job->ndim - 1] = from_stride;
}

gsig_status strided_copy(gsig_context *ctx, const strided *to, const strided *from)
{
    /* A complex element goes as two parts, since C aligns it only as it does one. */
    const int parts = dtype_is_complex(to->dtype) ? 2 : 1;
    const int64_t count = strided_size(to) * parts;
    if (!count)
        return GSIG_OK;

    copy_job job = { .to = to->data, .from = from->data, .unit = (int)gsig_dtype_size(to->dtype) / parts };
    for (int d = 0; d < to->ndim; d++)
        add_dimension(&job, to->shape[d], to->strides[d] * parts, from->strides[d] * parts);
    add_dimension(&job, parts, 1, 1);

    if (!job.ndim || (job.ndim == 1 && job.to_strides[0] == 1 && job.from_strides[0] == 1))
        return ctx->backend->copy(ctx->queue, job.to, job.from, (size_t)(count * job.unit));
    return context_check(ctx, CONTEXT_KERNELS(ctx, copy)->strided(&job, count, ctx->queue));
}
