/* What each elementwise function does to complex numbers. Infinite parts may give NaN where C's Annex G would not. */
#ifndef KERNELS_ARRAY_UFUNC_COMPLEX_H
#define KERNELS_ARRAY_UFUNC_COMPLEX_H

#include "kernels/array/ufunc.h"

#define MAX_WHOLE_POWER 100 /* integer exponents up to this use repeated multiplication, so that i^2 is exact */

FOR_ANY_REAL COMPLEX complex_from(real_t re, real_t im)
{
    const COMPLEX z = { re, im };
    return z;
}

FOR_ANY_REAL COMPLEX complex_product(COMPLEX a, COMPLEX b)
{
    return complex_from(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

FOR_ANY_REAL COMPLEX complex_scaled(COMPLEX z, real_t factor)
{
    return complex_from(z.re * factor, z.im * factor);
}

/* Multiplies by i, or by -i if `sign` is -1. */
FOR_ANY_REAL COMPLEX complex_turned(COMPLEX z, int sign)
{
    return complex_from(-(real_t)sign * z.im, (real_t)sign * z.re);
}

/* Smith's method, which squares nothing and so does not overflow early. */
FOR_ANY_REAL COMPLEX complex_quotient(COMPLEX a, COMPLEX b)
{
    if (fabs(b.re) < fabs(b.im)) {
        a = complex_turned(a, -1);
        b = complex_turned(b, -1);
    }
    if (b.im == 0)
        return complex_from(a.re / b.re, a.im / b.re);
    const real_t ratio = b.im / b.re, size = b.re + b.im * ratio;
    return complex_from((a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size);
}

FOR_ANY_REAL COMPLEX complex_sqrt(COMPLEX z)
{
    const real_t larger = sqrt(fabs(z.re) / 2 + hypot(z.re / 2, z.im / 2));
    const real_t smaller = larger == 0 ? 0 : fabs(z.im) / (2 * larger);
    return z.re < 0 ? complex_from(smaller, copysign(larger, z.im)) : complex_from(larger, copysign(smaller, z.im));
}

FOR_ANY_REAL COMPLEX complex_exp(COMPLEX z)
{
    const real_t size = exp(z.re);
    return complex_from(size * cos(z.im), z.im == 0 ? z.im : size * sin(z.im));
}

FOR_ANY_REAL COMPLEX complex_log(COMPLEX z)
{
    return complex_from(log(hypot(z.re, z.im)), atan2(z.im, z.re));
}

FOR_ANY_REAL COMPLEX complex_power(COMPLEX base, COMPLEX exponent)
{
    const COMPLEX one = { 1, 0 };
    if (exponent.im == 0 && fabs(exponent.re) <= MAX_WHOLE_POWER && exponent.re == rint(exponent.re)) {
        COMPLEX result = one;
        for (int bits = (int)fabs(exponent.re); bits; bits >>= 1, base = complex_product(base, base))
            result = bits & 1 ? complex_product(result, base) : result;
        return exponent.re < 0 ? complex_quotient(one, result) : result;
    }
    if (base.re == 0 && base.im == 0)
        return exponent.re > 0 ? base : complex_from((real_t)NAN, (real_t)NAN);
    return complex_exp(complex_product(exponent, complex_log(base)));
}

/* sinh, cosh or tanh; sin, cos and tan are the same, a quarter turn away. */
FOR_ANY_REAL COMPLEX complex_trigonometric(ufunc_op op, COMPLEX z)
{
    const bool circular = op <= UFUNC_TAN, tangent = op == UFUNC_TAN || op == UFUNC_TANH;
    z = circular ? complex_turned(z, 1) : z;
    /* Beyond `flat`, tanh is 1. */
    const real_t flat = 40, x = tangent && fabs(z.re) > flat ? copysign(flat, z.re) : z.re;
    const real_t sh = sinh(x), ch = cosh(x), s = sin(z.im), c = cos(z.im);
    if (op == UFUNC_COS || op == UFUNC_COSH)
        return complex_from(ch * c, sh * s);
    z = tangent ? complex_scaled(complex_from(sh * ch, s * c), 1 / (sh * sh + c * c)) : complex_from(sh * c, ch * s);
    return circular ? complex_turned(z, -1) : z;
}

FOR_ANY_REAL COMPLEX complex_sign(COMPLEX z)
{
    const real_t size = hypot(z.re, z.im);
    return size == 0 ? z : complex_from(z.re / size, z.im / size);
}

FOR_ANY_REAL bool complex_is_true(COMPLEX z)
{
    return z.re != 0 || z.im != 0;
}

FOR_ANY_REAL COMPLEX ufunc_complex(ufunc_op op, COMPLEX a, COMPLEX b, COMPLEX c)
{
    COMPLEX plain = { 0, 0 }; /* a real result */
    switch (op) {
    /* clang-format off */
    case UFUNC_ADD:       return complex_from(a.re + b.re, a.im + b.im);
    case UFUNC_SUBTRACT:  return complex_from(a.re - b.re, a.im - b.im);
    case UFUNC_MULTIPLY:  return complex_product(a, b);
    case UFUNC_DIVIDE:    return complex_quotient(a, b);
    case UFUNC_NEGATIVE:  return complex_from(-a.re, -a.im);
    case UFUNC_SQUARE:    return complex_product(a, a);
    case UFUNC_CONJ:      return complex_from(a.re, -a.im);
    case UFUNC_WHERE:     return c.re != 0 ? a : b;
    case UFUNC_POWER:     return complex_power(a, b);
    case UFUNC_SIGN:      return complex_sign(a);
    case UFUNC_SQRT:      return complex_sqrt(a);
    case UFUNC_EXP:       return complex_exp(a);
    case UFUNC_LOG:       return complex_log(a);
    case UFUNC_LOG2:
    case UFUNC_LOG10:     return complex_scaled(complex_log(a), (real_t)(op == UFUNC_LOG2 ? M_LOG2E : M_LOG10E));
    case UFUNC_SIN:  case UFUNC_COS:  case UFUNC_TAN:
    case UFUNC_SINH: case UFUNC_COSH: case UFUNC_TANH:
                          return complex_trigonometric(op, a);
    case UFUNC_ABS:       plain.re = hypot(a.re, a.im); break;
    case UFUNC_ANGLE:     plain.re = atan2(a.im, a.re); break;
    case UFUNC_EQUAL:     plain.re = a.re == b.re && a.im == b.im; break;
    case UFUNC_NOT_EQUAL: plain.re = a.re != b.re || a.im != b.im; break;
    case UFUNC_AND:       plain.re = complex_is_true(a) && complex_is_true(b); break;
    case UFUNC_OR:        plain.re = complex_is_true(a) || complex_is_true(b); break;
    case UFUNC_XOR:       plain.re = complex_is_true(a) != complex_is_true(b); break;
    case UFUNC_ISNAN:     plain.re = isnan(a.re) || isnan(a.im); break;
    case UFUNC_ISINF:     plain.re = isinf(a.re) || isinf(a.im); break;
    case UFUNC_ISFINITE:  plain.re = isfinite(a.re) && isfinite(a.im); break;
    default:              return a;
        /* clang-format on */
    }
    return plain;
}

#endif
