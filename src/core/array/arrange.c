/* Joining, padding and indexing arrays. */
#include "core/array.h"

#include <gpusig/array_arrange.h>
#include <gpusig/array_create.h>
#include <gpusig/array_math.h>

#include <inttypes.h>

/* One array's view as it goes into the result. */
static gsig_status piece_of(gsig_array *const *arrays, int i, int axis, bool stack, strided *piece)
{
    gsig_array *view;
    TRY(array_same_context(arrays[0], arrays[i]));
    TRY(stack ? gsig_array_expand_dims(arrays[i], axis, &view) : array_view(arrays[i], &arrays[i]->view, &view));
    const gsig_status status = array_axis(view, &axis);
    *piece = view->view;
    gsig_array_destroy(view);
    return status;
}

static gsig_status join(const char *name, gsig_array *const *arrays, int count, int axis, bool stack,
                        gsig_array **result)
{
    strided whole, piece;
    gsig_array *joined; /* `result` may be among `arrays` */
    TRY(piece_of(arrays, 0, axis, stack, &whole));
    axis += axis < 0 ? whole.ndim : 0;
    for (int i = 1; i < count; i++) {
        const strided *first = &arrays[0]->view, *other = &arrays[i]->view;
        TRY(piece_of(arrays, i, other->ndim == first->ndim ? axis : 0, stack, &piece));
        const int64_t length = piece.shape[axis];
        piece.shape[axis] = whole.shape[axis];
        if (piece.dtype != whole.dtype || !strided_same_shape(&piece, &whole) ||
            __builtin_add_overflow(whole.shape[axis], length, &whole.shape[axis]))
            return FAIL(GSIG_ERROR_INVALID, "%s: cannot join %s %s and %s %s along axis %d", name,
                        gsig_dtype_name(first->dtype), SHAPE_OF(first), gsig_dtype_name(other->dtype), SHAPE_OF(other),
                        axis);
    }
    TRY(array_like(arrays[0]->ctx, whole.dtype, &whole, &joined));
    int64_t at = 0;
    for (int i = 0; i < count; at += piece.shape[axis], i++) {
        TRY(piece_of(arrays, i, axis, stack, &piece));
        const strided to = strided_part(joined->view, axis, at, piece.shape[axis]);
        TRY(strided_copy(arrays[0]->ctx, &to, &piece));
    }
    *result = joined;
    return GSIG_OK;
}

static gsig_status join_any(const char *name, gsig_array *const *arrays, int count, int axis, bool stack,
                            gsig_array **result)
{
    if (count < 1) {
        *result = NULL;
        return FAIL(GSIG_ERROR_INVALID, "%s: there are %d arrays", name, count);
    }
    RETURN_SCOPED(arrays[0], join(name, arrays, count, axis, stack, result), result);
}

gsig_status gsig_concatenate(gsig_array *const *arrays, int count, int axis, gsig_array **result)
{
    return join_any(__func__, arrays, count, axis, false, result);
}

gsig_status gsig_stack(gsig_array *const *arrays, int count, int axis, gsig_array **result)
{
    return join_any(__func__, arrays, count, axis, true, result);
}

/* Brings int64 indices into an axis of `length`, in place, as padding would. */
static gsig_status fold_indices(gsig_array *indices, int64_t length, gsig_pad mode)
{
    gsig_array *mirrored;
    if (mode == GSIG_PAD_EDGE || length == 1)
        return gsig_clip(indices, gsig_int(0), gsig_int(length - 1), indices, NULL);
    const int64_t period = mode == GSIG_PAD_WRAP ? length : mode == GSIG_PAD_SYMMETRIC ? 2 * length : 2 * length - 2;
    TRY(gsig_remainder(gsig_of(indices), gsig_int(period), indices, NULL));
    if (mode == GSIG_PAD_WRAP)
        return GSIG_OK;
    TRY(gsig_subtract(gsig_int(period - (mode == GSIG_PAD_SYMMETRIC)), gsig_of(indices), NULL, &mirrored));
    return gsig_minimum(gsig_of(indices), gsig_of(mirrored), indices, NULL);
}

/* `side` stands for the positions from `first` on. */
static gsig_status fill_side(const gsig_array *x, int axis, gsig_pad mode, int64_t first, gsig_array *side)
{
    const int64_t length = x->view.shape[axis], count = side->view.shape[axis];
    gsig_array *indices, *edge;
    if (!length || (mode == GSIG_PAD_ODD && count >= length))
        return FAIL(GSIG_ERROR_INVALID, "gsig_array_pad: axis %d of %s is too short to extend by %" PRId64, axis,
                    SHAPE_OF(&x->view), count);
    TRY(gsig_array_arange(x->ctx, GSIG_INT64, (double)first, (double)(first + count), 1, &indices));
    TRY(fold_indices(indices, length, mode));
    TRY(strided_gather(x->ctx, &side->view, &x->view, axis, gsig_array_data(indices)));
    if (mode != GSIG_PAD_ODD)
        return GSIG_OK;
    TRY(gsig_array_slice(x, axis, first < 0 ? 0 : length - 1, 1, 1, &edge));
    TRY(gsig_add(gsig_of(edge), gsig_of(edge), NULL, &edge));
    return gsig_subtract(gsig_of(edge), gsig_of(side), side, NULL);
}

