/* Cepstra and minimum phase. Signals are real, so spectra are one-sided. */
#include "signal/op/compose.h"
#include "signal/spectral/unwrap.h"

#include <gpusig/cepstrum.h>

#include <inttypes.h>
#include <math.h>

static gsig_status spectrum_of(const char *name, const gsig_array *x, const gsig_cepstrum_params *given,
                               gsig_cepstrum_params *p, gsig_array **spectrum)
{
    gsig_array *rows;
    *p = GSIG_CEPSTRUM_PARAMS();
    TRY(params_import(p, given, "gsig_cepstrum_params"));
    TRY(array_check_real(x, name));
    TRY(samples_along(x, p->axis, &rows));
    p->n = p->n == GSIG_AUTO ? array_length(rows) : p->n;
    if (p->n < 1)
        return FAIL(GSIG_ERROR_INVALID, "%s: n, or the length of x, is %" PRId64 "; it must be at least 1", name, p->n);
    return gsig_rfft(rows, &GSIG_FFT_PARAMS(.n = p->n), spectrum);
}

static gsig_status signal_of(const gsig_array *spectrum, int64_t n, int axis, gsig_array **y)
{
    TRY(gsig_irfft(spectrum, &GSIG_FFT_PARAMS(.n = n), y));
    return gsig_array_moveaxis(*y, -1, axis, y);
}

static gsig_status log_magnitude(const gsig_array *spectrum, gsig_array **level)
{
    TRY(gsig_abs(spectrum, NULL, level));
    return gsig_log(*level, *level, NULL);
}

static gsig_status real_cepstrum(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y)
{
    gsig_cepstrum_params p;
    gsig_array *spectrum;
    TRY(spectrum_of("real_cepstrum", x, params, &p, &spectrum));
    TRY(log_magnitude(spectrum, &spectrum));
    return signal_of(spectrum, p.n, p.axis, y);
}

gsig_status gsig_real_cepstrum(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, real_cepstrum(x, params, y), y);
}

/* Delays by `sign` times the samples that `delay` has for each row. */
static gsig_status add_delay(gsig_array *phase, const gsig_array *delay, int sign, int64_t n)
{
    const int64_t bins = array_length(phase);
    gsig_array *slope, *column;
    TRY(gsig_array_linspace(phase->ctx, phase->view.dtype, 0, -2 * M_PI * sign * (double)bins / (double)n, bins, false,
                            &slope));
    TRY(array_as(delay, phase->view.dtype, &column));
    TRY(gsig_array_expand_dims(column, -1, &column));
    TRY(gsig_multiply(gsig_of(column), gsig_of(slope), NULL, &slope));
    return gsig_add(gsig_of(phase), gsig_of(slope), phase, NULL);
}

/* Gives the cepstrum and the delay. */
static gsig_status complex_cepstrum(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array *results[2])
{
    TRY(array_given(x));
    gsig_cepstrum_params p;
    gsig_array *spectrum, *phase, *delay;
    TRY(spectrum_of("complex_cepstrum", x, params, &p, &spectrum));
    TRY(gsig_log(spectrum, spectrum, NULL));
    TRY(gsig_array_imag(spectrum, &phase));
    TRY(unwrap(phase));
    TRY(gsig_array_index(phase, -1, -1, &delay));
    TRY(gsig_multiply(gsig_of(delay), gsig_float(1 / M_PI), NULL, &delay));
    TRY(gsig_rint(delay, delay, NULL));
    TRY(add_delay(phase, delay, 1, p.n));
    TRY(gsig_array_astype(delay, GSIG_INT64, &results[1]));
    return signal_of(spectrum, p.n, p.axis, &results[0]);
}

gsig_status gsig_complex_cepstrum(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y,
                                  gsig_array **delay)
{
    gsig_array *results[2] = { NULL };
    const gsig_scope scope = array_scope(x);
    return scope_finish_two(scope, complex_cepstrum(x, params, results), results, y, delay);
}

