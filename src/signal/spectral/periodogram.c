/* The periodogram: the power spectrum of a whole signal, of any length. */
#include "signal/spectral/segments.h"
#include "signal/window/shapes.h"

#include <inttypes.h>

static gsig_status check_params(const gsig_periodogram_params *p, double rate)
{
    if (p->nfft != GSIG_AUTO && (p->nfft < 1 || p->nfft > INT64_MAX / 2))
        return FAIL(GSIG_ERROR_INVALID, "nfft cannot be %" PRId64, p->nfft);
    if ((unsigned)p->detrend > GSIG_DETREND_LINEAR)
        return FAIL(GSIG_ERROR_INVALID, "detrend cannot be %d", p->detrend);
    if ((unsigned)p->scaling > GSIG_SCALING_FULLSCALE)
        return FAIL(GSIG_ERROR_INVALID, "scaling cannot be %d", p->scaling);
    return fourier_check_rate(rate);
}

static gsig_status remove_slope(gsig_array *rows, int64_t n)
{
    const double half = (double)(n - 1) / 2;
    gsig_array *ramp, *line, *slope;
    TRY(gsig_array_linspace(rows->ctx, dtype_real(rows->view.dtype), -half, half, n, true, &ramp));
    TRY(gsig_multiply(gsig_of(rows), gsig_of(ramp), NULL, &line));
    TRY(gsig_sum(line, -1, &slope));
    TRY(gsig_multiply(gsig_of(slope), gsig_float(stft_slope_weight(n)), slope, NULL));
    TRY(gsig_array_expand_dims(slope, -1, &slope));
    TRY(gsig_multiply(gsig_of(slope), gsig_of(ramp), line, NULL));
    return gsig_subtract(gsig_of(rows), gsig_of(line), rows, NULL);
}

/* The mean is removed twice, since rounding the first mean leaves some of a large offset behind. */
static gsig_status detrend(gsig_array **rows, int64_t n, gsig_detrend kind)
{
    for (int pass = 0; pass < 2; pass++) {
        gsig_array *mean;
        TRY(gsig_mean(*rows, -1, &mean));
        TRY(gsig_array_expand_dims(mean, -1, &mean));
        TRY(gsig_subtract(gsig_of(*rows), gsig_of(mean), pass ? *rows : NULL, rows));
    }
    return kind == GSIG_DETREND_LINEAR ? remove_slope(*rows, n) : GSIG_OK;
}

/* A periodic window, in double. */
static gsig_status sum_cosines(gsig_context *ctx, const window_shape *cosines, int64_t n, gsig_array **window)
{
    for (int k = 1; k < cosines->n_params; k++) {
        gsig_array *term;
        TRY(gsig_array_linspace(ctx, GSIG_FLOAT64, -k * M_PI, k * M_PI, n, false, &term));
        TRY(gsig_cos(term, term, NULL));
        TRY(gsig_multiply(gsig_of(term), gsig_float(cosines->params[k]), term, NULL));
        TRY(gsig_add(gsig_of(term), k > 1 ? gsig_of(*window) : gsig_float(cosines->params[0]), term, NULL));
        *window = term;
    }
    return GSIG_OK;
}

/* Over more than twice as many samples as there are cosines, the cosines are orthogonal, so their sums are known. */
static gsig_status weigh_by_cosines(gsig_array **rows, const window_shape *cosines, double rate, gsig_scaling scaling,
                                    double *scale)
{
    const double *a = cosines->params, n = (double)array_length(*rows);
    double mean_square = a[0] * a[0];
    for (int k = 1; k < cosines->n_params; k++)
        mean_square += a[k] * a[k] / 2;
    *scale = 1 / (scaling == GSIG_SCALING_DENSITY ? rate * n * mean_square : n * n * a[0] * a[0]);
    if (cosines->n_params == 1) {
        *scale *= mean_square;
        return GSIG_OK;
    }
    gsig_array *window = NULL;
    TRY(sum_cosines((*rows)->ctx, cosines, array_length(*rows), &window));
    TRY(array_as(window, dtype_real((*rows)->view.dtype), &window));
    return gsig_multiply(gsig_of(*rows), gsig_of(window), NULL, rows);
}

