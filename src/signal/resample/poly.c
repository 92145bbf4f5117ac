/* upfirdn and resample_poly. */
#include "signal/op/convert.h"
#include "signal/resample/resampler.h"
#include "signal/window/shapes.h"

#include <gpusig/resample.h>

#define HALF_CROSSINGS 10 /* zero crossings on each side of resample_poly's filter */

static gsig_status build_upfirdn(void *params, const gsig_format *input, gsig_op **op)
{
    const gsig_upfirdn_params *p = params;
    const phase_filter filter = { .taps = p->taps, .n_taps = p->n_taps, .up = p->up, .down = p->down, .gain = 1 };
    return resampler_create(NULL, (resampler_setup){ .filter = filter, .full = true }, input, op);
}

/* Only checks the window, since the context may have cached the design. */
static gsig_status choose_design(const char *window, phase_filter *f)
{
    f->window = window;
    f->cutoff = 1 / (double)MAX(f->up, f->down);
    f->n_taps = 2 * MAX(f->up, f->down) * HALF_CROSSINGS + 1;
    TRY(phase_filter_check(f));
    return window_for_taps(window, f->n_taps, NULL);
}

static gsig_status build_poly(void *params, const gsig_format *input, gsig_op **op)
{
    const gsig_resample_poly_params *p = params;
    if (p->up < 1 || p->down < 1 || p->up > INT32_MAX || p->down > INT32_MAX)
        return phase_filter_check(&(phase_filter){ .up = p->up, .down = p->down });
    if ((unsigned)p->padtype >= GSIG_PAD_ODD)
        return FAIL(GSIG_ERROR_INVALID, "padtype is %d; it takes zero, edge or even padding", p->padtype);
    if (p->up == p->down)
        return convert_create(dtype_of_results(input->dtype), 1, input, op);

    const int64_t divisor = common_divisor(p->up, p->down);
    phase_filter f = { .taps = p->taps, .n_taps = p->n_taps, .up = p->up / divisor, .down = p->down / divisor };
    if (!p->taps)
        TRY(choose_design(p->window, &f));
    f.gain = (double)f.up;
    return resampler_create(NULL, (resampler_setup){ .filter = f, .pad = p->padtype, .centred = true }, input, op);
}

static const op_class op_upfirdn = {
    .info = { .name = "upfirdn" },
    .defaults = &GSIG_UPFIRDN_PARAMS(),
    .build = build_upfirdn,
};

static const op_class op_resample_poly = {
    .info = { .name = "resample_poly" },
    .defaults = &GSIG_RESAMPLE_POLY_PARAMS(),
    .build = build_poly,
};

gsig_status gsig_upfirdn_create(gsig_context *ctx, const gsig_upfirdn_params *params, const gsig_format *input,
                                gsig_op **op)
{
    return op_create(ctx, &op_upfirdn, params, input, op);
}

gsig_status gsig_resample_poly_create(gsig_context *ctx, const gsig_resample_poly_params *params,
                                      const gsig_format *input, gsig_op **op)
{
    return op_create(ctx, &op_resample_poly, params, input, op);
}

gsig_status gsig_upfirdn(const gsig_array *x, const gsig_upfirdn_params *params, gsig_array **y)
{
    gsig_upfirdn_params p = GSIG_UPFIRDN_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_upfirdn_params"));
    return op_apply_class(&op_upfirdn, &p, x, p.axis, 1, y);
}

gsig_status gsig_resample_poly(const gsig_array *x, const gsig_resample_poly_params *params, gsig_array **y)
{
    gsig_resample_poly_params p = GSIG_RESAMPLE_POLY_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_resample_poly_params"));
    return op_apply_class(&op_resample_poly, &p, x, p.axis, 1, y);
}
