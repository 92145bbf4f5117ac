/* Presents an array to a streaming operator, as one block. */
#include "core/format.h"
#include "signal/op/op.h"

#include <inttypes.h>

/* Describes `view`, whose last axis is time, if it is interleaved or planar as it stands. */
static bool describe(const strided *view, array_block *as)
{
    const int last = view->ndim - 1;
    const int64_t frames = view->shape[last], frame_stride = view->strides[last];
    int64_t channels = 1, pitch = frames;
    for (int d = last - 1; d >= 0; channels *= view->shape[d--]) {
        if (channels == 1)
            pitch = view->strides[d];
        else if (view->shape[d] > 1 && view->strides[d] != pitch * channels)
            return false;
    }
    const bool planar = (frame_stride == 1 || frames == 1) && (channels == 1 || pitch >= frames);
    as->format.layout = planar ? GSIG_PLANAR : GSIG_INTERLEAVED;
    as->block = GSIG_BLOCK(.data = view->data, .frames = frames, .capacity = frames, .pitch = pitch);
    return planar || (pitch == 1 && frame_stride == channels);
}

gsig_status array_as_block(const gsig_array *x, int axis, double rate, array_block *as)
{
    const strided *view = &x->view;
    int order[GSIG_MAX_DIMS];
    int64_t channels = 1;
    TRY(dtype_check_samples(view->dtype));
    for (int d = 0; d < view->ndim; d++) {
        order[d] = d == view->ndim - 1 ? axis : d + (d >= axis);
        channels *= d == axis ? 1 : view->shape[d];
    }
    if (channels > GSIG_MAX_CHANNELS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "the other axes make %" PRId64 " channels; the most is %d", channels,
                    GSIG_MAX_CHANNELS);

    *as = (array_block){ .format = GSIG_FORMAT(.dtype = view->dtype, .channels = (int)MAX(channels, 1), .rate = rate,
                                               .length = view->shape[axis]),
                         .block = GSIG_BLOCK() };
    TRY(gsig_array_transpose(x, order, &as->array));
    if (!strided_size(view) || describe(&as->array->view, as))
        return GSIG_OK;

    gsig_array *scattered = as->array;
    const gsig_status status = gsig_array_contiguous(scattered, &as->array);
    gsig_array_destroy(scattered);
    if (!status)
        describe(&as->array->view, as);
    return status;
}

gsig_status array_block_like(const array_block *in, int axis, const gsig_format *format, array_block *out)
{
    const strided *x = &in->array->view; /* time is last */
    const bool planar = format->layout == GSIG_PLANAR;
    const int time = planar ? x->ndim - 1 : 0;
    int64_t shape[GSIG_MAX_DIMS];
    int order[GSIG_MAX_DIMS];
    for (int d = 0; d < x->ndim - 1; d++) {
        shape[d + !planar] = x->shape[d];
        order[d + (d >= axis)] = d + !planar;
    }
    shape[time] = format->length;
    order[axis] = time;

    gsig_array *dense;
    *out = (array_block){ .format = *format };
    TRY(gsig_array_empty(in->array->ctx, format->dtype, x->ndim, shape, &dense));
    out->block = GSIG_BLOCK(.data = dense->view.data, .capacity = format->length, .pitch = format->length);
    const gsig_status status = gsig_array_transpose(dense, order, &out->array);
    gsig_array_destroy(dense);
    return status;
}