/* Applies the window to the rows, and gives the scale from a squared magnitude to power. The host takes longer to make
 * a long window than a GPU does to transform it, so the usual windows are made on the device. */
static gsig_status weigh(gsig_array **rows, int64_t n, double rate, const gsig_periodogram_params *p, double *scale)
{
    window_shape cosines;
    if (!p->window_values && window_is_cosine_sum(p->window, n, &cosines) && n / 2 > cosines.n_params &&
        cosines.params[0] != 0)
        return weigh_by_cosines(rows, &cosines, rate, p->scaling, scale);

    gsig_array *window;
    double *host = calloc((size_t)n, sizeof(*host));
    gsig_status status = host ? stft_window(p->window, p->window_values, n, host) : fail_memory();
    status = status ? status : stft_power_scale(p->window_values ? NULL : p->window, host, n, p->scaling, rate, scale);
    status = status ? status : values_like(*rows, host, n, false, &window);
    free(host);
    return status ? status : gsig_multiply(gsig_of(*rows), gsig_of(window), NULL, rows);
}

/* The power along the last axis, which must not be empty. Magnitudes are scaled before they are squared, to avoid
 * overflow. */
static gsig_status power_of_rows(const fourier_call *call, gsig_array *rows, const gsig_periodogram_params *p,
                                 gsig_array **power)
{
    const int64_t nfft = call->nfft, n = MIN(array_length(rows), nfft);
    const bool real = !dtype_is_complex(rows->view.dtype);
    const double sides = call->onesided ? stft_sides(p->scaling) : 1;
    gsig_array *edges;
    double scale;
    TRY(gsig_array_slice(rows, -1, 0, n, 1, &rows));
    if (p->detrend)
        TRY(detrend(&rows, n, p->detrend));
    TRY(weigh(&rows, n, call->rate, p, &scale));
    TRY(array_transform(rows, real, false, nfft, &rows));
    TRY(gsig_abs(rows, NULL, power));
    TRY(gsig_multiply(gsig_of(*power), gsig_float(sqrt(sides * scale)), *power, NULL));
    TRY(gsig_square(*power, *power, NULL));
    if (!real)
        return GSIG_OK;
    TRY(gsig_array_slice(*power, -1, 0, 2 - nfft % 2, MAX(nfft / 2, 1), &edges));
    TRY(gsig_divide(gsig_of(edges), gsig_float(sides), edges, NULL));
    return p->onesided ? GSIG_OK : fourier_mirror(*power, -1, nfft, power);
}

static gsig_status periodogram(fourier_call *call, const gsig_array *x, const gsig_periodogram_params *given)
{
    gsig_periodogram_params p = GSIG_PERIODOGRAM_PARAMS();
    gsig_array *rows, *power;
    TRY(params_import(&p, given, "gsig_periodogram_params"));
    TRY(check_params(&p, call->rate));
    TRY(samples_along(x, p.axis, &rows));
    if (array_length(rows))
        fourier_set_bins(call, p.nfft == GSIG_AUTO ? array_length(rows) : p.nfft, x->view.dtype, p.onesided);
    TRY(call->bins ? power_of_rows(call, rows, &p, &power) : gsig_abs(rows, NULL, &power));
    return gsig_array_moveaxis(power, -1, p.axis, &call->result);
}

gsig_status gsig_periodogram(const gsig_array *x, double rate, const gsig_periodogram_params *params,
                             gsig_array **result, gsig_array **freqs)
{
    fourier_call call = fourier_begin("periodogram", x, rate);
    return fourier_end(&call, periodogram(&call, x, params), result, freqs, NULL);
}
