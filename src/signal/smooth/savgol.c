/* The Savitzky-Golay filter. A convolver makes all but half a window at each end, and those ends are made separately,
 * in double: the head once there is a whole window, and the tail in the drain. */
#include "signal/smooth/savgol.h"
#include "kernels/filter/neighbours.h"
#include "signal/fir/convolver.h"
#include "signal/fir/taps.h"
#include "signal/smooth/operators.h"

#include <gpusig/array_arrange.h>

#include <inttypes.h>
#include <math.h>

typedef struct savgol {
    gsig_op op;
    gsig_savgol_params p;
    int64_t half;
    double *taps; /* on the host */
    convolver convolver;
    history recent; /* the latest window of input */

    /* On the device. For GSIG_PAD_NONE, savgol_fitting(), then savgol_evaluating() for each place in the window.
     * Otherwise the taps, oldest first, and then cval. */
    double *weights;
    kernel_signal samples, terms, ends; /* an end's input, its polynomial and its output */
    int64_t tail;                       /* frames in `ends`, while draining */
} savgol;

static gsig_status check_length(const savgol *s, int64_t frames)
{
    if (s->p.mode != GSIG_PAD_NONE || frames <= 0 || frames >= s->p.window_length)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID,
                "window_length is %" PRId64 ", and mode interp needs that many frames, not %" PRId64,
                s->p.window_length, frames);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    savgol *s = (savgol *)op;
    s->p = *(const gsig_savgol_params *)params;
    s->p.delta = isnan(s->p.delta) ? 1 / op->in.rate : s->p.delta;
    TRY(savgol_check(&s->p));
    TRY(check_length(s, op->in.length));
    s->half = s->p.window_length / 2;
    s->taps = malloc((size_t)s->p.window_length * sizeof(double));
    TRY(s->taps ? gsig_savgol_coeffs(&s->p, GSIG_AUTO, s->taps) : fail_memory());
    s->convolver = (convolver){ .n_taps = s->p.window_length, .partition = GSIG_AUTO, .method = GSIG_METHOD_AUTO };
    op->out.dtype = dtype_of_results(op->in.dtype);
    op->latency = (double)(s->p.window_length - 1) / op->in.rate;
    op->work = convolver_work(&s->convolver, &op->out);
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    return frames + MIN(((const savgol *)op)->half, INT64_MAX - frames);
}

static gsig_status upload_weights(savgol *s)
{
    const int64_t length = s->p.window_length, terms = s->p.polyorder + 1;
    const size_t size = (size_t)(s->p.mode == GSIG_PAD_NONE ? 2 * terms * length : length + 1) * sizeof(double);
    double *weights = malloc(size);
    if (!weights)
        return fail_memory();
    if (s->p.mode == GSIG_PAD_NONE) {
        savgol_fitting(&s->p, weights);
        for (int64_t i = 0; i < length; i++)
            savgol_evaluating(&s->p, (double)i, weights + (length + i) * terms);
    } else {
        for (int64_t i = 0; i < length; i++)
            weights[i] = s->taps[length - 1 - i];
        weights[length] = s->p.cval;
    }
    void *memory = NULL;
    const gsig_status status = memory_from_host(s->op.ctx, weights, size, &memory);
    s->weights = memory;
    free(weights);
    return status;
}

static gsig_status start(gsig_op *op)
{
    savgol *s = (savgol *)op;
    const gsig_dtype wide = dtype_floating(true, dtype_is_complex(op->in.dtype));
    const int64_t length = s->p.window_length;
    TRY(convolver_start_from_host(&s->convolver, op->ctx, s->taps, GSIG_FLOAT64, 1, &op->in, &op->out));
    op->efficient_block = convolver_efficient_block(&s->convolver);
    TRY(history_start(&s->recent, op->ctx, op->in.dtype, op->in.channels, length));
    TRY(signal_alloc(op->ctx, wide, op->in.channels, 2 * length, &s->samples));
    TRY(signal_alloc(op->ctx, wide, op->in.channels, s->p.polyorder + 1, &s->terms));
    TRY(signal_alloc(op->ctx, wide, op->in.channels, length, &s->ends));
    return upload_weights(s);
}

