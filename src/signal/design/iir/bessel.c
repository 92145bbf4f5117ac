/* The Bessel prototype. Its poles cannot be computed from the polynomial, whose condition passes 1e16 near order 30.
 * The polynomial's differential equation gives a well-conditioned system instead: at each of the n roots,
 *
 *     sum over j != i of 1 / (x[i] - x[j]) = 1 + n / x[i]. */
#include "signal/design/iir/prototype.h"

#include <math.h>

#define NEWTON_STEPS    6
#define BISECTION_STEPS 60
#define CURVE_CROSSING  0.6627 /* where the curve of the roots meets the real axis, over n + 1/2 */

/* Root `i` to about 1%, from the expansion of the Bessel function K for a large order. */
static double complex estimate_root(int n, int i)
{
    const double nu = n + 0.5, phase = M_PI / 2 * (n - 1 - 2 * i) / nu;
    double complex w = CURVE_CROSSING * cexp(CMPLX(0, phase));
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const double complex root = csqrt(1 + w * w);
        w -= (root + clog(w / (1 + root)) - CMPLX(0, phase)) * w / root;
    }
    return -nu * w;
}

/* Leaves the solution in column `n`. These matrices need no pivoting. */
static void eliminate(double complex rows[][GSIG_MAX_IIR_ORDER + 1], int n)
{
    for (int pivot = 0; pivot < n; pivot++) {
        for (int j = n; j >= pivot; j--)
            rows[pivot][j] /= rows[pivot][pivot];
        for (int i = 0; i < n; i++)
            for (int j = n; i != pivot && j >= pivot; j--)
                rows[i][j] -= rows[i][pivot] * rows[pivot][j];
    }
}

static void newton_step(double complex *x, int n)
{
    double complex rows[GSIG_MAX_IIR_ORDER][GSIG_MAX_IIR_ORDER + 1];
    for (int i = 0; i < n; i++) {
        rows[i][i] = n / (x[i] * x[i]);
        rows[i][n] = -1 - n / x[i];
        for (int j = 0; j < n; j++) {
            if (j == i)
                continue;
            const double complex inverse = 1 / (x[i] - x[j]);
            rows[i][j] = inverse * inverse;
            rows[i][i] -= rows[i][j];
            rows[i][n] += inverse;
        }
    }
    eliminate(rows, n);
    for (int i = 0; i < n; i++)
        x[i] -= rows[i][n];
}

static double half_power_frequency(const double complex *poles, int n)
{
    double low = 0, high = n + 1;
    for (int step = 0; step < BISECTION_STEPS; step++) {
        const double middle = (low + high) / 2;
        double loss = 1;
        for (int i = 0; i < n; i++)
            loss *= complex_norm(1 - CMPLX(0, middle) / poles[i]);
        *(loss < 2 ? &low : &high) = middle;
    }
    return high;
}

/* Where the asymptote of the gain crosses 1. */
static double corner_frequency(const double complex *poles, int n)
{
    double product = 1;
    for (int i = 0; i < n; i++)
        product *= cabs(poles[i]);
    return pow(product, 1.0 / n);
}

void prototype_bessel(gsig_bessel_norm norm, prototype *proto)
{
    const int n = proto->order;
    double complex poles[GSIG_MAX_IIR_ORDER];
    for (int i = 0; i < n; i++)
        poles[i] = estimate_root(n, i);
    for (int step = 0; step < NEWTON_STEPS; step++)
        newton_step(poles, n);

    double unit = 1;
    if (norm != GSIG_BESSEL_DELAY)
        unit = norm == GSIG_BESSEL_MAG ? half_power_frequency(poles, n) : corner_frequency(poles, n);
    for (int i = 0; 2 * i < n; i++)
        proto->poles[i] = (poles[i] + conj(poles[n - 1 - i])) / (2 * unit);
}
