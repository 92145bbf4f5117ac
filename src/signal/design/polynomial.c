#include "signal/design/polynomial.h"

#include "core/common.h"

#include <math.h>

typedef struct compensated {
    double complex value, error;
} compensated;

double complex complex_half_turns(double x)
{
    int quarters;
    const double angle = M_PI * remquo(x, 0.5, &quarters);
    const double complex z = quarters & 1 ? CMPLX(-sin(angle), cos(angle)) : CMPLX(cos(angle), sin(angle));
    return quarters & 2 ? -z : z;
}

int64_t roots_append(double *roots, int64_t n, double complex z)
{
    if (cimag(z) != 0)
        return roots_append_pair(roots, n, z);
    complex_set(roots, n, creal(z));
    return n + 1;
}

int64_t roots_append_pair(double *roots, int64_t n, double complex z)
{
    complex_set(roots, n, CMPLX(creal(z), fabs(cimag(z))));
    complex_set(roots, n + 1, CMPLX(creal(z), -fabs(cimag(z))));
    return n + 2;
}

int64_t poly_multiply(double *c, int64_t n, const double *factor, int64_t n_factor)
{
    for (int64_t i = n + n_factor - 2; i >= 0; i--) {
        double sum = 0;
        for (int64_t j = MAX(0, i - n + 1); j < n_factor && j <= i; j++)
            sum += factor[j] * c[i - j];
        c[i] = sum;
    }
    return n + n_factor - 1;
}

/* add() and multiply() accumulate their rounding errors in `error`. */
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

poly_value poly_evaluate_plain(const double *c, int64_t n, int64_t step, double complex x)
{
    poly_value p = { c[0], 0 };
    for (int64_t i = 1; i < n; i++) {
        p.slope = p.slope * x + p.value;
        p.value = p.value * x + c[i * step];
    }
    return p;
}
