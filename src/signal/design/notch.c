/* Notches, peaks and combs: half the sum or difference of a signal and an all-pass copy of it. */
#include "signal/design/checks.h"

#include <math.h>
#include <string.h>

static gsig_status fail_unstable(double freq, double q, double rate)
{
    return FAIL(GSIG_ERROR_INVALID, "with freq %.12g, q %g and rate %.12g, the poles round onto the unit circle", freq,
                q, rate);
}

/* Sets the denominator that a notch and a peak share, and the notch's gain. */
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
