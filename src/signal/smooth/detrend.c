/* Removing trends. A centred ramp is orthogonal to a constant, so a line's two terms can be removed one after the
 * other. */
#include "signal/op/compose.h"

#include <gpusig/smoothing.h>

#include <inttypes.h>
#include <math.h>

/* Removes the trend along the last axis of `x`, into `y`. */
static gsig_status remove_trend(const gsig_array *x, bool linear, gsig_array *y)
{
    const int64_t n = array_length(x);
    gsig_array *mean, *ramp, *terms, *slope;
    TRY(gsig_mean(x, -1, &mean));
    TRY(gsig_array_expand_dims(mean, -1, &mean));
    TRY(gsig_subtract(gsig_of(x), gsig_of(mean), y, NULL));
    if (!linear || n < 2)
        return GSIG_OK;

    const double end = sqrt(3 * (double)(n - 1) / (double)(n + 1)); /* for a mean square of 1 */
    TRY(gsig_array_linspace(x->ctx, dtype_real(x->view.dtype), -end, end, n, true, &ramp));
    TRY(gsig_multiply(gsig_of(y), gsig_of(ramp), NULL, &terms));
    TRY(gsig_mean(terms, -1, &slope));
    TRY(gsig_array_expand_dims(slope, -1, &slope));
    TRY(gsig_multiply(gsig_of(slope), gsig_of(ramp), terms, NULL));
    return gsig_subtract(gsig_of(y), gsig_of(terms), y, NULL);
}

/* Neighbouring pieces of equal length. */
typedef struct pieces {
    int64_t first, length, count;
} pieces;

/* A view of the pieces. If there are several, they lie along a new axis before the last. */
static gsig_status view_pieces(const gsig_array *rows, pieces p, gsig_array **view)
{
    const int last = rows->view.ndim - 1;
    strided s = strided_part(rows->view, last, p.first, p.length);
    if (p.count > 1)
        s = strided_with(s, last, p.count, p.length * s.strides[last]);
    return array_view(rows, &s, view);
}

static gsig_status remove_lines(const gsig_array *x, pieces p, const gsig_array *y)
{
    gsig_array *from, *to;
    const gsig_scope scope = array_scope(x);
    gsig_status status = view_pieces(x, p, &from);
    status = status ? status : view_pieces(y, p, &to);
    status = status ? status : remove_trend(from, true, to);
    return scope_finish(scope, status, NULL);
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static gsig_status remove_piecewise(const gsig_array *x, const gsig_detrend_params *p, const gsig_array *y)
{
    int64_t *ends = malloc((size_t)(p->n_bp + 1) * sizeof(int64_t));
    if (!ends)
        return fail_memory();
    for (int64_t i = 0; i < p->n_bp; i++)
        ends[i] = p->bp[i];
    qsort(ends, (size_t)p->n_bp, sizeof(int64_t), compare);
    ends[p->n_bp] = array_length(x);

    gsig_status status = GSIG_OK;
    pieces run = { 0 };
    for (int64_t i = 0, at = 0; i <= p->n_bp && !status; at = ends[i++]) {
        if (ends[i] == at)
            continue;
        if (ends[i] - at != run.length || x->view.ndim == GSIG_MAX_DIMS) {
            status = run.count ? remove_lines(x, run, y) : GSIG_OK;
            run = (pieces){ at, ends[i] - at, 0 };
        }
        run.count++;
    }
    free(ends);
    return status ? status : remove_lines(x, run, y);
}

static gsig_status check(const gsig_detrend_params *p, int64_t length)
{
    if ((unsigned)p->type > GSIG_DETREND_LINEAR)
        return FAIL(GSIG_ERROR_INVALID, "detrend: there is no type %d", p->type);
    if (p->n_bp < 0 || (p->n_bp && !p->bp))
        return FAIL(GSIG_ERROR_INVALID, "detrend: bp is NULL, or n_bp is negative");
    for (int64_t i = 0; p->type == GSIG_DETREND_LINEAR && i < p->n_bp; i++)
        if (p->bp[i] < 0 || p->bp[i] > length)
            return FAIL(GSIG_ERROR_INVALID, "detrend: bp[%" PRId64 "] is %" PRId64 "; the range is 0 to %" PRId64, i,
                        p->bp[i], length);
    return GSIG_OK;
}

static gsig_status detrend(const gsig_array *x, const gsig_detrend_params *params, gsig_array **y)
{
    gsig_detrend_params p = GSIG_DETREND_PARAMS();
    gsig_array *from, *to;
    TRY(params_import(&p, params, "gsig_detrend_params"));
    TRY(array_axis(x, &p.axis));
    TRY(check(&p, x->view.shape[p.axis]));
    TRY(samples_along(x, p.axis, &from));
    TRY(array_like(x->ctx, from->view.dtype, &x->view, y));
    TRY(gsig_array_moveaxis(*y, p.axis, -1, &to));
    if (p.type == GSIG_DETREND_NONE || !strided_size(&x->view))
        return gsig_array_copy(to, from);
    return p.type == GSIG_DETREND_LINEAR ? remove_piecewise(from, &p, to) : remove_trend(from, false, to);
}

gsig_status gsig_array_detrend(const gsig_array *x, const gsig_detrend_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, detrend(x, params, y), y);
}
