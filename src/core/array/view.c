/* Views: other shapes and strides over the same memory. */
#include "core/array.h"

#include <gpusig/array_create.h>

#include <inttypes.h>

gsig_status gsig_array_slice(const gsig_array *array, int axis, int64_t start, int64_t count, int64_t step,
                             gsig_array **view)
{
    *view = NULL;
    TRY(array_axis(array, &axis));
    const int64_t length = array->view.shape[axis];
    const bool starts_inside = start >= 0 && start < length + !count;
    if (!starts_inside || count < 0 || !step ||
        (count > 1 && count - 1 > (step > 0 ? length - 1 - start : -start) / step))
        return FAIL(GSIG_ERROR_INVALID,
                    "%" PRId64 " elements from %" PRId64 " in steps of %" PRId64 " do not lie in an axis of %" PRId64,
                    count, start, step, length);

    strided s = strided_part(array->view, axis, start, count);
    s.strides[axis] *= count > 1 ? step : 1;
    return array_view(array, &s, view);
}

gsig_status gsig_array_index(const gsig_array *array, int axis, int64_t index, gsig_array **view)
{
    *view = NULL;
    TRY(array_axis(array, &axis));
    const int64_t length = array->view.shape[axis];
    if (index < -length || index >= length)
        return FAIL(GSIG_ERROR_INVALID, "index %" PRId64 " is outside axis %d of %s", index, axis,
                    SHAPE_OF(&array->view));
    const strided s = strided_without(strided_part(array->view, axis, index < 0 ? index + length : index, 1), axis);
    return array_view(array, &s, view);
}

gsig_status gsig_array_flip(const gsig_array *array, int axis, gsig_array **view)
{
    *view = NULL;
    TRY(array_axis(array, &axis));
    const int64_t length = array->view.shape[axis];
    return gsig_array_slice(array, axis, MAX(length - 1, 0), length, -1, view);
}

gsig_status gsig_array_transpose(const gsig_array *array, const int *axes, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    strided s = array->view;
    unsigned seen = 0;
    for (int d = 0; d < s.ndim; d++) {
        int from = axes ? axes[d] : s.ndim - 1 - d;
        TRY(array_axis(array, &from));
        if (seen & 1U << from)
            return FAIL(GSIG_ERROR_INVALID, "axis %d is named twice", from);
        seen |= 1U << from;
        s.shape[d] = array->view.shape[from];
        s.strides[d] = array->view.strides[from];
    }
    return array_view(array, &s, view);
}

gsig_status gsig_array_moveaxis(const gsig_array *array, int from, int to, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    const strided *old = &array->view;
    TRY(array_axis(array, &from));
    TRY(array_axis(array, &to));
    const strided s = strided_with(strided_without(*old, from), to, old->shape[from], old->strides[from]);
    return array_view(array, &s, view);
}

static gsig_status check_room(const strided *s)
{
    if (s->ndim == GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_INVALID, "%s cannot gain an axis: an array has at most %d", SHAPE_OF(s), GSIG_MAX_DIMS);
    return GSIG_OK;
}

gsig_status gsig_array_expand_dims(const gsig_array *array, int axis, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    const int ndim = array->view.ndim + 1;
    TRY(check_room(&array->view));
    if (axis < -ndim || axis >= ndim)
        return FAIL(GSIG_ERROR_INVALID, "%s cannot gain an axis %d", SHAPE_OF(&array->view), axis);
    const strided s = strided_with(array->view, axis < 0 ? axis + ndim : axis, 1, 1);
    return array_view(array, &s, view);
}

gsig_status gsig_array_broadcast_to(const gsig_array *array, int ndim, const int64_t *shape, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    strided s = array->view, target;
    TRY(strided_dense(s.dtype, ndim, shape, &target));
    if (!strided_broadcast(&s, &target))
        return FAIL(GSIG_ERROR_INVALID, "cannot broadcast %s to %s", SHAPE_OF(&array->view), SHAPE_OF(&target));
    return array_view(array, &s, view);
}

