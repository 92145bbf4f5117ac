/* The lowest order that meets a specification. */
#include "signal/design/band.h"
#include "signal/design/iir/elliptic.h"
#include "signal/design/iir/prototype.h"

#include <string.h>

static gsig_status check_edges(const gsig_iirfilter_params *params, const double *pass, const double *stop)
{
    const int last = band_has_two_edges(params->band);
    TRY(band_check_edges(params, "pass[0]", pass[0], "pass[1]", pass[last]));
    TRY(band_check_edges(params, "stop[0]", stop[0], "stop[1]", stop[last]));
    const bool first_above = params->band == GSIG_LOWPASS || params->band == GSIG_BANDSTOP;
    for (int i = 0; i <= last; i++) {
        const bool above = first_above == (i == 0);
        if (above ? stop[i] <= pass[i] : stop[i] >= pass[i])
            return FAIL(GSIG_ERROR_INVALID, "for this band, stop[%d], %.12g, must be %s pass[%d], %.12g", i, stop[i],
                        above ? "above" : "below", i, pass[i]);
    }
    return GSIG_OK;
}

/* Maps the passband's edges to 1, and returns the nearest frequency of the prototype's stopband. */
static double map_edges(const gsig_iirfilter_params *params, const double *pass, const double *stop, band_map *map)
{
    const int last = band_has_two_edges(params->band);
    const double stop_low = band_warp(stop[0], params->rate), stop_high = band_warp(stop[last], params->rate);
    const double low = band_warp(pass[0], params->rate), high = band_warp(pass[last], params->rate);
    /* A band-stop does best when it is centred on its stopband, so one passband is made wider than was asked. */
    const double centre_squared = stop_low * stop_high;
    if (params->band == GSIG_BANDSTOP)
        *map = band_map_for(params->band, fmax(low, centre_squared / high), fmin(high, centre_squared / low));
    else
        *map = band_map_for(params->band, low, high);
    return fmin(band_to_prototype(*map, stop_low), band_to_prototype(*map, stop_high));
}

/* Each argument is a ratio of the stopband to the passband: of their frequencies, and of their ripple factors. */
static double exact_order(gsig_iir_family family, double edges, double levels)
{
    if (family == GSIG_BUTTER)
        return log(levels) / log(edges);
    if (family == GSIG_ELLIP)
        return elliptic_period_ratio(elliptic_modulus_of(1 / levels)) /
               elliptic_period_ratio(elliptic_modulus_of(1 / edges));
    return acosh(levels) / acosh(edges);
}

/* The frequency that the family calls its edge, when the passband ends at 1. */
static double natural_frequency(gsig_iir_family family, double order, double pass_factor, double levels)
{
    if (family == GSIG_BUTTER)
        return pow(pass_factor, -1 / order);
    return family == GSIG_CHEBY2 ? cosh(acosh(levels) / order) : 1;
}

static gsig_status choose(gsig_iirfilter_params *params, const double *pass, const double *stop)
{
    band_map map;
    const double edges = map_edges(params, pass, stop, &map), pass_factor = prototype_ripple_factor(params->ripple);
    const double levels = prototype_ripple_factor(params->attenuation) / pass_factor;
    const double exact = exact_order(params->family, edges, levels), order = fmax(ceil(exact), 1);
    if (!(edges > 1 && exact < (double)DESIGN_MAX_COUNT))
        return FAIL(GSIG_ERROR_INVALID,
                    "pass and stop are too close for any order to give that ripple and attenuation");

    const double upper = band_from_prototype(map, natural_frequency(params->family, order, pass_factor, levels));
    params->order = (int64_t)order;
    params->freq = band_unwarp(map.two_edges ? map.centre_squared / upper : upper, params->rate);
    params->freq2 = map.two_edges ? band_unwarp(upper, params->rate) : 0;
    return band_check_edges(params, "the resulting freq", params->freq, "the resulting freq2", params->freq2);
}

gsig_status gsig_iirord(gsig_iirfilter_params *params, const double *pass, const double *stop)
{
    REQUIRE(params);
    REQUIRE(pass);
    REQUIRE(stop);
    gsig_iirfilter_params full = GSIG_IIRFILTER_PARAMS();
    TRY(params_import(&full, params, "gsig_iirfilter_params"));
    if ((unsigned)full.family > GSIG_ELLIP)
        return FAIL(GSIG_ERROR_INVALID, "family must be butter, cheby1, cheby2 or ellip to estimate an order");
    TRY(prototype_check_levels(&full, true, true));
    TRY(check_edges(&full, pass, stop));
    TRY(choose(&full, pass, stop));

    full.struct_size = params->struct_size;
    memcpy(params, &full, full.struct_size);
    return GSIG_OK;
}
