/* Median filters: the operator medfilt, and the calls on arrays. */
#include "signal/smooth/sliding.h"

#include <gpusig/smoothing.h>

#include <inttypes.h>

static gsig_status plan(gsig_op *op, const void *params)
{
    sliding *s = (sliding *)op;
    s->size = ((const gsig_medfilt_params *)params)->kernel_size;
    s->is_median = true;
    if (s->size % 2 == 0)
        return FAIL(GSIG_ERROR_INVALID, "kernel_size is %" PRId64 "; it must be odd", s->size);
    return sliding_plan(s);
}

static const option options[] = {
    OPTION(gsig_medfilt_params, kernel_size, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_MAX_NEIGHBOURS,
           .help = "Samples in the window; odd"),
};

const op_class op_medfilt = {
    .info = { .name = "medfilt",
              .summary = "Replace each sample by the median of its neighbours, which removes spikes" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_MEDFILT_PARAMS(),
    .size = sizeof(sliding),
    .plan = plan,
    .start = sliding_start,
    .reset = sliding_reset,
    .process = sliding_process,
    .drain = sliding_drain,
    .whole = sliding_whole,
    .destroy = sliding_destroy,
};

gsig_status gsig_medfilt_create(gsig_context *ctx, const gsig_medfilt_params *params, const gsig_format *input,
                                gsig_op **op)
{
    return op_create(ctx, &op_medfilt, params, input, op);
}

gsig_status gsig_medfilt(const gsig_array *x, const gsig_medfilt_params *params, gsig_array **y)
{
    gsig_medfilt_params p = GSIG_MEDFILT_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_medfilt_params"));
    return op_apply_class(&op_medfilt, &p, x, p.axis, 1, y);
}

static gsig_status medfilt_nd(const gsig_array *x, const gsig_medfilt_nd_params *params, gsig_array **y)
{
    gsig_medfilt_nd_params p = GSIG_MEDFILT_ND_PARAMS();
    window_box box;
    TRY(params_import(&p, params, "gsig_medfilt_nd_params"));
    TRY(array_check_real(x, "medfilt"));
    TRY(windows_centred("medfilt: kernel_size", x->view.ndim, p.kernel_size, &box));
    int spanned = 0, axis = 0;
    for (int d = 0; d < x->view.ndim; d++) {
        if (box.size[d] % 2 == 0)
            return FAIL(GSIG_ERROR_INVALID, "medfilt: kernel_size[%d] is %" PRId64 "; it must be odd", d, box.size[d]);
        spanned += box.size[d] > 1;
        axis = box.size[d] > 1 ? d : axis;
    }
    if (spanned == 1)
        return gsig_medfilt(x, &GSIG_MEDFILT_PARAMS(.kernel_size = box.size[axis], .axis = axis), y);

    gsig_array *samples;
    neighbours_job job;
    TRY(samples_along(x, -1, &samples));
    TRY(windows_prepare(samples, &box, &job, y));
    return windows_run(x->ctx, CONTEXT_KERNELS(x->ctx, neighbours)->median, &job);
}

gsig_status gsig_medfilt_nd(const gsig_array *x, const gsig_medfilt_nd_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, medfilt_nd(x, params, y), y);
}