gsig_status gsig_array_sliding_window_view(const gsig_array *array, int axis, int64_t window, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    strided s = array->view, dense;
    TRY(array_axis(array, &axis));
    TRY(check_room(&s));
    if (window < 0 || window > s.shape[axis])
        return FAIL(GSIG_ERROR_INVALID, "a window of %" PRId64 " does not fit axis %d of %s", window, axis,
                    SHAPE_OF(&s));
    s.shape[axis] -= window - 1;
    s = strided_with(s, s.ndim, window, s.strides[axis]);
    TRY(strided_dense(s.dtype, s.ndim, s.shape, &dense));
    return array_view(array, &s, view);
}

static gsig_status complex_part(const gsig_array *array, int part, gsig_array **view)
{
    strided s = array->view;
    for (int d = 0; d < s.ndim; d++)
        s.strides[d] *= dtype_parts(s.dtype);
    s.dtype = dtype_real(s.dtype);
    if (strided_size(&s))
        s.data += (size_t)part * gsig_dtype_size(s.dtype);
    return array_view(array, &s, view);
}

gsig_status gsig_array_real(const gsig_array *array, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    return complex_part(array, 0, view);
}

gsig_status gsig_array_imag(const gsig_array *array, gsig_array **view)
{
    *view = NULL;
    TRY(array_given(array));
    const strided *s = &array->view;
    return dtype_is_complex(s->dtype) ? complex_part(array, 1, view)
                                      : gsig_array_zeros(array->ctx, s->dtype, s->ndim, s->shape, view);
}

static gsig_status settle_shape(const strided *from, int ndim, const int64_t *shape, strided *to)
{
    int64_t lengths[GSIG_MAX_DIMS] = { 0 };
    int open = -1;
    for (int d = 0; d < MIN(ndim, GSIG_MAX_DIMS); d++) {
        open = open < 0 && shape[d] == -1 ? d : open;
        lengths[d] = d == open ? 1 : shape[d];
    }
    TRY(strided_dense(from->dtype, ndim, lengths, to));
    const int64_t size = strided_size(from), given = strided_size(to);
    if (open < 0 ? given != size : !given || size % given)
        return FAIL(GSIG_ERROR_INVALID, "cannot reshape %s to %s", SHAPE_OF(from), shape_to_text(ndim, shape).text);
    if (open >= 0)
        lengths[open] = size / given;
    return strided_dense(from->dtype, ndim, lengths, to);
}

/* There are strides for the new shape if each of its axes lies within one run of evenly spaced elements. */
static bool find_strides(strided runs, strided *to)
{
    strided_simplify(&runs, 1, false);
    int run = runs.ndim - 1;
    for (int d = to->ndim - 1; d >= 0; d--) {
        run -= run && runs.shape[run] == 1;
        if (runs.shape[run] % to->shape[d])
            return false;
        to->strides[d] = runs.strides[run];
        runs.shape[run] /= to->shape[d];
        runs.strides[run] *= to->shape[d];
    }
    return true;
}

gsig_status gsig_array_reshape(const gsig_array *array, int ndim, const int64_t *shape, gsig_array **result)
{
    *result = NULL;
    TRY(array_given(array));
    strided dense;
    TRY(settle_shape(&array->view, ndim, shape, &dense));
    strided s = dense;
    s.data = array->view.data;
    if (!strided_size(&s) || find_strides(array->view, &s))
        return array_view(array, &s, result);
    TRY(gsig_array_astype(array, s.dtype, result));
    dense.data = (*result)->view.data;
    (*result)->view = dense;
    return GSIG_OK;
}

gsig_status gsig_array_contiguous(const gsig_array *array, gsig_array **result)
{
    *result = NULL;
    TRY(array_given(array));
    const strided *s = &array->view;
    return strided_is_contiguous(s) ? array_view(array, s, result) : gsig_array_astype(array, s->dtype, result);
}

gsig_status array_as(const gsig_array *array, gsig_dtype dtype, gsig_array **result)
{
    return array->view.dtype == dtype ? array_view(array, &array->view, result)
                                      : gsig_array_astype(array, dtype, result);
}

gsig_status array_rows(const gsig_array *array, int axis, gsig_array **rows)
{
    return axis == GSIG_ALL_AXES ? gsig_array_reshape(array, 1, &(int64_t){ -1 }, rows)
                                 : gsig_array_moveaxis(array, axis, -1, rows);
}
