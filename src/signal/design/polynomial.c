/* Horner's rule with its rounding errors carried beside it. */
#include "signal/design/polynomial.h"

#include <math.h>

typedef struct compensated {
    double complex value, error;
} compensated;

int64_t roots_append(double *roots, int64_t n, double complex z)
{
    roots[2 * n] = creal(z);
    roots[2 * n + 1] = fabs(cimag(z));
    if (cimag(z) == 0)
        return n + 1;
    roots[2 * n + 2] = creal(z);
    roots[2 * n + 3] = -fabs(cimag(z));
    return n + 2;
}

/* These two add what they round away to `error`. */
static double add(double a, double b, double *error)
{
    const double sum = a + b, b_taken = sum - a;
    *error += (a - (sum - b_taken)) + (b - b_taken);
    return sum;
}

static double multiply(double a, double b, double *error)
{
    const double product = a * b;
    *error += fma(a, b, -product);
    return product;
}

/* a x + b */
static inline compensated multiply_add(compensated a, double complex x, compensated b)
{
    const double re = creal(a.value), im = cimag(a.value);
    double re_error = 0, im_error = 0;
    const double re_re = multiply(re, creal(x), &re_error), im_im = multiply(-im, cimag(x), &re_error);
    const double re_im = multiply(re, cimag(x), &im_error), im_re = multiply(im, creal(x), &im_error);
    const double re_sum = add(add(re_re, im_im, &re_error), creal(b.value), &re_error);
    const double im_sum = add(add(re_im, im_re, &im_error), cimag(b.value), &im_error);
    return (compensated){ CMPLX(re_sum, im_sum), a.error * x + b.error + CMPLX(re_error, im_error) };
}

poly_value poly_evaluate(const double *c, int64_t n, int64_t step, double complex x)
{
    compensated value = { c[0], 0 }, slope = { 0, 0 };
    for (int64_t i = 1; i < n; i++) {
        slope = multiply_add(slope, x, value);
        value = multiply_add(value, x, (compensated){ c[i * step], 0 });
    }
    return (poly_value){ value.value + value.error, slope.value + slope.error };
}
