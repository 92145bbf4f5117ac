/* NumPy's reductions, along an axis or GSIG_ALL_AXES. The same input gives the same bits in every run. */
#ifndef GPUSIG_ARRAY_REDUCE_H
#define GPUSIG_ARRAY_REDUCE_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

/* Running totals are kept in double precision (a GPU first adds float32 terms eight at a time), or for integers and
 * bool in int64, which is then the result's type. */
GSIG_API gsig_status gsig_sum(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_cumsum(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_mean(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_var(const gsig_array *x, int axis, double ddof, gsig_array **result);
GSIG_API gsig_status gsig_std(const gsig_array *x, int axis, double ddof, gsig_array **result);

/* numpy.linalg.norm of vectors: `ord` is 2 for the length, or any other number, INFINITY or -INFINITY. */
GSIG_API gsig_status gsig_norm(const gsig_array *x, int axis, double ord, gsig_array **result);

/* Extrema of real types, along an axis that is not empty. NaN wins over any number, and the first element wins a tie.
 * Indices are int64. */
GSIG_API gsig_status gsig_min(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_max(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_argmin(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_argmax(const gsig_array *x, int axis, gsig_array **result);

GSIG_API gsig_status gsig_any(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_all(const gsig_array *x, int axis, gsig_array **result);

/* Counts the elements of a real array in equal bins, as int64; the last bin includes its upper edge. `range` is the
 * lowest and highest edge, or NULL for the data's minimum and maximum. `edges` may be NULL. Both histogram functions
 * wait for the context. */
GSIG_API gsig_status gsig_histogram(const gsig_array *x, int64_t bins, const double *range, gsig_array **counts,
                                    gsig_array **edges);

/* A histogram whose bins lie between the elements of `edges`, which must not decrease. */
GSIG_API gsig_status gsig_histogram_between(const gsig_array *x, const gsig_array *edges, gsig_array **counts);

GSIG_END_DECLS

#endif
