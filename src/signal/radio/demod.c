/* The operators fm_demod and am_demod. */
#include "kernels/radio/radio.h"
#include "signal/op/history.h"
#include "signal/radio/radio.h"

#include <math.h>

typedef struct fm_params {
    size_t struct_size;
    double deviation;
    bool skips_first; /* drop the first frame, which has no frame before it */
} fm_params;

typedef struct fm_demod {
    gsig_op op;
    double gain;
    bool skips_first;
    history history;
} fm_demod;

static gsig_status plan_real_output(gsig_op *op, const void *params)
{
    (void)params;
    if (!dtype_is_complex(op->in.dtype))
        return FAIL(GSIG_ERROR_INVALID,
                    "takes complex (IQ) samples, not %s; a shift and a low-pass make real samples complex",
                    gsig_dtype_name(op->in.dtype));
    op->out.dtype = dtype_real(op->in.dtype);
    op->work = 2e-9 * op->in.channels;
    return GSIG_OK;
}

static gsig_status fm_plan(gsig_op *op, const void *params)
{
    fm_demod *f = (fm_demod *)op;
    const fm_params *p = params;
    TRY(plan_real_output(op, NULL));
    f->gain = p->deviation == GSIG_AUTO ? 1 : op->in.rate / (2 * M_PI * p->deviation);
    if (f->gain > 1e30)
        return FAIL(GSIG_ERROR_INVALID, "deviation is %g Hz, which is too small", p->deviation);
    f->skips_first = p->skips_first;
    op->out.length -= f->skips_first && op->in.length > 0;
    op->work = (dtype_is_double(op->in.dtype) ? 3e-8 : 4e-9) * op->in.channels;
    return GSIG_OK;
}

static gsig_status fm_start(gsig_op *op)
{
    return history_start(&((fm_demod *)op)->history, op->ctx, op->in.dtype, op->in.channels, 1);
}

static gsig_status fm_reset(gsig_op *op)
{
    ((fm_demod *)op)->history.held = 0;
    return GSIG_OK;
}

static gsig_status fm_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    fm_demod *f = (fm_demod *)op;
    const kernel_signal signal = block_signal(in, &op->in);
    const int64_t first = f->skips_first && !op->frames_in;
    const demod_job job = { .in = history_stream(&f->history, &signal, in->frames),
                            .out = block_signal(out, &op->out),
                            .first = first,
                            .count = in->frames - first,
                            .gain = f->gain };
    if (job.count)
        TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, radio)->fm(&job, op->ctx->queue)));
    out->frames = job.count;
    return history_push(&f->history, &signal, in->frames);
}

static void fm_destroy(gsig_op *op)
{
    history_destroy(&((fm_demod *)op)->history);
}

static const option fm_options[] = {
    OPTION(fm_params, deviation, .type = GSIG_OPTION_HZ, .allows_auto = true, .max = 1e15,
           .help = "The frequency that gives full scale, such as 75k for broadcasts; auto gives radians a sample"),
};

const op_class op_fm_demod = {
    .info = { .name = "fm_demod", .summary = "Give the frequency of complex samples; the result is real" },
    .options = fm_options,
    .n_options = COUNT(fm_options),
    .defaults = &(fm_params){ .struct_size = sizeof(fm_params), .deviation = GSIG_AUTO },
    .traits = GSIG_OP_DEMODULATES | GSIG_OP_CHANGES_UNIT,
    .size = sizeof(fm_demod),
    .plan = fm_plan,
    .start = fm_start,
    .reset = fm_reset,
    .process = fm_process,
    .destroy = fm_destroy,
};

gsig_status gsig_fm_demod(const gsig_array *x, double rate, const gsig_fm_demod_params *given, gsig_array **y)
{
    gsig_fm_demod_params p = GSIG_FM_DEMOD_PARAMS();
    *y = NULL;
    TRY(params_import(&p, given, "gsig_fm_demod_params"));
    return op_apply_class(&op_fm_demod, &(fm_params){ sizeof(fm_params), p.deviation, true }, x, p.axis, rate, y);
}

static gsig_status am_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const demod_job job = { .in = signal_alone(block_signal(in, &op->in), in->frames),
                            .out = block_signal(out, &op->out),
                            .count = in->frames };
    out->frames = in->frames;
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, radio)->am(&job, op->ctx->queue));
}

const op_class op_am_demod = {
    .info = { .name = "am_demod", .summary = "Give the magnitude of complex samples; the result is real" },
    .defaults = &(size_t){ sizeof(size_t) },
    .traits = GSIG_OP_DEMODULATES,
    .size = sizeof(gsig_op),
    .plan = plan_real_output,
    .process = am_process,
};

gsig_status gsig_am_demod(const gsig_array *x, const gsig_am_demod_params *given, gsig_array **y)
{
    gsig_am_demod_params p = GSIG_AM_DEMOD_PARAMS();
    *y = NULL;
    TRY(params_import(&p, given, "gsig_am_demod_params"));
    return op_apply_class(&op_am_demod, NULL, x, p.axis, 1, y);
}
