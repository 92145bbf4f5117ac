/* decimate: a low-pass filter, and then every nth sample. */
#include "signal/op/series.h"
#include "signal/resample/resampler.h"

#include <gpusig/design.h>
#include <gpusig/iir.h>
#include <gpusig/resample.h>

#include <inttypes.h>
#include <stdlib.h>

#define MAX_FACTOR (1 << 20)

static gsig_status check(const gsig_decimate_params *p)
{
    if (p->factor < 1 || p->factor > MAX_FACTOR)
        return FAIL(GSIG_ERROR_INVALID, "factor is %" PRId64 "; the range is 1 to %d", p->factor, MAX_FACTOR);
    if (p->order != GSIG_AUTO && (p->order < 1 || p->order > (int64_t)20 * MAX_FACTOR))
        return FAIL(GSIG_ERROR_INVALID, "order cannot be %" PRId64, p->order);
    return GSIG_OK;
}

static gsig_status design_iir(const gsig_decimate_params *p, double *sos, int64_t *n_sections)
{
    return gsig_iirfilter(&GSIG_IIRFILTER_PARAMS(.family = GSIG_CHEBY1, .order = p->order == GSIG_AUTO ? 8 : p->order,
                                                 .freq = 0.8 / (double)p->factor, .ripple = 0.05),
                          sos, n_sections);
}

static gsig_status build_fir(const gsig_decimate_params *p, const gsig_format *input, gsig_op **op)
{
    const int64_t order = p->order == GSIG_AUTO ? 20 * p->factor : p->order;
    const double cutoff = 1 / (double)p->factor;
    double *taps = malloc((size_t)(order + 1) * sizeof(double));
    const resampler_setup setup = { .filter = { taps, order + 1, 1, p->factor, .gain = 1 }, .centred = p->zero_phase };
    gsig_status status = taps ? gsig_firwin(&GSIG_FIRWIN_PARAMS(.cutoffs = &cutoff), order + 1, taps) : fail_memory();
    status = status ? status : resampler_create(NULL, setup, input, op);
    free(taps);
    return status;
}

static gsig_status build(void *params, const gsig_format *input, gsig_op **op)
{
    const gsig_decimate_params *p = params;
    TRY(check(p));
    if (p->fir)
        return build_fir(p, input, op);
    if (p->zero_phase)
        return FAIL(GSIG_ERROR_INVALID, "an IIR filter with zero phase cannot stream; clear zero_phase or set fir");

    double sos[6 * GSIG_MAX_IIR_ORDER];
    int64_t n_sections;
    gsig_op *stage;
    const phase_filter pick = { &(double){ 1 }, 1, 1, p->factor, .gain = 1 };
    TRY(design_iir(p, sos, &n_sections));
    TRY(series_create(input, op));
    TRY(gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = sos, .n_sections = n_sections), input, &stage));
    TRY(series_append(*op, stage));
    TRY(resampler_create(NULL, (resampler_setup){ .filter = pick }, &(*op)->out, &stage));
    return series_append(*op, stage);
}

static const op_class op_decimate = {
    .info = { .name = "decimate" },
    .defaults = &GSIG_DECIMATE_PARAMS(),
    .build = build,
};

gsig_status gsig_decimate_create(gsig_context *ctx, const gsig_decimate_params *params, const gsig_format *input,
                                 gsig_op **op)
{
    return op_create(ctx, &op_decimate, params, input, op);
}

gsig_status gsig_decimate(const gsig_array *x, const gsig_decimate_params *params, gsig_array **y)
{
    gsig_decimate_params p = GSIG_DECIMATE_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_decimate_params"));
    if (p.fir || !p.zero_phase)
        return op_apply_class(&op_decimate, &p, x, p.axis, 1, y);

    double sos[6 * GSIG_MAX_IIR_ORDER];
    int64_t n_sections;
    gsig_array *filtered, *picked;
    TRY(array_axis(x, &p.axis));
    TRY(check(&p));
    TRY(design_iir(&p, sos, &n_sections));
    TRY(gsig_sosfiltfilt(x, sos, n_sections, &GSIG_FILTFILT_PARAMS(.axis = p.axis), &filtered));
    gsig_status status =
        gsig_array_slice(filtered, p.axis, 0, div_up(x->view.shape[p.axis], p.factor), p.factor, &picked);
    status = status ? status : gsig_array_contiguous(picked, y);
    gsig_array_destroy(picked);
    gsig_array_destroy(filtered);
    return status;
}
