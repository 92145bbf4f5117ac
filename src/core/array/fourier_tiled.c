/* Runs kernels/spectral/tiled_fft.h on arrays, with its tables from the context's cache. */
#include "core/array/fourier.h"
#include "core/table.h"

#include <gpusig/array_arrange.h>

#define SCRATCH_BYTES ((size_t)256 << 20) /* unless one row needs more */

tiled_needs fourier_tiled_needs(const gsig_context *ctx, const tiled_shape *shape)
{
    return ctx->device->kind == GSIG_DEVICE_GPU ? tiled_kernels_cuda.needs(shape, ctx->queue) : (tiled_needs){ 0 };
}

static gsig_status make_tables(gsig_context *ctx, const table_key *key, const void *user, device_table *table)
{
    const tiled_needs *needs = user;
    TRY(table_alloc(ctx, table, needs->tables));
    return context_check(ctx, tiled_kernels_cuda.prepare(key->params, table->data, ctx->queue));
}

/* `others` has the one or two axes of the rows. A single axis is cut into runs of `breadth`. */
static tiled_rows rows_of(const strided *others, int64_t breadth, int64_t stride)
{
    const int64_t inner = others->strides[others->ndim - 1];
    return (tiled_rows){ others->data, others->ndim > 1 ? others->strides[0] : breadth * inner, inner, (int)stride };
}

/* Sets the job's rows, if the other axes can be merged into two. The inner of those is the closer in the input. */
static bool describe(const strided *in, const strided *out, tiled_job *job)
{
    const int last = in->ndim - 1;
    strided views[] = { strided_without(*in, last), strided_without(*out, last) };
    strided_simplify(views, COUNT(views), true);
    job->breadth = views->ndim > 1 ? views->shape[1] : MIN(views->shape[0], TILED_MAX_ROWS);
    job->in = rows_of(&views[0], job->breadth, in->strides[last]);
    job->out = rows_of(&views[1], job->breadth, out->strides[last]);
    job->count = strided_size(views);
    return views->ndim <= 2 && (uint64_t)in->strides[last] <= TILED_MAX_STRIDE && job->breadth <= TILED_MAX_ROWS;
}

static gsig_status run(gsig_context *ctx, tiled_job *job, const tiled_needs *needs)
{
    const device_table *table;
    TRY(table_acquire(ctx, make_tables, &(table_key){ &job->shape, .params_size = sizeof(job->shape) }, needs, &table));
    job->tables = table->data;
    job->batch = needs->scratch ? MIN(MAX((int64_t)(SCRATCH_BYTES / needs->scratch), 1), job->count) : 0;
    gsig_status status =
        job->batch ? memory_alloc(ctx, MEMORY_DEVICE, (size_t)job->batch * needs->scratch, &job->scratch) : GSIG_OK;
    status = status ? status : context_check(ctx, tiled_kernels_cuda.run(job, ctx->queue));
    memory_free(ctx, MEMORY_DEVICE, job->scratch);
    table_release(ctx, table);
    return status;
}

gsig_status fourier_tiled_into(const gsig_array *rows, const tiled_shape *shape, double gain, const gsig_array *out)
{
    const tiled_needs needs = fourier_tiled_needs(rows->ctx, shape);
    const bool inverse = shape->kind == TILED_INVERSE;
    const int last = rows->view.ndim - 1;
    const gsig_dtype given = rows->view.dtype, bins = dtype_floating(dtype_is_double(shape->dtype), true);
    const bool is_pcm = given == GSIG_INT16 || given == GSIG_INT32;
    gsig_array *in;
    TRY(array_as(rows,
                 inverse                                                           ? bins
                 : (is_pcm ? GSIG_FLOAT32 : dtype_real(given)) == dtype_real(bins) ? given
                                                                                   : shape->dtype,
                 &in));

    tiled_job job = { *shape, in->view.dtype, .length = in->view.shape[last], .gain = gain, .values = STFT_COMPLEX };
    if (!describe(&in->view, &out->view, &job) ||
        (job.in.stride > 1 && needs.abreast < MIN(job.breadth, TILED_SECTOR))) {
        TRY(gsig_array_contiguous(in, &in));
        describe(&in->view, &out->view, &job);
    }
    return run(rows->ctx, &job, &needs);
}

gsig_status fourier_tiled(const gsig_array *rows, const tiled_shape *shape, double gain, gsig_array **result)
{
    strided dense = rows->view;
    dense.shape[dense.ndim - 1] = shape->kind == TILED_FORWARD ? shape->bins : shape->size;
    TRY(array_like(rows->ctx,
                   shape->kind == TILED_INVERSE ? shape->dtype : dtype_floating(dtype_is_double(shape->dtype), true),
                   &dense, result));
    return gsig_array_size(*result) ? fourier_tiled_into(rows, shape, gain, *result) : GSIG_OK;
}

gsig_status fourier_synthesise(const gsig_array *spectra, const tiled_shape *shape, synthesis_job *job)
{
    gsig_context *ctx = spectra->ctx;
    const strided *in = &spectra->view;
    const tiled_needs needs = fourier_tiled_needs(ctx, shape);
    const bool readable =
        dtype_is_complex(in->dtype) &&
        (in->strides[2] == 1 || (needs.abreast >= TILED_SECTOR && (uint64_t)in->strides[2] <= TILED_MAX_STRIDE));
    if (needs.sweeps && synthesis_halo(job) <= needs.halo && readable && job->signals * job->count <= TILED_MAX_ROWS) {
        tiled_job whole = { *shape,
                            in->dtype,
                            { in->data, in->strides[0], in->strides[1], (int)in->strides[2] },
                            .count = job->signals * job->count,
                            .breadth = job->count,
                            .length = in->shape[2],
                            .gain = 1,
                            .synthesis = job };
        return run(ctx, &whole, &needs);
    }
    gsig_array *pieces;
    TRY(fourier_transform(spectra, shape, false, &pieces));
    job->pieces = pieces->view.data;
    job->pitch = (int)pieces->view.strides[1];
    return context_check(ctx, CONTEXT_KERNELS(ctx, synthesis)->add(job, ctx->queue));
}
