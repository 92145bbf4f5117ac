/* Pulse compression, Doppler processing and the ambiguity function. */
#include "signal/op/compose.h"

#include <gpusig/fir.h>
#include <gpusig/radar.h>
#include <gpusig/window.h>

#include <inttypes.h>
#include <math.h>

static gsig_status settle(const char *name, const gsig_array *x, int axis, const gsig_pulse_params *given,
                          gsig_pulse_params *p, gsig_array **rows)
{
    *p = GSIG_PULSE_PARAMS();
    TRY(params_import(p, given, "gsig_pulse_params"));
    TRY(samples_along(x, axis, rows));
    p->nfft = p->nfft == GSIG_AUTO ? array_length(*rows) : p->nfft;
    if (p->nfft < 1 || p->nfft > INT64_MAX / 2)
        return FAIL(GSIG_ERROR_INVALID, "%s: nfft, or the length of x, is %" PRId64 "; it must be at least 1", name,
                    p->nfft);
    return GSIG_OK;
}

static gsig_status window_over(const gsig_array *rows, const char *spec, gsig_array **window)
{
    const int64_t n = array_length(rows);
    double *values = malloc((size_t)(n + 1) * sizeof(double));
    gsig_status status = values ? gsig_get_window(spec, n, GSIG_WINDOW_SYMMETRIC, values) : fail_memory();
    status = status ? status : values_like(rows, values, n, false, window);
    free(values);
    return status;
}

static gsig_status import_pulse(const char *name, const gsig_array *pulse, const gsig_array *beside,
                                gsig_array **samples)
{
    if (!pulse || pulse->view.ndim != 1 || !gsig_array_size(pulse))
        return FAIL(GSIG_ERROR_INVALID, "%s must have one axis and some samples, and is %s", name,
                    pulse ? SHAPE_OF(&pulse->view) : "NULL");
    TRY(array_same_context(beside, pulse));
    if (dtype_is_double(pulse->view.dtype) != dtype_is_double(beside->view.dtype))
        return FAIL(GSIG_ERROR_INVALID, "%s is %s, and x %s; they must have the same precision", name,
                    gsig_dtype_name(pulse->view.dtype), gsig_dtype_name(beside->view.dtype));
    return samples_along(pulse, 0, samples);
}

static gsig_status normalize(gsig_array **pulse)
{
    gsig_array *norm;
    TRY(gsig_norm(*pulse, 0, 2, &norm));
    return gsig_divide(gsig_of(*pulse), gsig_of(norm), NULL, pulse);
}

static gsig_status compress(const gsig_array *x, const gsig_array *pulse, const gsig_pulse_params *params,
                            gsig_array **y)
{
    gsig_pulse_params p;
    gsig_array *rows, *filter, *window, *spectra;
    TRY(settle("pulse_compression", x, -1, params, &p, &rows));
    TRY(import_pulse("pulse_compression: pulse", pulse, x, &filter));
    if (p.window) {
        TRY(window_over(filter, p.window, &window));
        TRY(gsig_multiply(gsig_of(filter), gsig_of(window), NULL, &filter));
    }
    if (p.normalize)
        TRY(normalize(&filter));
    TRY(gsig_fft(filter, &GSIG_FFT_PARAMS(.n = p.nfft, .norm = GSIG_NORM_FORWARD), &filter));
    TRY(gsig_conj(filter, filter, NULL));
    TRY(array_transform(rows, false, false, p.nfft, &spectra));
    TRY(gsig_multiply(gsig_of(spectra), gsig_of(filter), spectra, NULL));
    return gsig_ifft(spectra, &GSIG_FFT_PARAMS(.norm = GSIG_NORM_FORWARD), y);
}

gsig_status gsig_pulse_compression(const gsig_array *x, const gsig_array *pulse, const gsig_pulse_params *params,
                                   gsig_array **y)
{
    RETURN_SCOPED(x, compress(x, pulse, params, y), y);
}

