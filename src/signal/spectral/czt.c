/* Bluestein's algorithm: since nk = (n^2 + k^2 - (k - n)^2) / 2, the transform is a convolution with a chirp. The
 * chirps are made in double precision, whatever the signal's. */
#include "core/complex.h"
#include "signal/op/compose.h"

#include <gpusig/czt.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define MAX_POINTS INT32_MAX /* so that an index's square fits in int64 */

typedef struct spiral {
    const char *name;
    int64_t m;
    double complex log_w, log_a;
    bool whole_circle; /* w is exp(-2 pi i / m) exactly */
} spiral;

/* The smallest length from `n` on with no prime factor above 5. */
static int64_t fast_length(int64_t n)
{
    int64_t best = INT64_MAX;
    for (int64_t fives = 1; fives < 2 * n; fives *= 5) {
        for (int64_t threes = fives; threes < 2 * n; threes *= 3) {
            int64_t length = threes;
            while (length < n)
                length *= 2;
            best = MIN(best, length);
        }
    }
    return best;
}

static gsig_operand number(double complex z)
{
    return gsig_complex(creal(z), cimag(z));
}

/* w^(k^2 / 2) for k from 1 - n to max(n, m) - 1. */
static gsig_status make_chirp(gsig_context *ctx, const spiral *s, int64_t n, gsig_array **chirp)
{
    gsig_array *squares;
    TRY(gsig_array_arange(ctx, GSIG_INT64, (double)(1 - n), (double)MAX(n, s->m), 1, &squares));
    TRY(gsig_square(squares, squares, NULL));
    if (s->whole_circle)
        TRY(gsig_remainder(gsig_of(squares), gsig_int(2 * s->m), squares, NULL));
    TRY(gsig_multiply(gsig_of(squares), number(s->log_w / 2), NULL, chirp));
    return gsig_exp(*chirp, *chirp, NULL);
}

static gsig_status transform(const gsig_array *rows, const spiral *s, gsig_array **y)
{
    const int64_t n = array_length(rows), size = fast_length(n + s->m - 1);
    const gsig_dtype dtype = dtype_floating(dtype_is_double(rows->view.dtype), true);
    gsig_array *chirp, *part, *weights, *response, *spectra;
    TRY(make_chirp(rows->ctx, s, n, &chirp));

    TRY(gsig_array_arange(rows->ctx, GSIG_COMPLEX128, 0, (double)n, 1, &weights));
    TRY(gsig_multiply(gsig_of(weights), number(-s->log_a), weights, NULL));
    TRY(gsig_exp(weights, weights, NULL));
    TRY(gsig_array_slice(chirp, 0, n - 1, n, 1, &part));
    TRY(gsig_multiply(gsig_of(weights), gsig_of(part), weights, NULL));
    TRY(transform_product(rows, weights, size, false, &spectra));

    TRY(gsig_array_slice(chirp, 0, 0, n + s->m - 1, 1, &part));
    TRY(gsig_divide(gsig_float(1 / (double)size), gsig_of(part), NULL, &response));
    TRY(array_transform(response, false, false, size, &response));
    TRY(array_as(response, dtype, &response));
    TRY(gsig_multiply(gsig_of(spectra), gsig_of(response), spectra, NULL));
    TRY(array_transform(spectra, false, true, size, &spectra));

    TRY(gsig_array_slice(spectra, -1, n - 1, s->m, 1, &spectra));
    TRY(gsig_array_slice(chirp, 0, n - 1, s->m, 1, &part));
    TRY(array_as(part, dtype, &part));
    return gsig_multiply(gsig_of(spectra), gsig_of(part), NULL, y);
}

static gsig_status settle(const gsig_array *x, int axis, spiral *s, gsig_array **rows)
{
    TRY(samples_along(x, axis, rows));
    const int64_t n = array_length(*rows);
    s->m = s->m == GSIG_AUTO ? n : s->m;
    if (n < 1 || s->m < 1 || MAX(n, s->m) > MAX_POINTS)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: x has %" PRId64 " samples and m is %" PRId64 "; the range of each is 1 to %d", s->name, n,
                    s->m, MAX_POINTS);
    return GSIG_OK;
}

/* Off the unit circle the chirp grows or shrinks, and the rounding error of its large end swamps the small end. */
static gsig_status check_spread(const gsig_array *rows, const spiral *s)
{
    const int64_t n = array_length(rows);
    const double growth = creal(s->log_w), reach = (double)(growth > 0 ? MAX(n - 1, s->m - n) : MAX(n, s->m) - 1);
    const double lost = fabs(growth) * reach * reach / 2 / M_LN10;
    const int digits = dtype_is_double(rows->view.dtype) ? DBL_DIG : FLT_DIG;
    if (lost > digits)
        return FAIL(GSIG_ERROR_INVALID,
                    "czt: |w| is %.9g, which over %" PRId64 " samples and %" PRId64
                    " points would lose %.3g digits; %s has %d",
                    exp(growth), n, s->m, lost, gsig_dtype_name(rows->view.dtype), digits);
    return GSIG_OK;
}

static gsig_status czt(const gsig_array *x, const gsig_czt_params *params, gsig_array **y)
{
    gsig_czt_params p = GSIG_CZT_PARAMS();
    gsig_array *rows;
    TRY(params_import(&p, params, "gsig_czt_params"));
    const double complex w = CMPLX(p.w[0], p.w[1]), a = CMPLX(p.a[0], p.a[1]);
    if (!isfinite(cabs(w)) || !isfinite(cabs(a)) || a == 0)
        return FAIL(GSIG_ERROR_INVALID, "czt: w and a must be finite, and a not 0");
    spiral s = { "czt", p.m, .log_a = clog(a), .whole_circle = w == 0 };
    TRY(settle(x, p.axis, &s, &rows));
    s.log_w = s.whole_circle ? CMPLX(0, -2 * M_PI / (double)s.m) : clog(w);
    TRY(check_spread(rows, &s));
    TRY(transform(rows, &s, y));
    return gsig_array_moveaxis(*y, -1, p.axis, y);
}

gsig_status gsig_czt(const gsig_array *x, const gsig_czt_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, czt(x, params, y), y);
}

static gsig_status zoom_fft(const gsig_array *x, const gsig_zoom_fft_params *params, gsig_array **y)
{
    gsig_zoom_fft_params p = GSIG_ZOOM_FFT_PARAMS();
    gsig_array *rows;
    TRY(params_import(&p, params, "gsig_zoom_fft_params"));
    if (!(p.rate > 0) || !isfinite(p.rate) || !isfinite(p.high - p.low))
        return FAIL(GSIG_ERROR_INVALID, "zoom_fft: low (%g), high (%g) and rate (%g) must be finite, and rate above 0",
                    p.low, p.high, p.rate);
    spiral s = { "zoom_fft", p.m, .log_a = CMPLX(0, 2 * M_PI * p.low / p.rate) };
    TRY(settle(x, p.axis, &s, &rows));
    s.log_w = CMPLX(0, -2 * M_PI * (p.high - p.low) / p.rate / (double)MAX(s.m - p.endpoint, 1));
    TRY(transform(rows, &s, y));
    return gsig_array_moveaxis(*y, -1, p.axis, y);
}

gsig_status gsig_zoom_fft(const gsig_array *x, const gsig_zoom_fft_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, zoom_fft(x, params, y), y);
}
