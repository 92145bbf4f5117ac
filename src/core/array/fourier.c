/* numpy.fft, by cuFFT or FFTW, or by a GPU's tiled transforms. Most are of rows, so another axis is first moved last.
 */
#include "core/array/fourier.h"
#include "core/array/operands.h"
#include "kernels/filter/spectra.h"

#include <gpusig/array_arrange.h>
#include <gpusig/array_fft.h>
#include <gpusig/array_math.h>

#include <inttypes.h>

#define MAX_COLUMN 4096      /* points; longer columns are transposed */
#define LONG_ROW   (1 << 22) /* points with which one row keeps a GPU busy */

enum { INVERSE = 1, REAL = 2 };

static bool is_odd_real(gsig_dtype dtype, int64_t size)
{
    return !dtype_is_complex(dtype) && size % 2;
}

/* Whether the library's FFT takes all the rows in one batch. If not, each row must be aligned. */
static bool is_batched(const gsig_context *ctx, gsig_dtype dtype, int64_t size)
{
    return ctx->device->kind == GSIG_DEVICE_GPU && !is_odd_real(dtype, size);
}

static int64_t row_pitch(int64_t length, bool batched)
{
    return batched ? length : div_up(length, FFT_ROW_UNIT) * FFT_ROW_UNIT;
}

static gsig_status new_rows(const gsig_array *like, gsig_dtype dtype, int64_t length, bool batched, gsig_array **rows)
{
    strided shape = like->view;
    shape.shape[shape.ndim - 1] = row_pitch(length, batched);
    TRY(array_like(like->ctx, dtype, &shape, rows));
    (*rows)->view.shape[shape.ndim - 1] = length;
    return GSIG_OK;
}

static bool can_read(const gsig_array *rows, gsig_dtype dtype, int64_t length, bool batched)
{
    strided padded = rows->view;
    if (padded.dtype != dtype || padded.shape[padded.ndim - 1] != length || (uintptr_t)padded.data % 64)
        return false;
    padded.shape[padded.ndim - 1] = row_pitch(length, batched);
    return strided_is_contiguous(&padded);
}

