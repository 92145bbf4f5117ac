/* The operator shift. Its phase is a 128-bit fraction of a turn, which wraps exactly, so it never drifts. */
#include "kernels/radio/radio.h"
#include "signal/op/op.h"

#include <gpusig/radio.h>

#include <math.h>

#define MAX_RUN ((int64_t)1 << 26) /* frames, over which a kernel's 64 bits of the step lose 2^-39 of a turn */

typedef unsigned __int128 turns;

typedef struct shift_params {
    size_t struct_size;
    double freq;
} shift_params;

typedef struct shift {
    gsig_op op;
    double freq;
    turns step;
} shift;

/* freq / rate by long division, each step of which is exact. */
static turns step_of(double freq, double rate)
{
    turns step = 0;
    double rest = fabs(freq);
    for (int bit = 0; bit < 128; bit++) {
        const bool set = rest >= rate / 2;
        step = step << 1 | set;
        rest = 2 * (set ? rest - rate / 2 : rest);
    }
    return freq < 0 ? -step : step;
}

static uint64_t top_half(turns t)
{
    return (uint64_t)((t + ((turns)1 << 63)) >> 64);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    shift *s = (shift *)op;
    s->freq = ((const shift_params *)params)->freq;
    if (fabs(s->freq) > op->in.rate / 2)
        return FAIL(GSIG_ERROR_INVALID, "%.15g Hz is past the Nyquist frequency, %.15g Hz", s->freq, op->in.rate / 2);
    s->step = step_of(s->freq, op->in.rate);
    op->out.dtype = dtype_floating(dtype_is_double(op->in.dtype), true);
    op->work = 1e-9 + 2e-9 * op->in.channels;
    return GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const turns step = ((const shift *)op)->step;
    for (int64_t done = 0; done < in->frames; done += MAX_RUN) {
        const shift_job job = { .in = signal_from(block_signal(in, &op->in), done),
                                .out = signal_from(block_signal(out, &op->out), done),
                                .count = MIN(in->frames - done, MAX_RUN),
                                .phase = top_half((turns)(op->frames_in + done) * step),
                                .step = top_half(step) };
        TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, radio)->shift(&job, op->ctx->queue)));
    }
    out->frames = in->frames;
    return GSIG_OK;
}

static void respond(const gsig_op *op, tone *t)
{
    t->hz += ((const shift *)op)->freq;
}

static const option options[] = {
    OPTION(shift_params, freq, .type = GSIG_OPTION_HZ, .required = true, .min = -1e15, .max = 1e15,
           .help = "What to add to every frequency"),
};

static void effects(const void *params, op_effects *e)
{
    e->shift = ((const shift_params *)params)->freq;
}

const op_class op_shift = {
    .info = { .name = "shift", .summary = "Move every frequency up or down; the result is complex" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(shift_params){ sizeof(shift_params), NAN },
    .effects = effects,
    .size = sizeof(shift),
    .plan = plan,
    .process = process,
    .respond = respond,
};

gsig_status gsig_freq_shift(const gsig_array *x, double rate, const gsig_freq_shift_params *given, gsig_array **y)
{
    gsig_freq_shift_params p = GSIG_FREQ_SHIFT_PARAMS();
    *y = NULL;
    TRY(params_import(&p, given, "gsig_freq_shift_params"));
    if (!isfinite(p.freq))
        return FAIL(GSIG_ERROR_INVALID, "freq_shift: freq is %g", p.freq);
    if (!(rate > 0) || !isfinite(rate))
        return FAIL(GSIG_ERROR_INVALID, "freq_shift: the rate must be above 0, not %g", rate);
    return op_apply_class(&op_shift, &(shift_params){ sizeof(shift_params), -remainder(p.freq, rate) }, x, p.axis, rate,
                          y);
}
