#include "core/array/operands.h"

#include <inttypes.h>

typedef enum dtype_kind { KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX } dtype_kind;

static dtype_kind kind_of(gsig_dtype dtype)
{
    if (dtype_is_integer(dtype))
        return dtype == GSIG_BOOL ? KIND_BOOL : KIND_INTEGER;
    return dtype_is_complex(dtype) ? KIND_COMPLEX : KIND_REAL;
}

/* From the narrowest type to the widest. */
static const struct integer_range {
    gsig_dtype dtype;
    int64_t min, max;
} ranges[] = {
    { GSIG_BOOL, 0, 1 },
    { GSIG_INT8, INT8_MIN, INT8_MAX },
    { GSIG_UINT8, 0, UINT8_MAX },
    { GSIG_INT16, INT16_MIN, INT16_MAX },
    { GSIG_UINT16, 0, UINT16_MAX },
    { GSIG_INT32, INT32_MIN, INT32_MAX },
    { GSIG_UINT32, 0, UINT32_MAX },
    { GSIG_INT64, INT64_MIN, INT64_MAX },
};

static const struct integer_range *range_of(gsig_dtype dtype)
{
    const struct integer_range *range = ranges;
    while (range->dtype != dtype && range->dtype != GSIG_INT64)
        range++;
    return range;
}

void dtype_range(gsig_dtype dtype, int64_t *least, int64_t *most)
{
    *least = range_of(dtype)->min;
    *most = range_of(dtype)->max;
}

gsig_dtype dtype_inexact(gsig_dtype dtype)
{
    return dtype_is_integer(dtype) ? dtype_floating(gsig_dtype_size(dtype) > 2, false) : dtype;
}

gsig_dtype dtype_promote(gsig_dtype a, gsig_dtype b)
{
    if (!dtype_is_integer(a) || !dtype_is_integer(b))
        return dtype_floating(dtype_is_double(dtype_inexact(a)) || dtype_is_double(dtype_inexact(b)),
                              dtype_is_complex(a) || dtype_is_complex(b));
    const struct integer_range *x = range_of(a), *y = range_of(b), *both = ranges;
    while (both->min > MIN(x->min, y->min) || both->max < MAX(x->max, y->max))
        both++;
    return both->dtype;
}

gsig_dtype operands_dtype(const gsig_operand *operands, int count)
{
    gsig_dtype arrays = GSIG_BOOL, numbers = GSIG_BOOL;
    for (const gsig_operand *x = operands; x < operands + count; x++) {
        if (x->array)
            arrays = dtype_promote(arrays, x->array->view.dtype);
        else
            numbers = dtype_promote(numbers, x->kind);
    }
    if (kind_of(numbers) <= kind_of(arrays))
        return arrays;
    return arrays == GSIG_FLOAT32 ? GSIG_COMPLEX64 : numbers;
}

gsig_status operands_check_precision(const char *name, const gsig_operand *operands, int count, gsig_dtype dtype)
{
    const strided *single = NULL, *wide = NULL;
    for (const gsig_operand *x = operands; x < operands + count; x++) {
        if (x->array && dtype_real(x->array->view.dtype) == GSIG_FLOAT32)
            single = &x->array->view;
        else if (x->array && dtype_is_double(dtype_inexact(x->array->view.dtype)))
            wide = &x->array->view;
    }
    if (!single || !wide || !dtype_is_double(dtype))
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID, "%s: %s %s with %s %s would give %s; convert one operand with gsig_array_astype()",
                name, gsig_dtype_name(single->dtype), SHAPE_OF(single), gsig_dtype_name(wide->dtype), SHAPE_OF(wide),
                gsig_dtype_name(dtype));
}

gsig_status operand_check_range(const char *name, gsig_operand operand, gsig_dtype dtype)
{
    if (operand.array || kind_of(dtype) != KIND_INTEGER)
        return GSIG_OK;
    const struct integer_range *range = range_of(dtype);
    if (operand.kind == GSIG_INT64 && (operand.integer < range->min || operand.integer > range->max))
        return FAIL(GSIG_ERROR_INVALID, "%s: %" PRId64 " does not fit %s", name, operand.integer,
                    gsig_dtype_name(dtype));
    if (!(trunc(operand.real) >= (double)range->min && operand.real < (double)range->max + 1))
        return FAIL(GSIG_ERROR_INVALID, "%s: %g does not fit %s", name, operand.real, gsig_dtype_name(dtype));
    return GSIG_OK;
}

