/* The classical IIR filters: an analog prototype, moved to its band and then through the bilinear transform. */
#include "signal/design/band.h"
#include "signal/design/iir/prototype.h"

#include <float.h>
#include <string.h>

#define MAX_ROOTS (2 * GSIG_MAX_IIR_ORDER)

typedef struct root_list {
    double values[2 * MAX_ROOTS];
    int64_t n;
} root_list;

typedef struct digital_filter {
    gsig_iirfilter_params params;
    root_list zeros, poles;
    double gain;
} digital_filter;

/* Adds the image of `s`, and of its conjugate if it stands for a `pair`. */
static void add_bilinear(root_list *list, double complex s, bool pair)
{
    const double complex z = (1 + s) / (1 - s);
    list->n = pair ? roots_append_pair(list->values, list->n, z) : roots_append(list->values, list->n, creal(z));
}

/* Adds the solutions of s + centre_squared / s = root * width. */
static void add_mapped(root_list *list, band_map map, double complex root, bool pair)
{
    if (!map.two_edges) {
        add_bilinear(list, root * map.width, pair);
        return;
    }
    const double complex half = root * (map.width / 2), offset = csqrt(half * half - map.centre_squared);
    const double complex larger = creal(conj(half) * offset) >= 0 ? half + offset : half - offset;
    if (!pair && cimag(larger) != 0) {
        add_bilinear(list, larger, true);
        return;
    }
    add_bilinear(list, larger, pair);
    add_bilinear(list, map.centre_squared / larger, pair);
}

static void add_zero_at_infinity(root_list *list, band_map map)
{
    if (map.inverted) {
        add_mapped(list, map, 0, false);
        return;
    }
    list->n = roots_append(list->values, list->n, -1);
    if (map.two_edges)
        list->n = roots_append(list->values, list->n, 1);
}

static void map_roots(const prototype *proto, band_map map, digital_filter *filter)
{
    filter->zeros.n = filter->poles.n = 0;
    for (int i = 0; i < prototype_entries(proto); i++) {
        const bool pair = i < proto->order / 2;
        const double zero = proto->zeros[i];
        add_mapped(&filter->poles, map, map.inverted ? 1 / proto->poles[i] : proto->poles[i], pair);
        if (isfinite(zero))
            add_mapped(&filter->zeros, map, CMPLX(0, map.inverted ? 1 / zero : zero), true);
        else
            for (int copy = 0; copy <= pair; copy++)
                add_zero_at_infinity(&filter->zeros, map);
    }
}

/* The gain is the response at z = infinity, where s = 1. Taken factor by factor, it never overflows. */
static double map_gain(const prototype *proto, band_map map)
{
    const double direct = (1 + map.centre_squared) / map.width, s = map.inverted ? 1 / direct : direct;
    double gain = proto->dc_gain;
    for (int i = 0; i < proto->order / 2; i++)
        gain *= complex_norm(CMPLX(1, s / proto->zeros[i])) / complex_norm(1 - s / proto->poles[i]);
    return proto->order % 2 ? gain / (1 - s / creal(proto->poles[proto->order / 2])) : gain;
}

static bool inside_unit_circle(const root_list *list)
{
    for (int64_t i = 0; i < list->n; i++)
        if (!(cabs(complex_at(list->values, i)) < 1))
            return false;
    return true;
}

static gsig_status fail_unstable(const gsig_iirfilter_params *params, const char *advice)
{
    return FAIL(GSIG_ERROR_INVALID,
                "with order %lld, freq %.12g and rate %.12g, the poles round onto or outside the unit circle; %s",
                (long long)params->order, params->freq, params->rate, advice);
}

static gsig_status design(const gsig_iirfilter_params *given, digital_filter *filter)
{
    gsig_iirfilter_params *params = &filter->params;
    *params = GSIG_IIRFILTER_PARAMS();
    TRY(params_import(params, given, "gsig_iirfilter_params"));
    TRY(band_check_edges(params, "freq", params->freq, "freq2", params->freq2));
    prototype proto;
    TRY(prototype_design(params, &proto));

    const band_map map =
        band_map_for(params->band, band_warp(params->freq, params->rate), band_warp(params->freq2, params->rate));
    map_roots(&proto, map, filter);
    filter->gain = map_gain(&proto, map);
    if (!inside_unit_circle(&filter->poles) || !design_all_finite(filter->zeros.values, 2 * filter->zeros.n))
        return fail_unstable(params, "ask for a gentler filter");
    if (!(filter->gain >= DBL_MIN))
        return FAIL(GSIG_ERROR_INVALID, "with order %lld, freq %.12g and rate %.12g, the gain underflows a double",
                    (long long)params->order, params->freq, params->rate);
    return GSIG_OK;
}

gsig_status gsig_iirfilter(const gsig_iirfilter_params *params, double *sos, int64_t *n_sections)
{
    REQUIRE(sos);
    REQUIRE(n_sections);
    digital_filter filter;
    TRY(design(params, &filter));
    TRY(gsig_zpk2sos(filter.zeros.values, filter.zeros.n, filter.poles.values, filter.poles.n, filter.gain, sos,
                     n_sections));
    for (int64_t i = 0; i < *n_sections; i++)
        if (!design_is_stable(sos + 6 * i))
            return fail_unstable(&filter.params, "ask for a gentler filter");
    return GSIG_OK;
}

gsig_status gsig_iirfilter_zpk(const gsig_iirfilter_params *params, double *zeros, double *poles, int64_t *n,
                               double *gain)
{
    REQUIRE(zeros);
    REQUIRE(poles);
    REQUIRE(n);
    REQUIRE(gain);
    digital_filter filter;
    TRY(design(params, &filter));
    memcpy(zeros, filter.zeros.values, 2 * filter.zeros.n * sizeof(*zeros));
    memcpy(poles, filter.poles.values, 2 * filter.poles.n * sizeof(*poles));
    *n = filter.poles.n;
    *gain = filter.gain;
    return GSIG_OK;
}

gsig_status gsig_iirfilter_tf(const gsig_iirfilter_params *params, double *b, double *a, int64_t *n)
{
    REQUIRE(n);
    digital_filter filter;
    TRY(design(params, &filter));
    TRY(gsig_zpk2tf(filter.zeros.values, filter.zeros.n, filter.poles.values, filter.poles.n, filter.gain, b, a));
    *n = filter.poles.n + 1;

    root_list rounded = { .n = filter.poles.n };
    TRY(gsig_roots(a, *n, rounded.values));
    return inside_unit_circle(&rounded) ? GSIG_OK : fail_unstable(&filter.params, "use sections, not polynomials");
}
