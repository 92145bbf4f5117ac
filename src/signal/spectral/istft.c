/* The inverse short-time Fourier transform: weighted overlap-add, over the sum of the squared windows. */
#include "signal/spectral/segments.h"

#include <inttypes.h>

#define LEAST_COVER 1e-10 /* SciPy's: a smaller sum of squared windows is not divided by */

static gsig_status settle_sizes(gsig_istft_params *p, int64_t bins)
{
    const int64_t implied = p->onesided ? 2 * (bins - 1) : bins;
    if (p->window_values && p->nperseg == GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "window_values needs nperseg");
    if (p->nperseg == GSIG_AUTO)
        p->nperseg = MAX(implied, 1);
    if (p->nfft == GSIG_AUTO)
        p->nfft = !bins || (p->onesided && p->nperseg == implied + 1) ? p->nperseg : implied;
    if (p->nperseg < 1 || p->nfft < p->nperseg || p->nfft > GSIG_MAX_NFFT)
        return FAIL(GSIG_ERROR_INVALID,
                    "nperseg is %" PRId64 " and nfft %" PRId64 "; they must rise from 1 to at most %d", p->nperseg,
                    p->nfft, GSIG_MAX_NFFT);
    p->hop = fourier_hop(p->hop, p->nperseg);
    if (p->hop < 1 || p->hop > p->nperseg)
        return FAIL(GSIG_ERROR_INVALID, "hop is %" PRId64 "; the range is 1 to nperseg, %" PRId64, p->hop, p->nperseg);
    if ((unsigned)p->scaling > GSIG_SCALING_SPECTRUM)
        return FAIL(GSIG_ERROR_INVALID, "scaling is density or spectrum, not %d", p->scaling);
    return GSIG_OK;
}

/* A view of (the other axes, windows, bins). */
static gsig_status arrange(const gsig_array *spectra, gsig_istft_params *p, gsig_array **rows)
{
    TRY(array_given(spectra));
    if (dtype_is_integer(spectra->view.dtype))
        return FAIL(GSIG_ERROR_INVALID, "spectra are floating point, not %s", gsig_dtype_name(spectra->view.dtype));
    if (array_axis(spectra, &p->time_axis) || array_axis(spectra, &p->freq_axis) || p->time_axis == p->freq_axis)
        return FAIL(GSIG_ERROR_INVALID, "time_axis and freq_axis must be two axes of %s", SHAPE_OF(&spectra->view));
    p->time_axis -= p->freq_axis < p->time_axis;
    TRY(gsig_array_moveaxis(spectra, p->freq_axis, -1, rows));
    return gsig_array_moveaxis(*rows, p->time_axis, -2, rows);
}

/* The window, times what undoes the scale of both transforms, and its plain square. `host` holds two windows. */
static gsig_status make_windows(const gsig_array *rows, double rate, const gsig_istft_params *p, double *host,
                                gsig_array *windows[2])
{
    const int64_t n = p->nperseg;
    double scale;
    TRY(stft_window(p->window, p->window_values, n, host));
    TRY(stft_power_scale(p->window_values ? NULL : p->window, host, n, p->scaling, rate, &scale));
    for (int64_t i = 0; i < n; i++) {
        host[n + i] = host[i] * host[i];
        host[i] /= sqrt(scale) * (double)p->nfft;
    }
    TRY(values_like(rows, host, n, false, &windows[0]));
    return values_like(rows, host + n, n, false, &windows[1]);
}

/* From (..., windows, samples) to (..., samples). Seen as rows of `hop`, the sum takes each hop's worth of every window
 * in one addition. */
