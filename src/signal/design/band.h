/* The change of variable from a low-pass prototype to a band, on the frequency axis of s = (z - 1) / (z + 1). */
#ifndef SIGNAL_DESIGN_BAND_H
#define SIGNAL_DESIGN_BAND_H

#include "signal/design/checks.h"

#include <math.h>

/* The prototype's variable is (s + centre_squared / s) / width or, if `inverted`, the reciprocal.
 * A single edge is a band that starts at 0. */
typedef struct band_map {
    double width, centre_squared;
    bool inverted, two_edges;
} band_map;

static inline bool band_has_two_edges(gsig_band band)
{
    return band == GSIG_BANDPASS || band == GSIG_BANDSTOP;
}

static inline double band_warp(double freq, double rate)
{
    return tan(M_PI * (freq / rate));
}

static inline double band_unwarp(double warped, double rate)
{
    return atan(warped) / M_PI * rate;
}

/* The map for warped edges. `second` is read only for a band with two edges. */
static inline band_map band_map_for(gsig_band band, double first, double second)
{
    const bool inverted = band == GSIG_HIGHPASS || band == GSIG_BANDSTOP;
    if (band_has_two_edges(band))
        return (band_map){ second - first, first * second, inverted, true };
    return (band_map){ first, 0, inverted, false };
}

/* The prototype's frequency for a warped frequency. */
static inline double band_to_prototype(band_map map, double warped)
{
    const double direct = fabs(warped - map.centre_squared / warped) / map.width;
    return map.inverted ? 1 / direct : direct;
}

/* The inverse of band_to_prototype(). Gives the upper of the two solutions, whose product is centre_squared. */
static inline double band_from_prototype(band_map map, double freq)
{
    const double half = (map.inverted ? map.width / freq : map.width * freq) / 2;
    return half + hypot(half, sqrt(map.centre_squared));
}

static inline gsig_status band_check_edges(const gsig_iirfilter_params *params, const char *first_name, double first,
                                           const char *second_name, double second)
{
    if ((unsigned)params->band > GSIG_BANDSTOP)
        return FAIL(GSIG_ERROR_INVALID, "band: %d is not a gsig_band", (int)params->band);
    TRY(design_check_edge(first_name, first, params->rate));
    if (!band_has_two_edges(params->band))
        return GSIG_OK;
    TRY(design_check_edge(second_name, second, params->rate));
    if (second <= first)
        return FAIL(GSIG_ERROR_INVALID, "%s, %.12g, must be above %s, %.12g", second_name, second, first_name, first);
    return GSIG_OK;
}

#endif
