/* Sorts and histograms. */
#include "kernels/array/order.h"
#include "core/array.h"

#include <gpusig/array_arrange.h>
#include <gpusig/array_create.h>
#include <gpusig/array_reduce.h>

#include <inttypes.h>

static gsig_status run_sort(const gsig_array *rows, gsig_array *out, bool places)
{
    gsig_context *ctx = rows->ctx;
    const strided *in = &rows->view;
    const order_kernels *kernels = CONTEXT_KERNELS(ctx, order);
    sort_job job = { in->data, in->dtype, (int)gsig_dtype_size(in->dtype), .length = in->shape[in->ndim - 1] };
    job.rows = strided_size(in) / job.length;
    job.values = places ? NULL : gsig_array_data(out);
    job.places = places ? gsig_array_data(out) : NULL;
    TRY(context_check(ctx, kernels->sort_scratch(&job, ctx->queue)));
    TRY(memory_alloc(ctx, MEMORY_DEVICE, job.scratch_size, &job.scratch));
    const gsig_status status = context_check(ctx, kernels->sort(&job, ctx->queue));
    memory_free(ctx, MEMORY_DEVICE, job.scratch);
    return status;
}

static gsig_status sort(const char *name, const gsig_array *x, int axis, bool places, gsig_array **result)
{
    gsig_array *rows, *out;
    TRY(array_check_real(x, name));
    TRY(array_rows(x, axis, &rows));
    TRY(gsig_array_contiguous(rows, &rows));
    TRY(array_like(x->ctx, places ? GSIG_INT64 : x->view.dtype, &rows->view, &out));
    if (gsig_array_size(x))
        TRY(run_sort(rows, out, places));
    return gsig_array_moveaxis(out, -1, axis == GSIG_ALL_AXES ? 0 : axis, result);
}

gsig_status gsig_sort(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, sort(__func__, x, axis, false, result), result);
}

gsig_status gsig_argsort(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, sort(__func__, x, axis, true, result), result);
}

/* `edges` is on the host. */
static gsig_status count_between(const gsig_array *x, const double *edges, int64_t bins, gsig_array **counts)
{
    gsig_context *ctx = x->ctx;
    gsig_array *flat, *on_device;
    for (int64_t i = 0; i < bins; i++)
        if (!(edges[i] <= edges[i + 1]))
            return FAIL(GSIG_ERROR_INVALID, "a histogram's edges must not decrease, but %g is followed by %g", edges[i],
                        edges[i + 1]);
    TRY(array_rows(x, GSIG_ALL_AXES, &flat));
    TRY(gsig_array_from_host(ctx, GSIG_FLOAT64, 1, &(int64_t){ bins + 1 }, edges, &on_device));
    TRY(gsig_array_zeros(ctx, GSIG_INT64, 1, &bins, counts));
    const histogram_job job = { flat->view.data,
                                x->view.dtype,
                                flat->view.shape[0],
                                flat->view.strides[0],
                                gsig_array_data(on_device),
                                bins,
                                edges[0],
                                (double)bins / (edges[bins] - edges[0]),
                                gsig_array_data(*counts) };
    return job.count ? context_check(ctx, CONTEXT_KERNELS(ctx, order)->histogram(&job, ctx->queue)) : GSIG_OK;
}

gsig_status array_range(const gsig_array *x, double range[2])
{
    gsig_array *ends[2], *both;
    TRY(gsig_min(x, GSIG_ALL_AXES, &ends[0]));
    TRY(gsig_max(x, GSIG_ALL_AXES, &ends[1]));
    TRY(gsig_stack(ends, 2, 0, &both));
    TRY(array_as(both, GSIG_FLOAT64, &both));
    return gsig_array_to_host(both, range);
}

/* Spaces the edges as NumPy does: from a range of float32 numbers, every step is rounded to float32. */
static void space_edges(double *edges, int64_t bins, const double range[2], bool single, bool single_range)
{
    const double step = (range[1] - range[0]) / (double)bins;
    const float single_step = (float)(range[1] - range[0]) / (float)bins;
    for (int64_t i = 0; i <= bins; i++) {
        const double edge = i == bins      ? range[1]
                            : single_range ? (float)i * single_step + (float)range[0]
                                           : (double)i * step + range[0];
        edges[i] = single ? (float)edge : edge;
    }
}

static gsig_status histogram(const gsig_array *x, int64_t bins, const double *given, double *edges,
                             gsig_array *results[2])
{
    const bool single = x->view.dtype == GSIG_FLOAT32, measured = !given && gsig_array_size(x);
    double range[] = { given ? given[0] : 0, given ? given[1] : 1 };
    TRY(array_check_real(x, "gsig_histogram"));
    if (measured)
        TRY(array_range(x, range));
    if (!isfinite(range[1] - range[0]) || range[0] > range[1])
        return FAIL(GSIG_ERROR_INVALID, "gsig_histogram: the range, %g to %g, must be finite and must not decrease",
                    range[0], range[1]);
    const double widening = range[0] == range[1] ? 0.5 : 0;
    space_edges(edges, bins, (double[]){ range[0] - widening, range[1] + widening }, single, single && measured);
    TRY(count_between(x, edges, bins, &results[0]));
    TRY(gsig_array_from_host(x->ctx, GSIG_FLOAT64, 1, &(int64_t){ bins + 1 }, edges, &results[1]));
    return array_as(results[1], dtype_floating(!single, false), &results[1]);
}

gsig_status gsig_histogram(const gsig_array *x, int64_t bins, const double *range, gsig_array **counts,
                           gsig_array **edges)
{
    gsig_array *results[2] = { NULL };
    double *on_host = NULL;
    const gsig_scope scope = array_scope(x);
    gsig_status status;
    if (!x)
        status = array_given(x);
    else if (bins < 1 || bins > INT32_MAX)
        status = FAIL(GSIG_ERROR_INVALID, "gsig_histogram: bins is %" PRId64 "; the range is 1 to %d", bins, INT32_MAX);
    else if (!(on_host = malloc((size_t)(bins + 1) * sizeof(double))))
        status = fail_memory();
    else
        status = histogram(x, bins, range, on_host, results);
    free(on_host);
    return scope_finish_two(scope, status, results, counts, edges);
}

static gsig_status histogram_between(const gsig_array *x, const gsig_array *edges, gsig_array **counts)
{
    TRY(array_same_context(x, edges));
    gsig_array *wide;
    const int64_t count = gsig_array_size(edges);
    TRY(array_check_real(x, "gsig_histogram_between"));
    if (edges->view.ndim != 1 || count < 2)
        return FAIL(GSIG_ERROR_INVALID, "gsig_histogram_between: the edges are %s, not a list of 2 or more",
                    SHAPE_OF(&edges->view));
    TRY(array_same_context(x, edges));
    TRY(array_as(edges, GSIG_FLOAT64, &wide));
    double *on_host = malloc((size_t)count * sizeof(double));
    gsig_status status = on_host ? gsig_array_to_host(wide, on_host) : fail_memory();
    status = status ? status : count_between(x, on_host, count - 1, counts);
    free(on_host);
    return status;
}

gsig_status gsig_histogram_between(const gsig_array *x, const gsig_array *edges, gsig_array **counts)
{
    RETURN_SCOPED(x, histogram_between(x, edges, counts), counts);
}
