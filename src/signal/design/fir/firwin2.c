/* Frequency sampling: the inverse transform of a curve on a fine grid, tapered. */
#include "core/backend.h"
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"
#include "signal/window/shapes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TAPS  (INT64_C(1) << 28) /* an FFT's size must fit an int */
#define ALIGNMENT 64                 /* of an FFT's buffers, in bytes */

static gsig_status check(const gsig_firwin2_params *params, int64_t n_taps)
{
    const double *freqs = params->freqs;
    const int64_t n = params->n_points;
    TRY(design_check_count("n_taps", n_taps, 1, MAX_TAPS));
    if (params->n_grid != GSIG_AUTO)
        TRY(design_check_count("n_grid", params->n_grid, n_taps + 1, MAX_TAPS + 1));
    TRY(design_check_count("n_points", n, 2, DESIGN_MAX_COUNT));
    TRY(design_check_rising("freqs", freqs, n, params->rate));
    TRY(design_check_finite("gains", params->gains, n));
    if (freqs[0] != 0 || freqs[n - 1] != params->rate / 2)
        return FAIL(GSIG_ERROR_INVALID,
                    "freqs must run from 0 to the Nyquist frequency, %.12g, not from %.12g to %.12g", params->rate / 2,
                    freqs[0], freqs[n - 1]);
    for (int64_t i = 1; i < n; i++)
        if (freqs[i] == freqs[i - 1] && (i == 1 || i == n - 1 || freqs[i] == freqs[i - 2]))
            return FAIL(GSIG_ERROR_INVALID,
                        "freqs has %.12g too often: 0 and Nyquist may appear once, and any other frequency twice",
                        freqs[i]);
    return design_check_symmetry(n_taps, params->antisymmetric, params->gains[0], params->gains[n - 1]);
}

/* A step is drawn a rounding error wide, so that a grid point on it takes the middle. */
static double point_freq(const gsig_firwin2_params *params, int64_t i)
{
    const double *freqs = params->freqs, nudge = DBL_EPSILON * (params->rate / 2);
    if (i > 0 && freqs[i] == freqs[i - 1])
        return freqs[i] + nudge;
    return i + 1 < params->n_points && freqs[i] == freqs[i + 1] ? freqs[i] - nudge : freqs[i];
}

/* Bins 0 to `last`, conjugated and scaled so that the real part of a forward transform is the impulse response. */
static void sample_curve(const gsig_firwin2_params *params, int64_t n_taps, int64_t last, double complex *bins)
{
    const double *gains = params->gains, spacing = params->rate / 2 / (double)last;
    for (int64_t k = 0, i = 0; k <= last; k++) {
        const double freq = (double)k * spacing;
        while (i + 2 < params->n_points && point_freq(params, i + 1) <= freq)
            i++;
        const double from = point_freq(params, i), along = fmin((freq - from) / (point_freq(params, i + 1) - from), 1);
        const double gain = gains[i] + along * (gains[i + 1] - gains[i]);
        const double lag = (double)(k * (n_taps - 1) % (4 * last)) / (double)(2 * last);
        bins[k] = gain / (double)last * complex_half_turns(params->antisymmetric ? lag - 0.5 : lag);
    }
    bins[0] /= 2;
    bins[last] /= 2;
}

static gsig_status transform(double complex *in, double complex *out, int64_t size)
{
    kernel_fft *fft;
    size_t plan_size;
    TRY(backend_cpu.fft_create(NULL, &(fft_shape){ GSIG_COMPLEX128, size, .batch = 1 }, &fft, &plan_size));
    fft->run(fft, in, out);
    backend_cpu.fft_destroy(fft);
    return GSIG_OK;
}

/* Multiplies the window in `taps` by the impulse response. */
static gsig_status apply_curve(const gsig_firwin2_params *params, int64_t last, int64_t n_taps, double *taps)
{
    const size_t bytes = div_up(2 * last * (int64_t)sizeof(double complex), ALIGNMENT) * ALIGNMENT;
    double complex *bins = aligned_alloc(ALIGNMENT, 2 * bytes);
    if (!bins)
        return fail_memory();
    double complex *impulse = bins + bytes / sizeof(*bins);
    memset(bins, 0, bytes);
    sample_curve(params, n_taps, last, bins);

    const gsig_status status = transform(bins, impulse, 2 * last);
    for (int64_t i = 0; !status && 2 * i < n_taps; i++) {
        const double tap = taps[i] * creal(impulse[i]);
        taps[n_taps - 1 - i] = params->antisymmetric ? -tap : tap;
        taps[i] = params->antisymmetric && 2 * i + 1 == n_taps ? 0 : tap;
    }
    free(bins);
    return status;
}

gsig_status gsig_firwin2(const gsig_firwin2_params *given, int64_t n_taps, double *taps)
{
    gsig_firwin2_params params = GSIG_FIRWIN2_PARAMS();
    TRY(params_import(&params, given, "gsig_firwin2_params"));
    TRY(check(&params, n_taps));
    REQUIRE(taps);
    TRY(window_for_taps(params.window, n_taps, taps));

    int64_t last = params.n_grid == GSIG_AUTO ? 1 : params.n_grid - 1;
    while (last < n_taps)
        last *= 2;
    TRY(apply_curve(&params, last, n_taps, taps));
    return design_check_result("the taps for these gains", taps, n_taps);
}