static gsig_status inverse_cepstrum(const gsig_array *x, const gsig_array *delay, const gsig_cepstrum_params *params,
                                    gsig_array **y)
{
    gsig_cepstrum_params p;
    gsig_array *spectrum, *phase;
    TRY(spectrum_of("inverse_complex_cepstrum", x, params, &p, &spectrum));
    const strided rows = strided_without(spectrum->view, spectrum->view.ndim - 1);
    strided delays = delay ? delay->view : rows;
    if (!delay || !dtype_is_integer(delays.dtype) || !strided_broadcast(&delays, &rows))
        return FAIL(GSIG_ERROR_INVALID, "inverse_complex_cepstrum: delay must be integers of shape %s",
                    SHAPE_OF(&rows));
    TRY(gsig_array_imag(spectrum, &phase));
    TRY(add_delay(phase, delay, -1, p.n));
    TRY(gsig_exp(spectrum, spectrum, NULL));
    return signal_of(spectrum, p.n, p.axis, y);
}

gsig_status gsig_inverse_complex_cepstrum(const gsig_array *cepstrum, const gsig_array *delay,
                                          const gsig_cepstrum_params *params, gsig_array **y)
{
    RETURN_SCOPED(cepstrum, inverse_cepstrum(cepstrum, delay, params, y), y);
}

/* The signal whose cepstrum is that of `level`, with the negative half folded onto the positive. Its term n / 2, if n >
 * 1, is weighted by `middle`. */
static gsig_status from_level(const gsig_array *level, int64_t n, double middle, int axis, gsig_array **y)
{
    gsig_array *cepstrum, *part, *spectrum;
    TRY(signal_of(level, n, -1, &cepstrum));
    TRY(gsig_array_slice(cepstrum, -1, 0, n / 2 + 1, 1, &cepstrum));
    TRY(gsig_array_slice(cepstrum, -1, 1, n / 2, 1, &part));
    TRY(gsig_multiply(gsig_of(part), gsig_int(2), part, NULL));
    TRY(gsig_array_slice(cepstrum, -1, n / 2, n > 1, 1, &part));
    TRY(gsig_multiply(gsig_of(part), gsig_float(middle / 2), part, NULL));
    TRY(gsig_rfft(cepstrum, &GSIG_FFT_PARAMS(.n = n), &spectrum));
    TRY(gsig_exp(spectrum, spectrum, NULL));
    return signal_of(spectrum, n, axis, y);
}

static gsig_status minimum_sequence(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y)
{
    gsig_cepstrum_params p;
    gsig_array *spectrum;
    TRY(spectrum_of("minimum_phase_sequence", x, params, &p, &spectrum));
    TRY(log_magnitude(spectrum, &spectrum));
    return from_level(spectrum, p.n, p.n % 2 ? 2 : 1, p.axis, y);
}

gsig_status gsig_minimum_phase_sequence(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, minimum_sequence(x, params, y), y);
}

/* The magnitude, raised by a small fraction of the smallest magnitude that is not zero. */
static gsig_status lifted_magnitude(const gsig_array *spectrum, gsig_array **size)
{
    gsig_array *least;
    TRY(gsig_abs(spectrum, NULL, size));
    TRY(gsig_where(*size, gsig_of(*size), gsig_float(INFINITY), NULL, &least));
    TRY(gsig_min(least, -1, &least));
    TRY(gsig_array_expand_dims(least, -1, &least));
    TRY(gsig_multiply(gsig_of(least), gsig_float(1e-7), least, NULL));
    return gsig_add(gsig_of(*size), gsig_of(least), *size, NULL);
}

/* The square root of the zero-phase response, raised by its stopband's ripple and scaled to ripple about 1
 * (Damera-Venkata, Evans and McCaslin, 2000). The passband then lies between `bottom` and `top`. */