static gsig_status doppler(const gsig_array *x, const gsig_pulse_params *params, gsig_array **y)
{
    gsig_pulse_params p;
    gsig_array *rows, *echoes, *window;
    TRY(settle("pulse_doppler", x, -2, params, &p, &rows));
    TRY(gsig_array_moveaxis(rows, -1, -2, &echoes));
    if (p.window) {
        TRY(window_over(rows, p.window, &window));
        TRY(gsig_array_expand_dims(window, 1, &window));
        TRY(gsig_multiply(gsig_of(echoes), gsig_of(window), NULL, &echoes));
    }
    return gsig_fft(echoes, &GSIG_FFT_PARAMS(.n = p.nfft, .axis = -2), y);
}

gsig_status gsig_pulse_doppler(const gsig_array *x, const gsig_pulse_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, doppler(x, params, y), y);
}

/* Multiplies by exp(2 pi i cycles n), with the phase in double precision. */
static gsig_status modulate(gsig_array **pulse, double cycles)
{
    gsig_array *tone;
    TRY(gsig_array_arange((*pulse)->ctx, GSIG_COMPLEX128, 0, (double)array_length(*pulse), 1, &tone));
    TRY(gsig_multiply(gsig_of(tone), gsig_complex(0, 2 * M_PI * cycles), tone, NULL));
    TRY(gsig_exp(tone, tone, NULL));
    TRY(array_as(tone, dtype_floating(dtype_is_double((*pulse)->view.dtype), true), &tone));
    return gsig_multiply(gsig_of(*pulse), gsig_of(tone), NULL, pulse);
}

/* A row for each delay holds the part of x that overlaps y. Shifting y by half the rate puts the lowest Doppler shift
 * first. */
static gsig_status doppler_rows(const gsig_array *x, gsig_array *y, const gsig_ambgfun_params *p, gsig_array **sums)
{
    const int64_t overlap = array_length(y) - 1, delays = array_length(x) + overlap;
    const double row = rint(p->value * p->rate) + (double)overlap;
    int64_t shifts = 1;
    gsig_array *rows;
    while (shifts < delays)
        shifts *= 2;
    if (p->cut == GSIG_CUT_DELAY && !(row >= 0 && row < (double)delays))
        return FAIL(GSIG_ERROR_INVALID, "ambgfun: value is a delay of %g s, at which the pulses do not overlap",
                    p->value);
    TRY(gsig_conj(x, NULL, &rows));
    TRY(gsig_array_pad(rows, 0, overlap, overlap, GSIG_PAD_ZERO, &rows));
    TRY(gsig_array_sliding_window_view(rows, 0, overlap + 1, &rows));
    if (p->cut == GSIG_CUT_DELAY)
        TRY(gsig_array_index(rows, 0, (int64_t)row, &rows));
    TRY(modulate(&y, -0.5));
    return transform_product(rows, y, shifts, true, sums);
}

static gsig_status ambiguity(const gsig_array *given, const gsig_ambgfun_params *params, gsig_array **result)
{
    gsig_ambgfun_params p = GSIG_AMBGFUN_PARAMS();
    gsig_array *x, *y, *sums;
    TRY(params_import(&p, params, "gsig_ambgfun_params"));
    if (!(p.rate > 0) || !isfinite(p.rate) || !isfinite(p.value) || (unsigned)p.cut > GSIG_CUT_DOPPLER)
        return FAIL(GSIG_ERROR_INVALID, "ambgfun: rate (%g), value (%g) or cut (%d) is out of range", p.rate, p.value,
                    p.cut);
    TRY(import_pulse("ambgfun: x", given, given, &x));
    TRY(import_pulse("ambgfun: y", p.y ? p.y : given, given, &y));
    TRY(normalize(&x));
    TRY(normalize(&y));
    if (p.cut == GSIG_CUT_DOPPLER) {
        TRY(modulate(&y, p.value / p.rate));
        TRY(gsig_correlate(x, y, NULL, &sums));
    } else {
        TRY(doppler_rows(x, y, &p, &sums));
    }
    return gsig_abs(sums, NULL, result);
}

gsig_status gsig_ambgfun(const gsig_array *x, const gsig_ambgfun_params *params, gsig_array **result)
{
    RETURN_SCOPED(x, ambiguity(x, params, result), result);
}
