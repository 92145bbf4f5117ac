/* Notches, peaks and combs: half the sum or difference of a signal and an all-pass copy of it. */
#include "signal/design/checks.h"

#include <math.h>
#include <string.h>

#define COMB_TOLERANCE 1e-14 /* of freq from a divisor of the rate, as a fraction of the rate */

static gsig_status fail_unstable(double freq, double q, double rate)
{
    return FAIL(GSIG_ERROR_INVALID, "with freq %.12g, q %g and rate %.12g, the poles round onto the unit circle", freq,
                q, rate);
}

/* Sets the denominator that a notch and a peak share, and gives the notch's gain. */
static gsig_status resonate(double freq, double q, double rate, double section[6], double *gain)
{
    REQUIRE(section);
    TRY(design_check_edge("freq", freq, rate));
    TRY(design_check_positive("q", q));
    TRY(design_check_edge("the width freq / q", freq / q, rate));
    const double angle = 2 * M_PI * (freq / rate);
    *gain = 1 / (1 + tan(angle / q / 2));
    section[3] = 1;
    section[4] = -2 * *gain * cos(angle);
    section[5] = 2 * *gain - 1;
    return design_is_stable(section) ? GSIG_OK : fail_unstable(freq, q, rate);
}

gsig_status gsig_iirnotch(double freq, double q, double rate, double section[6])
{
    double gain;
    TRY(resonate(freq, q, rate, section, &gain));
    section[0] = section[2] = gain;
    section[1] = section[4];
    return GSIG_OK;
}

gsig_status gsig_iirpeak(double freq, double q, double rate, double section[6])
{
    double gain;
    TRY(resonate(freq, q, rate, section, &gain));
    section[0] = 1 - gain;
    section[1] = 0;
    section[2] = gain - 1;
    return GSIG_OK;
}

static gsig_status check_comb(const gsig_iircomb_params *params, int64_t n)
{
    TRY(design_check_edge("freq", params->freq, params->rate));
    if (!isfinite(params->q) || params->q <= 1)
        return FAIL(GSIG_ERROR_INVALID, "q must be finite and above 1, not %g", params->q);
    const double delay = round(params->rate / params->freq);
    if (fabs(params->freq / params->rate - 1 / delay) > COMB_TOLERANCE)
        return FAIL(GSIG_ERROR_INVALID, "freq, %.15g, must divide rate, %.15g", params->freq, params->rate);
    if ((double)n != delay + 1)
        return FAIL(GSIG_ERROR_INVALID, "n must be rate / freq + 1, which is %.15g, not %lld", delay + 1, (long long)n);
    return design_check_count("n", n, 1, DESIGN_MAX_COUNT);
}

gsig_status gsig_iircomb(const gsig_iircomb_params *given, int64_t n, double *b, double *a)
{
    gsig_iircomb_params params = GSIG_IIRCOMB_PARAMS();
    TRY(params_import(&params, given, "gsig_iircomb_params"));
    TRY(check_comb(&params, n));
    REQUIRE(b);
    REQUIRE(a);
    const double width = tan(M_PI / 2 / params.q), feedback = (1 - width) / (1 + width);
    if (pow(fabs(feedback), 1 / (double)(n - 1)) >= 1)
        return fail_unstable(params.freq, params.q, params.rate);

    memset(b, 0, n * sizeof(*b));
    memset(a, 0, n * sizeof(*a));
    b[0] = (params.peak ? width : 1) / (1 + width);
    b[n - 1] = params.pass_zero ? b[0] : -b[0];
    a[0] = 1;
    a[n - 1] = params.peak == params.pass_zero ? -feedback : feedback;
    return GSIG_OK;
}