gsig_status operands_context(const char *name, const gsig_operand *operands, int count, const gsig_array *out,
                             gsig_context **ctx)
{
    const gsig_array *first = out;
    for (const gsig_operand *x = operands; x < operands + count; x++) {
        if (!x->array && x->kind != GSIG_INT64 && !dtype_is_double(x->kind))
            return FAIL(GSIG_ERROR_INVALID, "%s: operand %d is a NULL array, or is not a valid number", name,
                        (int)(x - operands) + 1);
        if (x->array && first)
            TRY(array_same_context(first, x->array));
        first = first ? first : x->array;
    }
    if (!first)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no array among the arguments", name);
    *ctx = first->ctx;
    return GSIG_OK;
}

static gsig_status check_output(const char *name, const strided *out, gsig_dtype dtype, strided shape)
{
    const strided wanted = shape;
    if (out->dtype != dtype || !strided_broadcast(&shape, out))
        return FAIL(GSIG_ERROR_INVALID, "%s: the result is %s %s, and the output %s %s", name, gsig_dtype_name(dtype),
                    SHAPE_OF(&wanted), gsig_dtype_name(out->dtype), SHAPE_OF(out));
    if (strided_repeats(out))
        return FAIL(GSIG_ERROR_INVALID, "%s: the output %s has elements that share memory", name, SHAPE_OF(out));
    return GSIG_OK;
}

static bool same_elements(const strided *a, const strided *b)
{
    bool same = a->data == b->data && gsig_dtype_size(a->dtype) == gsig_dtype_size(b->dtype);
    for (int d = 0; d < a->ndim; d++)
        same &= a->shape[d] == 1 || a->strides[d] == b->strides[d];
    return same;
}

static gsig_status lay_out_input(const gsig_array *x, const strided *out, strided *view)
{
    *view = x ? x->view : (strided){ .dtype = GSIG_BOOL };
    strided_broadcast(view, out);
    if (!x || !strided_may_overlap(view, out) || same_elements(view, out))
        return GSIG_OK;
    gsig_array *copy;
    TRY(array_like(x->ctx, view->dtype, &x->view, &copy));
    *view = copy->view;
    strided_broadcast(view, out);
    return strided_copy(x->ctx, &copy->view, &x->view);
}

gsig_status operands_lay_out(const char *name, const gsig_operand *operands, int count, gsig_dtype dtype,
                             gsig_array *out, operand_views *laid)
{
    gsig_context *ctx;
    strided shape = { 0 };
    TRY(operands_context(name, operands, count, out, &ctx));
    for (const gsig_operand *x = operands; x < operands + count; x++) {
        const strided before = shape;
        if (x->array && !strided_unite(&shape, &x->array->view))
            return FAIL(GSIG_ERROR_INVALID, "%s: cannot broadcast %s with %s", name, SHAPE_OF(&before),
                        SHAPE_OF(&x->array->view));
    }
    if (out)
        TRY(check_output(name, &out->view, dtype, shape));
    TRY(out ? array_view(out, &out->view, &laid->result) : array_like(ctx, dtype, &shape, &laid->result));

    laid->views[0] = laid->result->view;
    for (int i = 0; i < count; i++)
        TRY(lay_out_input(operands[i].array, &laid->views[0], &laid->views[1 + i]));
    strided_simplify(laid->views, 1 + count, true);
    return GSIG_OK;
}

ufunc_operand operand_number(gsig_operand number, gsig_dtype dtype)
{
    ufunc_operand operand = { .kind = OPERAND_NUMBER };
    const double parts[] = { number.kind == GSIG_INT64 ? (double)number.integer : number.real, number.imag };
    if (dtype == GSIG_INT64)
        operand.number.integer = number.integer;
    for (int i = 0; dtype != GSIG_INT64 && i < COUNT(parts); i++)
        operand.number.parts[i] = dtype_is_double(dtype) ? parts[i] : (float)parts[i];
    return operand;
}
