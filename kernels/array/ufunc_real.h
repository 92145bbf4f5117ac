/* What each elementwise function does to integers and to real numbers. */
#ifndef KERNELS_ARRAY_UFUNC_REAL_H
#define KERNELS_ARRAY_UFUNC_REAL_H

#include "kernels/array/ufunc.h"

/* Overflow wraps around, as in NumPy. */
KERNEL_INLINE int64_t wrapped_product(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

KERNEL_INLINE int64_t wrapped_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

KERNEL_INLINE int64_t integer_power(int64_t base, int64_t exponent)
{
    int64_t result = exponent >= 0 || base == 1 || base == -1;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, base = wrapped_product(base, base))
        result = bits & 1 ? wrapped_product(result, base) : result;
    return result;
}

KERNEL_INLINE int64_t integer_divide(int64_t a, int64_t b, bool remainder)
{
    if (!b || b == -1)
        return remainder ? 0 : wrapped_product(a, b);
    const int64_t quotient = a / b, rest = a - quotient * b;
    const bool down = rest && (rest < 0) != (b < 0);
    return remainder ? rest + (down ? b : 0) : quotient - down;
}

KERNEL_INLINE int64_t ufunc_integer(ufunc_op op, int64_t a, int64_t b, int64_t c)
{
    switch (op) {
    /* clang-format off */
    case UFUNC_ADD:          return wrapped_sum(a, b);
    case UFUNC_SUBTRACT:     return wrapped_sum(a, wrapped_product(b, -1));
    case UFUNC_MULTIPLY:     return wrapped_product(a, b);
    case UFUNC_MULTIPLY_ADD: return wrapped_sum(wrapped_product(a, b), c);
    case UFUNC_NEGATIVE:     return wrapped_product(a, -1);
    case UFUNC_SQUARE:       return wrapped_product(a, a);
    case UFUNC_ABS:          return a < 0 ? wrapped_product(a, -1) : a;
    case UFUNC_MAXIMUM:      return a > b ? a : b;
    case UFUNC_MINIMUM:      return a < b ? a : b;
    case UFUNC_CLIP:         return a > c || b > c ? c : a > b ? a : b;
    case UFUNC_WHERE:        return c ? a : b;
    case UFUNC_EQUAL:        return a == b;
    case UFUNC_NOT_EQUAL:    return a != b;
    case UFUNC_LESS:         return a < b;
    case UFUNC_LESS_EQUAL:   return a <= b;
    case UFUNC_AND:          return a && b;
    case UFUNC_OR:           return a || b;
    case UFUNC_XOR:          return !a != !b;
    case UFUNC_ISNAN:
    case UFUNC_ISINF:        return 0;
    case UFUNC_ISFINITE:     return 1;
    case UFUNC_POWER:        return integer_power(a, b);
    case UFUNC_FLOOR_DIVIDE:
    case UFUNC_REMAINDER:    return integer_divide(a, b, op == UFUNC_REMAINDER);
    case UFUNC_SIGN:         return (a > 0) - (a < 0);
    default:                 return a;
        /* clang-format on */
    }
}

/* Propagates NaN. */
FOR_ANY_REAL real_t real_maximum(real_t a, real_t b)
{
    return a > b || isnan(a) ? a : b;
}

FOR_ANY_REAL real_t real_minimum(real_t a, real_t b)
{
    return a < b || isnan(a) ? a : b;
}

/* Floor division or its remainder, which has the divisor's sign. */
FOR_ANY_REAL real_t real_divide(real_t a, real_t b, bool remainder)
{
    const real_t rest = fmod(a, b);
    const bool down = rest != 0 && (rest < 0) != (b < 0);
    if (remainder)
        return down ? rest + b : rest == 0 ? copysign(rest, b) : rest;
    return b == 0 ? a / b : copysign(rint((a - rest) / b) - (real_t)down, a / b);
}

FOR_ANY_REAL real_t ufunc_real(ufunc_op op, real_t a, real_t b, real_t c)
{
    switch (op) {
    /* clang-format off */
    case UFUNC_ADD:          return a + b;
    case UFUNC_SUBTRACT:     return a - b;
    case UFUNC_MULTIPLY:     return a * b;
    case UFUNC_DIVIDE:       return a / b;
    case UFUNC_MULTIPLY_ADD: return a * b + c;
    case UFUNC_NEGATIVE:     return -a;
    case UFUNC_SQUARE:       return a * a;
    case UFUNC_ABS:          return fabs(a);
    case UFUNC_MAXIMUM:      return real_maximum(a, b);
    case UFUNC_MINIMUM:      return real_minimum(a, b);
    case UFUNC_CLIP:         return real_minimum(real_maximum(a, b), c);
    case UFUNC_WHERE:        return c != 0 ? a : b;
    case UFUNC_EQUAL:        return a == b;
    case UFUNC_NOT_EQUAL:    return a != b;
    case UFUNC_LESS:         return a < b;
    case UFUNC_LESS_EQUAL:   return a <= b;
    case UFUNC_AND:          return a != 0 && b != 0;
    case UFUNC_OR:           return a != 0 || b != 0;
    case UFUNC_XOR:          return (a != 0) != (b != 0);
    case UFUNC_ISNAN:        return isnan(a) != 0;
    case UFUNC_ISINF:        return isinf(a) != 0;
    case UFUNC_ISFINITE:     return isfinite(a) != 0;
    case UFUNC_POWER:        return pow(a, b);
    case UFUNC_FLOOR_DIVIDE:
    case UFUNC_REMAINDER:    return real_divide(a, b, op == UFUNC_REMAINDER);
    case UFUNC_ARCTAN2:      return atan2(a, b);
    case UFUNC_HYPOT:        return hypot(a, b);
    case UFUNC_SIGN:         return isnan(a) ? a : (real_t)((a > 0) - (a < 0));
    case UFUNC_ANGLE:        return atan2((real_t)0, a);
    case UFUNC_FLOOR:        return floor(a);
    case UFUNC_CEIL:         return ceil(a);
    case UFUNC_TRUNC:        return trunc(a);
    case UFUNC_RINT:         return rint(a);
    case UFUNC_SQRT:         return sqrt(a);
    case UFUNC_EXP:          return exp(a);
    case UFUNC_EXPM1:        return expm1(a);
    case UFUNC_LOG:          return log(a);
    case UFUNC_LOG2:         return log2(a);
    case UFUNC_LOG10:        return log10(a);
    case UFUNC_LOG1P:        return log1p(a);
    case UFUNC_SIN:          return sin(a);
    case UFUNC_COS:          return cos(a);
    case UFUNC_TAN:          return tan(a);
    case UFUNC_SINH:         return sinh(a);
    case UFUNC_COSH:         return cosh(a);
    case UFUNC_TANH:         return tanh(a);
    case UFUNC_ARCSIN:       return asin(a);
    case UFUNC_ARCCOS:       return acos(a);
    case UFUNC_ARCTAN:       return atan(a);
    case UFUNC_ARCSINH:      return asinh(a);
    case UFUNC_ARCCOSH:      return acosh(a);
    case UFUNC_ARCTANH:      return atanh(a);
    default:                 return a;
        /* clang-format on */
    }
}

#endif
