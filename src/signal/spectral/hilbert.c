/* Analytic signals in one and two dimensions. */
#include "core/array/fourier.h"
#include "core/format.h"
#include "kernels/spectral/analytic.h"
#include "signal/op/compose.h"
#include "signal/op/history.h"

#include <gpusig/hilbert.h>

#include <inttypes.h>

static gsig_status settle_points(const char *name, int64_t length, int64_t *n)
{
    if (*n == GSIG_AUTO)
        *n = length;
    else if (*n < 1 || *n > INT64_MAX / 32)
        return FAIL(GSIG_ERROR_INVALID, "%s: n is %" PRId64 "; there is no transform of that many points", name, *n);
    return GSIG_OK;
}

/* The Hilbert transform of contiguous rows, whose length is even, by way of complex transforms of half that length.
 * The result has their type. */
static gsig_status transform_even(const gsig_array *rows, gsig_array **result)
{
    gsig_context *ctx = rows->ctx;
    const bool wide = dtype_is_double(rows->view.dtype);
    const int64_t count = rows->view.shape[0], bins = rows->view.shape[1] / 2;
    const strided paired = { rows->view.data, dtype_floating(wide, true), 2, { count, bins }, { bins, 1 } };
    gsig_array *spectra;
    TRY(array_view(rows, &paired, &spectra));
    TRY(array_transform(spectra, false, false, bins, &spectra));
    const quadrature_job job = { spectra->view.data, wide, count, bins, spectra->view.strides[0] };
    TRY(context_check(ctx, analytic_kernels_cpu.quadrature(&job, ctx->queue)));
    return array_transform(spectra, false, true, bins, result);
}

/* The inverse ignores the imaginary parts at 0 Hz and at Nyquist, which are all that is left there. */
static gsig_status transform_any(const gsig_array *rows, gsig_array **result)
{
    const int64_t n = rows->view.shape[1];
    gsig_array *spectra;
    TRY(array_transform(rows, true, false, n, &spectra));
    TRY(gsig_multiply(gsig_of(spectra), gsig_complex(0, -1 / (double)n), spectra, NULL));
    return array_transform(spectra, true, true, n, result);
}

static gsig_status make_rows(const gsig_array *all, int64_t first, int64_t count, const gsig_array *out)
{
    gsig_context *ctx = all->ctx;
    const int64_t n = all->view.shape[1];
    gsig_array *rows, *imag;
    TRY(gsig_array_slice(all, 0, first, count, 1, &rows));
    const bool on_gpu = ctx->device->kind == GSIG_DEVICE_GPU;
    TRY(n % 2 || on_gpu ? transform_any(rows, &imag) : transform_even(rows, &imag));
    if (on_gpu) {
        gsig_array *own, *part;
        TRY(gsig_array_reshape(out, 2, all->view.shape, &own));
        TRY(gsig_array_slice(own, 0, first, count, 1, &own));
        TRY(gsig_array_real(own, &part));
        TRY(gsig_array_assign(part, gsig_of(rows)));
        TRY(gsig_array_imag(own, &part));
        return gsig_array_assign(part, gsig_of(imag));
    }
    const join_job job = { .real = rows->view.data,
                           .imag = imag->view.data,
                           .out = out->view.data + first * n * (int64_t)gsig_dtype_size(out->view.dtype),
                           .wide = dtype_is_double(out->view.dtype),
                           .rows = count,
                           .length = n,
                           .imag_pitch = imag->view.strides[0] * dtype_parts(imag->view.dtype) };
    return context_check(ctx, analytic_kernels_cpu.join(&job, ctx->queue));
}

/* Contiguous rows of `n`, which can be read in pairs as complex numbers. */
static gsig_status dense_rows(const gsig_array *x, int64_t n, gsig_array **rows)
{
    const int64_t length = array_length(x);
    TRY(n > length ? gsig_array_pad(x, -1, 0, n - length, GSIG_PAD_ZERO, rows)
                   : gsig_array_slice(x, -1, 0, n, 1, rows));
    if (!gsig_array_is_contiguous(*rows) || (uintptr_t)(*rows)->view.data % (2 * gsig_dtype_size(x->view.dtype)))
        TRY(gsig_array_astype(*rows, x->view.dtype, rows));
    return gsig_array_reshape(*rows, 2, (int64_t[]){ -1, n }, rows);
}

/* Takes a few rows at a time, which stay in a CPU's cache. */
static gsig_status make_analytic(const gsig_array *rows, const gsig_array *out)
{
    gsig_context *ctx = rows->ctx;
    const int64_t count = rows->view.shape[0];
    const size_t row_size = (size_t)array_length(rows) * gsig_dtype_size(rows->view.dtype);
    const int64_t batch =
        ctx->device->kind == GSIG_DEVICE_GPU ? 1 : MAX(slice_frames(ctx, row_size), ctx->queue->processors);
    for (int64_t first = 0; first < count; first += batch) {
        const gsig_scope scope = gsig_scope_begin(ctx);
        TRY(scope_finish(scope, make_rows(rows, first, MIN(count - first, batch), out), NULL));
    }
    return GSIG_OK;
}

/* For the CPU, and for rows that are too long for tiled transforms. */
static gsig_status by_library(const gsig_array *x, int64_t n, gsig_array **out)
{
    gsig_array *rows;
    TRY(samples_along(x, -1, &rows));
    strided shape = rows->view;
    shape.shape[shape.ndim - 1] = n;
    TRY(array_like(x->ctx, dtype_floating(dtype_is_double(shape.dtype), true), &shape, out));
    if (!gsig_array_size(*out))
        return GSIG_OK;
    TRY(dense_rows(rows, n, &rows));
    return make_analytic(rows, *out);
}