static gsig_status reset(gsig_op *op)
{
    savgol *s = (savgol *)op;
    convolver_reset(&s->convolver);
    s->recent.held = 0;
    return GSIG_OK;
}

static gsig_status weigh(const savgol *s, const weigh_job *job)
{
    return context_check(s->op.ctx, CONTEXT_KERNELS(s->op.ctx, neighbours)->weigh(job, s->op.ctx->queue));
}

/* Evaluates the polynomial of the window at whichever end of the stream the frames lie. */
static gsig_status fit_end(const savgol *s, const kernel_stream *in, int64_t first, int64_t count)
{
    const int64_t length = s->p.window_length, terms = s->p.polyorder + 1;
    const int64_t window = first == in->begin ? first : in->end - length;
    TRY(signal_convert(s->op.ctx,
                       &(convert_job){ .in = *in, .out = s->samples, .first = window, .count = length, .gain = 1 }));
    TRY(weigh(s, &(weigh_job){ s->samples, s->terms, s->weights, terms, length, .weight_step = length }));
    const double *evaluating = s->weights + (length + first - window) * terms;
    return weigh(s, &(weigh_job){ s->terms, s->ends, evaluating, count, terms, .weight_step = terms });
}

static gsig_status pad_end(const savgol *s, const kernel_stream *in, int64_t first, int64_t count)
{
    gsig_context *ctx = s->op.ctx;
    const int64_t length = s->p.window_length, oldest = first - (length - 1) / 2, span = count + length - 1;
    TRY(signal_convert(
        ctx,
        &(convert_job){ .in = *in, .out = s->samples, .first = oldest, .count = span, .gain = 1, .pad = s->p.mode }));
    if (s->p.mode == GSIG_PAD_ZERO) {
        const kernel_signal cval = { .data = s->weights + length, .dtype = GSIG_FLOAT64, .channels = s->ends.channels };
        const int64_t past = MIN(in->end - oldest, span);
        TRY(signal_copy(ctx, s->samples, cval, MAX(in->begin - oldest, 0)));
        TRY(signal_copy(ctx, signal_from(s->samples, past), cval, span - past));
    }
    return weigh(s, &(weigh_job){ s->samples, s->ends, s->weights, count, length, .in_step = 1 });
}

/* Leaves the output for `count` frames from `first` in s->ends. */
static gsig_status make_end(const savgol *s, const kernel_stream *in, int64_t first, int64_t count)
{
    return count ? (s->p.mode == GSIG_PAD_NONE ? fit_end : pad_end)(s, in, first, count) : GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    savgol *s = (savgol *)op;
    const kernel_signal from = block_signal(in, &op->in), to = block_signal(out, &op->out);
    const int64_t missing = s->p.window_length - op->frames_in;
    const int64_t head = missing > 0 && missing <= in->frames ? s->half : 0;
    const int64_t skip = MIN(MAX(2 * s->half - op->frames_in, 0), in->frames);
    const kernel_stream stream = history_stream(&s->recent, &from, in->frames);
    TRY(make_end(s, &stream, stream.begin, head));
    TRY(signal_copy(op->ctx, to, s->ends, head));
    TRY(convolver_run(&s->convolver, &from, in->frames, skip, signal_from(to, head)));
    out->frames = head + in->frames - skip;
    return history_push(&s->recent, &from, in->frames);
}

/* A stream that is shorter than a window is all tail. */
static gsig_status drain(gsig_op *op, gsig_block *out)
{
    savgol *s = (savgol *)op;
    const int64_t left = op->frames_in - op->frames_out;
    if (!op->draining) {
        const kernel_stream stream = history_stream(&s->recent, NULL, 0);
        if (check_length(s, op->frames_in))
            return FAIL(GSIG_ERROR_INVALID, "savgol: %s", gsig_last_error());
        TRY(make_end(s, &stream, -left, left));
        s->tail = left;
    }
    out->frames = MIN(left, out->capacity);
    return signal_copy(op->ctx, block_signal(out, &op->out), signal_from(s->ends, s->tail - left), out->frames);
}

static void respond(const gsig_op *op, tone *t)
{
    const savgol *s = (const savgol *)op;
    taps_respond(&(taps_view){ s->taps, s->p.window_length, 1, false, op->in.rate, (double)s->half }, t);
}

