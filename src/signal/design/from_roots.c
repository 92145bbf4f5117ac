/* Converts zeros and poles to real polynomials: second-order sections, or one transfer function. */
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROOTS 65536               /* the searches take quadratic time */
#define TOLERANCE (100 * DBL_EPSILON) /* relative distance: between conjugates, or from a real root to the axis */

/* The real roots, and the upper root of each conjugate pair. */
typedef struct root_pool {
    double complex *roots;
    int64_t n;
} root_pool;

static bool is_real(double complex z)
{
    return fabs(cimag(z)) <= TOLERANCE * cabs(z);
}

static double complex take(root_pool *pool, int64_t i)
{
    const double complex z = pool->roots[i];
    memmove(pool->roots + i, pool->roots + i + 1, (--pool->n - i) * sizeof(z));
    return z;
}

/* Sorts pairs before real roots, each from left to right. This settles ties as SciPy does. */
static int compare_roots(const void *first, const void *second)
{
    const double complex a = *(const double complex *)first, b = *(const double complex *)second;
    if ((cimag(a) == 0) != (cimag(b) == 0))
        return cimag(a) == 0 ? 1 : -1;
    if (creal(a) != creal(b))
        return creal(a) > creal(b) ? 1 : -1;
    return (cimag(a) > cimag(b)) - (cimag(a) < cimag(b));
}

/* Makes root `i` exactly real, or merges it with its conjugate, which is further on. */
static bool merge_conjugate(root_pool *pool, int64_t i)
{
    const double complex z = pool->roots[i];
    if (is_real(z)) {
        pool->roots[i] = creal(z);
        return true;
    }
    for (int64_t j = i + 1; j < pool->n; j++) {
        if (!is_real(pool->roots[j]) && cabs(conj(pool->roots[j]) - z) <= TOLERANCE * cabs(z)) {
            const double complex mean = z + (conj(take(pool, j)) - z) / 2;
            pool->roots[i] = CMPLX(creal(mean), fabs(cimag(mean)));
            return true;
        }
    }
    return false;
}

/* On entry `pool` holds at least `n` roots at the origin; the first `n` are replaced. */
static gsig_status fill_pool(root_pool *pool, const char *name, const double *roots, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        pool->roots[i] = complex_at(roots, i);
    for (int64_t i = 0; i < pool->n; i++)
        if (!merge_conjugate(pool, i))
            return FAIL(GSIG_ERROR_INVALID, "%s: %g%+gi has no conjugate", name, creal(pool->roots[i]),
                        cimag(pool->roots[i]));
    qsort(pool->roots, pool->n, sizeof(*pool->roots), compare_roots);
    return GSIG_OK;
}

/* Takes the root nearest to `target` or, if that is NULL, to the unit circle. */
static double complex take_nearest(root_pool *pool, const double complex *target, bool only_real)
{
    int64_t best = -1;
    double least = 0;
    for (int64_t i = 0; i < pool->n; i++) {
        const double complex z = pool->roots[i];
        if (only_real && cimag(z) != 0)
            continue;
        const double distance = target ? cabs(z - *target) : fabs(1 - cabs(z));
        if (best < 0 || distance < least) {
            best = i;
            least = distance;
        }
    }
    return take(pool, best);
}

/* Makes a quadratic of the nearest root and its conjugate, or of the nearest two real roots; the count of real roots is
 * even. Returns the first root. */
static double complex take_quadratic(root_pool *pool, const double complex *target, double c[3])
{
    const double complex first = take_nearest(pool, target, false);
    const double complex second = cimag(first) == 0 ? take_nearest(pool, target, true) : conj(first);
    c[0] = 1;
    c[1] = 0 - creal(first + second); /* never -0 */
    c[2] = 0 + creal(first * second);
    return first;
}

/* The sharpest poles choose their zeros first, and run last. */
static void pair_up(root_pool *zeros, root_pool *poles, double *sos, int64_t n_sections)
{
    for (int64_t i = n_sections - 1; i >= 0; i--) {
        const double complex pole = take_quadratic(poles, NULL, sos + 6 * i + 3);
        take_quadratic(zeros, &pole, sos + 6 * i);
    }
}

