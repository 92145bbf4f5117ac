/* The window method: the impulse response of ideal bands, tapered. */
#include "signal/design/checks.h"
#include "signal/window/shapes.h"

#include <math.h>
#include <string.h>

static gsig_status check(const gsig_firwin_params *params, int64_t n_taps)
{
    TRY(design_check_count("n_taps", n_taps, 1, DESIGN_MAX_COUNT));
    TRY(design_check_count("n_cutoffs", params->n_cutoffs, 1, DESIGN_MAX_COUNT));
    const double *cutoffs = params->cutoffs;
    REQUIRE(cutoffs);
    for (int64_t i = 0; i < params->n_cutoffs; i++) {
        TRY(design_check_edge("a cutoff", cutoffs[i], params->rate));
        if (i && cutoffs[i] <= cutoffs[i - 1])
            return FAIL(GSIG_ERROR_INVALID, "cutoffs must rise, but %.12g follows %.12g", cutoffs[i], cutoffs[i - 1]);
    }
    return design_check_symmetry(n_taps, false, 0, params->pass_zero != (params->n_cutoffs % 2 == 1));
}

/* Writes at least the first half of the window. */
static gsig_status make_window(const gsig_firwin_params *params, int64_t n_taps, double *taps)
{
    if (params->width == GSIG_AUTO)
        return window_for_taps(params->window, n_taps, taps);

    window_shape shape = { .length = n_taps, .n_params = 1 };
    double attenuation;
    TRY(design_check_positive("width", params->width));
    TRY(gsig_kaiser_atten(n_taps, params->width / (params->rate / 2), &attenuation));
    TRY(gsig_kaiser_beta(attenuation, &shape.params[0]));
    if (shape.params[0] > KAISER_MAX_BETA)
        return FAIL(GSIG_ERROR_INVALID, "width %g is too wide for %lld taps: it asks for %.0f dB", params->width,
                    (long long)n_taps, attenuation);
    if (n_taps == 1)
        taps[0] = 1;
    else
        window_kaiser(&shape, taps);
    return GSIG_OK;
}

/* The edges of the passbands, as fractions of Nyquist: an even `i` opens a band, and an odd `i` closes it. */
static double edge_at(const gsig_firwin_params *params, int64_t i)
{
    i -= params->pass_zero;
    if (i < 0)
        return 0;
    return i < params->n_cutoffs ? params->cutoffs[i] / (params->rate / 2) : 1;
}

#define SINE_RUN 64

/* Adds sign x sin(pi edge (start + i)) to sums[i] for each i < count. The formula for a sum of angles saves all but two
 * calls of sin() in each run, which matters in a resampler's filter of 100,000 taps. */
static void add_sines(double *sums, int64_t count, double edge, double start, double sign)
{
    double sines[SINE_RUN], cosines[SINE_RUN];
    for (int i = 0; i < MIN(count, SINE_RUN); i++)
        sincos(M_PI * (edge * i), &sines[i], &cosines[i]);
    for (int64_t first = 0; first < count; first += SINE_RUN) {
        double sine, cosine;
        sincos(M_PI * (edge * (start + (double)first)), &sine, &cosine);
        for (int i = 0; i < MIN(count - first, SINE_RUN); i++)
            sums[first + i] += sign * (sine * cosines[i] + cosine * sines[i]);
    }
}

/* Multiplies the first half of the window by the ideal response. The second half is used as scratch. */
static void apply_ideal_response(const gsig_firwin_params *params, int64_t n_taps, double *taps)
{
    const int64_t half = n_taps / 2;
    const double start = n_taps % 2 ? 1 : 0.5; /* samples from the middle to the nearest tap beside it */
    double *sums = taps + (n_taps - half), width = 0;
    memset(sums, 0, (size_t)half * sizeof(double));
    for (int64_t i = 0; i < params->n_cutoffs + params->pass_zero; i += 2) {
        add_sines(sums, half, edge_at(params, i + 1), start, 1);
        if (edge_at(params, i) > 0)
            add_sines(sums, half, edge_at(params, i), start, -1);
        width += edge_at(params, i + 1) - edge_at(params, i);
    }
    for (int64_t i = 0; i < half; i++)
        taps[half - 1 - i] *= sums[i] / (M_PI * (start + (double)i));
    if (n_taps % 2)
        taps[half] *= width;
}

/* The gain at 0 or Nyquist if the first passband reaches there, else in its middle. */
static double passband_gain(const gsig_firwin_params *params, int64_t n_taps, const double *taps)
{
    const double low = edge_at(params, 0), high = edge_at(params, 1), middle = high == 1 ? 1 : (low + high) / 2;
    const double freq = params->pass_zero ? 0 : middle;
    double gain = n_taps % 2 ? taps[n_taps / 2] : 0;
    for (int64_t i = 0; i < n_taps / 2; i++)
        gain += 2 * taps[i] * (freq > 0 ? cos(M_PI * freq * ((double)(n_taps - 1) / 2 - (double)i)) : 1);
    return gain;
}

gsig_status gsig_firwin(const gsig_firwin_params *given, int64_t n_taps, double *taps)
{
    gsig_firwin_params params = GSIG_FIRWIN_PARAMS();
    TRY(params_import(&params, given, "gsig_firwin_params"));
    TRY(check(&params, n_taps));
    REQUIRE(taps);
    TRY(make_window(&params, n_taps, taps));

    apply_ideal_response(&params, n_taps, taps);
    const double gain = params.scale ? passband_gain(&params, n_taps, taps) : 1;
    for (int64_t i = 0; 2 * i < n_taps; i++)
        taps[n_taps - 1 - i] = taps[i] = taps[i] / gain;
    if (!design_all_finite(taps, n_taps))
        return FAIL(GSIG_ERROR_INVALID, "with n_taps %lld, the window leaves no gain to scale", (long long)n_taps);
    return GSIG_OK;
}
