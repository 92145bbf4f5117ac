/* Cell-averaging CFAR. The reference cells are summed by direct filters whose taps are zero elsewhere, and never as one
 * sum less another, so a strong target in the guard cells leaves no rounding error in its own threshold. */
#include "signal/op/compose.h"

#include <gpusig/fir.h>
#include <gpusig/radar.h>

#include <inttypes.h>
#include <math.h>

gsig_status gsig_cfar_alpha(double pfa, int64_t cells, double *alpha)
{
    if (!(pfa > 0 && pfa <= 1) || cells < 1)
        return FAIL(GSIG_ERROR_INVALID,
                    "CFAR needs a pfa above 0 and up to 1, not %g, and reference cells, not %" PRId64, pfa, cells);
    *alpha = (double)cells * expm1(-log(pfa) / (double)cells);
    return GSIG_OK;
}

/* Sums along the next to last axis (0) or the last (1), with one weight for the reference cells and one for the cells
 * between. */
static gsig_status sum_cells(const gsig_array *x, const gsig_cfar_params *p, int along, double outer, double inner,
                             gsig_array **sums)
{
    const int64_t middle = 2 * p->guard[along] + 1, length = middle + 2 * p->reference[along];
    gsig_array *taps, *between;
    TRY(gsig_array_full(x->ctx, x->view.dtype, 1, &length, gsig_float(outer), &taps));
    TRY(gsig_array_slice(taps, 0, p->reference[along], middle, 1, &between));
    TRY(gsig_array_assign(between, gsig_float(inner)));
    return gsig_convolve(
        x, taps, &GSIG_CONVOLVE_PARAMS(.mode = GSIG_MODE_VALID, .method = GSIG_METHOD_DIRECT, .axis = along - 2), sums);
}

/* In two dimensions, sums the cells beside the guard and those above and below it. */
static gsig_status thresholds(const gsig_array *x, const gsig_cfar_params *p, int first_axis, gsig_array **result)
{
    const int64_t guarded = (2 * p->guard[0] + 1) * (2 * p->guard[1] + 1);
    const int64_t cells =
        (2 * (p->guard[0] + p->reference[0]) + 1) * (2 * (p->guard[1] + p->reference[1]) + 1) - guarded;
    gsig_array *bands;
    double alpha;
    TRY(gsig_cfar_alpha(p->pfa, cells, &alpha));
    const double weight = alpha / (double)cells;
    TRY(sum_cells(x, p, 1, weight, 0, result));
    if (first_axis)
        return GSIG_OK;
    TRY(sum_cells(*result, p, 0, 0, 1, result));
    TRY(sum_cells(x, p, 1, weight, weight, &bands));
    TRY(sum_cells(bands, p, 0, 1, 0, &bands));
    return gsig_add(gsig_of(*result), gsig_of(bands), *result, NULL);
}

static gsig_status detect(const gsig_array *power, const gsig_cfar_params *params, gsig_array *results[2])
{
    TRY(array_given(power));
    gsig_cfar_params p = GSIG_CFAR_PARAMS();
    gsig_array *x, *inside;
    TRY(params_import(&p, params, "gsig_cfar_params"));
    TRY(array_check_real(power, "ca_cfar"));
    TRY(samples_along(power, -1, &x));
    const int first_axis = !p.guard[0] && !p.reference[0];
    TRY(array_view(x, &x->view, &inside));
    for (int along = first_axis; along < 2; along++) {
        const int axis = x->view.ndim + along - 2;
        const int64_t length = axis < 0 ? 0 : x->view.shape[axis], guard = p.guard[along],
                      reference = p.reference[along];
        if (guard < 0 || reference < 0 || guard >= (length + 1) / 2 - reference)
            return FAIL(GSIG_ERROR_INVALID,
                        "ca_cfar: %" PRId64 " guard and %" PRId64
                        " reference cells on each side do not fit axis %d of %s",
                        guard, reference, along - 2, SHAPE_OF(&x->view));
        TRY(gsig_array_slice(inside, axis, guard + reference, length - 2 * (guard + reference), 1, &inside));
    }

    TRY(thresholds(x, &p, first_axis, &results[0]));
    TRY(gsig_greater(gsig_of(inside), gsig_of(results[0]), NULL, &results[1]));
    for (int along = first_axis; along < 2; along++) {
        const int64_t margin = p.guard[along] + p.reference[along];
        for (int i = 0; i < 2; i++)
            TRY(gsig_array_pad(results[i], along - 2, margin, margin, GSIG_PAD_ZERO, &results[i]));
    }
    return GSIG_OK;
}

gsig_status gsig_ca_cfar(const gsig_array *power, const gsig_cfar_params *params, gsig_array **threshold,
                         gsig_array **detections)
{
    gsig_array *results[2] = { NULL };
    const gsig_scope scope = array_scope(power);
    return scope_finish_two(scope, detect(power, params, results), results, threshold, detections);
}
