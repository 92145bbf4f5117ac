/* MVDR weights. The covariance is a product on the device; the sensors are few, so it is solved on the host. */
#include "core/array/operands.h"
#include "core/complex.h"
#include "signal/op/compose.h"

#include <gpusig/radar.h>

#include <float.h>
#include <inttypes.h>

/* The covariance is left unscaled, since its scale does not change the weights. */
static gsig_status covariance_of(const gsig_array *x, gsig_array **covariance)
{
    gsig_array *centred, *mean;
    TRY(gsig_array_astype(x, dtype_promote(x->view.dtype, GSIG_FLOAT64), &centred));
    TRY(gsig_mean(centred, 1, &mean));
    TRY(gsig_array_expand_dims(mean, 1, &mean));
    TRY(gsig_subtract(gsig_of(centred), gsig_of(mean), centred, NULL));
    return array_gram(centred, covariance);
}

/* Replaces the lower triangle with L, where R + loading = L L'. */
static gsig_status factor(double complex *r, int64_t n, double loading)
{
    double mean = 0;
    for (int64_t i = 0; i < n; i++)
        mean += creal(r[i * n + i]) / (double)n;
    for (int64_t i = 0; i < n; i++) {
        double complex *row = r + i * n;
        const double power = creal(row[i]) + loading * mean;
        row[i] = power;
        for (int64_t j = 0; j <= i; j++) {
            for (int64_t k = 0; k < j; k++)
                row[j] -= row[k] * conj(r[j * n + k]);
            row[j] /= j < i ? creal(r[j * n + j]) : 1;
        }
        if (!(creal(row[i]) > 16 * (double)n * DBL_EPSILON * power))
            return FAIL(GSIG_ERROR_INVALID,
                        "mvdr: the covariance of x is singular or not finite, at sensor %" PRId64
                        "; give it more samples, or loading",
                        i);
        row[i] = sqrt(creal(row[i]));
    }
    return GSIG_OK;
}

/* Turns a steering vector into its weights. With u = inv(L) v, the divisor v' inv(R) v is |u|^2. */
static void solve(const double complex *l, int64_t n, double complex *v)
{
    double gain = 0;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t k = 0; k < i; k++)
            v[i] -= l[i * n + k] * v[k];
        v[i] /= creal(l[i * n + i]);
        gain += creal(v[i] * conj(v[i]));
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        v[i] /= creal(l[i * n + i]);
        for (int64_t k = 0; k < i; k++)
            v[k] -= conj(l[i * n + k]) * v[i];
        v[i] /= gain;
    }
}

/* `rows` is the covariance, and then the steering vectors. */
static gsig_status solve_on_host(gsig_array *rows, double loading)
{
    const int64_t n = array_length(rows), size = gsig_array_size(rows);
    double complex *host = malloc((size_t)size * sizeof(*host));
    gsig_status status = host ? gsig_array_to_host(rows, host) : fail_memory();
    status = status ? status : factor(host, n, loading);
    for (int64_t at = n * n; !status && at < size; at += n)
        solve(host, n, host + at);
    status = status ? status : memory_upload(rows->ctx, rows->view.data, host, (size_t)size * sizeof(*host));
    free(host);
    return status;
}

static gsig_status check(const strided *x, const strided *v, const gsig_mvdr_params *p)
{
    if (!(p->loading >= 0) || !isfinite(p->loading))
        return FAIL(GSIG_ERROR_INVALID, "mvdr: loading is %g; it must be 0 or more", p->loading);
    if (x->ndim != 2 || !strided_size(x) || (p->is_covariance && x->shape[0] != x->shape[1]))
        return FAIL(GSIG_ERROR_INVALID, "mvdr: x is %s, and not (sensors, %s)", SHAPE_OF(x),
                    p->is_covariance ? "sensors" : "samples");
    if (v->ndim < 1 || v->ndim > 2 || v->shape[0] != x->shape[0])
        return FAIL(GSIG_ERROR_INVALID, "mvdr: steering is %s, for x of %s", SHAPE_OF(v), SHAPE_OF(x));
    if (x->shape[1] <= x->shape[0] && !p->is_covariance && p->loading == 0)
        return FAIL(GSIG_ERROR_INVALID, "mvdr: x is %s; with no loading, it needs more samples than sensors",
                    SHAPE_OF(x));
    return GSIG_OK;
}

static gsig_status mvdr(const gsig_array *x, const gsig_array *steering, const gsig_mvdr_params *params,
                        gsig_array **weights)
{
    gsig_mvdr_params p = GSIG_MVDR_PARAMS();
    gsig_array *parts[2], *rows;
    TRY(params_import(&p, params, "gsig_mvdr_params"));
    TRY(array_same_context(x, steering));
    TRY(check(&x->view, &steering->view, &p));
    const int64_t n = x->view.shape[0], count = gsig_array_size(steering) / n;
    TRY(samples_along(x, -1, &parts[0]));
    const gsig_dtype dtype = dtype_promote(parts[0]->view.dtype, dtype_inexact(steering->view.dtype));
    if (!p.is_covariance)
        TRY(covariance_of(parts[0], &parts[0]));
    TRY(gsig_array_reshape(steering, 2, (int64_t[]){ n, count }, &parts[1]));
    TRY(gsig_array_transpose(parts[1], NULL, &parts[1]));
    for (int i = 0; i < COUNT(parts); i++)
        TRY(array_as(parts[i], GSIG_COMPLEX128, &parts[i]));
    TRY(gsig_concatenate(parts, COUNT(parts), 0, &rows));
    TRY(solve_on_host(rows, p.loading));

    TRY(gsig_array_slice(rows, 0, n, count, 1, &rows));
    TRY(gsig_array_transpose(rows, NULL, &rows));
    if (!dtype_is_complex(dtype))
        TRY(gsig_array_real(rows, &rows));
    TRY(gsig_array_astype(rows, dtype, weights));
    return gsig_array_reshape(*weights, steering->view.ndim, steering->view.shape, weights);
}

gsig_status gsig_mvdr(const gsig_array *x, const gsig_array *steering, const gsig_mvdr_params *params,
                      gsig_array **weights)
{
    RETURN_SCOPED(x, mvdr(x, steering, params, weights), weights);
}
