/* Products of floating-point and complex arrays, on cuBLAS or CBLAS. Types combine as in array_math.h. */
#ifndef GPUSIG_ARRAY_LINALG_H
#define GPUSIG_ARRAY_LINALG_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef struct gsig_matmul_params {
    size_t struct_size;
    bool tf32; /* lets a GPU round single-precision inputs to 10 bits of mantissa, for speed */
} gsig_matmul_params;

#define GSIG_MATMUL_DEFAULTS    .struct_size = sizeof(gsig_matmul_params), .tf32 = false
#define GSIG_MATMUL_PARAMS(...) ((gsig_matmul_params){ GSIG_MATMUL_DEFAULTS, __VA_ARGS__ })

/* numpy.matmul, whose leading axes broadcast, and numpy.dot. `params` may be NULL. */
GSIG_API gsig_status gsig_matmul(const gsig_array *a, const gsig_array *b, const gsig_matmul_params *params,
                                 gsig_array **result);
GSIG_API gsig_status gsig_dot(const gsig_array *a, const gsig_array *b, const gsig_matmul_params *params,
                              gsig_array **result);

GSIG_END_DECLS

#endif
