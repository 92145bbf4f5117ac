/* Remez's exchange. The fit is a polynomial in x, held as its values on a reference of n_terms + 1 grid points, where
 * its errors are of one size and alternate in sign. The reference moves to the peaks of the error until no peak is
 * higher. */
#include "signal/design/fir/minimax.h"

#include "core/common.h"
#include "signal/design/polynomial.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EXCHANGES 100
#define REFINEMENTS   4
#define SLACK         1e-3  /* the fraction by which the result's peak error may exceed the lower bound */
#define EXACT         1e-12 /* an error that counts as none, as a fraction of the largest weighted target */

typedef struct node {
    int64_t index; /* in the grid */
    double x, value;
    double barycentric; /* 1 / the product of its distances from the other nodes, times a common factor */
    int exponent;       /* the exponent of that product, while it is being computed */
} node;

typedef struct exchange {
    const minimax_point *grid;
    int64_t n_points, n_nodes;
    node *nodes;
    double level;    /* the signed error at the first node; its size is a lower bound on the optimum */
    double exact;    /* EXACT, in the units of the errors */
    double *errors;  /* one per point */
    int64_t *peaks;  /* room for one per point */
    double *cosines; /* of pi k / (n_nodes - 1), for a whole turn */
} exchange;

static double alternating(int64_t i)
{
    return i % 2 ? -1 : 1;
}

/* Starts from Leja's points: each is the farthest from those before it. An even spread would do for short filters,
 * but gives long ones a level that is lost in rounding. */
static void choose_start(exchange *ex)
{
    double *remoteness = ex->errors; /* negative once chosen */
    for (int64_t i = 0; i < ex->n_points; i++)
        remoteness[i] = ex->grid[i].weight;
    for (int64_t count = 0, next = 0; count < ex->n_nodes; count++) {
        const double x = ex->grid[next].x, scale = remoteness[next] > 0 ? 1 / remoteness[next] : 1;
        remoteness[next] = -1;
        for (int64_t i = 0; i < ex->n_points; i++)
            if (remoteness[i] > 0)
                remoteness[i] = fmax(remoteness[i] * scale * fabs(ex->grid[i].x - x), 0); /* never NaN */
        for (int64_t i = 0; i < ex->n_points; i++)
            if (remoteness[i] > remoteness[next])
                next = i;
    }
    for (int64_t i = 0, count = 0; i < ex->n_points; i++)
        if (remoteness[i] < 0)
            ex->nodes[count++] = (node){ .index = i, .x = ex->grid[i].x };
}

static void weigh_nodes(exchange *ex)
{
    int lowest = INT_MAX;
    for (node *a = ex->nodes; a < ex->nodes + ex->n_nodes; a++) {
        double product = 1;
        a->exponent = 0;
        for (const node *b = ex->nodes; b < ex->nodes + ex->n_nodes; b++) {
            int exponent;
            product = frexp(a == b ? product : product * (a->x - b->x), &exponent);
            a->exponent += exponent;
        }
        a->barycentric = 1 / product;
        lowest = MIN(lowest, a->exponent);
    }
    for (node *a = ex->nodes; a < ex->nodes + ex->n_nodes; a++)
        a->barycentric = ldexp(a->barycentric, lowest - a->exponent);
}

static void subtract_ripple(exchange *ex, double level)
{
    for (int64_t i = 0; i < ex->n_nodes; i++)
        ex->nodes[i].value -= level * alternating(i) / ex->grid[ex->nodes[i].index].weight;
}

/* Subtracts from the nodes' values the alternating error that leaves a polynomial of one degree less, and returns its
 * size. */
static double level_nodes(exchange *ex)
{
    double excess = 0, per_unit = 0;
    for (int64_t i = 0; i < ex->n_nodes; i++) {
        const node *a = &ex->nodes[i];
        excess += a->barycentric * a->value;
        per_unit += a->barycentric * alternating(i) / ex->grid[a->index].weight;
    }
    const double level = excess / per_unit;
    subtract_ripple(ex, level);
    return level;
}

static double interpolate(const exchange *ex, double x)
{
    double numerator = 0, denominator = 0;
    for (const node *a = ex->nodes; a < ex->nodes + ex->n_nodes; a++) {
        if (x == a->x)
            return a->value;
        const double term = a->barycentric / (x - a->x);
        numerator += term * a->value;
        denominator += term;
    }
    return denominator == 0 ? 0 : numerator / denominator;
}

/* Fits the reference, and returns the peak error. */
static double fit_nodes(exchange *ex)
{
    weigh_nodes(ex);
    for (int64_t i = 0; i < ex->n_nodes; i++)
        ex->nodes[i].value = ex->grid[ex->nodes[i].index].target;
    ex->level = level_nodes(ex);

    double peak = 0;
    for (int64_t i = 0; i < ex->n_points; i++) {
        ex->errors[i] = ex->grid[i].weight * (ex->grid[i].target - interpolate(ex, ex->grid[i].x));
        peak = fmax(peak, fabs(ex->errors[i]));
    }
    /* Set the errors at the nodes exactly, so that there are always enough alternations. */
    for (int64_t i = 0; i < ex->n_nodes; i++)
        ex->errors[ex->nodes[i].index] = ex->level * alternating(i);
    return peak;
}

static double height(const exchange *ex, int64_t peak)
{
    return fabs(ex->errors[ex->peaks[peak]]);
}

