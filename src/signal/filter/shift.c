/* The operator shift. Its phase is a 64-bit fraction of a turn, which wraps exactly, so it never drifts. */
#include "kernels/samples.h"
#include "signal/op.h"

#include <math.h>

typedef struct shift_params {
    size_t struct_size;
    double freq;
} shift_params;

typedef struct shift {
    gsig_op op;
    double freq;
    uint64_t step;
} shift;

static gsig_status plan(gsig_op *op, const void *params)
{
    shift *s = (shift *)op;
    s->freq = ((const shift_params *)params)->freq;
    if (fabs(s->freq) > op->in.rate / 2)
        return FAIL(GSIG_ERROR_INVALID, "%.15g Hz is past the Nyquist frequency, %.15g Hz", s->freq, op->in.rate / 2);
    const uint64_t step = (uint64_t)roundl(ldexpl((long double)fabs(s->freq) / op->in.rate, 64));
    s->step = s->freq < 0 ? -step : step;
    op->out.dtype = dtype_floating(dtype_is_double(op->in.dtype), true);
    op->work = 1e-9 + 2e-9 * op->in.channels;
    return GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const uint64_t step = ((const shift *)op)->step;
    const shift_job job = { block_signal(in, &op->in), block_signal(out, &op->out), in->frames,
                            (uint64_t)op->frames_in * step, step };
    out->frames = in->frames;
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, samples)->shift(&job, op->ctx->queue));
}

static void respond(const gsig_op *op, tone *t)
{
    t->hz += ((const shift *)op)->freq;
}

static const option options[] = {
    OPTION(shift_params, freq, .type = GSIG_OPTION_HZ, .required = true, .min = -1e15, .max = 1e15,
           .help = "What to add to every frequency"),
};

const op_class op_shift = {
    .info = { .name = "shift", .summary = "Move every frequency up or down; the result is complex" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(shift_params){ sizeof(shift_params), NAN },
    .size = sizeof(shift),
    .plan = plan,
    .process = process,
    .respond = respond,
};