static gsig_status pad(const gsig_array *x, int axis, int64_t before, int64_t after, gsig_pad mode, gsig_operand value,
                       gsig_array **result)
{
    TRY(array_axis(x, &axis));
    const int64_t length = x->view.shape[axis];
    strided whole = x->view;
    if (before < 0 || after < 0 || before > INT64_MAX - length - after || (unsigned)mode > GSIG_PAD_WRAP)
        return FAIL(GSIG_ERROR_INVALID, "gsig_array_pad: cannot add %" PRId64 " and %" PRId64 " to %s in mode %d",
                    before, after, SHAPE_OF(&whole), mode);
    whole.shape[axis] += before + after;
    TRY(array_like(x->ctx, whole.dtype, &whole, result));

    for (int end = 0; end < 2; end++) {
        gsig_array *side;
        TRY(gsig_array_slice(*result, axis, end ? before + length : 0, end ? after : before, 1, &side));
        if (side->view.shape[axis])
            TRY(mode == GSIG_PAD_ZERO ? gsig_array_assign(side, value)
                                      : fill_side(x, axis, mode, end ? length : -before, side));
    }
    const strided middle = strided_part((*result)->view, axis, before, length);
    return strided_copy(x->ctx, &middle, &x->view);
}

gsig_status gsig_array_pad(const gsig_array *x, int axis, int64_t before, int64_t after, gsig_pad mode,
                           gsig_array **result)
{
    RETURN_SCOPED(x, pad(x, axis, before, after, mode, gsig_int(0), result), result);
}

gsig_status gsig_array_pad_constant(const gsig_array *x, int axis, int64_t before, int64_t after, gsig_operand value,
                                    gsig_array **result)
{
    RETURN_SCOPED(x, pad(x, axis, before, after, GSIG_PAD_ZERO, value, result), result);
}

static gsig_status settle_indices(const gsig_array *x, int axis, gsig_take_mode mode, gsig_array *indices)
{
    const int64_t length = x->view.shape[axis];
    double range[2] = { 0 };
    if (mode == GSIG_TAKE_RAISE)
        TRY(array_range(indices, range));
    if (range[0] < (double)-length || range[1] >= (double)length)
        return FAIL(GSIG_ERROR_INVALID, "gsig_take: index %.0f is outside axis %d of %s",
                    range[range[1] >= (double)length], axis, SHAPE_OF(&x->view));
    return fold_indices(indices, length, mode == GSIG_TAKE_CLIP ? GSIG_PAD_EDGE : GSIG_PAD_WRAP);
}

static gsig_status take(const gsig_array *x, const gsig_array *given, int axis, gsig_take_mode mode,
                        gsig_array **result)
{
    gsig_array *flat, *indices, *picked;
    TRY(array_same_context(x, given));
    const strided *list = &given->view;
    if (axis == GSIG_ALL_AXES) {
        TRY(array_rows(x, axis, &flat));
        x = flat;
        axis = 0;
    }
    TRY(array_axis(x, &axis));
    if (!dtype_is_integer(list->dtype) || x->view.ndim - 1 + list->ndim > GSIG_MAX_DIMS ||
        (unsigned)mode > GSIG_TAKE_CLIP)
        return FAIL(GSIG_ERROR_INVALID, "gsig_take: cannot index %s with %s %s in mode %d", SHAPE_OF(&x->view),
                    gsig_dtype_name(list->dtype), SHAPE_OF(list), mode);
    TRY(gsig_array_astype(given, GSIG_INT64, &indices));
    if (strided_size(list))
        TRY(settle_indices(x, axis, mode, indices));

    strided shape = x->view;
    shape.shape[axis] = strided_size(list);
    TRY(array_like(x->ctx, shape.dtype, &shape, &picked));
    TRY(strided_gather(x->ctx, &picked->view, &x->view, axis, gsig_array_data(indices)));
    shape = strided_without(shape, axis);
    for (int d = 0; d < list->ndim; d++)
        shape = strided_with(shape, axis + d, list->shape[d], 0);
    return gsig_array_reshape(picked, shape.ndim, shape.shape, result);
}

gsig_status gsig_take(const gsig_array *x, const gsig_array *indices, int axis, gsig_take_mode mode,
                      gsig_array **result)
{
    RETURN_SCOPED(x, take(x, indices, axis, mode, result), result);
}
