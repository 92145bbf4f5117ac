/* numpy.fft. Most transforms are of adjacent rows, so another axis is first moved last. */
#include "core/array/operands.h"
#include "kernels/filter/spectra.h"

#include <gpusig/array_arrange.h>
#include <gpusig/array_fft.h>
#include <gpusig/array_math.h>

#include <inttypes.h>

#define MAX_COLUMN 4096 /* points; longer columns are transposed */

enum { INVERSE = 1, REAL = 2 };

/* Rows of `length`, each aligned as the backend's plans want. */
static gsig_status new_rows(const gsig_array *like, gsig_dtype dtype, int64_t length, gsig_array **rows)
{
    const int64_t unit = like->ctx->device->kind == GSIG_DEVICE_GPU ? 1 : FFT_ROW_UNIT;
    strided shape = like->view;
    shape.shape[shape.ndim - 1] = div_up(length, unit) * unit;
    TRY(array_like(like->ctx, dtype, &shape, rows));
    (*rows)->view.shape[shape.ndim - 1] = length;
    return GSIG_OK;
}

static bool can_read(const gsig_array *rows, gsig_dtype dtype, int64_t length)
{
    const strided *s = &rows->view;
    return s->dtype == dtype && s->shape[s->ndim - 1] == length && strided_is_contiguous(s) &&
           !((uintptr_t)s->data % 64) && (rows->ctx->device->kind == GSIG_DEVICE_GPU || !(length % FFT_ROW_UNIT));
}

/* Copies the rows, cropped or padded with zeros. */
static gsig_status stage(const gsig_array *rows, gsig_dtype dtype, int64_t length, gsig_array **staged)
{
    const int64_t kept = MIN(length, rows->view.shape[rows->view.ndim - 1]);
    gsig_array *from, *to;
    TRY(new_rows(rows, dtype, length, staged));
    TRY(gsig_array_slice(rows, -1, 0, kept, 1, &from));
    TRY(gsig_array_slice(*staged, -1, 0, kept, 1, &to));
    TRY(gsig_array_assign(to, gsig_of(from)));
    TRY(gsig_array_slice(*staged, -1, kept, length - kept, 1, &to));
    return gsig_array_assign(to, gsig_int(0));
}

/* NumPy ignores the imaginary parts that a real signal's spectrum cannot have; cuFFT does not. */
static gsig_status make_hermitian(gsig_array *spectra, int64_t n)
{
    gsig_array *ends;
    TRY(gsig_array_slice(spectra, -1, 0, 2 - n % 2, MAX(n / 2, 1), &ends));
    TRY(gsig_array_imag(ends, &ends));
    return gsig_array_assign(ends, gsig_int(0));
}

static int64_t row_bytes(const strided *rows)
{
    return rows->ndim > 1 ? rows->strides[rows->ndim - 2] * (int64_t)gsig_dtype_size(rows->dtype) : 0;
}

static gsig_status run(gsig_context *ctx, fft_shape shape, const strided *in, const strided *out)
{
    const int64_t length = in->shape[in->ndim - 1];
    const int64_t dense = length * (int64_t)gsig_dtype_size(in->dtype);
    transform_job job = { NULL,           in->data,
                          out->data,      strided_is_contiguous(in) ? dense : row_bytes(in),
                          row_bytes(out), strided_size(in) / length };
    if (!job.rows)
        return GSIG_OK;
    shape.batch = ctx->device->kind == GSIG_DEVICE_GPU ? job.rows : 1;
    TRY(fft_acquire(ctx, &shape, &job.fft));
    const gsig_status status = context_check(ctx, CONTEXT_KERNELS(ctx, spectra)->transform(&job, ctx->queue));
    fft_release(ctx, job.fft);
    return status;
}

static gsig_status check(const char *name, const gsig_array *rows, int kind, gsig_fft_params *p)
{
    const int64_t length = rows->view.shape[rows->view.ndim - 1];
    if (p->n == GSIG_AUTO)
        p->n = kind == (REAL | INVERSE) ? 2 * (length - 1) : length;
    if (p->n < 1 || p->n > INT64_MAX / 2)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no transform of %" PRId64 " points", name, p->n);
    if ((unsigned)p->norm > GSIG_NORM_FORWARD)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no norm %d", name, p->norm);
    return kind == REAL ? array_check_real(rows, name) : GSIG_OK;
}

/* Transforms along the last axis. */
static gsig_status transform_rows(const gsig_array *rows, int kind, int64_t n, gsig_array **out)
{
    const bool wide = dtype_is_double(dtype_inexact(rows->view.dtype)), inverse = kind & INVERSE;
    const gsig_dtype dtypes[] = { dtype_floating(wide, !(kind & REAL)), dtype_floating(wide, true) };
    const int64_t lengths[] = { n, kind & REAL ? n / 2 + 1 : n };
    gsig_array *staged = NULL;
    if (kind == (REAL | INVERSE) || !can_read(rows, dtypes[inverse], lengths[inverse]))
        TRY(stage(rows, dtypes[inverse], lengths[inverse], &staged));
    if (kind == (REAL | INVERSE))
        TRY(make_hermitian(staged, n));
    TRY(new_rows(rows, dtypes[!inverse], lengths[!inverse], out));
    return run(rows->ctx, (fft_shape){ .dtype = dtypes[0], .size = n, .inverse = inverse },
               staged ? &staged->view : &rows->view, &(*out)->view);
}

