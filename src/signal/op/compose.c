#include "signal/op/compose.h"
#include "core/format.h"
#include "kernels/signal.h"

gsig_status samples_as(const gsig_array *x, gsig_dtype dtype, gsig_array **samples)
{
    const gsig_dtype given = x->view.dtype;
    TRY(dtype_check_samples(given));
    TRY(array_as(x, dtype, samples));
    if (!dtype_is_pcm(given))
        return GSIG_OK;
    return gsig_multiply(gsig_of(*samples), gsig_float(dtype_sample_scale(given)), *samples, NULL);
}

gsig_status samples_along(const gsig_array *x, int axis, gsig_array **rows)
{
    TRY(gsig_array_moveaxis(x, axis, -1, rows));
    return samples_as(*rows, dtype_of_results(x->view.dtype), rows);
}

gsig_status values_like(const gsig_array *like, const double *values, int64_t count, bool is_complex,
                        gsig_array **array)
{
    TRY(gsig_array_from_host(like->ctx, dtype_floating(true, is_complex), 1, &count, values, array));
    return array_as(*array, dtype_floating(dtype_is_double(like->view.dtype), is_complex), array);
}

gsig_status transform_product(const gsig_array *rows, const gsig_array *factors, int64_t n, bool inverse,
                              gsig_array **result)
{
    const int64_t kept = MIN(n, array_length(rows));
    const gsig_dtype dtype = dtype_floating(dtype_is_double(rows->view.dtype), true);
    strided shape = rows->view;
    gsig_array *padded, *part, *a, *b;
    shape.shape[shape.ndim - 1] = n;
    TRY(array_like(rows->ctx, dtype, &shape, &padded));
    TRY(gsig_array_slice(padded, -1, kept, n - kept, 1, &part));
    TRY(gsig_array_assign(part, gsig_int(0)));

    TRY(gsig_array_slice(padded, -1, 0, kept, 1, &part));
    TRY(gsig_array_slice(rows, -1, 0, kept, 1, &a));
    TRY(gsig_array_slice(factors, -1, 0, kept, 1, &b));
    TRY(array_as(b, dtype, &b));
    TRY(gsig_multiply(gsig_of(a), gsig_of(b), part, NULL));
    return array_transform(padded, false, inverse, n, result);
}
