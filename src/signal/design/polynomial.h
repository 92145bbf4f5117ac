/* Real polynomials, highest power first, and arithmetic in twice the precision of a double. */
#ifndef SIGNAL_DESIGN_POLYNOMIAL_H
#define SIGNAL_DESIGN_POLYNOMIAL_H

#include <gpusig/status.h>

#include "core/complex.h"

/* Complex values cross the API as pairs of doubles. */
static inline double complex complex_at(const double *values, int64_t i)
{
    return CMPLX(values[2 * i], values[2 * i + 1]);
}

static inline void complex_set(double *values, int64_t i, double complex z)
{
    values[2 * i] = creal(z);
    values[2 * i + 1] = cimag(z);
}

static inline double complex_norm(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* exp(i pi x), exact on the axes. */
double complex complex_half_turns(double x);

/* Appends `z` and, unless it is real, its conjugate; the upper root goes first. Returns the new count. */
int64_t roots_append(double *roots, int64_t n, double complex z);

/* Appends `z` and its conjugate, even if rounding has made `z` real. */
int64_t roots_append_pair(double *roots, int64_t n, double complex z);

/* Multiplies `c` by `factor` in place, and returns its new length. */
int64_t poly_multiply(double *c, int64_t n, const double *factor, int64_t n_factor);

typedef struct poly_value {
    double complex value, slope;
} poly_value;

/* c[0] x^(n-1) + c[step] x^(n-2) + ..., and its derivative: as if computed with 106 bits and then rounded, or several
 * times faster in plain doubles. */
poly_value poly_evaluate(const double *c, int64_t n, int64_t step, double complex x);
poly_value poly_evaluate_plain(const double *c, int64_t n, int64_t step, double complex x);

/* Two ways to find the `degree` roots of a polynomial whose first and last coefficients are not 0, in the form of
 * gsig_roots(). roots_by_iteration() gives each root to its last bits, or sets `found` to false, as it does for a root
 * of multiplicity 3 or more. roots_by_eigenvalues() is backward stable for any roots, but takes cubic time. */
gsig_status roots_by_iteration(const double *c, int64_t degree, double *roots, bool *found);
gsig_status roots_by_eigenvalues(const double *c, int64_t degree, double *roots);

#endif
