/* NumPy's elementwise functions, with broadcasting.
 *
 * The values go to `out`, or if `out` is NULL to a new array in C order. `out` has the result's type, and may be or
 * overlap an input. *result is the new array or a view of `out`; with an `out`, `result` may be NULL.
 *
 * Types combine as in NumPy 2, except that a call fails rather than give double precision from a single-precision
 * array, as float32 with float64 or int32 would. Where NumPy gives float16, the result is float32. */
#ifndef GPUSIG_ARRAY_MATH_H
#define GPUSIG_ARRAY_MATH_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

/* Functions of any element type. */
GSIG_API gsig_status gsig_add(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_subtract(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_multiply(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_divide(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_power(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_negative(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_square(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_sign(const gsig_array *x, gsig_array *out, gsig_array **result); /* complex: x / |x| */
GSIG_API gsig_status gsig_abs(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_conj(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_angle(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_sqrt(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_exp(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_log(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_log2(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_log10(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_sin(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_cos(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_tan(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_sinh(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_cosh(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_tanh(const gsig_array *x, gsig_array *out, gsig_array **result);

/* Functions of real types. An integer divided by 0 gives 0. */
GSIG_API gsig_status gsig_floor_divide(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_remainder(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_maximum(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_minimum(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arctan2(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_hypot(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_floor(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_ceil(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_trunc(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_rint(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_expm1(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_log1p(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arcsin(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arccos(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arctan(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arcsinh(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arccosh(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_arctanh(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_clip(const gsig_array *x, gsig_operand low, gsig_operand high, gsig_array *out,
                               gsig_array **result);

/* Comparisons and tests give bool, and accept any mixture of types. Complex numbers cannot be ordered. */
GSIG_API gsig_status gsig_equal(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_not_equal(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_less(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_less_equal(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_greater(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_greater_equal(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_logical_and(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_logical_or(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_logical_xor(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_logical_not(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_isnan(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_isinf(const gsig_array *x, gsig_array *out, gsig_array **result);
GSIG_API gsig_status gsig_isfinite(const gsig_array *x, gsig_array *out, gsig_array **result);

/* `a` where the condition is not zero, else `b`. */
GSIG_API gsig_status gsig_where(const gsig_array *condition, gsig_operand a, gsig_operand b, gsig_array *out,
                                gsig_array **result);

GSIG_END_DECLS

#endif