gsig_status array_transform(const gsig_array *rows, bool real, bool inverse, int64_t n, gsig_array **result)
{
    RETURN_SCOPED(rows, transform_rows(rows, (real ? REAL : 0) | (inverse ? INVERSE : 0), n, result), result);
}

/* cuFFT reads the columns of a complex matrix where they lie, which saves a pass. */
static bool are_columns(const gsig_array *rows, int kind, int64_t n)
{
    const strided *s = &rows->view;
    return rows->ctx->device->kind == GSIG_DEVICE_GPU && !(kind & REAL) && dtype_is_complex(s->dtype) && s->ndim == 2 &&
           s->shape[0] >= FFT_ROW_UNIT && s->shape[1] == n && n > 1 && n <= MAX_COLUMN && s->strides[0] == 1 &&
           s->strides[1] == s->shape[0] && !((uintptr_t)s->data % 64);
}

/* The result has the columns first. */
static gsig_status transform_columns(const gsig_array *rows, bool inverse, gsig_array **out)
{
    const strided *s = &rows->view;
    TRY(gsig_array_empty(rows->ctx, s->dtype, 2, (int64_t[]){ s->shape[1], s->shape[0] }, out));
    return run(rows->ctx, (fft_shape){ s->dtype, s->shape[1], .inverse = inverse, .columns = true }, s, &(*out)->view);
}

static gsig_status transform(const char *name, const gsig_array *x, int kind, const gsig_fft_params *given,
                             gsig_array **result)
{
    gsig_fft_params p = GSIG_FFT_PARAMS();
    gsig_array *rows, *out;
    TRY(params_import(&p, given, "gsig_fft_params"));
    TRY(gsig_array_moveaxis(x, p.axis, -1, &rows));
    TRY(check(name, rows, kind, &p));
    const bool columns = are_columns(rows, kind, p.n);
    TRY(columns ? transform_columns(rows, kind & INVERSE, &out)
                : array_transform(rows, kind & REAL, kind & INVERSE, p.n, &out));

    const bool divided = p.norm == (kind & INVERSE ? GSIG_NORM_BACKWARD : GSIG_NORM_FORWARD);
    if (divided || p.norm == GSIG_NORM_ORTHO)
        TRY(gsig_multiply(gsig_of(out), gsig_float(1 / (divided ? (double)p.n : sqrt((double)p.n))),
                          gsig_array_is_contiguous(out) ? out : NULL, &out));
    TRY(gsig_array_contiguous(out, &out));
    return gsig_array_moveaxis(out, columns ? 0 : -1, p.axis, result);
}

/* A real inverse comes last, and any other transform of the second axis first. */
static gsig_status transform2(const char *name, const gsig_array *x, int kind, const gsig_fft2_params *given,
                              gsig_array **result)
{
    gsig_fft2_params p = GSIG_FFT2_PARAMS();
    TRY(params_import(&p, given, "gsig_fft2_params"));
    for (int step = 0; step < 2; step++) {
        const int i = step == (kind == (REAL | INVERSE));
        TRY(transform(name, x, i ? kind : kind & INVERSE,
                      &GSIG_FFT_PARAMS(.n = p.s[i], .axis = p.axes[i], .norm = p.norm), result));
        x = *result;
    }
    return GSIG_OK;
}

#define TRANSFORM(name, function, params_type, kind)                                                                   \
    gsig_status name(const gsig_array *x, const params_type *params, gsig_array **result)                              \
    {                                                                                                                  \
        RETURN_SCOPED(x, function(#name, x, kind, params, result), result);                                            \
    }

TRANSFORM(gsig_fft, transform, gsig_fft_params, 0)
TRANSFORM(gsig_ifft, transform, gsig_fft_params, INVERSE)
TRANSFORM(gsig_rfft, transform, gsig_fft_params, REAL)
TRANSFORM(gsig_irfft, transform, gsig_fft_params, REAL | INVERSE)
TRANSFORM(gsig_fft2, transform2, gsig_fft2_params, 0)
TRANSFORM(gsig_ifft2, transform2, gsig_fft2_params, INVERSE)
TRANSFORM(gsig_rfft2, transform2, gsig_fft2_params, REAL)
TRANSFORM(gsig_irfft2, transform2, gsig_fft2_params, REAL | INVERSE)

static gsig_status shift(const gsig_array *x, int axis, bool inverse, gsig_array **result)
{
    const bool all = axis == GSIG_ALL_AXES;
    if (!all)
        TRY(array_axis(x, &axis));
    if (!x->view.ndim)
        return gsig_array_astype(x, x->view.dtype, result);
    for (int d = all ? 0 : axis; d < (all ? x->view.ndim : axis + 1); d++) {
        const int64_t length = x->view.shape[d], cut = (length + !inverse) / 2;
        gsig_array *halves[2];
        TRY(gsig_array_slice(x, d, cut, length - cut, 1, &halves[0]));
        TRY(gsig_array_slice(x, d, 0, cut, 1, &halves[1]));
        TRY(gsig_concatenate(halves, COUNT(halves), d, result));
        x = *result;
    }
    return GSIG_OK;
}

gsig_status gsig_fftshift(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, shift(x, axis, false, result), result);
}

gsig_status gsig_ifftshift(const gsig_array *x, int axis, gsig_array **result)
{
    RETURN_SCOPED(x, shift(x, axis, true, result), result);
}
