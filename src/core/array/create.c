/* Constant arrays, ramps and random numbers. */
#include "core/array/operands.h"
#include "kernels/array/random.h"

#include <gpusig/array_create.h>

#include <inttypes.h>

static gsig_status zeros(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, gsig_array **array)
{
    TRY(gsig_array_empty(ctx, dtype, ndim, shape, array));
    const strided *view = &(*array)->view;
    return strided_size(view) ? ctx->backend->zero(ctx->queue, view->data, strided_bytes(view)) : GSIG_OK;
}

gsig_status gsig_array_zeros(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, gsig_array **array)
{
    RETURN_SCOPED_IN(ctx, zeros(ctx, dtype, ndim, shape, array), array);
}

gsig_status gsig_array_full(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, gsig_operand value,
                            gsig_array **array)
{
    TRY(gsig_array_empty(ctx, dtype, ndim, shape, array));
    const gsig_status status = gsig_array_assign(*array, value);
    if (status) {
        gsig_array_destroy(*array);
        *array = NULL;
    }
    return status;
}

static gsig_status ramp(gsig_context *ctx, gsig_dtype dtype, int64_t count, gsig_operand start, gsig_operand step,
                        gsig_array **array)
{
    ufunc_job job = { .op = UFUNC_MULTIPLY_ADD, .dtype = start.kind };
    job.in[0] = (ufunc_operand){ .kind = OPERAND_POSITION, .strides = { 1 } };
    job.in[1] = operand_number(step, job.dtype);
    job.in[2] = operand_number(start, job.dtype);
    TRY(gsig_array_empty(ctx, dtype, 1, &count, array));
    return ufunc_run(ctx, &job, &(*array)->view);
}

static gsig_status arange(gsig_context *ctx, gsig_dtype dtype, double start, double stop, double step,
                          gsig_array **array)
{
    const double length = ceil((stop - start) / step);
    if (!isfinite(length) || !isfinite(step) || length >= 0x1p62 || dtype == GSIG_BOOL)
        return FAIL(GSIG_ERROR_INVALID, "gsig_array_arange: cannot count in %s from %g to %g in steps of %g",
                    gsig_dtype_name(dtype), start, stop, step);
    const int64_t count = (int64_t)fmax(length, 0);
    if (!dtype_is_integer(dtype))
        return ramp(ctx, dtype, count, gsig_float(start), gsig_float(step), array);

    if (start != trunc(start) || step != trunc(step))
        return FAIL(GSIG_ERROR_INVALID, "gsig_array_arange: for %s, the start and step must be whole, not %g and %g",
                    gsig_dtype_name(dtype), start, step);
    if (fmax(fabs(start), fabs(stop)) > 0x1p53)
        return FAIL(GSIG_ERROR_INVALID, "gsig_array_arange: %g to %g goes past 2^53, where a double skips integers",
                    start, stop);
    for (int last = 0; count && last < 2; last++)
        TRY(operand_check_range("gsig_array_arange", gsig_float(start + last * (length - 1) * step), dtype));
    return ramp(ctx, dtype, count, gsig_int(truncated(start)), gsig_int(truncated(step)), array);
}

gsig_status gsig_array_arange(gsig_context *ctx, gsig_dtype dtype, double start, double stop, double step,
                              gsig_array **array)
{
    RETURN_SCOPED_IN(ctx, arange(ctx, dtype, start, stop, step, array), array);
}

static gsig_status linspace(gsig_context *ctx, gsig_dtype dtype, double start, double stop, int64_t num, bool endpoint,
                            gsig_array **array)
{
    gsig_array *last;
    if (dtype_is_integer(dtype) || num < 0)
        return FAIL(GSIG_ERROR_INVALID, "gsig_array_linspace: cannot space %" PRId64 " points of %s", num,
                    gsig_dtype_name(dtype));
    TRY(ramp(ctx, dtype, num, gsig_float(start), gsig_float((stop - start) / (double)MAX(num - endpoint, 1)), array));
    if (!endpoint || num < 2)
        return GSIG_OK;
    TRY(gsig_array_index(*array, 0, -1, &last));
    return gsig_array_assign(last, gsig_float(stop));
}

gsig_status gsig_array_linspace(gsig_context *ctx, gsig_dtype dtype, double start, double stop, int64_t num,
                                bool endpoint, gsig_array **array)
{
    RETURN_SCOPED_IN(ctx, linspace(ctx, dtype, start, stop, num, endpoint, array), array);
}

static gsig_status draw(gsig_context *ctx, gsig_random *random, bool normal, gsig_dtype dtype, int ndim,
                        const int64_t *shape, gsig_array **array)
{
    if (dtype != GSIG_FLOAT32 && dtype != GSIG_FLOAT64)
        return FAIL(GSIG_ERROR_INVALID, "random numbers are float32 or float64, not %s", gsig_dtype_name(dtype));
    TRY(gsig_array_empty(ctx, dtype, ndim, shape, array));
    const strided *view = &(*array)->view;
    const random_job job = { view->data,      strided_size(view),     random->seed,
                             random->counter, dtype_is_double(dtype), normal };
    const int64_t blocks = div_up((int64_t)strided_bytes(view), RANDOM_BLOCK);
    random->counter += (uint64_t)blocks;
    return blocks ? context_check(ctx, CONTEXT_KERNELS(ctx, random)->draw(&job, blocks, ctx->queue)) : GSIG_OK;
}

gsig_status gsig_random_uniform(gsig_context *ctx, gsig_random *random, gsig_dtype dtype, int ndim,
                                const int64_t *shape, gsig_array **array)
{
    RETURN_SCOPED_IN(ctx, draw(ctx, random, false, dtype, ndim, shape, array), array);
}

gsig_status gsig_random_normal(gsig_context *ctx, gsig_random *random, gsig_dtype dtype, int ndim, const int64_t *shape,
                               gsig_array **array)
{
    RETURN_SCOPED_IN(ctx, draw(ctx, random, true, dtype, ndim, shape, array), array);
}
