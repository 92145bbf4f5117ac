/* Elementwise functions of up to three broadcast operands. */
#ifndef KERNELS_ARRAY_UFUNC_H
#define KERNELS_ARRAY_UFUNC_H

#include "kernels/array/elements.h"

/* The functions that take only a few instructions, and so get a specialised loop each. A boolean is 1 or 0. */
/* clang-format off */
#define QUICK_UFUNCS(X)                                                                                                \
    X(UFUNC_COPY) X(UFUNC_ADD) X(UFUNC_SUBTRACT) X(UFUNC_MULTIPLY) X(UFUNC_DIVIDE)                                     \
    X(UFUNC_MULTIPLY_ADD) X(UFUNC_NEGATIVE) X(UFUNC_SQUARE) X(UFUNC_ABS) X(UFUNC_CONJ)                                 \
    X(UFUNC_MAXIMUM) X(UFUNC_MINIMUM) X(UFUNC_CLIP) X(UFUNC_WHERE) X(UFUNC_EQUAL)                                      \
    X(UFUNC_NOT_EQUAL) X(UFUNC_LESS) X(UFUNC_LESS_EQUAL)
/* clang-format on */

#define UFUNC_ENUMERATOR(op) op,
typedef enum ufunc_op {
    QUICK_UFUNCS(UFUNC_ENUMERATOR) UFUNC_AND,
    UFUNC_OR,
    UFUNC_XOR,
    UFUNC_ISNAN,
    UFUNC_ISINF,
    UFUNC_ISFINITE,
    UFUNC_POWER,
    UFUNC_FLOOR_DIVIDE,
    UFUNC_REMAINDER,
    UFUNC_ARCTAN2,
    UFUNC_HYPOT,
    UFUNC_SIGN,
    UFUNC_ANGLE,
    UFUNC_FLOOR,
    UFUNC_CEIL,
    UFUNC_TRUNC,
    UFUNC_RINT,
    UFUNC_SQRT,
    UFUNC_EXP,
    UFUNC_EXPM1,
    UFUNC_LOG,
    UFUNC_LOG2,
    UFUNC_LOG10,
    UFUNC_LOG1P,
    UFUNC_SIN,
    UFUNC_COS,
    UFUNC_TAN,
    UFUNC_SINH,
    UFUNC_COSH,
    UFUNC_TANH,
    UFUNC_ARCSIN,
    UFUNC_ARCCOS,
    UFUNC_ARCTAN,
    UFUNC_ARCSINH,
    UFUNC_ARCCOSH,
    UFUNC_ARCTANH,
} ufunc_op;

#define UFUNC_MAX_INPUTS 3

typedef enum operand_kind {
    OPERAND_NUMBER,
    OPERAND_MEMORY,
    OPERAND_POSITION, /* each element's value is its own offset; only for the first input */
} operand_kind;

typedef struct ufunc_operand {
    operand_kind kind;
    gsig_dtype dtype; /* in memory; complex only if the job's is */
    void *data;
    int64_t strides[ARRAY_MAX_DIMS];
    union {
        int64_t integer;
        double parts[2];
    } number; /* in the job's type, and rounded to it */
} ufunc_operand;

typedef struct ufunc_job {
    ufunc_op op;
    gsig_dtype dtype; /* the type to compute in: int64, or a floating-point or complex type */
    int ndim;         /* at least 1 */
    int axis;         /* the axis along which runs of elements are taken: the last, unless that is very short */
    int64_t shape[ARRAY_MAX_DIMS];
    ufunc_operand out, in[UFUNC_MAX_INPUTS]; /* a real output takes a result's real part; a bool, whether it is not 0 */
} ufunc_job;

typedef struct ufunc_kernels {
    int (*map)(const ufunc_job *job, kernel_queue *queue);
} ufunc_kernels;

GSIG_BEGIN_DECLS
extern const ufunc_kernels ufunc_kernels_cpu;
extern const ufunc_kernels ufunc_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
