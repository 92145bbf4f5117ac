/* The elementwise functions, their rules for types, and conversions. */
#include "core/array/operands.h"

#include <gpusig/array_math.h>

#include <string.h>

#define SHORT_AXIS 8

/* How a function departs from giving its operands' common type. */
enum {
    REAL = 1 << 0,          /* refuses complex numbers */
    NOT_BOOL = 1 << 1,      /* refuses bool */
    COUNTS = 1 << 2,        /* bool becomes int8 */
    INEXACT = 1 << 3,       /* integers become the floating-point type that holds them */
    TRUE_DIVISION = 1 << 4, /* integers become float64 */
    GIVES_REAL = 1 << 5,
    TRUTH = 1 << 6,   /* gives bool */
    SWAPPED = 1 << 7, /* the kernel takes its two operands the other way round */
    LOGICAL = 1 << 8, /* a number is only true or false, however small */
};

typedef struct ufunc {
    const char *name;
    ufunc_op op;
    int rules;
} ufunc;

static ufunc_operand in_memory(const strided *view)
{
    ufunc_operand operand = { OPERAND_MEMORY, view->dtype, .data = view->data };
    memcpy(operand.strides, view->strides, sizeof(operand.strides));
    return operand;
}

gsig_status ufunc_run(gsig_context *ctx, ufunc_job *job, const strided *out)
{
    const int last = out->ndim - 1;
    if (!strided_size(out))
        return GSIG_OK;
    job->ndim = out->ndim;
    job->axis = last - (last && out->shape[last] < MIN(SHORT_AXIS, out->shape[last - 1]));
    job->out = in_memory(out);
    memcpy(job->shape, out->shape, sizeof(job->shape));
    return context_check(ctx, CONTEXT_KERNELS(ctx, ufunc)->map(job, ctx->queue));
}

static gsig_status run_laid(ufunc_op op, gsig_dtype dtype, const gsig_operand *in, int count, const operand_views *laid)
{
    ufunc_job job = { .op = op, .dtype = dtype_computed(dtype) };
    for (int i = 0; i < count; i++)
        job.in[i] = in[i].array ? in_memory(&laid->views[1 + i]) : operand_number(in[i], job.dtype);
    return ufunc_run(laid->result->ctx, &job, &laid->views[0]);
}

static gsig_status settle_dtype(ufunc f, const gsig_operand *in, int count, gsig_dtype *dtype)
{
    *dtype = operands_dtype(in, count);
    if ((f.rules & REAL && dtype_is_complex(*dtype)) || (f.rules & NOT_BOOL && *dtype == GSIG_BOOL))
        return FAIL(GSIG_ERROR_INVALID, "%s does not take %s", f.name, gsig_dtype_name(*dtype));
    if (f.rules & COUNTS && *dtype == GSIG_BOOL)
        *dtype = GSIG_INT8;
    if (f.rules & TRUE_DIVISION && dtype_is_integer(*dtype))
        *dtype = GSIG_FLOAT64;
    if (f.rules & INEXACT && count == 2 && in[0].array && in[1].array)
        *dtype = dtype_promote(dtype_inexact(in[0].array->view.dtype), in[1].array->view.dtype);
    if (f.rules & INEXACT)
        *dtype = dtype_inexact(*dtype);
    if (f.rules & TRUTH)
        return GSIG_OK;

    for (int i = 0; i < count; i++)
        TRY(operand_check_range(f.name, in[i], *dtype));
    if (f.op == UFUNC_POWER && dtype_is_integer(*dtype) && !in[1].array && in[1].integer < 0)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s has no negative powers", f.name, gsig_dtype_name(*dtype));
    return operands_check_precision(f.name, in, count, *dtype);
}

static gsig_status compute(ufunc f, gsig_operand *in, int count, gsig_array *out, gsig_array **result)
{
    gsig_dtype dtype;
    operand_views laid;
    gsig_array *condition;
    if (!out && !result)
        return FAIL(GSIG_ERROR_INVALID, "%s: both `out` and `result` are NULL", f.name);
    for (int i = 0; f.rules & LOGICAL && i < count; i++)
        in[i] = in[i].array ? in[i] : gsig_int(in[i].integer || in[i].real != 0 || in[i].imag != 0);
    TRY(settle_dtype(f, in, count - (f.op == UFUNC_WHERE), &dtype));
    if (f.op == UFUNC_WHERE) {
        TRY(array_as(in[2].array, GSIG_BOOL, &condition));
        in[2].array = condition;
    }
    const gsig_dtype gives = f.rules & TRUTH ? GSIG_BOOL : f.rules & GIVES_REAL ? dtype_real(dtype) : dtype;
    TRY(operands_lay_out(f.name, in, count, gives, out, &laid));
    if (result)
        *result = laid.result;
    return run_laid(f.op, dtype, in, count, &laid);
}

