/* argrelextrema, argrelmax and argrelmin. */
#include "signal/peaks/marks.h"

#include <gpusig/peaks.h>

#include <inttypes.h>

static const relation relations[] = {
    [GSIG_GREATER] = IS_GREATER, [GSIG_GREATER_EQUAL] = IS_GREATER_EQUAL,
    [GSIG_LESS] = IS_LESS,       [GSIG_LESS_EQUAL] = IS_LESS_EQUAL,
    [GSIG_EQUAL] = IS_EQUAL,     [GSIG_NOT_EQUAL] = IS_NOT_EQUAL,
};

/* numpy.unravel_index, which overwrites `flat`. */
static gsig_status unravel(gsig_array *flat, const strided *shape, gsig_array **places)
{
    if (shape->ndim == 1)
        return gsig_array_expand_dims(flat, 0, places);
    gsig_array *row;
    TRY(gsig_array_empty(flat->ctx, GSIG_INT64, 2, (int64_t[]){ shape->ndim, array_length(flat) }, places));
    for (int axis = shape->ndim - 1; axis > 0; axis--) {
        TRY(gsig_array_index(*places, 0, axis, &row));
        TRY(gsig_remainder(gsig_of(flat), gsig_int(shape->shape[axis]), row, NULL));
        TRY(gsig_floor_divide(gsig_of(flat), gsig_int(shape->shape[axis]), flat, NULL));
    }
    TRY(gsig_array_index(*places, 0, 0, &row));
    return gsig_array_copy(row, flat);
}

static gsig_status extrema(const gsig_array *x, gsig_comparator comparator, const gsig_argrel_params *params,
                           gsig_array **places)
{
    gsig_argrel_params p = GSIG_ARGREL_PARAMS();
    TRY(params_import(&p, params, "gsig_argrel_params"));
    TRY(array_check_real(x, "argrelextrema"));
    TRY(array_axis(x, &p.axis));
    if ((unsigned)comparator >= COUNT(relations))
        return FAIL(GSIG_ERROR_INVALID, "argrelextrema: there is no comparator %d", comparator);
    if (p.order < 1)
        return FAIL(GSIG_ERROR_INVALID, "argrelextrema: the order must be at least 1, not %" PRId64, p.order);
    if (p.mode != GSIG_TAKE_CLIP && p.mode != GSIG_TAKE_WRAP)
        return FAIL(GSIG_ERROR_INVALID, "argrelextrema: the mode must be clip or wrap");

    gsig_array *dense, *marks, *flat;
    TRY(array_as(x, dtype_floating(gsig_dtype_size(x->view.dtype) > 2 && x->view.dtype != GSIG_FLOAT32, false),
                 &dense));
    TRY(gsig_array_contiguous(dense, &dense));
    TRY(array_like(x->ctx, GSIG_BOOL, &x->view, &marks));
    const int64_t length = x->view.shape[p.axis];
    const extremum_job job = { .x = samples_of(dense),
                               .length = length,
                               .stride = marks->view.strides[p.axis],
                               .order = MIN(p.order, length),
                               .how = relations[comparator],
                               .wrap = p.mode == GSIG_TAKE_WRAP,
                               .marks = gsig_array_data(marks) };
    TRY(RUN_ITEMS(x->ctx, extrema, &job, gsig_array_size(x)));
    TRY(marked_positions(marks, &flat));
    return unravel(flat, &marks->view, places);
}

gsig_status gsig_argrelextrema(const gsig_array *x, gsig_comparator comparator, const gsig_argrel_params *params,
                               gsig_array **places)
{
    RETURN_SCOPED(x, extrema(x, comparator, params, places), places);
}

gsig_status gsig_argrelmax(const gsig_array *x, const gsig_argrel_params *params, gsig_array **places)
{
    return gsig_argrelextrema(x, GSIG_GREATER, params, places);
}

gsig_status gsig_argrelmin(const gsig_array *x, const gsig_argrel_params *params, gsig_array **places)
{
    return gsig_argrelextrema(x, GSIG_LESS, params, places);
}
