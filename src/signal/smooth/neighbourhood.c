/* The kernels slide a window over the last two axes in memory, so the axes that it spans are laid out last. */
#include "signal/smooth/neighbourhood.h"

#include <gpusig/smoothing.h>

#include <inttypes.h>

gsig_status windows_centred(const char *name, int ndim, const int64_t *size, window_box *box)
{
    *box = (window_box){ .pad = GSIG_PAD_ZERO, .fill = gsig_int(0) };
    int64_t room = GSIG_MAX_NEIGHBOURS;
    for (int d = 0; d < ndim; d++) {
        const int64_t side = size ? size[d] : 3;
        if (side < 1 || side > room)
            return FAIL(GSIG_ERROR_INVALID, "%s[%d] is %" PRId64 "; a window holds 1 to %d samples in all", name, d,
                        side, GSIG_MAX_NEIGHBOURS);
        room /= side;
        box->size[d] = side;
        box->before[d] = side / 2;
        box->after[d] = (side - 1) / 2;
    }
    return GSIG_OK;
}

typedef struct layout {
    int order[GSIG_MAX_DIMS];  /* the axes, in their order in memory */
    int places[GSIG_MAX_DIMS]; /* each axis's position in `order` */
    int spanned;
} layout;

static layout layout_for(int ndim, const window_box *box)
{
    layout l = { 0 };
    for (int d = 0; d < ndim; d++)
        l.spanned += box->size[d] > 1;
    for (int d = 0, next[] = { 0, ndim - l.spanned }; d < ndim; d++) {
        l.places[d] = next[box->size[d] > 1]++;
        l.order[l.places[d]] = d;
    }
    return l;
}

static gsig_status new_array(gsig_context *ctx, const strided *shape, const layout *l, gsig_array **array)
{
    int64_t sides[GSIG_MAX_DIMS] = { 0 };
    for (int d = 0; d < shape->ndim; d++)
        sides[l->places[d]] = shape->shape[d];
    TRY(gsig_array_empty(ctx, shape->dtype, shape->ndim, sides, array));
    return gsig_array_transpose(*array, l->places, array);
}

/* Pads every axis with one copy of `x`. */
static gsig_status pad_with_fill(const gsig_array *x, const window_box *box, const layout *l, gsig_array **padded)
{
    strided shape = x->view;
    for (int d = 0; d < shape.ndim; d++)
        shape.shape[d] += box->before[d] + box->after[d];
    if (strided_same_shape(&shape, &x->view))
        return array_view(x, &x->view, padded);
    TRY(new_array(x->ctx, &shape, l, padded));

    gsig_array *middle = *padded, *side;
    for (int d = 0; d < shape.ndim; d++) {
        TRY(gsig_array_slice(middle, d, 0, box->before[d], 1, &side));
        TRY(gsig_array_assign(side, box->fill));
        TRY(gsig_array_slice(middle, d, box->before[d] + x->view.shape[d], box->after[d], 1, &side));
        TRY(gsig_array_assign(side, box->fill));
        TRY(gsig_array_slice(middle, d, box->before[d], x->view.shape[d], 1, &middle));
    }
    return gsig_array_copy(middle, x);
}

/* The result is contiguous, with its axes in the layout's order. */
static gsig_status pad(const gsig_array *x, const window_box *box, const layout *l, gsig_array **padded)
{
    TRY(box->pad == GSIG_PAD_ZERO ? pad_with_fill(x, box, l, padded) : array_view(x, &x->view, padded));
    for (int d = 0; box->pad != GSIG_PAD_ZERO && d < x->view.ndim; d++)
        if (box->before[d] || box->after[d])
            TRY(gsig_array_pad(*padded, d, box->before[d], box->after[d], box->pad, padded));
    TRY(gsig_array_transpose(*padded, l->order, padded));
    return gsig_array_contiguous(*padded, padded);
}

/* For three axes or more, each row of output gets an image of its own: a copy of every row that its windows cross.
 * The axes are unfolded one at a time, from the inside out. */
static gsig_status unfold(gsig_array *padded, const window_box *box, const layout *l, neighbours_job *job)
{
    const strided s = padded->view;
    int64_t outer = strided_size(&s) / job->in_pitch, inner = 1;
    job->size[0] = job->height = 1;
    job->own_row = 0;
    for (int d = s.ndim - 2; d >= s.ndim - l->spanned; d--) {
        const int64_t size = box->size[l->order[d]], outputs = s.shape[d] - size + 1;
        const int64_t image = job->size[0] * job->in_pitch, step = inner * image;
        outer /= s.shape[d];
        const strided rows = { padded->view.data,
                               s.dtype,
                               5,
                               { outer, outputs, inner, size, image },
                               { s.shape[d] * step, step, image, step, 1 } };
        TRY(array_view(padded, &rows, &padded));
        TRY(gsig_array_contiguous(padded, &padded));
        job->own_row += size / 2 * job->size[0];
        job->size[0] *= size;
        inner *= outputs;
    }
    job->in = padded->view.data;
    job->images = outer * inner;
    return GSIG_OK;
}

gsig_status windows_prepare(const gsig_array *x, const window_box *box, neighbours_job *job, gsig_array **result)
{
    strided shape = x->view;
    *job = (neighbours_job){ .dtype = shape.dtype, .out_step = 1 };
    if (!strided_size(&shape))
        return array_like(x->ctx, shape.dtype, &shape, result);

    const layout l = layout_for(shape.ndim, box);
    gsig_array *padded;
    TRY(pad(x, box, &l, &padded));
    for (int d = 0; d < shape.ndim; d++)
        shape.shape[d] += box->before[d] + box->after[d] - (box->size[d] - 1);
    TRY(new_array(x->ctx, &shape, &l, result));

    int64_t sides[2];
    for (int i = 0, d = shape.ndim - 2; i < 2; i++, d++) {
        sides[i] = d < 0 ? 1 : shape.shape[l.order[d]];
        job->size[i] = d < 0 ? 1 : box->size[l.order[d]];
    }
    job->in = padded->view.data;
    job->out = (*result)->view.data;
    job->images = strided_size(&shape) / (sides[0] * sides[1]);
    job->height = sides[0];
    job->width = job->out_pitch = sides[1];
    job->in_pitch = sides[1] + job->size[1] - 1;
    job->own_row = job->size[0] / 2;
    return l.spanned > 2 ? unfold(padded, box, &l, job) : GSIG_OK;
}
