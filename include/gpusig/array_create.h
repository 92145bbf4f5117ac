/* Creating constant, evenly spaced and random arrays, as in NumPy. */
#ifndef GPUSIG_ARRAY_CREATE_H
#define GPUSIG_ARRAY_CREATE_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

GSIG_API gsig_status gsig_array_zeros(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                      gsig_array **array);
GSIG_API gsig_status gsig_array_full(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                     gsig_operand value, gsig_array **array);

/* For an integer type, `start` and `step` must be whole numbers, and every value must fit. */
GSIG_API gsig_status gsig_array_arange(gsig_context *ctx, gsig_dtype dtype, double start, double stop, double step,
                                       gsig_array **array);

/* `dtype` must be floating-point or complex. */
GSIG_API gsig_status gsig_array_linspace(gsig_context *ctx, gsig_dtype dtype, double start, double stop, int64_t num,
                                         bool endpoint, gsig_array **array);

/* A Philox 4x64-10 generator: initialise it as `gsig_random random = { .seed = 7 }`. Each draw moves the counter past
 * the blocks of 256 bits that it used. The numbers depend only on the seed and the counter, not on the device. Not for
 * cryptography. */
typedef struct gsig_random {
    uint64_t seed, counter;
} gsig_random;

/* float32 or float64 in [0, 1). A first draw equals Generator(Philox(key=seed)).random() in NumPy. */
GSIG_API gsig_status gsig_random_uniform(gsig_context *ctx, gsig_random *random, gsig_dtype dtype, int ndim,
                                         const int64_t *shape, gsig_array **array);

/* Mean 0 and variance 1, by the Box-Muller transform, so the backends agree to rounding. */
GSIG_API gsig_status gsig_random_normal(gsig_context *ctx, gsig_random *random, gsig_dtype dtype, int ndim,
                                        const int64_t *shape, gsig_array **array);

GSIG_END_DECLS

#endif
