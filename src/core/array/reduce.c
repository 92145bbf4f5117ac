/* Reductions and running sums. A complex array is taken as a real array with a last axis of its two parts. */
#include "kernels/array/reduce.h"
#include "core/array/operands.h"

#include <gpusig/array_math.h>
#include <gpusig/array_reduce.h>

#include <string.h>

#define PART_SIZE   16384 /* elements in one part, over all side-by-side rows: about the work of one block or worker */
#define MAX_PARTS   4096
#define ENOUGH_ROWS 4096 /* groups of side-by-side rows that fill any device without being cut into parts */

/* Takes the last axis out of a view, and gives the stride along it. The parts of a complex element take its place. */
static strided others_of(strided view, int64_t *along)
{
    const int last = view.ndim - 1, parts = dtype_parts(view.dtype);
    for (int d = 0; d < view.ndim; d++)
        view.strides[d] *= parts;
    *along = view.strides[last];
    view.dtype = dtype_real(view.dtype);
    view.shape[last] = parts;
    view.strides[last] = 1;
    return view;
}

/* Rows along the last axis of `in`. `out`, which has the shape of `in`, may be NULL. */
static kernel_rows rows_of(const strided *in, const strided *out, row_strides *out_strides)
{
    kernel_rows rows = {
        .data = in->data, .dtype = dtype_real(in->dtype), .length = in->shape[in->ndim - 1], .abreast = 1
    };
    strided others[2] = { others_of(*in, &rows.strides.along) };
    if (out)
        others[1] = others_of(*out, &out_strides->along);
    strided_simplify(others, out ? 2 : 1, false);
    rows.ndim = others->ndim;
    rows.count = strided_size(others);
    memcpy(rows.shape, others->shape, sizeof(rows.shape));
    memcpy(rows.strides.across, others->strides, sizeof(rows.strides.across));
    if (out)
        memcpy(out_strides->across, others[1].strides, sizeof(out_strides->across));

    const int last = rows.ndim - 1;
    while (llabs(rows.strides.across[last]) < llabs(rows.strides.along) &&
           rows.abreast < MIN(rows.shape[last], MAX_ABREAST))
        rows.abreast *= 2;
    rows.parts = 1;
    rows.span = MAX(rows.length, 1);
    return rows;
}

static void cut_rows(kernel_rows *rows)
{
    if (rows->count / rows->abreast >= ENOUGH_ROWS) /* NOLINT(clang-analyzer-core.DivideZero): from rows_of() */
        return;
    const int64_t unit = PART_SIZE / rows->abreast;
    rows->span = MIN(rows->span, unit * div_up(rows->span, unit * MAX_PARTS));
    rows->parts = MAX(div_up(rows->length, rows->span), 1);
}

static gsig_status run(gsig_context *ctx, const reduce_job *job)
{
    return job->in.count ? context_check(ctx, CONTEXT_KERNELS(ctx, reduce)->reduce(job, ctx->queue)) : GSIG_OK;
}

/* Reduces each part of a job, in the widest type of its kind, and turns `job` into the job that combines the parts. */
static gsig_status reduce_parts(gsig_context *ctx, reduce_job *job, gsig_array **partial)
{
    const int64_t shape[] = { job->in.count, job->in.parts };
    reduce_job first = { job->op, job->in, .centres = job->centres, .divisor = 1 };
    gsig_array *places;
    first.out_dtype = dtype_is_integer(job->out_dtype) ? GSIG_INT64 : GSIG_FLOAT64;
    TRY(gsig_array_empty(ctx, first.out_dtype, 2, shape, partial));
    first.out = (*partial)->view.data;
    if (job->places) {
        TRY(gsig_array_empty(ctx, GSIG_INT64, 2, shape, &places));
        job->origins = first.places = gsig_array_data(places);
    }
    job->op = job->op == REDUCE_SQUARES ? REDUCE_SUM : job->op;
    job->in = rows_of(&(*partial)->view, NULL, NULL);
    job->centres = NULL;
    return run(ctx, &first);
}

