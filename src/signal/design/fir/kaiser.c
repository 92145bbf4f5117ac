/* Kaiser's empirical formulas for his window. */
#include "signal/design/checks.h"

#include <math.h>

/* attenuation = FLOOR + SLOPE * (taps - 1) * width, in decibels and radians per sample */
#define FLOOR           7.95
#define SLOPE           2.285
#define MIN_ATTENUATION 8

gsig_status gsig_kaiser_beta(double attenuation, double *beta)
{
    REQUIRE(beta);
    if (!isfinite(attenuation))
        return FAIL(GSIG_ERROR_INVALID, "attenuation must be finite, not %g", attenuation);
    const double excess = fmax(attenuation - 21, 0);
    *beta = attenuation > 50 ? 0.1102 * (attenuation - 8.7) : 0.5842 * pow(excess, 0.4) + 0.07886 * excess;
    return GSIG_OK;
}

gsig_status gsig_kaiser_atten(int64_t n_taps, double width, double *attenuation)
{
    REQUIRE(attenuation);
    TRY(design_check_count("n_taps", n_taps, 1, DESIGN_MAX_COUNT));
    TRY(design_check_positive("width", width));
    *attenuation = SLOPE * (double)(n_taps - 1) * M_PI * width + FLOOR;
    return design_check_result("the attenuation for this width", attenuation, 1);
}

gsig_status gsig_kaiserord(double attenuation, double width, int64_t *n_taps, double *beta)
{
    REQUIRE(n_taps);
    TRY(design_check_positive("width", width));
    const double level = fabs(attenuation);
    TRY(gsig_kaiser_beta(level, beta));
    if (level < MIN_ATTENUATION)
        return FAIL(GSIG_ERROR_INVALID, "attenuation must be at least %d dB, not %g", MIN_ATTENUATION, level);
    const double taps = ceil((level - FLOOR) / SLOPE / (M_PI * width) + 1);
    if (taps > (double)DESIGN_MAX_COUNT)
        return FAIL(GSIG_ERROR_INVALID, "attenuation %g and width %g would take %g taps", level, width, taps);
    *n_taps = (int64_t)taps;
    return GSIG_OK;
}
