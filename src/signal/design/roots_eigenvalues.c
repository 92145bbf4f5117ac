/* Roots as the eigenvalues of the companion matrix, by Francis's double-shift QR iteration. The errors of a repeated
 * root's copies are large, but cancel in their product. */
#include "core/common.h"
#include "signal/design/polynomial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MAX_STEPS      300 /* QR steps between one deflation and the next */
#define SHAKE_INTERVAL 10

typedef struct matrix {
    double *values;
    int64_t n;
} matrix;

#define AT(h, row, column) ((h).values[(row) * (h).n + (column)])

/* I - tau v v', of `size` 2 or 3; v[0] is 1. */
typedef struct reflector {
    double v1, v2, tau;
    int64_t size;
} reflector;

/* Scales a row and its column by powers of 2 toward equal norms. True if that was worth doing. */
static bool balance_one(matrix h, int64_t i)
{
    double row = 0, column = 0;
    for (int64_t j = 0; j < h.n; j++) {
        row += fabs(AT(h, i, j));
        column += fabs(AT(h, j, i));
    }
    const double factor = exp2(trunc((log2(row) - log2(column)) / 2));
    if (!(column * factor + row / factor < 0.9 * (column + row)))
        return false;
    for (int64_t j = 0; j < h.n; j++) {
        if (j != i) {
            AT(h, i, j) /= factor;
            AT(h, j, i) *= factor;
        }
    }
    return true;
}

static void balance(matrix h)
{
    bool changed = true;
    for (int sweep = 0; changed && sweep < MAX_STEPS; sweep++) {
        changed = false;
        for (int64_t i = 0; i < h.n; i++)
            changed |= balance_one(h, i);
    }
}

/* The reflector that maps (x, y, z) onto the first axis. */
static reflector reflector_for(double x, double y, double z, int64_t size)
{
    if (y == 0 && z == 0)
        return (reflector){ .size = size };
    const double length = copysign(hypot(x, hypot(y, z)), x), pivot = x + length;
    return (reflector){ y / pivot, z / pivot, pivot / length, size };
}

static inline void reflect(reflector r, double *x, int64_t step)
{
    const double along = r.tau * (x[0] + r.v1 * x[step] + (r.size == 3 ? r.v2 * x[2 * step] : 0));
    x[0] -= along;
    x[step] -= along * r.v1;
    if (r.size == 3)
        x[2 * step] -= along * r.v2;
}

/* Starts a step with the first column of (H - s1)(H - s2). The shifts are the eigenvalues of the last 2 x 2 block or,
 * to break a cycle, a pair off to one side. */
static reflector shifted_start(matrix h, int64_t lo, int64_t hi, bool shake)
{
    double a = AT(h, hi - 1, hi - 1), d = AT(h, hi, hi), bc = AT(h, hi - 1, hi) * AT(h, hi, hi - 1);
    if (shake) {
        const double size = fabs(AT(h, hi, hi - 1)) + fabs(AT(h, hi - 1, hi - 2));
        a = d = d + 0.8 * size;
        bc = -0.36 * size * size;
    }
    const double top = AT(h, lo, lo), below = AT(h, lo + 1, lo);
    return reflector_for((top - a) * (top - d) - bc + AT(h, lo, lo + 1) * below,
                         below * ((top - a) + (AT(h, lo + 1, lo + 1) - d)), below * AT(h, lo + 2, lo + 1), 3);
}

/* Chases the bulge that `r` makes down and out of rows `lo` to `hi`. */
static void chase(matrix h, int64_t lo, int64_t hi, reflector r)
{
    for (int64_t k = lo; k < hi; k++) {
        if (k > lo) {
            const int64_t size = MIN(3, hi - k + 1);
            r = reflector_for(AT(h, k, k - 1), AT(h, k + 1, k - 1), size == 3 ? AT(h, k + 2, k - 1) : 0, size);
            reflect(r, &AT(h, k, k - 1), h.n);
            AT(h, k + 1, k - 1) = AT(h, k + size - 1, k - 1) = 0;
        }
        for (int64_t column = k; column <= hi; column++)
            reflect(r, &AT(h, k, column), h.n);
        for (int64_t row = lo; row <= MIN(k + 3, hi); row++)
            reflect(r, &AT(h, row, k), 1);
    }
}

/* Cuts off the smallest block that ends at `hi` and is decoupled from the rest, and returns its first row. */
static int64_t split(matrix h, int64_t hi)
{
    for (int64_t lo = hi; lo > 0; lo--) {
        if (fabs(AT(h, lo, lo - 1)) <= DBL_EPSILON * (fabs(AT(h, lo, lo)) + fabs(AT(h, lo - 1, lo - 1)))) {
            AT(h, lo, lo - 1) = 0;
            return lo;
        }
    }
    return 0;
}

/* The eigenvalues of the 2 x 2 block at `i` become roots `i` and `i` + 1. */
static void solve_block(matrix h, int64_t i, double *roots)
{
    const double d = AT(h, i + 1, i + 1), half = (AT(h, i, i) - d) / 2, bc = AT(h, i, i + 1) * AT(h, i + 1, i);
    const double discriminant = half * half + bc;
    if (discriminant < 0) {
        roots_append(roots, i, CMPLX(d + half, sqrt(-discriminant)));
        return;
    }
    const double far = half + copysign(sqrt(discriminant), half);
    roots_append(roots, i, d + far);
    roots_append(roots, i + 1, far == 0 ? d : d - bc / far);
}

static gsig_status find_eigenvalues(matrix h, double *roots)
{
    int steps = 0;
    for (int64_t hi = h.n - 1; hi >= 0;) {
        const int64_t lo = split(h, hi);
        if (hi - lo >= 2) {
            if (++steps > MAX_STEPS)
                return FAIL(GSIG_ERROR_INVALID, "the roots do not converge: the coefficients span too wide a range");
            chase(h, lo, hi, shifted_start(h, lo, hi, steps % SHAKE_INTERVAL == 0));
            continue;
        }
        if (lo == hi)
            roots_append(roots, lo, AT(h, lo, lo));
        else
            solve_block(h, lo, roots);
        hi = lo - 1;
        steps = 0;
    }
    return GSIG_OK;
}

gsig_status roots_by_eigenvalues(const double *c, int64_t degree, double *roots)
{
    const matrix h = { calloc(degree * degree, sizeof(double)), degree };
    if (!h.values)
        return fail_memory();
    for (int64_t i = 0; i < degree; i++) {
        AT(h, 0, i) = -c[i + 1] / c[0];
        if (i)
            AT(h, i, i - 1) = 1;
    }
    balance(h);
    const gsig_status status = find_eigenvalues(h, roots);
    free(h.values);
    return status;
}
