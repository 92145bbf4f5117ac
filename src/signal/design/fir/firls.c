/* Least squares: the normal equations for a sum of cosines, whose integrals over each band have a closed form. */
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MAX_ATTEMPTS 8
#define RIDGE_GROWTH 8

typedef struct normal_equations {
    int64_t n;
    double *moments; /* 2n - 1 integrals of weight * cos(k w); entry (i, j) is moments[i - j] + moments[i + j] */
    double *rhs;     /* n integrals of weight * gain * cos(k w); then the solution */
    double *factor;  /* Cholesky's lower triangle, by rows */
} normal_equations;

static void add_band(normal_equations *system, const gsig_firls_params *params, int64_t band)
{
    const double *edges = params->edges + 2 * band, *gains = params->gains + 2 * band;
    const double centre = (edges[0] + edges[1]) / params->rate, half_width = (edges[1] - edges[0]) / params->rate;
    const double mean = (gains[0] + gains[1]) / 2, half_rise = (gains[1] - gains[0]) / 2;
    const double area = half_width * (params->weights ? params->weights[band] : 1);
    system->moments[0] += area;
    system->rhs[0] += area * mean;
    for (int64_t k = 1; k < 2 * system->n - 1; k++) {
        const double complex phase = complex_half_turns((double)k * centre);
        const double x = M_PI * (double)k * half_width, even = sin(x) / x, odd = (even - cos(x)) / x;
        system->moments[k] += area * even * creal(phase);
        if (k < system->n)
            system->rhs[k] += area * (mean * even * creal(phase) - half_rise * odd * cimag(phase));
    }
}

/* Four sums, so that the additions overlap. */
static double dot(const double *a, const double *b, int64_t n)
{
    double sums[4] = { 0 };
    int64_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[i + j];
    for (; i < n; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static double *row_of(const normal_equations *system, int64_t i)
{
    return system->factor + i * (i + 1) / 2;
}

/* Cholesky's factorisation, with `ridge` added to the diagonal. False if the matrix is not positive definite. */
static bool factorise(normal_equations *system, double ridge)
{
    for (int64_t i = 0; i < system->n; i++) {
        double *row = row_of(system, i);
        for (int64_t j = 0; j < i; j++) {
            const double *above = row_of(system, j);
            row[j] = (system->moments[i - j] + system->moments[i + j] - dot(row, above, j)) / above[j];
        }
        const double pivot = system->moments[0] + system->moments[2 * i] - dot(row, row, i) + ridge;
        if (!(pivot > ridge / 2))
            return false;
        row[i] = sqrt(pivot);
    }
    return true;
}

static void substitute(normal_equations *system)
{
    double *x = system->rhs;
    for (int64_t i = 0; i < system->n; i++)
        x[i] = (x[i] - dot(row_of(system, i), x, i)) / row_of(system, i)[i];
    for (int64_t i = system->n - 1; i >= 0; i--) {
        const double *row = row_of(system, i);
        x[i] /= row[i];
        for (int64_t j = 0; j < i; j++)
            x[j] -= row[j] * x[i];
    }
}

/* Wide gaps between bands leave the matrix singular to rounding. A ridge the size of that rounding then chooses small
 * taps among the many that fit equally well. */
static gsig_status solve(normal_equations *system)
{
    double ridge = 4 * DBL_EPSILON * system->moments[0];
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (factorise(system, ridge)) {
            substitute(system);
            return GSIG_OK;
        }
        ridge *= RIDGE_GROWTH;
    }
    return FAIL(GSIG_ERROR_INVALID, "weights and edges leave nothing to fit");
}

static gsig_status check(const gsig_firls_params *params, int64_t n_taps)
{
    TRY(design_check_count("n_taps", n_taps, 1, GSIG_MAX_OPTIMAL_TAPS));
    if (n_taps % 2 == 0)
        return FAIL(GSIG_ERROR_INVALID, "n_taps must be odd, not %lld", (long long)n_taps);
    TRY(design_check_bands(params->edges, params->weights, params->n_bands, params->rate));
    for (int64_t i = 0; i < params->n_bands; i++)
        if (params->edges[2 * i] == params->edges[2 * i + 1])
            return FAIL(GSIG_ERROR_INVALID, "edges: the band at %.12g has no width", params->edges[2 * i]);
    return design_check_finite("gains", params->gains, 2 * params->n_bands);
}

gsig_status gsig_firls(const gsig_firls_params *given, int64_t n_taps, double *taps)
{
    gsig_firls_params params = GSIG_FIRLS_PARAMS();
    TRY(params_import(&params, given, "gsig_firls_params"));
    TRY(check(&params, n_taps));
    REQUIRE(taps);
    const int64_t middle = n_taps / 2, n = middle + 1;
    double *memory = calloc(3 * n + n * (n + 1) / 2, sizeof(*memory));
    if (!memory)
        return fail_memory();

    normal_equations system = { .n = n, .moments = memory, .rhs = memory + 2 * n, .factor = memory + 3 * n };
    for (int64_t band = 0; band < params.n_bands; band++)
        add_band(&system, &params, band);
    const gsig_status status = solve(&system);
    for (int64_t k = 0; k < n; k++)
        taps[middle - k] = taps[middle + k] = system.rhs[k];
    taps[middle] *= 2;
    free(memory);
    return status ? status : design_check_result("the taps for these gains and weights", taps, n_taps);
}
