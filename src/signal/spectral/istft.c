/* The inverse short-time Fourier transform: weighted overlap-add, divided by the sum of the squared windows. */
#include "core/array/fourier.h"
#include "signal/spectral/segments.h"

#include <inttypes.h>

#define LEAST_COVER 1e-10 /* as in SciPy, a smaller sum of squared windows is not divided by */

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

static gsig_status synthesise(const gsig_array *rows, const gsig_istft_params *p, const window_weights *weights,
                              gsig_array **x)
{
    gsig_context *ctx = rows->ctx;
    const int last = rows->view.ndim - 1;
    const int64_t count = rows->view.shape[last - 1], margin = p->boundary ? p->nperseg / 2 : 0;
    if (count && !rows->view.shape[last])
        return FAIL(GSIG_ERROR_INVALID, "the spectra have no bins");
    strided shape = strided_without(rows->view, last);
    const int64_t length = shape.shape[last - 1] = count ? p->nperseg + (count - 1) * p->hop - 2 * margin : 0;
    TRY(array_like(ctx, dtype_floating(dtype_is_double(shape.dtype), !p->onesided), &shape, x));
    if (!length || !gsig_array_size(*x))
        return GSIG_OK;

    const double gain = window_weights_notes(weights)->gain;
    const gsig_dtype dtype = (*x)->view.dtype;
    synthesis_job job = { .dtype = dtype,
                          .window = weights->table->data,
                          .out = (*x)->view.data,
                          .signals = gsig_array_size(*x) / length,
                          .count = count,
                          .length = length,
                          .size = (int)p->nperseg,
                          .hop = (int)p->hop,
                          .margin = (int)margin,
                          .gain = 1 / (double)p->nfft,
                          .least_cover = LEAST_COVER * gain * gain,
                          .usual_cover = fmax(gain * gain, dtype_is_double(dtype) ? DBL_MIN : FLT_MIN) };
    gsig_array *spectra;
    TRY(gsig_array_reshape(rows, 3, (int64_t[]){ job.signals, count, array_length(rows) }, &spectra));
    return fourier_synthesise(
        spectra, &(tiled_shape){ p->nfft, p->onesided ? p->nfft / 2 + 1 : p->nfft, dtype, TILED_INVERSE }, &job);
}

/* The weights are the forward transform's, so their squares undo its scale. */
static gsig_status start_weights(const gsig_array *rows, double rate, const gsig_istft_params *p,
                                 window_weights *weights)
{
    const bool density = p->scaling == GSIG_SCALING_DENSITY;
    const window_layout layout = { .size = p->nperseg,
                                   .length = p->nperseg,
                                   .gain = density ? 1 / sqrt(rate) : 1,
                                   .norm = density ? WINDOW_NORM_L2 : WINDOW_NORM_SUM,
                                   .dtype = dtype_real(rows->view.dtype) };
    TRY(window_weights_plan(weights, p->window, p->window_values, &layout));
    return window_weights_start(weights, rows->ctx);
}

static gsig_status invert(fourier_call *call, const gsig_array *spectra, const gsig_istft_params *given)
{
    gsig_istft_params p = GSIG_ISTFT_PARAMS();
    gsig_array *rows, *x;
    TRY(params_import(&p, given, "gsig_istft_params"));
    TRY(fourier_check_rate(call->rate));
    TRY(arrange(spectra, &p, &rows));
    TRY(settle_sizes(&p, spectra->view.shape[p.freq_axis]));

    window_weights weights;
    gsig_status status = start_weights(rows, call->rate, &p, &weights);
    status = status ? status : synthesise(rows, &p, &weights, &x);
    window_weights_destroy(&weights);
    TRY(status);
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