static gsig_status equiripple_root(const gsig_array *spectrum, int64_t taps, int64_t n, gsig_array **root)
{
    gsig_array *turn, *response, *low, *high, *top, *bottom;
    TRY(gsig_array_arange(spectrum->ctx, GSIG_COMPLEX128, 0, (double)array_length(spectrum), 1, &turn));
    TRY(gsig_multiply(gsig_of(turn), gsig_complex(0, 2 * M_PI * floor((double)taps / 2) / (double)n), turn, NULL));
    TRY(gsig_exp(turn, turn, NULL));
    TRY(gsig_multiply(gsig_of(spectrum), gsig_of(turn), NULL, &response));
    TRY(gsig_array_real(response, &response));
    TRY(gsig_array_moveaxis(response, -1, 0, &response)); /* so that each filter's extremes broadcast */
    TRY(gsig_min(response, 0, &low));
    TRY(gsig_max(response, 0, &high));

    TRY(gsig_subtract(gsig_of(high), gsig_of(low), NULL, &top));
    TRY(gsig_subtract(gsig_int(2), gsig_of(high), NULL, &bottom));
    TRY(gsig_subtract(gsig_of(bottom), gsig_of(low), bottom, NULL));
    TRY(gsig_sqrt(top, top, NULL));
    TRY(gsig_sqrt(bottom, bottom, NULL));
    TRY(gsig_add(gsig_of(top), gsig_of(bottom), top, NULL));
    TRY(gsig_divide(gsig_int(2), gsig_of(top), top, NULL));

    TRY(gsig_subtract(gsig_of(response), gsig_of(low), response, NULL));
    TRY(gsig_sqrt(response, response, NULL));
    TRY(gsig_multiply(gsig_of(response), gsig_of(top), response, NULL));
    TRY(gsig_add(gsig_of(response), gsig_float(1e-10), response, NULL));
    return gsig_array_moveaxis(response, 0, -1, root);
}

static gsig_status minimum_phase(const gsig_array *h, const gsig_minimum_phase_params *params, gsig_array **y)
{
    gsig_minimum_phase_params p = GSIG_MINIMUM_PHASE_PARAMS();
    gsig_array *rows, *spectrum, *level;
    TRY(params_import(&p, params, "gsig_minimum_phase_params"));
    TRY(array_check_real(h, "minimum_phase"));
    TRY(samples_along(h, -1, &rows));
    const int64_t taps = array_length(rows);
    if (taps > 2 && p.n_fft == GSIG_AUTO)
        p.n_fft = (int64_t)exp2(fmin(ceil(log2(200 * (double)(taps - 1))), 62));
    if (taps <= 2 || p.n_fft < taps)
        return FAIL(GSIG_ERROR_INVALID, "minimum_phase: taps has %" PRId64 "; its length must be from 3 up to n_fft",
                    taps);
    if (p.hilbert && !p.half)
        return FAIL(GSIG_ERROR_INVALID, "minimum_phase: the Hilbert method needs half");

    TRY(array_as(rows, GSIG_FLOAT64, &spectrum));
    TRY(gsig_rfft(spectrum, &GSIG_FFT_PARAMS(.n = p.n_fft), &spectrum));
    TRY(p.hilbert ? equiripple_root(spectrum, taps, p.n_fft, &level) : lifted_magnitude(spectrum, &level));
    TRY(gsig_log(level, level, NULL));
    if (p.half && !p.hilbert)
        TRY(gsig_multiply(gsig_of(level), gsig_float(0.5), level, NULL));
    TRY(from_level(level, p.n_fft, p.hilbert || p.n_fft % 2, -1, y));
    TRY(gsig_array_slice(*y, -1, 0, p.half ? (taps + 1) / 2 : taps, 1, y));
    return gsig_array_astype(*y, rows->view.dtype, y);
}

gsig_status gsig_minimum_phase(const gsig_array *taps, const gsig_minimum_phase_params *params, gsig_array **y)
{
    RETURN_SCOPED(taps, minimum_phase(taps, params, y), y);
}
