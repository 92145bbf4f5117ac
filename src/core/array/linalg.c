/* Matrix products: each is brought to one strided batch of matrices whose rows or columns are adjacent elements. */
#include "core/array/operands.h"

#include <gpusig/array_create.h>
#include <gpusig/array_linalg.h>
#include <gpusig/array_math.h>

/* Describes a (batch, rows, columns) view, if BLAS can read it as it is. */
static bool describe(const strided *s, struct matrix_factor *factor)
{
    for (int transposed = 0; transposed < 2; transposed++) {
        const int inner = 2 - transposed, outer = 1 + transposed;
        const int64_t pitch = s->shape[outer] == 1 ? s->shape[inner] : s->strides[outer];
        *factor = (struct matrix_factor){ s->data, transposed, pitch, s->shape[0] == 1 ? 0 : s->strides[0] };
        if ((s->shape[inner] == 1 || s->strides[inner] == 1) && pitch >= s->shape[inner] && factor->step >= 0)
            return true;
    }
    return false;
}

/* `x` has at least two axes, and is not empty. */
static gsig_status factor_of(const gsig_array *x, strided batch, gsig_dtype dtype, struct matrix_factor *factor)
{
    const int64_t *sides = &x->view.shape[x->view.ndim - 2], flat[] = { strided_size(&batch), sides[0], sides[1] };
    gsig_array *typed, *view;
    for (int i = 0; i < 2; i++)
        batch = strided_with(batch, batch.ndim, sides[i], 0);
    TRY(array_as(x, dtype, &typed));
    for (int copied = 0; copied < 2; copied++) {
        TRY(gsig_array_broadcast_to(typed, batch.ndim, batch.shape, &view));
        TRY(gsig_array_reshape(view, COUNT(flat), flat, &view));
        if (describe(&view->view, factor))
            break;
        TRY(gsig_array_astype(typed, dtype, &typed));
    }
    return GSIG_OK;
}

static gsig_status settle(const char *name, const gsig_array *a, const gsig_array *b, const gsig_matmul_params *given,
                          matrix_product *p)
{
    const gsig_operand both[] = { gsig_of(a), gsig_of(b) };
    gsig_matmul_params params = GSIG_MATMUL_PARAMS();
    TRY(params_import(&params, given, "gsig_matmul_params"));
    TRY(array_same_context(a, b));
    *p = (matrix_product){ .dtype = operands_dtype(both, COUNT(both)), .tf32 = params.tf32 };
    if (dtype_is_integer(p->dtype))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s does not take %s; convert to floating point with gsig_array_astype()",
                    name, gsig_dtype_name(p->dtype));
    TRY(operands_check_precision(name, both, COUNT(both), p->dtype));
    const strided *x = &a->view, *y = &b->view;
    if (!x->ndim || !y->ndim || x->shape[x->ndim - 1] != y->shape[MAX(y->ndim - 2, 0)])
        return FAIL(GSIG_ERROR_INVALID, "%s: cannot multiply %s by %s", name, SHAPE_OF(x), SHAPE_OF(y));
    return GSIG_OK;
}

static gsig_status multiply(const gsig_array *a, const gsig_array *b, matrix_product p, gsig_array **result)
{
    gsig_context *ctx = a->ctx;
    gsig_array *left, *right;
    TRY(a->view.ndim == 1 ? gsig_array_expand_dims(a, 0, &left) : array_view(a, &a->view, &left));
    TRY(b->view.ndim == 1 ? gsig_array_expand_dims(b, 1, &right) : array_view(b, &b->view, &right));
    strided batch = left->view, other = right->view;
    batch.ndim -= 2;
    other.ndim -= 2;
    p.m = batch.shape[batch.ndim];
    p.k = other.shape[other.ndim];
    p.n = other.shape[other.ndim + 1];
    if (!strided_unite(&batch, &other))
        return FAIL(GSIG_ERROR_INVALID, "gsig_matmul: cannot broadcast %s with %s", SHAPE_OF(&a->view),
                    SHAPE_OF(&b->view));

    strided shape = a->view.ndim > 1 ? strided_with(batch, batch.ndim, p.m, 0) : batch;
    shape = b->view.ndim > 1 ? strided_with(shape, shape.ndim, p.n, 0) : shape;
    TRY((p.k ? gsig_array_empty : gsig_array_zeros)(ctx, p.dtype, shape.ndim, shape.shape, result));
    if (!p.k || !gsig_array_size(*result))
        return GSIG_OK;
    p.batch = strided_size(&batch);
    p.c = (*result)->view.data;
    TRY(factor_of(left, batch, p.dtype, &p.a));
    TRY(factor_of(right, batch, p.dtype, &p.b));
    if (!p.b.step && !p.a.transposed && p.a.step == p.m * p.a.pitch) { /* one tall matrix */
        p.m *= p.batch;
        p.batch = 1;
    }
    return ctx->backend->multiply(ctx->queue, &p);
}

static gsig_status matmul(const gsig_array *a, const gsig_array *b, const gsig_matmul_params *params,
                          gsig_array **result)
{
    matrix_product p;
    TRY(settle("gsig_matmul", a, b, params, &p));
    return multiply(a, b, p, result);
}

gsig_status gsig_matmul(const gsig_array *a, const gsig_array *b, const gsig_matmul_params *params, gsig_array **result)
{
    RETURN_SCOPED(a, matmul(a, b, params, result), result);
}

/* Where `b` has more than two axes, its other axes become the columns of one matrix. */
static gsig_status dot(const gsig_array *a, const gsig_array *b, const gsig_matmul_params *params, gsig_array **result)
{
    TRY(array_same_context(a, b));
    matrix_product p;
    gsig_array *columns;
    if (!a->view.ndim || !b->view.ndim)
        return gsig_multiply(gsig_of(a), gsig_of(b), NULL, result);
    TRY(settle("gsig_dot", a, b, params, &p));
    if (b->view.ndim <= 2)
        return multiply(a, b, p, result);

    const strided others = strided_without(b->view, b->view.ndim - 2);
    strided shape = strided_without(a->view, a->view.ndim - 1);
    if (shape.ndim + others.ndim > GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_INVALID, "gsig_dot: %s by %s would have over %d axes", SHAPE_OF(&a->view),
                    SHAPE_OF(&b->view), GSIG_MAX_DIMS);
    for (int d = 0; d < others.ndim; d++)
        shape = strided_with(shape, shape.ndim, others.shape[d], 0);
    TRY(gsig_array_moveaxis(b, -2, 0, &columns));
    TRY(gsig_array_reshape(columns, 2, (int64_t[]){ columns->view.shape[0], strided_size(&others) }, &columns));
    TRY(multiply(a, columns, p, result));
    return gsig_array_reshape(*result, shape.ndim, shape.shape, result);
}

gsig_status gsig_dot(const gsig_array *a, const gsig_array *b, const gsig_matmul_params *params, gsig_array **result)
{
    RETURN_SCOPED(a, dot(a, b, params, result), result);
}

gsig_status array_gram(const gsig_array *x, gsig_array **result)
{
    const strided *s = &x->view;
    const int64_t rows = s->shape[0], length = s->shape[1];
    TRY(gsig_array_empty(x->ctx, s->dtype, 2, (int64_t[]){ rows, rows }, result));
    const matrix_product p = { s->dtype,
                               rows,
                               rows,
                               length,
                               .batch = 1,
                               .a = { s->data, false, length, 0 },
                               .b = { s->data, true, length, 0 },
                               .c = (*result)->view.data,
                               .adjoint = dtype_is_complex(s->dtype) };
    return x->ctx->backend->multiply(x->ctx->queue, &p);
}