/* Reduces the last axis of `rows` into a new array of `dtype`. `places` may be NULL. */
static gsig_status reduce(const gsig_array *rows, reduce_job job, gsig_dtype dtype, gsig_array **result,
                          gsig_array **places)
{
    gsig_context *ctx = rows->ctx;
    const strided shape = strided_without(rows->view, rows->view.ndim - 1);
    gsig_array *partial;
    TRY(array_like(ctx, dtype, &shape, result));
    if (places) {
        TRY(array_like(ctx, GSIG_INT64, &shape, places));
        job.places = gsig_array_data(*places);
    }
    job.in = rows_of(&rows->view, NULL, NULL);
    job.out = (*result)->view.data;
    job.out_dtype = dtype_real(dtype);
    cut_rows(&job.in);
    if (job.in.parts > 1)
        TRY(reduce_parts(ctx, &job, &partial));
    return run(ctx, &job);
}

/* As array_rows(), where the order of the elements does not matter, and so flattening seldom needs a copy. */
static gsig_status unordered_rows(const gsig_array *x, int axis, gsig_array **rows)
{
    strided view = x->view;
    gsig_array *sorted;
    if (axis != GSIG_ALL_AXES)
        return array_rows(x, axis, rows);
    strided_simplify(&view, 1, true);
    TRY(array_view(x, &view, &sorted));
    return array_rows(sorted, axis, rows);
}

static int64_t row_length(const gsig_array *rows)
{
    return rows->view.shape[rows->view.ndim - 1];
}

static gsig_dtype mean_dtype(const gsig_array *x)
{
    return dtype_is_integer(x->view.dtype) ? GSIG_FLOAT64 : x->view.dtype;
}

static gsig_status sum(const gsig_array *x, int axis, bool mean, gsig_array **result)
{
    gsig_array *rows;
    TRY(unordered_rows(x, axis, &rows));
    const reduce_job job = { REDUCE_SUM, .divisor = mean ? (double)row_length(rows) : 1 };
    return reduce(rows, job, mean ? mean_dtype(x) : dtype_computed(x->view.dtype), result, NULL);
}

gsig_status gsig_sum(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, sum(x, axis, false, result), result);
}

gsig_status gsig_mean(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, sum(x, axis, true, result), result);
}

/* The sum of squared magnitudes, finished as the job says. */
static gsig_status squares(const gsig_array *rows, reduce_job job, gsig_array **result)
{
    const gsig_dtype dtype = dtype_real(mean_dtype(rows));
    gsig_array *both, *pairs;
    job.op = REDUCE_SQUARES;
    if (!dtype_is_complex(rows->view.dtype))
        return reduce(rows, job, dtype, result, NULL);

    int64_t unused;
    TRY(reduce(rows, (reduce_job){ job.op, .centres = job.centres, .divisor = 1 }, GSIG_COMPLEX128, &both, NULL));
    const strided view = others_of(strided_with(both->view, both->view.ndim, 1, 1), &unused);
    TRY(array_view(both, &view, &pairs));
    return reduce(pairs, (reduce_job){ REDUCE_SUM, .divisor = job.divisor, .root = job.root }, dtype, result, NULL);
}

static gsig_status variance(const gsig_array *x, int axis, double ddof, bool root, gsig_array **result)
{
    gsig_array *rows, *means;
    TRY(unordered_rows(x, axis, &rows));
    const double length = (double)row_length(rows);
    TRY(reduce(rows, (reduce_job){ REDUCE_SUM, .divisor = length }, dtype_promote(x->view.dtype, GSIG_FLOAT64), &means,
               NULL));
    return squares(rows,
                   (reduce_job){ .centres = gsig_array_data(means), .divisor = fmax(length - ddof, 0), .root = root },
                   result);
}

gsig_status gsig_var(const gsig_array *x, int axis, double ddof, gsig_array **result)
{
    RETURN_SCOPED(x, variance(x, axis, ddof, false, result), result);
}

gsig_status gsig_std(const gsig_array *x, int axis, double ddof, gsig_array **result)
{
    RETURN_SCOPED(x, variance(x, axis, ddof, true, result), result);
}

