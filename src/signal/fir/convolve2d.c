/* Convolution over two axes is correlation with flipped weights, of planes padded as the mode asks. */
#include "core/format.h"
#include "signal/smooth/neighbourhood.h"

#include <gpusig/convolve2d.h>

static const int64_t *sides_of(const gsig_array *x)
{
    return &x->view.shape[x->view.ndim - 2];
}

static bool covers(const gsig_array *a, const gsig_array *b)
{
    return sides_of(a)[0] >= sides_of(b)[0] && sides_of(a)[1] >= sides_of(b)[1];
}

static gsig_status check(const char *name, const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *p)
{
    TRY(array_same_context(x, h));
    if (x->view.ndim < 2)
        return FAIL(GSIG_ERROR_INVALID, "%s: x is %s; it needs two axes or more", name, SHAPE_OF(&x->view));
    if (h->view.ndim != 2 || !strided_size(&h->view))
        return FAIL(GSIG_ERROR_INVALID, "%s: h is %s; it needs two axes, neither empty", name, SHAPE_OF(&h->view));
    if ((unsigned)p->mode > GSIG_MODE_VALID)
        return FAIL(GSIG_ERROR_INVALID, "%s: mode is full, same or valid, not %d", name, p->mode);
    if ((unsigned)p->boundary > GSIG_PAD_WRAP)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no boundary %d", name, p->boundary);
    if (p->fillvalue[1] != 0 && !dtype_is_complex(x->view.dtype) && !dtype_is_complex(h->view.dtype))
        return FAIL(GSIG_ERROR_INVALID, "%s: fillvalue is complex, and x and h are real", name);
    if (p->mode == GSIG_MODE_VALID && strided_size(&x->view) && !covers(x, h) && (x->view.ndim > 2 || !covers(h, x)))
        return FAIL(GSIG_ERROR_INVALID, "%s: for the valid mode, h %s does not fit in x %s", name, SHAPE_OF(&h->view),
                    SHAPE_OF(&x->view));
    return GSIG_OK;
}

static gsig_status flip_both(const gsig_array *x, gsig_array **flipped)
{
    TRY(gsig_array_flip(x, 0, flipped));
    return gsig_array_flip(*flipped, 1, flipped);
}

static window_box box_for(int ndim, const gsig_array *h, const gsig_convolve2d_params *p, bool correlate)
{
    const double *fill = p->fillvalue;
    window_box box = { .pad = p->boundary,
                       .fill = fill[1] != 0 ? gsig_complex(fill[0], fill[1]) : gsig_float(fill[0]) };
    for (int d = 0; d < ndim; d++) {
        const int64_t reach = d < ndim - 2 ? 0 : h->view.shape[d - (ndim - 2)] - 1;
        box.size[d] = reach + 1;
        if (p->mode == GSIG_MODE_FULL)
            box.before[d] = box.after[d] = reach;
        if (p->mode == GSIG_MODE_SAME) {
            box.before[d] = (reach + !correlate) / 2;
            box.after[d] = reach - box.before[d];
        }
    }
    return box;
}

static gsig_status filter(const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *p, bool correlate,
                          gsig_array **y)
{
    const gsig_dtype a = x->view.dtype, b = h->view.dtype;
    const gsig_dtype dtype =
        dtype_floating(dtype_is_double(a) || dtype_is_double(b), dtype_is_complex(a) || dtype_is_complex(b));
    gsig_array *planes, *weights;
    TRY(samples_as(x, dtype, &planes));
    TRY(samples_as(h, dtype, &weights));
    TRY(correlate ? gsig_conj(weights, NULL, &weights) : flip_both(weights, &weights));
    TRY(gsig_array_contiguous(weights, &weights));

    const window_box box = box_for(x->view.ndim, h, p, correlate);
    neighbours_job job;
    TRY(windows_prepare(planes, &box, &job, y));
    job.operand = weights->view.data;
    return windows_run(x->ctx, CONTEXT_KERNELS(x->ctx, neighbours)->correlate, &job);
}

static gsig_status run(const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *params, bool correlate,
                       gsig_array **y)
{
    gsig_convolve2d_params p = GSIG_CONVOLVE2D_PARAMS();
    TRY(params_import(&p, params, "gsig_convolve2d_params"));
    TRY(check(correlate ? "correlate2d" : "convolve2d", x, h, &p));
    if (p.mode != GSIG_MODE_VALID || !strided_size(&x->view) || covers(x, h))
        return filter(x, h, &p, correlate, y);
    TRY(filter(h, x, &p, correlate, y));
    if (correlate)
        TRY(flip_both(*y, y));
    return gsig_array_contiguous(*y, y);
}

gsig_status gsig_convolve2d(const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *params,
                            gsig_array **y)
{
    RETURN_SCOPED(x, run(x, h, params, false, y), y);
}

gsig_status gsig_correlate2d(const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *params,
                             gsig_array **y)
{
    RETURN_SCOPED(x, run(x, h, params, true, y), y);
}