static gsig_status hilbert(const gsig_array *x, const gsig_hilbert_params *params, gsig_array **result)
{
    gsig_hilbert_params p = GSIG_HILBERT_PARAMS();
    gsig_array *rows, *out;
    TRY(params_import(&p, params, "gsig_hilbert_params"));
    TRY(array_check_real(x, "hilbert"));
    TRY(gsig_array_moveaxis(x, p.axis, -1, &rows));
    TRY(dtype_check_samples(x->view.dtype));
    TRY(settle_points("hilbert", array_length(rows), &p.n));
    const tiled_shape shape = { p.n, p.n, dtype_of_results(x->view.dtype), TILED_ANALYTIC };
    const bool tiled = gsig_array_size(rows) && fourier_tiled_needs(x->ctx, &shape).sweeps;
    TRY(tiled ? fourier_tiled(rows, &shape, dtype_sample_scale(x->view.dtype), &out) : by_library(rows, p.n, &out));
    return gsig_array_moveaxis(out, -1, p.axis, result);
}

gsig_status gsig_hilbert(const gsig_array *x, const gsig_hilbert_params *params, gsig_array **result)
{
    RETURN_SCOPED(x, hilbert(x, params, result), result);
}

/* Transforms the next to last axis, which then comes last. */
static gsig_status transform_across(gsig_array **planes, bool inverse, int64_t n)
{
    TRY(gsig_array_moveaxis(*planes, -2, -1, planes));
    return array_transform(*planes, false, inverse, n, planes);
}

/* Multiplies `count` positions along an axis, from `first`, in place. */
static gsig_status scale_part(const gsig_array *x, int axis, int64_t first, int64_t count, double gain)
{
    gsig_array *part;
    TRY(gsig_array_slice(x, axis, first, count, 1, &part));
    return gain == 0 ? gsig_array_assign(part, gsig_int(0))
                     : gsig_multiply(gsig_of(part), gsig_float(gain), part, NULL);
}

/* Only the quadrant of positive frequencies is kept, so the other axis is transformed for only half of the bins. */
static gsig_status keep_quadrant(gsig_array **planes, const int64_t n[2])
{
    const int64_t kept[] = { (n[0] + 1) / 2, (n[1] + 1) / 2 };
    TRY(array_transform(*planes, true, false, n[1], planes));
    TRY(gsig_array_slice(*planes, -1, 0, kept[1], 1, planes));
    TRY(transform_across(planes, false, n[0]));
    TRY(scale_part(*planes, -1, 0, kept[0], 4 / ((double)n[0] * (double)n[1])));
    TRY(scale_part(*planes, -1, kept[0], n[0] - kept[0], 0));
    TRY(scale_part(*planes, -1, 0, 1, 0.5));
    TRY(scale_part(*planes, -2, 0, 1, 0.5));
    TRY(array_transform(*planes, false, true, n[0], planes));
    TRY(transform_across(planes, true, n[1]));
    return gsig_array_contiguous(*planes, planes);
}

/* A view with two axes last. `places` says where each axis went, and so is the order that transposes them back. */
static gsig_status planes_last(const gsig_array *x, const int axes[2], int *places, gsig_array **planes)
{
    const int ndim = x->view.ndim;
    int own[2] = { axes[0], axes[1] }, order[GSIG_MAX_DIMS];
    if (array_axis(x, &own[0]) || array_axis(x, &own[1]) || own[0] == own[1])
        return FAIL(GSIG_ERROR_INVALID, "hilbert2: axes %d and %d are not two axes of %s", axes[0], axes[1],
                    SHAPE_OF(&x->view));
    for (int d = 0, next = 0; d < ndim; d++) {
        places[d] = d == own[0] ? ndim - 2 : d == own[1] ? ndim - 1 : next++;
        order[places[d]] = d;
    }
    return gsig_array_transpose(x, order, planes);
}

static gsig_status hilbert2(const gsig_array *x, const gsig_hilbert2_params *params, gsig_array **result)
{
    gsig_hilbert2_params p = GSIG_HILBERT2_PARAMS();
    gsig_array *planes;
    int places[GSIG_MAX_DIMS];
    TRY(params_import(&p, params, "gsig_hilbert2_params"));
    TRY(array_check_real(x, "hilbert2"));
    TRY(planes_last(x, p.axes, places, &planes));
    strided shape = planes->view;
    for (int i = 0; i < 2; i++) {
        TRY(settle_points("hilbert2", shape.shape[shape.ndim - 2 + i], &p.n[i]));
        shape.shape[shape.ndim - 2 + i] = p.n[i];
    }
    TRY(samples_along(planes, -1, &planes));
    if (gsig_array_size(planes))
        TRY(keep_quadrant(&planes, p.n));
    else
        TRY(gsig_array_zeros(x->ctx, dtype_floating(dtype_is_double(shape.dtype), true), shape.ndim, shape.shape,
                             &planes));
    return gsig_array_transpose(planes, places, result);
}

gsig_status gsig_hilbert2(const gsig_array *x, const gsig_hilbert2_params *params, gsig_array **result)
{
    RETURN_SCOPED(x, hilbert2(x, params, result), result);
}