static gsig_status extreme(const char *name, const gsig_array *x, int axis, reduce_op op, bool place,
                           gsig_array **result)
{
    gsig_array *rows, *values;
    TRY(array_check_real(x, name));
    TRY(place ? array_rows(x, axis, &rows) : unordered_rows(x, axis, &rows));
    if (!row_length(rows))
        return FAIL(GSIG_ERROR_INVALID, "%s: the axis is empty, in %s", name, SHAPE_OF(&x->view));
    return reduce(rows, (reduce_job){ .op = op }, x->view.dtype, place ? &values : result, place ? result : NULL);
}

gsig_status gsig_min(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, extreme(__func__, x, axis, REDUCE_MIN, false, result), result);
}

gsig_status gsig_max(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, extreme(__func__, x, axis, REDUCE_MAX, false, result), result);
}

gsig_status gsig_argmin(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, extreme(__func__, x, axis, REDUCE_MIN, true, result), result);
}

gsig_status gsig_argmax(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, extreme(__func__, x, axis, REDUCE_MAX, true, result), result);
}

static gsig_status reduce_boolean(const gsig_array *x, int axis, bool all, gsig_array **result)
{
    gsig_array *truths, *rows, *count;
    TRY(array_as(x, GSIG_BOOL, &truths));
    TRY(unordered_rows(truths, axis, &rows));
    TRY(sum(rows, -1, false, &count));
    return gsig_greater_equal(gsig_of(count), gsig_int(all ? row_length(rows) : 1), NULL, result);
}

gsig_status gsig_any(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, reduce_boolean(x, axis, false, result), result);
}

gsig_status gsig_all(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, reduce_boolean(x, axis, true, result), result);
}

static gsig_status norm(const gsig_array *x, int axis, double ord, gsig_array **result)
{
    gsig_array *rows, *sizes;
    if (isnan(ord))
        return FAIL(GSIG_ERROR_INVALID, "gsig_norm: ord is NaN");
    TRY(unordered_rows(x, axis, &rows));
    if (ord == 2 || (ord == INFINITY && !row_length(rows)))
        return squares(rows, (reduce_job){ .divisor = 1, .root = true }, result);

    TRY(array_as(rows, mean_dtype(x), &rows));
    TRY(gsig_abs(rows, NULL, &sizes));
    if (isinf(ord))
        return extreme("gsig_norm", sizes, -1, ord > 0 ? REDUCE_MAX : REDUCE_MIN, false, result);
    if (ord != 1)
        TRY(ord == 0 ? gsig_where(sizes, gsig_int(1), gsig_of(sizes), sizes, NULL)
                     : gsig_power(gsig_of(sizes), gsig_float(ord), sizes, NULL));
    TRY(sum(sizes, -1, false, result));
    return ord == 0 || ord == 1 ? GSIG_OK : gsig_power(gsig_of(*result), gsig_float(1 / ord), *result, NULL);
}

gsig_status gsig_norm(const gsig_array *x, int axis, double ord, gsig_array **result)
{
    RETURN_SCOPED(x, norm(x, axis, ord, result), result);
}

static scan_job scan_of(const gsig_array *in, const gsig_array *out)
{
    scan_job job = { .out = out->view.data, .out_dtype = dtype_real(out->view.dtype) };
    job.in = rows_of(&in->view, &out->view, &job.out_strides);
    return job;
}

static gsig_status run_scan(gsig_context *ctx, scan_job job)
{
    return context_check(ctx, CONTEXT_KERNELS(ctx, reduce)->scan(&job, ctx->queue));
}

static gsig_status cumsum(const gsig_array *x, int axis, gsig_array **result)
{
    gsig_array *in, *out, *totals;
    TRY(array_rows(x, axis, &in));
    TRY(array_like(x->ctx, dtype_computed(x->view.dtype), axis == GSIG_ALL_AXES ? &in->view : &x->view, result));
    TRY(array_rows(*result, axis, &out));
    if (!gsig_array_size(x))
        return GSIG_OK;

    scan_job job = scan_of(in, out);
    cut_rows(&job.in);
    if (job.in.parts > 1) {
        TRY(reduce_parts(x->ctx, &(reduce_job){ REDUCE_SUM, job.in, .out_dtype = job.out_dtype }, &totals));
        TRY(run_scan(x->ctx, scan_of(totals, totals)));
        job.totals = totals->view.data;
    }
    return run_scan(x->ctx, job);
}

gsig_status gsig_cumsum(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, cumsum(x, axis, result), result);
}