/* Multiplies out the factors in Leja's order: each is the farthest from those before it. In any other order, the
 * partial products of a long filter can be so large that the result is lost in their rounding. */
static void expand(root_pool *pool, double *remoteness, double *c)
{
    for (int64_t n = 1, next = 0; pool->n;) {
        const double complex z = pool->roots[next];
        pool->roots[next] = pool->roots[--pool->n];
        remoteness[next] = remoteness[pool->n];
        if (cimag(z) == 0)
            n = poly_multiply(c, n, (double[]){ 1, -creal(z) }, 2);
        else
            n = poly_multiply(c, n, (double[]){ 1, -2 * creal(z), complex_norm(z) }, 3);

        next = 0;
        for (int64_t i = 0; i < pool->n; i++) {
            const double complex x = pool->roots[i];
            remoteness[i] += log(complex_norm(x - z) * (cimag(z) == 0 ? 1 : complex_norm(x - conj(z))) + DBL_MIN);
            if (remoteness[i] > remoteness[next])
                next = i;
        }
    }
}

static gsig_status make_polynomial(const char *name, const double *roots, int64_t n, double gain, double *c)
{
    root_pool pool = { calloc(n + 1, sizeof(*pool.roots)), n };
    double *remoteness = calloc(n + 1, sizeof(*remoteness));
    const gsig_status status = pool.roots && remoteness ? fill_pool(&pool, name, roots, n) : fail_memory();
    c[0] = gain;
    if (!status)
        expand(&pool, remoteness, c);
    free(pool.roots);
    free(remoteness);
    return status;
}

static gsig_status check_zpk(const double *zeros, int64_t n_zeros, const double *poles, int64_t n_poles, double gain)
{
    TRY(design_check_count("n_zeros", n_zeros, 0, MAX_ROOTS));
    TRY(design_check_count("n_poles", n_poles, 0, MAX_ROOTS));
    TRY(design_check_finite("zeros", zeros, 2 * n_zeros));
    TRY(design_check_finite("poles", poles, 2 * n_poles));
    return isfinite(gain) ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "gain must be finite, not %g", gain);
}

gsig_status gsig_zpk2sos(const double *zeros, int64_t n_zeros, const double *poles, int64_t n_poles, double gain,
                         double *sos, int64_t *n_sections)
{
    TRY(check_zpk(zeros, n_zeros, poles, n_poles, gain));
    REQUIRE(sos);
    REQUIRE(n_sections);
    const int64_t n = n_zeros || n_poles ? div_up(MAX(n_zeros, n_poles), 2) : 1;
    double complex *roots = calloc(4 * n, sizeof(*roots));
    if (!roots)
        return fail_memory();

    root_pool zero_pool = { roots, 2 * n }, pole_pool = { roots + 2 * n, 2 * n };
    const bool failed =
        fill_pool(&zero_pool, "zeros", zeros, n_zeros) || fill_pool(&pole_pool, "poles", poles, n_poles);
    if (!failed)
        pair_up(&zero_pool, &pole_pool, sos, n);
    free(roots);
    if (failed)
        return GSIG_ERROR_INVALID;

    for (int i = 0; i < 3; i++)
        sos[i] *= gain;
    *n_sections = n;
    return design_check_result("sos", sos, 6 * n);
}

gsig_status gsig_zpk2tf(const double *zeros, int64_t n_zeros, const double *poles, int64_t n_poles, double gain,
                        double *b, double *a)
{
    TRY(check_zpk(zeros, n_zeros, poles, n_poles, gain));
    REQUIRE(b);
    REQUIRE(a);
    TRY(make_polynomial("zeros", zeros, n_zeros, gain, b));
    TRY(make_polynomial("poles", poles, n_poles, 1, a));
    TRY(design_check_result("b", b, n_zeros + 1));
    return design_check_result("a", a, n_poles + 1);
}
