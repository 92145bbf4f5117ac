/* Frequency response and group delay, from polynomials in 1 / z. */
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"

#include <math.h>

/* An IIR design's polynomials cancel badly near their roots. Longer polynomials are FIR taps, for which speed matters
 * more. */
#define MAX_PRECISE (2 * GSIG_MAX_IIR_ORDER + 1)

static double complex unit_delay(double freq, double rate)
{
    return complex_half_turns(-2 * (fmod(freq, rate) / rate));
}

/* c[0] + c[1] x + ... */
static poly_value evaluate(const double *c, int64_t n, double complex x)
{
    return (n <= MAX_PRECISE ? poly_evaluate : poly_evaluate_plain)(c + n - 1, n, -1, x);
}

static double complex ratio_at(const double *b, int64_t n_b, const double *a, int64_t n_a, double complex x)
{
    return evaluate(b, n_b, x).value / evaluate(a, n_a, x).value;
}

static double delay_at(const double *c, int64_t n, double complex x)
{
    const poly_value p = evaluate(c, n, x);
    return p.value == 0 ? NAN : creal(x * p.slope / p.value);
}

static gsig_status check_freqs(const double *freqs, int64_t n, double rate)
{
    TRY(design_check_count("n", n, 0, DESIGN_MAX_COUNT));
    TRY(design_check_finite("freqs", freqs, n));
    return design_check_positive("rate", rate);
}

static gsig_status store(double *response, const double *freqs, int64_t i, double complex value)
{
    REQUIRE(response);
    complex_set(response, i, value);
    if (!design_all_finite(response + 2 * i, 2))
        return FAIL(GSIG_ERROR_INVALID, "the response is infinite at freqs[%lld], %.12g", (long long)i, freqs[i]);
    return GSIG_OK;
}

gsig_status gsig_freqz(const double *b, int64_t n_b, const double *a, int64_t n_a, const double *freqs, int64_t n,
                       double rate, double *response)
{
    TRY(design_check_tf(b, n_b, a, n_a));
    TRY(check_freqs(freqs, n, rate));
    for (int64_t i = 0; i < n; i++)
        TRY(store(response, freqs, i, ratio_at(b, n_b, a, n_a, unit_delay(freqs[i], rate))));
    return GSIG_OK;
}

gsig_status gsig_sosfreqz(const double *sos, int64_t n_sections, const double *freqs, int64_t n, double rate,
                          double *response)
{
    TRY(design_check_sos(sos, n_sections));
    TRY(check_freqs(freqs, n, rate));
    for (int64_t i = 0; i < n; i++) {
        const double complex x = unit_delay(freqs[i], rate);
        double complex product = 1;
        for (int64_t j = 0; j < n_sections; j++)
            product *= ratio_at(sos + 6 * j, 3, sos + 6 * j + 3, 3, x);
        TRY(store(response, freqs, i, product));
    }
    return GSIG_OK;
}

gsig_status gsig_group_delay(const double *b, int64_t n_b, const double *a, int64_t n_a, const double *freqs, int64_t n,
                             double rate, double *delays)
{
    TRY(design_check_tf(b, n_b, a, n_a));
    TRY(check_freqs(freqs, n, rate));
    if (n)
        REQUIRE(delays);
    for (int64_t i = 0; i < n; i++) {
        const double complex x = unit_delay(freqs[i], rate);
        const double delay = delay_at(b, n_b, x) - delay_at(a, n_a, x);
        delays[i] = isfinite(delay) ? delay : 0;
    }
    return GSIG_OK;
}