static gsig_status overlap_add(const gsig_array *pieces, int64_t hop, gsig_array **sum)
{
    strided shape = pieces->view;
    const int last = shape.ndim - 1;
    const int64_t count = shape.shape[last - 1], size = shape.shape[last], parts = div_up(size, hop);
    shape.shape[last - 1] = count + parts - 1;
    shape.shape[last] = hop;
    TRY(gsig_array_zeros(pieces->ctx, shape.dtype, shape.ndim, shape.shape, sum));

    for (int64_t part = 0; part < parts; part++) {
        const int64_t width = MIN(hop, size - part * hop);
        const strided rows = strided_part(strided_part((*sum)->view, last - 1, part, count), last, 0, width);
        gsig_array *from, *to;
        TRY(gsig_array_slice(pieces, last, part * hop, width, 1, &from));
        TRY(array_view(*sum, &rows, &to));
        TRY(gsig_add(gsig_of(to), gsig_of(from), to, NULL));
        gsig_array_destroy(from);
        gsig_array_destroy(to);
    }
    shape.shape[last - 1] *= hop;
    return gsig_array_reshape(*sum, last, shape.shape, sum);
}

/* Divides by the sum of the squared windows. */
static gsig_status normalise(gsig_array *x, const gsig_array *squares, int64_t count, int64_t hop)
{
    gsig_array *cover, *enough;
    TRY(gsig_array_broadcast_to(squares, 2, (int64_t[]){ count, squares->view.shape[0] }, &cover));
    TRY(overlap_add(cover, hop, &cover));
    TRY(gsig_greater(gsig_of(cover), gsig_float(LEAST_COVER), NULL, &enough));
    TRY(gsig_where(enough, gsig_of(cover), gsig_int(1), cover, NULL));
    return gsig_divide(gsig_of(x), gsig_of(cover), x, NULL);
}

static gsig_status synthesise(const gsig_array *rows, const gsig_istft_params *p, gsig_array *windows[2],
                              gsig_array **x)
{
    const int last = rows->view.ndim - 1;
    const int64_t count = rows->view.shape[last - 1], margin = p->boundary ? p->nperseg / 2 : 0;
    gsig_array *pieces;
    if (!count) {
        const strided shape = strided_without(rows->view, last);
        return array_like(rows->ctx, dtype_floating(dtype_is_double(shape.dtype), !p->onesided), &shape, x);
    }
    if (!rows->view.shape[last])
        return FAIL(GSIG_ERROR_INVALID, "the spectra have no bins");
    TRY(array_transform(rows, p->onesided, true, p->nfft, &pieces));
    TRY(gsig_array_slice(pieces, -1, 0, p->nperseg, 1, &pieces));
    TRY(gsig_multiply(gsig_of(pieces), gsig_of(windows[0]), pieces, NULL));
    TRY(overlap_add(pieces, p->hop, x));
    TRY(normalise(*x, windows[1], count, p->hop));
    return gsig_array_slice(*x, -1, margin, p->nperseg + (count - 1) * p->hop - 2 * margin, 1, x);
}

static gsig_status invert(fourier_call *call, const gsig_array *spectra, const gsig_istft_params *given)
{
    gsig_istft_params p = GSIG_ISTFT_PARAMS();
    gsig_array *rows, *windows[2], *x;
    TRY(params_import(&p, given, "gsig_istft_params"));
    TRY(fourier_check_rate(call->rate));
    TRY(arrange(spectra, &p, &rows));
    TRY(settle_sizes(&p, spectra->view.shape[p.freq_axis]));

    double *host = malloc(2 * (size_t)p.nperseg * sizeof(*host));
    const gsig_status status = host ? make_windows(rows, call->rate, &p, host, windows) : fail_memory();
    free(host);
    TRY(status);
    TRY(synthesise(rows, &p, windows, &x));
    call->times = array_length(x);
    call->hop = 1;
    return gsig_array_moveaxis(x, -1, p.time_axis, &call->result);
}

gsig_status gsig_istft(const gsig_array *spectra, double rate, const gsig_istft_params *params, gsig_array **result,
                       gsig_array **times)
{
    fourier_call call = fourier_begin("istft", spectra, rate);
    return fourier_end(&call, invert(&call, spectra, params), result, NULL, times);
}
