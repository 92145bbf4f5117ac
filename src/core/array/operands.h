/* The operands of elementwise work: their common type, their common shape, and where the result goes. */
#ifndef CORE_ARRAY_OPERANDS_H
#define CORE_ARRAY_OPERANDS_H

#include "core/array.h"
#include "kernels/array/ufunc.h"

#include <gpusig/array_kernel.h>

/* numpy.result_type. */
gsig_dtype dtype_promote(gsig_dtype a, gsig_dtype b);
gsig_dtype operands_dtype(const gsig_operand *operands, int count);

void dtype_range(gsig_dtype dtype, int64_t *least, int64_t *most); /* of an integer type */

/* The floating-point or complex type that holds `dtype`, as for numpy.sqrt. */
gsig_dtype dtype_inexact(gsig_dtype dtype);

/* Checks that a result of `dtype` does not take a single-precision array to double. `name` is for messages. */
gsig_status operands_check_precision(const char *name, const gsig_operand *operands, int count, gsig_dtype dtype);

/* If `dtype` is an integer type, checks that a number operand fits it. */
gsig_status operand_check_range(const char *name, gsig_operand operand, gsig_dtype dtype);

/* The context of the first array among the operands, or else of `out`, which may be NULL. */
gsig_status operands_context(const char *name, const gsig_operand *operands, int count, const gsig_array *out,
                             gsig_context **ctx);

/* Views of the same shape with as few axes as possible: the output's, then each operand's. A number's view has no
 * data. */
typedef struct operand_views {
    gsig_array *result;
    strided views[1 + GSIG_MAX_OPERANDS];
} operand_views;

/* Checks `out` or makes a result, and copies any operand that writing the output would overwrite. Call it in a
 * scope. */
gsig_status operands_lay_out(const char *name, const gsig_operand *operands, int count, gsig_dtype dtype,
                             gsig_array *out, operand_views *laid);

/* A number as a kernel takes it, when it computes in `dtype`. */
ufunc_operand operand_number(gsig_operand number, gsig_dtype dtype);

/* Queues a job whose function, type and inputs are set, over a view with at least one axis. */
gsig_status ufunc_run(gsig_context *ctx, ufunc_job *job, const strided *out);

/* Launches a kernel whose one parameter is a struct. */
gsig_status kernel_run_packed(gsig_kernel *kernel, unsigned blocks, unsigned threads, void *argument);

/* The type in which a kernel computes for `dtype`. */
static inline gsig_dtype dtype_computed(gsig_dtype dtype)
{
    return dtype_is_integer(dtype) ? GSIG_INT64 : dtype;
}

#endif
