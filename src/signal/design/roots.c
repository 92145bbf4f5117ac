/* The roots of a real polynomial. Roots at zero and the symmetry of a comb are taken out first, exactly. */
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Limits that keep a call to a few seconds. */
#define MAX_DEGREE          8192
#define MAX_DEGREE_REPEATED 2048

/* The largest m for which `c` is a polynomial in x^m. */
static int64_t find_stride(const double *c, int64_t degree)
{
    int64_t stride = degree;
    for (int64_t i = 1; i < degree && stride > 1; i++)
        if (c[i] != 0)
            stride = common_divisor(stride, i);
    return stride;
}

/* Appends the solutions of x^m = w and, unless `w` is real, of x^m = conj(w). */
static int64_t append_radicals(double *roots, int64_t n, double complex w, int64_t m)
{
    if (m == 1)
        return roots_append(roots, n, w);

    const double radius = pow(cabs(w), 1 / (double)m), first = fabs(carg(w)) / M_PI;
    const bool real = cimag(w) == 0;
    for (int64_t k = 0; k < m; k++) {
        const double half_turns = (first + 2 * (double)k) / (double)m;
        if (real && half_turns > 1)
            break;
        const double complex root = radius * complex_half_turns(half_turns);
        n = real ? roots_append(roots, n, root) : roots_append_pair(roots, n, root);
    }
    return n;
}

static gsig_status solve(const double *c, int64_t degree, double *roots)
{
    if (degree == 1) {
        roots_append(roots, 0, -c[1] / c[0]);
        return GSIG_OK;
    }
    bool found;
    TRY(roots_by_iteration(c, degree, roots, &found));
    if (found)
        return GSIG_OK;
    if (degree > MAX_DEGREE_REPEATED)
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "a polynomial with repeated roots may have a degree of at most %d, not %lld", MAX_DEGREE_REPEATED,
                    (long long)degree);
    return roots_by_eigenvalues(c, degree, roots);
}

/* Finds the roots of a polynomial of `degree` in x^stride. */
static gsig_status solve_strided(const double *c, int64_t degree, int64_t stride, double *roots)
{
    if (degree > MAX_DEGREE)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "roots are found up to a degree of %d, not %lld", MAX_DEGREE,
                    (long long)(degree * stride));
    double *packed = calloc(3 * degree + 1, sizeof(*packed));
    if (!packed)
        return fail_memory();
    double *powers = packed + degree + 1;
    for (int64_t i = 0; i <= degree; i++)
        packed[i] = c[i * stride];

    const gsig_status status = solve(packed, degree, powers);
    for (int64_t i = 0, n = 0; !status && i < degree; i += powers[2 * i + 1] == 0 ? 1 : 2)
        n = append_radicals(roots, n, complex_at(powers, i), stride);
    free(packed);
    return status;
}

gsig_status gsig_roots(const double *c, int64_t n, double *roots)
{
    TRY(design_check_count("n", n, 1, DESIGN_MAX_COUNT));
    TRY(design_check_finite("c", c, n));
    if (c[0] == 0)
        return FAIL(GSIG_ERROR_INVALID, "c[0] must not be 0");
    if (n == 1)
        return GSIG_OK;
    REQUIRE(roots);

    memset(roots, 0, 2 * (n - 1) * sizeof(*roots));
    int64_t degree = n - 1;
    while (c[degree] == 0)
        degree--;
    if (degree) {
        const int64_t stride = find_stride(c, degree);
        TRY(solve_strided(c, degree / stride, stride, roots));
    }
    return design_check_result("roots", roots, 2 * degree);
}