static void destroy(gsig_op *op)
{
    savgol *s = (savgol *)op;
    void *const memory[] = { s->weights, s->samples.data, s->terms.data, s->ends.data };
    for (int i = 0; i < COUNT(memory); i++)
        memory_free(op->ctx, MEMORY_DEVICE, memory[i]);
    history_destroy(&s->recent);
    convolver_destroy(&s->convolver);
    free(s->taps);
}

static const char *const modes[] = { "interp", "mirror", "nearest", "constant", NULL };
static const int mode_values[] = { GSIG_PAD_NONE, GSIG_PAD_EVEN, GSIG_PAD_EDGE, GSIG_PAD_ZERO };

static const option options[] = {
    OPTION(gsig_savgol_params, window_length, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_MAX_NEIGHBOURS,
           .help = "Samples in the window"),
    OPTION(gsig_savgol_params, polyorder, .type = GSIG_OPTION_INT, .max = GSIG_MAX_POLYORDER,
           .help = "The polynomial's order; less than the window's length"),
    OPTION(gsig_savgol_params, deriv, .type = GSIG_OPTION_INT, .max = GSIG_MAX_NEIGHBOURS,
           .help = "The derivative to give"),
    OPTION(gsig_savgol_params, delta, .type = GSIG_OPTION_REAL, .allows_auto = true, .min = -1e300, .max = 1e300,
           .help = "The step from one sample to the next, for a derivative; auto is in seconds"),
    OPTION_AMONG(gsig_savgol_params, mode, mode_values, .choices = modes,
                 .help = "At the ends: the outermost window's polynomial, or how the signal is extended"),
    OPTION(gsig_savgol_params, cval, .type = GSIG_OPTION_REAL, .min = -1e300, .max = 1e300,
           .help = "The value past the ends, for mode=constant"),
};

static void effects(const void *params, op_effects *e)
{
    const gsig_savgol_params *p = params;
    if (isnan(p->delta))
        e->derivative = (int)p->deriv;
    else if (p->deriv)
        e->traits |= GSIG_OP_CHANGES_UNIT; /* nothing says what the step is measured in */
}

const op_class op_savgol = {
    .info = { .name = "savgol", .summary = "Smooth or differentiate by fitting polynomials (Savitzky-Golay)" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_SAVGOL_PARAMS(.delta = NAN),
    .effects = effects,
    .size = sizeof(savgol),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .respond = respond,
    .destroy = destroy,
};

gsig_status gsig_savgol_create(gsig_context *ctx, const gsig_savgol_params *params, const gsig_format *input,
                               gsig_op **op)
{
    return op_create(ctx, &op_savgol, params ? params : &GSIG_SAVGOL_PARAMS(), input, op);
}

/* A stream cannot wrap around, so for GSIG_PAD_WRAP the array is extended first. */
static gsig_status filter(const gsig_array *x, const gsig_savgol_params *params, gsig_array **y)
{
    gsig_savgol_params p = GSIG_SAVGOL_PARAMS();
    TRY(params_import(&p, params, "gsig_savgol_params"));
    TRY(array_axis(x, &p.axis));
    if (isnan(p.delta))
        return FAIL(GSIG_ERROR_INVALID, "savgol: delta cannot be NaN, since an array has no rate");
    const bool wrap = p.mode == GSIG_PAD_WRAP;
    p.mode = wrap ? GSIG_PAD_EDGE : p.mode;
    if (!wrap || !gsig_array_size(x) || savgol_check(&p))
        return op_apply_class(&op_savgol, &p, x, p.axis, 1, y);

    gsig_array *wider;
    TRY(gsig_array_pad(x, p.axis, p.window_length / 2, p.window_length / 2, GSIG_PAD_WRAP, &wider));
    TRY(op_apply_class(&op_savgol, &p, wider, p.axis, 1, &wider));
    return gsig_array_slice(wider, p.axis, p.window_length / 2, x->view.shape[p.axis], 1, y);
}

gsig_status gsig_savgol_filter(const gsig_array *x, const gsig_savgol_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, filter(x, params, y), y);
}