static gsig_status apply(ufunc f, gsig_operand *in, int count, gsig_array *out, gsig_array **result)
{
    gsig_context *ctx;
    if (result)
        *result = NULL;
    TRY(operands_context(f.name, in, count, out, &ctx));
    RETURN_SCOPED_IN(ctx, compute(f, in, count, out, result), result);
}

static gsig_status binary(ufunc f, gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result)
{
    return apply(f, f.rules & SWAPPED ? (gsig_operand[]){ b, a } : (gsig_operand[]){ a, b }, 2, out, result);
}

#define UNARY(name, op, rules)                                                                                         \
    gsig_status name(const gsig_array *x, gsig_array *out, gsig_array **result)                                        \
    {                                                                                                                  \
        return apply((ufunc){ #name, op, rules }, (gsig_operand[]){ gsig_of(x) }, 1, out, result);                     \
    }

#define BINARY(name, op, rules)                                                                                        \
    gsig_status name(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result)                             \
    {                                                                                                                  \
        return binary((ufunc){ #name, op, rules }, a, b, out, result);                                                 \
    }

UNARY(gsig_negative, UFUNC_NEGATIVE, NOT_BOOL)
UNARY(gsig_square, UFUNC_SQUARE, COUNTS)
UNARY(gsig_sign, UFUNC_SIGN, NOT_BOOL)
UNARY(gsig_abs, UFUNC_ABS, GIVES_REAL)
UNARY(gsig_conj, UFUNC_CONJ, COUNTS)
UNARY(gsig_angle, UFUNC_ANGLE, INEXACT | GIVES_REAL)
UNARY(gsig_sqrt, UFUNC_SQRT, INEXACT)
UNARY(gsig_exp, UFUNC_EXP, INEXACT)
UNARY(gsig_log, UFUNC_LOG, INEXACT)
UNARY(gsig_log2, UFUNC_LOG2, INEXACT)
UNARY(gsig_log10, UFUNC_LOG10, INEXACT)
UNARY(gsig_sin, UFUNC_SIN, INEXACT)
UNARY(gsig_cos, UFUNC_COS, INEXACT)
UNARY(gsig_tan, UFUNC_TAN, INEXACT)
UNARY(gsig_sinh, UFUNC_SINH, INEXACT)
UNARY(gsig_cosh, UFUNC_COSH, INEXACT)
UNARY(gsig_tanh, UFUNC_TANH, INEXACT)
UNARY(gsig_floor, UFUNC_FLOOR, REAL)
UNARY(gsig_ceil, UFUNC_CEIL, REAL)
UNARY(gsig_trunc, UFUNC_TRUNC, REAL)
UNARY(gsig_rint, UFUNC_RINT, REAL | INEXACT)
UNARY(gsig_expm1, UFUNC_EXPM1, REAL | INEXACT)
UNARY(gsig_log1p, UFUNC_LOG1P, REAL | INEXACT)
UNARY(gsig_arcsin, UFUNC_ARCSIN, REAL | INEXACT)
UNARY(gsig_arccos, UFUNC_ARCCOS, REAL | INEXACT)
UNARY(gsig_arctan, UFUNC_ARCTAN, REAL | INEXACT)
UNARY(gsig_arcsinh, UFUNC_ARCSINH, REAL | INEXACT)
UNARY(gsig_arccosh, UFUNC_ARCCOSH, REAL | INEXACT)
UNARY(gsig_arctanh, UFUNC_ARCTANH, REAL | INEXACT)
UNARY(gsig_isnan, UFUNC_ISNAN, TRUTH)
UNARY(gsig_isinf, UFUNC_ISINF, TRUTH)
UNARY(gsig_isfinite, UFUNC_ISFINITE, TRUTH)

BINARY(gsig_add, UFUNC_ADD, 0)
BINARY(gsig_subtract, UFUNC_SUBTRACT, NOT_BOOL)
BINARY(gsig_multiply, UFUNC_MULTIPLY, 0)
BINARY(gsig_divide, UFUNC_DIVIDE, TRUE_DIVISION)
BINARY(gsig_power, UFUNC_POWER, COUNTS)
BINARY(gsig_floor_divide, UFUNC_FLOOR_DIVIDE, REAL | COUNTS)
BINARY(gsig_remainder, UFUNC_REMAINDER, REAL | COUNTS)
BINARY(gsig_maximum, UFUNC_MAXIMUM, REAL)
BINARY(gsig_minimum, UFUNC_MINIMUM, REAL)
BINARY(gsig_arctan2, UFUNC_ARCTAN2, REAL | INEXACT)
BINARY(gsig_hypot, UFUNC_HYPOT, REAL | INEXACT)
BINARY(gsig_equal, UFUNC_EQUAL, TRUTH)
BINARY(gsig_not_equal, UFUNC_NOT_EQUAL, TRUTH)
BINARY(gsig_less, UFUNC_LESS, TRUTH | REAL)
BINARY(gsig_less_equal, UFUNC_LESS_EQUAL, TRUTH | REAL)
BINARY(gsig_greater, UFUNC_LESS, TRUTH | REAL | SWAPPED)
BINARY(gsig_greater_equal, UFUNC_LESS_EQUAL, TRUTH | REAL | SWAPPED)
BINARY(gsig_logical_and, UFUNC_AND, TRUTH | LOGICAL)
BINARY(gsig_logical_or, UFUNC_OR, TRUTH | LOGICAL)
BINARY(gsig_logical_xor, UFUNC_XOR, TRUTH | LOGICAL)

gsig_status gsig_logical_not(const gsig_array *x, gsig_array *out, gsig_array **result)
{
    return apply((ufunc){ __func__, UFUNC_EQUAL, TRUTH }, (gsig_operand[]){ gsig_of(x), gsig_int(0) }, 2, out, result);
}

gsig_status gsig_clip(const gsig_array *x, gsig_operand low, gsig_operand high, gsig_array *out, gsig_array **result)
{
    int64_t least, most;
    /* A bound outside the type's range has no effect. */
    if (x && dtype_is_integer(x->view.dtype) && x->view.dtype != GSIG_BOOL) {
        dtype_range(x->view.dtype, &least, &most);
        low = !low.array && low.kind == GSIG_INT64 ? gsig_int(MAX(low.integer, least)) : low;
        high = !high.array && high.kind == GSIG_INT64 ? gsig_int(MIN(high.integer, most)) : high;
    }
    return apply((ufunc){ __func__, UFUNC_CLIP, REAL }, (gsig_operand[]){ gsig_of(x), low, high }, 3, out, result);
}

gsig_status gsig_where(const gsig_array *condition, gsig_operand a, gsig_operand b, gsig_array *out,
                       gsig_array **result)
{
    return apply((ufunc){ __func__, UFUNC_WHERE, 0 }, (gsig_operand[]){ a, b, gsig_of(condition) }, 3, out, result);
}

static gsig_status assign(const char *name, gsig_array *to, gsig_operand from)
{
    const gsig_dtype source = from.array ? from.array->view.dtype : from.kind, target = to->view.dtype;
    operand_views laid;
    TRY(operands_lay_out(name, &from, 1, target, to, &laid));
    if (dtype_is_complex(source) && !dtype_is_complex(target) && target != GSIG_BOOL)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s cannot become %s; take gsig_array_real() or gsig_abs()", name,
                    gsig_dtype_name(source), gsig_dtype_name(target));
    TRY(operand_check_range(name, from, target));
    if (from.array && source == target)
        return laid.views[0].data == laid.views[1].data ? GSIG_OK
                                                        : strided_copy(to->ctx, &laid.views[0], &laid.views[1]);
    return run_laid(UFUNC_COPY, from.array || dtype_is_integer(target) ? source : target, &from, 1, &laid);
}

gsig_status gsig_array_assign(gsig_array *to, gsig_operand from)
{
    RETURN_SCOPED(to, assign(__func__, to, from), NULL);
}

static gsig_status astype(const gsig_array *array, gsig_dtype dtype, gsig_array **copy)
{
    TRY(array_like(array->ctx, dtype, &array->view, copy));
    return assign("gsig_array_astype", *copy, gsig_of(array));
}

gsig_status gsig_array_astype(const gsig_array *array, gsig_dtype dtype, gsig_array **copy)
{
    RETURN_SCOPED(array, astype(array, dtype, copy), copy);
}

gsig_status gsig_array_copy(gsig_array *to, const gsig_array *from)
{
    TRY(array_same_context(to, from));
    const strided *a = &to->view, *b = &from->view;
    if (a->dtype != b->dtype || !strided_same_shape(a, b))
        return FAIL(GSIG_ERROR_INVALID, "cannot copy %s %s into %s %s", gsig_dtype_name(b->dtype), SHAPE_OF(b),
                    gsig_dtype_name(a->dtype), SHAPE_OF(a));
    RETURN_SCOPED(to, assign(__func__, to, gsig_of(from)), NULL);
}
