/* The FIR operator: the mode's range of the convolver's output. */
#include "signal/fir/fir.h"
#include "signal/fir/convolver.h"
#include "signal/fir/taps.h"

#include <inttypes.h>
#include <stdlib.h>

#define MIN_PARTITION 16

typedef struct fir {
    gsig_op op;
    fir_setup setup;
    double *taps; /* a host copy, unless the taps came on the device */
    convolver convolver;
    int64_t delay, tail; /* outputs that are dropped at the start, and frames of silence that follow the input */
} fir;

static gsig_status check(const gsig_fir_params *p, int channels)
{
    if (p->n_taps < 1 || p->n_taps > GSIG_MAX_TAPS)
        return FAIL(GSIG_ERROR_INVALID, "there are %" PRId64 " taps; the range is 1 to %d", p->n_taps, GSIG_MAX_TAPS);
    if (p->tap_channels != 1 && p->tap_channels != channels)
        return FAIL(GSIG_ERROR_INVALID,
                    "the taps have %d channels and the input %d; the taps need 1 channel, or as many as the input",
                    p->tap_channels, channels);
    if ((unsigned)p->mode > GSIG_MODE_CAUSAL || (unsigned)p->method > GSIG_METHOD_FFT)
        return FAIL(GSIG_ERROR_INVALID, "there is no such mode (%d) or method (%d)", p->mode, p->method);
    if (p->method == GSIG_METHOD_DIRECT && p->complex_taps)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "the direct method takes real taps");
    if (p->partition != GSIG_AUTO && p->partition < MIN_PARTITION)
        return FAIL(GSIG_ERROR_INVALID, "partition is %" PRId64 "; the least is %d", p->partition, MIN_PARTITION);
    return GSIG_OK;
}

static void choose_stretch(fir *f)
{
    const gsig_mode mode = f->setup.params.mode;
    const int64_t reach = f->setup.params.n_taps - 1, length = f->op.in.length;
    f->delay = mode == GSIG_MODE_SAME ? reach / 2 : mode == GSIG_MODE_VALID ? reach : 0;
    f->tail = mode == GSIG_MODE_SAME ? reach / 2 : mode == GSIG_MODE_FULL ? reach : 0;
    if (mode == GSIG_MODE_VALID && f->setup.on_array && length > 0 && length <= reach) {
        f->delay = length - 1;
        f->tail = reach + 1 - length;
    }
}

static gsig_status plan(gsig_op *op, const void *params)
{
    fir *f = (fir *)op;
    f->setup = *(const fir_setup *)params;
    const gsig_fir_params *p = &f->setup.params;
    TRY(check(p, op->in.channels));
    if (!f->setup.taps.data)
        TRY(taps_copy(p->taps, p->n_taps * p->tap_channels * (1 + p->complex_taps), "taps", &f->taps));
    choose_stretch(f);
    f->convolver = (convolver){ .n_taps = p->n_taps,
                                .partition = p->partition,
                                .method = p->method,
                                .once = f->setup.on_array,
                                .first = f->delay };

    op->out.dtype = dtype_floating(dtype_is_double(op->in.dtype) || dtype_is_double(f->setup.taps.dtype),
                                   dtype_is_complex(op->in.dtype) || p->complex_taps);
    op->out.length = op->in.length > 0 ? MAX(op->in.length + f->tail - f->delay, 0) : op->in.length;
    op->offset = p->mode == GSIG_MODE_VALID ? (double)f->delay / op->in.rate : 0;
    op->latency = p->mode == GSIG_MODE_SAME ? (double)f->delay / op->in.rate : 0;
    op->work = convolver_work(&f->convolver, &op->out);
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    fir *f = (fir *)op;
    const gsig_fir_params *p = &f->setup.params;
    if (f->taps)
        TRY(convolver_start_from_host(&f->convolver, op->ctx, f->taps, dtype_floating(true, p->complex_taps),
                                      p->tap_channels, &op->in, &op->out));
    else
        TRY(convolver_start(&f->convolver, op->ctx, f->setup.taps, f->setup.conjugate, &op->in, &op->out));
    op->efficient_block = convolver_efficient_block(&f->convolver);
    return GSIG_OK;
}

static gsig_status reset(gsig_op *op)
{
    convolver_reset(&((fir *)op)->convolver);
    return GSIG_OK;
}

static int64_t still_to_drop(const fir *f)
{
    return MAX(f->delay - f->convolver.position, 0);
}

static gsig_status advance(fir *f, const kernel_signal *in, int64_t frames, gsig_block *out)
{
    const int64_t skip = MIN(still_to_drop(f), frames);
    out->frames = frames - skip;
    return frames ? convolver_run(&f->convolver, in, frames, skip, block_signal(out, &f->op.out)) : GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const kernel_signal signal = block_signal(in, &op->in);
    return advance((fir *)op, &signal, in->frames, out);
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    fir *f = (fir *)op;
    const int64_t left = op->frames_in ? op->frames_in + f->tail - f->convolver.position : 0;
    return advance(f, NULL, MIN(left, still_to_drop(f) + out->capacity), out);
}

static gsig_status whole(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    convolver *c = &((fir *)op)->convolver;
    if (!out->capacity)
        return GSIG_OK;
    return convolver_run_once(c, block_signal(in, &op->in), in->frames, block_signal(out, &op->out), out->capacity);
}

static void respond(const gsig_op *op, tone *t)
{
    const fir *f = (const fir *)op;
    const gsig_fir_params *p = &f->setup.params;
    taps_respond(&(taps_view){ f->taps, p->n_taps, (int64_t)p->tap_channels * (1 + p->complex_taps), p->complex_taps,
                               op->in.rate, p->mode == GSIG_MODE_SAME ? (double)f->delay : 0 },
                 t);
}

static void destroy(gsig_op *op)
{
    convolver_destroy(&((fir *)op)->convolver);
    free(((fir *)op)->taps);
}

const op_class op_convolver = {
    .info = { .name = "fir" },
    .defaults = &(fir_setup){ .struct_size = sizeof(fir_setup) },
    .size = sizeof(fir),
    .plan = plan,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .whole = whole,
    .respond = respond,
    .destroy = destroy,
};

gsig_status gsig_fir_create(gsig_context *ctx, const gsig_fir_params *params, const gsig_format *input, gsig_op **op)
{
    fir_setup setup = { .struct_size = sizeof(setup), .params = GSIG_FIR_PARAMS() };
    *op = NULL;
    TRY(params_import(&setup.params, params, "gsig_fir_params"));
    return op_create(ctx, &op_convolver, &setup, input, op);
}
