/* Helpers for signal functions that are composed of array functions. Call these in a scope. */
#ifndef SIGNAL_OP_COMPOSE_H
#define SIGNAL_OP_COMPOSE_H

#include "core/array.h"

#include <gpusig/array_arrange.h>
#include <gpusig/array_create.h>
#include <gpusig/array_fft.h>
#include <gpusig/array_math.h>
#include <gpusig/array_reduce.h>

static inline int64_t array_length(const gsig_array *rows)
{
    return rows->view.shape[rows->view.ndim - 1];
}

/* The samples as the floating-point type `dtype`; a view, if they already have that type. PCM is converted in one step,
 * so that no bit is lost. */
gsig_status samples_as(const gsig_array *x, gsig_dtype dtype, gsig_array **samples);

/* Samples in floating point, with `axis` last: a view, unless they were PCM. */
gsig_status samples_along(const gsig_array *x, int axis, gsig_array **rows);

/* Uploads `count` doubles, or pairs of them, from the host, as a real or complex array with the precision of `like`. */
gsig_status values_like(const gsig_array *like, const double *values, int64_t count, bool is_complex,
                        gsig_array **array);

/* The unscaled FFT of rows times factors, cropped or padded to `n` points. */
gsig_status transform_product(const gsig_array *rows, const gsig_array *factors, int64_t n, bool inverse,
                              gsig_array **result);

#endif
