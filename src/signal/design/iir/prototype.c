/* The Butterworth, Chebyshev and elliptic prototypes. */
#include "signal/design/iir/prototype.h"

#include "signal/design/checks.h"
#include "signal/design/iir/elliptic.h"

#include <math.h>

#define MAX_DECIBELS 1000

double prototype_ripple_factor(double decibels)
{
    return sqrt(expm1(decibels * (M_LN10 / 10)));
}

/* The angle of entry `i` from the negative real axis: exactly 0 for the real pole. */
static double angle_of(const prototype *proto, int i)
{
    return M_PI / 2 * (proto->order - 1 - 2 * i) / proto->order;
}

static void place_on_ellipse(prototype *proto, double width, double height)
{
    for (int i = 0; i < prototype_entries(proto); i++)
        proto->poles[i] = CMPLX(-width * cos(angle_of(proto, i)), height * sin(angle_of(proto, i)));
}

/* An even order starts at the bottom of a ripple. */
static double rippled_dc_gain(const prototype *proto, double ripple)
{
    return proto->order % 2 ? 1 : pow(10, -ripple / 20);
}

static void chebyshev1(double ripple, prototype *proto)
{
    const double spread = asinh(1 / prototype_ripple_factor(ripple)) / proto->order;
    place_on_ellipse(proto, sinh(spread), cosh(spread));
    proto->dc_gain = rippled_dc_gain(proto, ripple);
}

static void chebyshev2(double attenuation, prototype *proto)
{
    const double spread = asinh(prototype_ripple_factor(attenuation)) / proto->order;
    place_on_ellipse(proto, sinh(spread), cosh(spread));
    for (int i = 0; i < prototype_entries(proto); i++)
        proto->poles[i] = 1 / proto->poles[i];
    for (int i = 0; i < proto->order / 2; i++)
        proto->zeros[i] = 1 / sin(angle_of(proto, i));
}

static void elliptic(double ripple, double attenuation, prototype *proto)
{
    const double pass = prototype_ripple_factor(ripple), stop = prototype_ripple_factor(attenuation);
    const elliptic_modulus levels = elliptic_modulus_of(pass / stop);
    const elliptic_modulus edges = elliptic_modulus_for_ratio(elliptic_period_ratio(levels) / proto->order);
    const double spread = elliptic_inverse_sn_imaginary(1 / pass, levels) / proto->order;
    for (int i = 0; i < prototype_entries(proto); i++) {
        const double u = (2.0 * i + 1) / proto->order;
        const double complex w = elliptic_cd(CMPLX(u, -spread), edges);
        proto->poles[i] = CMPLX(-cimag(w), creal(w));
        if (i < proto->order / 2)
            proto->zeros[i] = 1 / (edges.k * creal(elliptic_cd(u, edges)));
    }
    proto->dc_gain = rippled_dc_gain(proto, ripple);
}

static gsig_status check_decibels(const char *name, double decibels)
{
    if (!(decibels > 0 && decibels <= MAX_DECIBELS))
        return FAIL(GSIG_ERROR_INVALID, "%s must be above 0 and at most %d dB, not %g", name, MAX_DECIBELS, decibels);
    return GSIG_OK;
}

gsig_status prototype_check_levels(const gsig_iirfilter_params *params, bool ripple_used, bool attenuation_used)
{
    if (ripple_used)
        TRY(check_decibels("ripple", params->ripple));
    if (attenuation_used)
        TRY(check_decibels("attenuation", params->attenuation));
    if (ripple_used && attenuation_used && params->attenuation <= params->ripple)
        return FAIL(GSIG_ERROR_INVALID, "attenuation, %g dB, must be more than ripple, %g dB", params->attenuation,
                    params->ripple);
    return GSIG_OK;
}

gsig_status prototype_design(const gsig_iirfilter_params *params, prototype *proto)
{
    const gsig_iir_family family = params->family;
    TRY(design_check_count("order", params->order, 1, GSIG_MAX_IIR_ORDER));
    TRY(prototype_check_levels(params, family == GSIG_CHEBY1 || family == GSIG_ELLIP,
                               family == GSIG_CHEBY2 || family == GSIG_ELLIP));
    *proto = (prototype){ .order = (int)params->order, .dc_gain = 1 };
    for (int i = 0; i < prototype_entries(proto); i++)
        proto->zeros[i] = INFINITY;

    switch (family) {
    case GSIG_BUTTER:
        place_on_ellipse(proto, 1, 1);
        return GSIG_OK;
    case GSIG_CHEBY1:
        chebyshev1(params->ripple, proto);
        return GSIG_OK;
    case GSIG_CHEBY2:
        chebyshev2(params->attenuation, proto);
        return GSIG_OK;
    case GSIG_ELLIP:
        elliptic(params->ripple, params->attenuation, proto);
        return GSIG_OK;
    case GSIG_BESSEL:
        if ((unsigned)params->norm > GSIG_BESSEL_MAG)
            return FAIL(GSIG_ERROR_INVALID, "norm: %d is not a gsig_bessel_norm", (int)params->norm);
        prototype_bessel(params->norm, proto);
        return GSIG_OK;
    }
    return FAIL(GSIG_ERROR_INVALID, "family: %d is not a gsig_iir_family", (int)family);
}
