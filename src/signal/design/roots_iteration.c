/* All roots at once by the Ehrlich-Aberth iteration: Newton's method, with each estimate repelled by the others.
 * The last steps evaluate in twice the precision, so the roots are those of the coefficients as given, however
 * ill-conditioned. Time is quadratic in the degree. */
#include "core/common.h"
#include "signal/design/polynomial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MAX_SWEEPS 500
#define SETTLED    (4 * DBL_EPSILON)  /* relative error of a finished root */
#define REAL       (32 * DBL_EPSILON) /* relative imaginary part that counts as none */
#define TWIST      0.7 /* radians; no start may be symmetric about the real axis, or the estimates stay symmetric */

typedef enum root_state { ROOT_MOVING, ROOT_SETTLED, ROOT_LOST } root_state;

typedef struct estimate {
    double complex z;
    root_state state;
} estimate;

/* Each edge of the upper hull of log |c| gives the magnitude of as many roots as it spans. */
static void spread_on_circles(const double *c, int64_t degree, estimate *estimates)
{
    for (int64_t from = 0, to = 0; from < degree; from = to) {
        double steepest = -INFINITY;
        for (int64_t i = from + 1; i <= degree; i++) {
            const double slope = (log(fabs(c[i])) - log(fabs(c[from]))) / (double)(i - from);
            if (slope >= steepest) {
                steepest = slope;
                to = i;
            }
        }
        for (int64_t i = from; i < to; i++) {
            const double turns = (double)(i - from) / (double)(to - from) + (double)from / (double)degree;
            estimates[i] = (estimate){ cexp(CMPLX(steepest, 2 * M_PI * turns + TWIST)), ROOT_MOVING };
        }
    }
}

/* Evaluates in plain doubles while they suffice. `noise` is the likely error of the value. */
static poly_value evaluate(const double *c, int64_t degree, int64_t step, double complex x, double *noise)
{
    const double radius = cabs(x);
    double size = 0;
    for (int64_t i = 0; i <= degree; i++)
        size = size * radius + fabs(c[i * step]);
    *noise = size * DBL_EPSILON / 2;
    const poly_value p = poly_evaluate_plain(c, degree + 1, step, x);
    if (cabs(p.value) > 16 * (double)degree * *noise)
        return p;
    *noise *= DBL_EPSILON / 2;
    return poly_evaluate(c, degree + 1, step, x);
}

/* p(z) and z p'(z), divided by a common factor: outside the unit circle that is z^degree, which might overflow. */
static poly_value evaluate_scaled(const double *c, int64_t degree, double complex z, double *noise)
{
    const bool outside = complex_norm(z) > 1;
    const double complex x = outside ? 1 / z : z;
    const poly_value p = outside ? evaluate(c + degree, degree, -1, x, noise) : evaluate(c, degree, 1, x, noise);
    return (poly_value){ p.value, outside ? (double)degree * p.value - x * p.slope : x * p.slope };
}

static root_state improve(const double *c, int64_t degree, estimate *estimates, int64_t i)
{
    const double complex z = estimates[i].z;
    double noise;
    const poly_value p = evaluate_scaled(c, degree, z, &noise);

    double complex repulsion = 0;
    for (int64_t j = 0; j < degree; j++)
        if (estimates[j].z != z)
            repulsion += z / (z - estimates[j].z);
    estimates[i].z -= z * (p.value / (p.slope - p.value * repulsion));

    if (!isfinite(cabs(estimates[i].z)))
        return ROOT_LOST;
    if (cabs(p.value) + noise < SETTLED * cabs(p.slope))
        return ROOT_SETTLED;
    return cabs(p.value) > noise ? ROOT_MOVING : ROOT_LOST;
}

static bool settle(const double *c, int64_t degree, estimate *estimates)
{
    int64_t moving = degree;
    for (int sweep = 0; moving && sweep < MAX_SWEEPS; sweep++) {
        for (int64_t i = 0; i < degree; i++) {
            if (estimates[i].state == ROOT_SETTLED)
                continue;
            estimates[i].state = improve(c, degree, estimates, i);
            if (estimates[i].state == ROOT_LOST)
                return false;
            moving -= estimates[i].state == ROOT_SETTLED;
        }
    }
    return !moving;
}

/* Collects the real roots, and the upper roots with their conjugates. False if they do not add up to `degree`. */
static bool collect(const estimate *estimates, int64_t degree, double *roots)
{
    int64_t n = 0;
    for (int64_t i = 0; i < degree; i++) {
        const double complex z = estimates[i].z;
        const bool real = fabs(cimag(z)) <= REAL * cabs(z);
        if (!real && cimag(z) < 0)
            continue;
        if (n + (real ? 1 : 2) > degree)
            return false;
        n = roots_append(roots, n, real ? creal(z) : z);
    }
    return n == degree;
}

gsig_status roots_by_iteration(const double *c, int64_t degree, double *roots, bool *found)
{
    estimate *estimates = calloc(degree, sizeof(*estimates));
    if (!estimates)
        return fail_memory();
    spread_on_circles(c, degree, estimates);
    *found = settle(c, degree, estimates) && collect(estimates, degree, roots);
    free(estimates);
    return GSIG_OK;
}
