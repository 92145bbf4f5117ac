/* The caller's own CUDA code, compiled by NVRTC for the context's GPU. On a CPU context these calls fail with
 * GSIG_ERROR_UNSUPPORTED. Code that does not compile fails with GSIG_ERROR_INVALID, and the compiler's log.
 *
 * Compiled code is cached in $GPUSIG_CACHE_DIR (empty disables the cache), or else in gpusig/ under $XDG_CACHE_HOME or
 * ~/.cache. Those files can be deleted at any time. Source with an #include is compiled anew each time. */
#ifndef GPUSIG_ARRAY_KERNEL_H
#define GPUSIG_ARRAY_KERNEL_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef struct gsig_kernel gsig_kernel;

typedef struct gsig_kernel_params {
    size_t struct_size;
    const char *source;
    const char *name;           /* of a __global__ function, as C++ spells it: "twice" or "twice<float>" */
    const char *const *options; /* NVRTC options, ended by NULL; may be NULL */
} gsig_kernel_params;

#define GSIG_KERNEL_DEFAULTS    .struct_size = sizeof(gsig_kernel_params)
#define GSIG_KERNEL_PARAMS(...) ((gsig_kernel_params){ GSIG_KERNEL_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_kernel_create(gsig_context *ctx, const gsig_kernel_params *params, gsig_kernel **kernel);
GSIG_API void gsig_kernel_destroy(gsig_kernel *kernel);

/* The compiler's full log of the calling thread's latest failure to compile; gsig_last_error() has only its start. */
GSIG_API const char *gsig_kernel_log(void);

typedef struct gsig_launch_params {
    size_t struct_size;
    int64_t grid[3], block[3]; /* 0 counts as 1 on the second and third axes; grid[0] = 0 launches nothing */
    size_t shared;             /* bytes of dynamic shared memory */
} gsig_launch_params;

#define GSIG_LAUNCH_DEFAULTS    .struct_size = sizeof(gsig_launch_params)
#define GSIG_LAUNCH_PARAMS(...) ((gsig_launch_params){ GSIG_LAUNCH_DEFAULTS, __VA_ARGS__ })

/* Queues the kernel. An array must be contiguous, and is passed as a pointer. A number takes the size of its parameter:
 * gsig_int() is for any integer type, gsig_float() for float or double, and gsig_complex() for a pair of those. Only
 * the count and sizes of the parameters can be checked, not their types. */
GSIG_API gsig_status gsig_kernel_launch(gsig_kernel *kernel, const gsig_launch_params *params,
                                        const gsig_operand *arguments, int count);

#define GSIG_MAX_OPERANDS 16

/* Runs a CUDA C++ expression, such as "a * exp(-b * b)", on each element in one kernel. The operands are a, b, c and so
 * on. Broadcasting, types, `out` and `result` are as in array_math.h, but `out` may have any type, which the result
 * then has. T is the operands' common type, which numbers take; arrays keep their own. Complex numbers have + - * /,
 * real, imag, conj, abs, arg and exp. */
GSIG_API gsig_status gsig_evaluate(const char *expression, const gsig_operand *operands, int count, gsig_array *out,
                                   gsig_array **result);

GSIG_END_DECLS

#endif
