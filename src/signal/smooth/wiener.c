/* Wiener's adaptive filter: the operator wiener, and the calls on arrays. */
#include "signal/smooth/sliding.h"

#include <gpusig/smoothing.h>

#include <math.h>

#define MAX_NOISE 1e300

static gsig_status plan(gsig_op *op, const void *params)
{
    const gsig_wiener_params *p = params;
    sliding *s = (sliding *)op;
    s->size = p->size;
    s->noise = p->noise;
    return sliding_plan(s);
}

static const option options[] = {
    OPTION(gsig_wiener_params, size, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_MAX_NEIGHBOURS,
           .help = "Samples in the window"),
    OPTION(gsig_wiener_params, noise, .type = GSIG_OPTION_REAL, .required = true, .max = MAX_NOISE,
           .help = "The variance of the noise, where full scale is 1"),
};

const op_class op_wiener = {
    .info = { .name = "wiener", .summary = "Smooth where the signal varies little more than the noise does" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_WIENER_PARAMS(.noise = NAN),
    .size = sizeof(sliding),
    .plan = plan,
    .start = sliding_start,
    .reset = sliding_reset,
    .process = sliding_process,
    .drain = sliding_drain,
    .whole = sliding_whole,
    .destroy = sliding_destroy,
};

gsig_status gsig_wiener_create(gsig_context *ctx, const gsig_wiener_params *params, const gsig_format *input,
                               gsig_op **op)
{
    return op_create(ctx, &op_wiener, params, input, op);
}

gsig_status gsig_wiener(const gsig_array *x, const gsig_wiener_params *params, gsig_array **y)
{
    gsig_wiener_params p = GSIG_WIENER_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_wiener_params"));
    if (p.noise != GSIG_AUTO)
        return op_apply_class(&op_wiener, &p, x, p.axis, 1, y);

    int64_t size[GSIG_MAX_DIMS];
    TRY(array_axis(x, &p.axis));
    for (int d = 0; d < COUNT(size); d++)
        size[d] = d == p.axis ? p.size : 1;
    return gsig_wiener_nd(x, &GSIG_WIENER_ND_PARAMS(.size = size), y);
}

/* To estimate the noise, the result first holds the variances. */
static gsig_status wiener_nd(const gsig_array *x, const gsig_wiener_nd_params *params, gsig_array **y)
{
    gsig_wiener_nd_params p = GSIG_WIENER_ND_PARAMS();
    window_box box;
    TRY(params_import(&p, params, "gsig_wiener_nd_params"));
    TRY(array_check_real(x, "wiener"));
    TRY(windows_centred("wiener: size", x->view.ndim, p.size, &box));
    if (p.noise != GSIG_AUTO && !(p.noise >= 0 && p.noise <= MAX_NOISE))
        return FAIL(GSIG_ERROR_INVALID, "wiener: noise is %g; the range is 0 to %g", p.noise, MAX_NOISE);

    const neighbours_kernel kernel = CONTEXT_KERNELS(x->ctx, neighbours)->wiener;
    gsig_array *samples, *power;
    neighbours_job job;
    TRY(samples_along(x, -1, &samples));
    TRY(windows_prepare(samples, &box, &job, y));
    if (p.noise == GSIG_AUTO) {
        TRY(windows_run(x->ctx, kernel, &job));
        TRY(gsig_mean(*y, GSIG_ALL_AXES, &power));
    } else {
        TRY(gsig_array_full(x->ctx, job.dtype, 1, &(int64_t){ 1 }, gsig_float(p.noise), &power));
    }
    job.operand = power->view.data;
    return windows_run(x->ctx, kernel, &job);
}

gsig_status gsig_wiener_nd(const gsig_array *x, const gsig_wiener_nd_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, wiener_nd(x, params, y), y);
}
