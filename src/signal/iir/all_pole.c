#include "signal/iir/all_pole.h"
#include "core/complex.h"

#include <gpusig/design.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct factor {
    double a1, a2;
    double complex pole;
    double distance; /* the logarithm of the product of its distances from the earlier factors */
} factor;

/* Real roots are paired as they come. */
static int64_t pair_roots(const double *roots, int64_t count, factor *factors)
{
    int64_t n = 0;
    factor *single = NULL;
    for (const double *r = roots; r < roots + 2 * count; r += r[1] ? 4 : 2) {
        if (r[1]) {
            factors[n++] = (factor){ -2 * r[0], r[0] * r[0] + r[1] * r[1], CMPLX(r[0], fabs(r[1])), 0 };
        } else if (single) {
            single->a2 = -single->a1 * r[0];
            single->a1 -= r[0];
            single = NULL;
        } else {
            single = &factors[n++];
            *single = (factor){ -r[0], 0, r[0], 0 };
        }
    }
    return n;
}

/* Sorts the factors in Leja's order, each as far as possible from those before it, which keeps the gain of every part
 * of a long cascade modest. */
static void spread_out(factor *factors, int64_t n)
{
    for (int64_t placed = 1; placed < n; placed++) {
        const factor *last = &factors[placed - 1];
        factor *best = &factors[placed];
        for (factor *f = best; f < factors + n; f++) {
            f->distance += log(cabs((f->pole + last->a1) * f->pole + last->a2) + DBL_MIN);
            best = f->distance > best->distance ? f : best;
        }
        const factor chosen = *best;
        *best = factors[placed];
        factors[placed] = chosen;
    }
}

/* Divides `a` by z - root, if that leaves no remainder at all. */
static bool divide_exactly(double *a, int64_t n, double root)
{
    long double rest = 0;
    for (int64_t i = 0; i < n; i++)
        rest = rest * root + a[i];
    for (int64_t i = 1; rest == 0 && i < n - 1; i++)
        a[i] += root * a[i - 1];
    return rest == 0;
}

gsig_status filter_roots(const double *c, int64_t n, double *roots)
{
    double *rest = malloc((size_t)n * sizeof(double));
    if (!rest)
        return fail_memory();
    memcpy(rest, c, (size_t)n * sizeof(double));
    for (int root = -1; root <= 1; root += 2) {
        for (; n > 1 && divide_exactly(rest, n, root); n--) {
            *roots++ = root;
            *roots++ = 0;
        }
    }
    const gsig_status status = n > 1 ? gsig_roots(rest, n, roots) : GSIG_OK;
    free(rest);
    return status;
}

gsig_status all_pole_sections(const double *a, int64_t n, double *sos, int64_t *n_sections)
{
    double *roots = calloc((size_t)n * 2, sizeof(double));
    factor *factors = malloc((size_t)n * sizeof(factor));
    const gsig_status status = roots && factors ? filter_roots(a, n, roots) : fail_memory();
    *n_sections = status ? 0 : pair_roots(roots, n - 1, factors);
    spread_out(factors, *n_sections);
    for (int64_t k = 0; k < *n_sections; k++)
        memcpy(sos + 6 * k, (double[]){ 1, 0, 0, 1, factors[k].a1, factors[k].a2 }, 6 * sizeof(double));
    free(roots);
    free(factors);
    return status;
}

/* As polynomials, the state is the sum of each section's state times the denominators before it: Horner's rule. */
gsig_status all_pole_add_state(const double *sos, int64_t n_sections, const double *states, double *z, int64_t order)
{
    double *sum = calloc(2 * (size_t)n_sections, sizeof(double));
    if (!sum)
        return fail_memory();
    for (int64_t k = n_sections - 1; k >= 0; k--) {
        const double a1 = sos[6 * k + 4], a2 = sos[6 * k + 5];
        for (int64_t i = 2 * (n_sections - k) - 1; i > 0; i--)
            sum[i] += a1 * sum[i - 1] + (i > 1 ? a2 * sum[i - 2] : 0);
        sum[0] += states[2 * k];
        sum[1] += states[2 * k + 1];
    }
    for (int64_t i = 0; i < MIN(order, 2 * n_sections); i++)
        z[i] += sum[i];
    free(sum);
    return GSIG_OK;
}
