/* Equiripple filters, after Parks and McClellan. Linear-phase taps are a symmetric filter of odd length, which is a sum
 * of cosines, times a short fixed filter that holds the zeros their symmetry forces. */
#include "signal/design/checks.h"
#include "signal/design/fir/minimax.h"
#include "signal/design/polynomial.h"

#include <math.h>
#include <stdlib.h>

#define MAX_GRID_DENSITY 1024
#define MIN_SLOPE        1e-4 /* from this gain up, a differentiator's error is relative to its gain */

typedef struct fixed_factor {
    double taps[3];
    int n;
} fixed_factor;

/* Indexed by whether the taps are antisymmetric, then by whether their number is odd. */
static const fixed_factor fixed_factors[2][2] = {
    { { { 0.5, 0.5 }, 2 }, { { 1 }, 1 } },
    { { { 0.5, -0.5 }, 2 }, { { 0.5, 0, -0.5 }, 3 } },
};

/* Frequencies here are in cycles per sample. */
typedef struct remez_grid {
    const gsig_remez_params *params;
    const fixed_factor *factor;
    bool antisymmetric, zero_at_nyquist;
    double spacing;
    minimax_point *points;
    int64_t n;
} remez_grid;

static void add_point(remez_grid *grid, int64_t band, double freq)
{
    const gsig_remez_params *params = grid->params;
    const double complex phase = complex_half_turns(freq * (grid->factor->n - 1));
    const double fixed = grid->antisymmetric ? cimag(phase) : creal(phase);
    double gain = params->gains[band], weight = params->weights ? params->weights[band] : 1;
    if (fixed == 0 || weight == 0)
        return;
    if (params->type == GSIG_REMEZ_DIFFERENTIATOR) {
        weight /= gain >= MIN_SLOPE ? freq : 1;
        gain *= freq;
    }
    grid->points[grid->n++] = (minimax_point){ cos(2 * M_PI * freq), gain / fixed, weight * fixed };
}

/* The optimum depends on the grid, so the grid is exactly SciPy's: even steps, the last moved up to the band's edge,
 * and none within a step of a forced zero. */
static void add_band(remez_grid *grid, int64_t band)
{
    const gsig_remez_params *params = grid->params;
    const double top = params->edges[2 * band + 1] / params->rate;
    double freq = params->edges[2 * band] / params->rate;
    if (band == 0 && grid->antisymmetric)
        freq = fmax(freq, grid->spacing);
    while (freq + grid->spacing <= top) {
        add_point(grid, band, freq);
        freq += grid->spacing;
    }
    if (!grid->zero_at_nyquist || band < params->n_bands - 1 || top <= 0.5 - grid->spacing)
        add_point(grid, band, top);
}

/* The upper half of `taps` holds the cosines' coefficients in the meantime. */
static gsig_status fit(remez_grid *grid, int64_t n_terms, double *taps)
{
    for (int64_t band = 0; band < grid->params->n_bands; band++)
        add_band(grid, band);
    if (grid->n <= n_terms)
        return FAIL(GSIG_ERROR_INVALID,
                    "the bands hold %lld grid points, and need %lld: widen edges or raise grid_density",
                    (long long)grid->n, (long long)n_terms + 1);

    double *middle = taps + n_terms - 1;
    TRY(minimax_fit(grid->points, grid->n, n_terms, middle));
    for (int64_t k = 1; k < n_terms; k++)
        middle[-k] = middle[k] = middle[k] / 2;
    poly_multiply(taps, 2 * n_terms - 1, grid->factor->taps, grid->factor->n);
    return GSIG_OK;
}

static gsig_status check(const gsig_remez_params *params, int64_t n_taps)
{
    TRY(design_check_count("n_taps", n_taps, 2, GSIG_MAX_OPTIMAL_TAPS));
    TRY(design_check_count("grid_density", params->grid_density, 1, MAX_GRID_DENSITY));
    if ((unsigned)params->type > GSIG_REMEZ_HILBERT)
        return FAIL(GSIG_ERROR_INVALID, "type: %d is not a gsig_remez_type", (int)params->type);
    TRY(design_check_bands(params->edges, params->weights, params->n_bands, params->rate));
    TRY(design_check_finite("gains", params->gains, params->n_bands));

    const int64_t last = params->n_bands - 1;
    const bool from_zero = params->edges[0] == 0 && params->type == GSIG_REMEZ_HILBERT;
    const bool to_nyquist = params->edges[2 * last + 1] == params->rate / 2;
    return design_check_symmetry(n_taps, params->type != GSIG_REMEZ_BANDPASS, from_zero ? params->gains[0] : 0,
                                 to_nyquist ? params->gains[last] : 0);
}

gsig_status gsig_remez(const gsig_remez_params *given, int64_t n_taps, double *taps)
{
    gsig_remez_params params = GSIG_REMEZ_PARAMS();
    TRY(params_import(&params, given, "gsig_remez_params"));
    TRY(check(&params, n_taps));
    REQUIRE(taps);

    const bool antisymmetric = params.type != GSIG_REMEZ_BANDPASS, odd = n_taps % 2;
    const fixed_factor *factor = &fixed_factors[antisymmetric][odd];
    const int64_t n_terms = (n_taps - factor->n) / 2 + 1, n_steps = params.grid_density * n_terms;
    remez_grid grid = {
        .params = &params,
        .factor = factor,
        .antisymmetric = antisymmetric,
        .zero_at_nyquist = antisymmetric == odd,
        .spacing = 0.5 / (double)n_steps,
        .points = calloc(n_steps + 2 * params.n_bands, sizeof(*grid.points)),
    };
    const gsig_status status = grid.points ? fit(&grid, n_terms, taps) : fail_memory();
    free(grid.points);
    return status;
}