/* The highest point of each run of one sign, among those that reach the level. */
static int64_t find_peaks(exchange *ex)
{
    int64_t n = 0;
    for (int64_t i = 0; i < ex->n_points; i++) {
        const double error = ex->errors[i];
        if (!(fabs(error) >= fabs(ex->level)))
            continue;
        if (!n || !signbit(error) != !signbit(ex->errors[ex->peaks[n - 1]]))
            ex->peaks[n++] = i;
        else if (fabs(error) > height(ex, n - 1))
            ex->peaks[n - 1] = i;
    }
    return n;
}

/* Drops the lowest peaks that can go while the signs still alternate: a peak at an end, or two neighbours. */
static int64_t drop_peaks(exchange *ex, int64_t n)
{
    int64_t lowest = height(ex, 0) < height(ex, n - 1) ? 0 : n - 1;
    for (int64_t i = 1; n > ex->n_nodes + 1 && i < n - 1; i++)
        if (height(ex, i) < height(ex, lowest))
            lowest = i;
    const int64_t count = lowest == 0 || lowest == n - 1 ? 1 : 2;
    const int64_t first = count == 2 && height(ex, lowest - 1) < height(ex, lowest + 1) ? lowest - 1 : lowest;
    memmove(ex->peaks + first, ex->peaks + first + count, (n - first - count) * sizeof(*ex->peaks));
    return n - count;
}

/* Moves the reference to the peaks. False if no node moves. */
static bool move_nodes(exchange *ex)
{
    int64_t n = find_peaks(ex);
    while (n > ex->n_nodes)
        n = drop_peaks(ex, n);
    bool moved = false;
    for (int64_t i = 0; n == ex->n_nodes && i < n; i++) {
        moved |= ex->nodes[i].index != ex->peaks[i];
        ex->nodes[i].index = ex->peaks[i];
        ex->nodes[i].x = ex->grid[ex->peaks[i]].x;
    }
    return moved;
}

/* Clenshaw's recurrence. */
static double cosine_sum(const double *c, int64_t n, double x)
{
    double sum = 0, before = 0;
    for (int64_t k = n - 1; k > 0; k--) {
        const double next = 2 * x * sum + (c[k] - before);
        before = sum;
        sum = next;
    }
    return c[0] + x * sum - before;
}

/* Adds to `c` the cosine transform of the residual on the reference. The transform samples the gaps between bands,
 * where interpolation is ill-conditioned, so one pass is not enough. */
static void refine(exchange *ex, double *c)
{
    const int64_t n = ex->n_nodes - 1;
    for (node *a = ex->nodes; a < ex->nodes + ex->n_nodes; a++)
        a->value = ex->grid[a->index].target - cosine_sum(c, n, a->x);
    subtract_ripple(ex, ex->level);
    ex->level += level_nodes(ex);

    for (int64_t j = 0; j <= n; j++) {
        const double sample = interpolate(ex, ex->cosines[j]) * (j == 0 || j == n ? 1 : 2) / (double)n;
        c[0] += sample / 2;
        for (int64_t k = 1; k < n; k++)
            c[k] += sample * ex->cosines[j * k % (2 * n)];
    }
}

static bool is_optimal(const exchange *ex, const double *c)
{
    const double limit = fabs(ex->level) * (1 + SLACK) + ex->exact;
    for (const minimax_point *p = ex->grid; p < ex->grid + ex->n_points; p++)
        if (!(p->weight * fabs(p->target - cosine_sum(c, ex->n_nodes - 1, p->x)) <= limit))
            return false;
    return isfinite(limit);
}

static gsig_status solve(exchange *ex, double *c)
{
    const int64_t n = ex->n_nodes - 1;
    for (int64_t k = 0; k < 2 * n; k++)
        ex->cosines[k] = creal(complex_half_turns((double)k / (double)n));
    for (int64_t i = 0; i < ex->n_points; i++)
        ex->exact = fmax(ex->exact, EXACT * ex->grid[i].weight * fabs(ex->grid[i].target));

    choose_start(ex);
    double peak = fit_nodes(ex);
    for (int i = 0; i < MAX_EXCHANGES && peak > ex->exact && move_nodes(ex); i++) {
        const double before = fabs(ex->level);
        peak = fit_nodes(ex);
        if (!(fabs(ex->level) > before)) /* only rounding stops the level from rising */
            break;
    }

    memset(c, 0, n * sizeof(*c));
    for (int i = 0; i < REFINEMENTS; i++)
        refine(ex, c);
    if (!is_optimal(ex, c))
        return FAIL(GSIG_ERROR_INVALID, "remez does not converge: lower n_taps, or narrow the gaps between edges");
    return GSIG_OK;
}

gsig_status minimax_fit(const minimax_point *grid, int64_t n_points, int64_t n_terms, double *c)
{
    exchange ex = {
        .grid = grid,
        .n_points = n_points,
        .n_nodes = n_terms + 1,
        .nodes = calloc(n_terms + 1, sizeof(*ex.nodes)),
        .errors = calloc(n_points, sizeof(*ex.errors)),
        .peaks = calloc(n_points, sizeof(*ex.peaks)),
        .cosines = calloc(2 * n_terms, sizeof(*ex.cosines)),
    };
    const gsig_status status = ex.nodes && ex.errors && ex.peaks && ex.cosines ? solve(&ex, c) : fail_memory();
    free(ex.nodes);
    free(ex.errors);
    free(ex.peaks);
    free(ex.cosines);
    return status;
}