/* Copies the rows, cropped or padded with zeros. */
static gsig_status stage(const gsig_array *rows, gsig_dtype dtype, int64_t length, bool batched, gsig_array **staged)
{
    const int64_t kept = MIN(length, rows->view.shape[rows->view.ndim - 1]);
    gsig_array *from, *to;
    TRY(new_rows(rows, dtype, length, batched, staged));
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

static int64_t row_bytes(const strided *rows, bool batched)
{
    return row_pitch(rows->shape[rows->ndim - 1], batched) * (int64_t)gsig_dtype_size(rows->dtype);
}

static gsig_status run_plan(gsig_context *ctx, const fft_shape *shape, transform_job *job)
{
    TRY(fft_acquire(ctx, shape, &job->fft));
    const gsig_status status = context_check(ctx, CONTEXT_KERNELS(ctx, spectra)->transform(job, ctx->queue));
    fft_release(ctx, job->fft);
    return status;
}

static gsig_status run(gsig_context *ctx, fft_shape shape, const strided *in, const strided *out)
{
    const bool batched = is_batched(ctx, shape.dtype, shape.size);
    transform_job job = { NULL,
                          in->data,
                          out->data,
                          row_bytes(in, batched),
                          row_bytes(out, batched),
                          strided_size(in) / in->shape[in->ndim - 1] };
    if (!job.rows)
        return GSIG_OK;
    shape.batch = batched ? job.rows : 1;
    return run_plan(ctx, &shape, &job);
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

/* At the sizes that it has radices for, cuFFT is the faster, unless the rows would have to be copied for it, or taken
 * one at a time. For the longest rows it is the faster even with the copy. */
bool fourier_is_for_tiles(const gsig_array *rows, const tiled_shape *shape, bool readable)
{
    const strided *s = &rows->view;
    const bool odd = is_odd_real(shape->dtype, shape->size), awkward = fft_has_large_factor(shape->size);
    if (!s->shape[s->ndim - 1] || (readable && !odd && !awkward))
        return false;
    const tiled_needs needs = fourier_tiled_needs(rows->ctx, shape);
    if (!needs.sweeps || awkward)
        return needs.sweeps;
    if (odd)
        return !needs.padded || shape->size < LONG_ROW;
    if (shape->size >= LONG_ROW)
        return false;
    return !(needs.padded && needs.sweeps > 1) && (s->strides[s->ndim - 1] == 1 || needs.abreast >= TILED_SECTOR);
}

gsig_status fourier_transform(const gsig_array *rows, const tiled_shape *shape, bool yields, gsig_array **result)
{
    const bool real = !dtype_is_complex(shape->dtype), inverse = shape->kind == TILED_INVERSE;
    const gsig_dtype dtypes[] = { shape->dtype, dtype_floating(dtype_is_double(shape->dtype), true) };
    const int64_t n = shape->size, lengths[] = { n, real ? n / 2 + 1 : n };
    const bool batched = is_batched(rows->ctx, shape->dtype, n);
    const bool readable = can_read(rows, dtypes[inverse], lengths[inverse], batched) && (yields || !(real && inverse));
    if (fourier_is_for_tiles(rows, shape, readable))
        return fourier_tiled(rows, shape, 1, result);

    gsig_array *in;
    TRY(readable ? array_view(rows, &rows->view, &in) : stage(rows, dtypes[inverse], lengths[inverse], batched, &in));
    if (real && inverse)
        TRY(make_hermitian(in, n));
    TRY(new_rows(rows, dtypes[!inverse], lengths[!inverse], batched, result));
    return run(rows->ctx, (fft_shape){ .dtype = dtypes[0], .size = n, .inverse = inverse }, &in->view,
               &(*result)->view);
}

gsig_status fourier_new_bins(const gsig_array *like, const tiled_shape *shape, gsig_array **bins)
{
    const int64_t all = dtype_is_complex(shape->dtype) ? shape->size : shape->size / 2 + 1;
    const bool tiled = fourier_is_for_tiles(like, shape, true);
    return new_rows(like, dtype_floating(dtype_is_double(shape->dtype), true), tiled ? shape->bins : all,
                    tiled || is_batched(like->ctx, shape->dtype, shape->size), bins);
}

static gsig_status transform_rows(const gsig_array *rows, bool real, bool inverse, int64_t n, gsig_array **result)
{
    const gsig_dtype dtype = dtype_floating(dtype_is_double(dtype_inexact(rows->view.dtype)), !real);
    const tiled_shape shape = { n, real ? n / 2 + 1 : n, dtype, inverse ? TILED_INVERSE : TILED_FORWARD };
    return fourier_transform(rows, &shape, false, result);
}

gsig_status array_transform(const gsig_array *rows, bool real, bool inverse, int64_t n, gsig_array **result)
{
    RETURN_SCOPED(rows, transform_rows(rows, real, inverse, n, result), result);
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

/* The factor that `norm` asks of a transform of `points`. */
static double gain_of(gsig_fft_norm norm, int kind, double points)
{
    return norm == GSIG_NORM_ORTHO                                             ? 1 / sqrt(points)
           : norm == (kind & INVERSE ? GSIG_NORM_BACKWARD : GSIG_NORM_FORWARD) ? 1 / points
                                                                               : 1;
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

    const double gain = gain_of(p.norm, kind, (double)p.n);
    if (gain != 1)
        TRY(gsig_multiply(gsig_of(out), gsig_float(gain), gsig_array_is_contiguous(out) ? out : NULL, &out));
    TRY(gsig_array_contiguous(out, &out));
    return gsig_array_moveaxis(out, columns ? 0 : -1, p.axis, result);
}

/* cuFFT transforms contiguous planes along both axes in one plan. Real rows of an odd size are left out, since a pair
 * of them could span two planes. */
static bool are_planes(const gsig_array *x, int kind, const gsig_fft2_params *p)
{
    const strided *s = &x->view;
    if (x->ctx->device->kind != GSIG_DEVICE_GPU || s->ndim < 2 || !strided_is_contiguous(s) || !strided_size(s) ||
        (uintptr_t)s->data % 64)
        return false;
    for (int i = 0, d = s->ndim - 2; i < 2; i++, d++)
        if ((p->axes[i] != d && p->axes[i] != d - s->ndim) || (p->s[i] != GSIG_AUTO && p->s[i] != s->shape[d]) ||
            s->shape[d] < 2)
            return false;
    return (unsigned)p->norm <= GSIG_NORM_FORWARD && kind != (REAL | INVERSE) &&
           dtype_is_complex(s->dtype) == (kind != REAL) && !is_odd_real(s->dtype, s->shape[s->ndim - 1]);
}

static gsig_status transform_planes(const gsig_array *x, int kind, gsig_fft_norm norm, gsig_array **result)
{
    gsig_array *in;
    TRY(array_as(x, dtype_inexact(x->view.dtype), &in));
    strided shape = in->view;
    const int64_t height = shape.shape[shape.ndim - 2], width = shape.shape[shape.ndim - 1];
    const int64_t planes = strided_size(&shape) / (height * width);
    shape.shape[shape.ndim - 1] = kind == REAL ? width / 2 + 1 : width;
    TRY(array_like(x->ctx, dtype_floating(dtype_is_double(shape.dtype), true), &shape, result));

    transform_job job = { .in = in->view.data, .out = (*result)->view.data, .rows = planes };
    TRY(run_plan(x->ctx, &(fft_shape){ shape.dtype, width, planes, .inverse = kind & INVERSE, .height = height },
                 &job));
    const double gain = gain_of(norm, kind, (double)height * (double)width);
    return gain == 1 ? GSIG_OK : gsig_multiply(gsig_of(*result), gsig_float(gain), *result, NULL);
}

/* A real inverse comes last, and any other transform of the second axis first. */
static gsig_status transform2(const char *name, const gsig_array *x, int kind, const gsig_fft2_params *given,
                              gsig_array **result)
{
    gsig_fft2_params p = GSIG_FFT2_PARAMS();
    TRY(params_import(&p, given, "gsig_fft2_params"));
    if (are_planes(x, kind, &p))
        return transform_planes(x, kind, p.norm, result);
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
