/* The operator channelize. kernels/radio/channelizer.h has the arithmetic. */
#include "kernels/radio/channelizer.h"
#include "signal/fir/taps.h"
#include "signal/op/history.h"
#include "signal/radio/radio.h"

#include <gpusig/design_fir.h>
#include <gpusig/fir.h>

#include <inttypes.h>
#include <math.h>

#define MIN_EXPECTED 64 /* frames of output, however short the stream claims to be */

typedef struct channelizer {
    gsig_op op;
    channelizer_bank bank;
    double *taps; /* the taps as given */
    int64_t n_taps;

    kernel_signal device_taps;
    const kernel_fft *fft;
    void *scratch;
    history history;
} channelizer;

static gsig_status design_taps(channelizer *c, const gsig_channelize_poly_params *p)
{
    if (p->n_taps || p->complex_taps)
        return FAIL(GSIG_ERROR_INVALID, "taps is NULL, but n_taps or complex_taps is set");
    c->n_taps = p->channels * p->taps_per_channel;
    if (c->n_taps > GSIG_MAX_TAPS)
        return FAIL(GSIG_ERROR_INVALID, "taps_per_channel makes %" PRId64 " taps; the most is %d", c->n_taps,
                    GSIG_MAX_TAPS);
    c->taps = malloc((size_t)c->n_taps * sizeof(double));
    if (!c->taps)
        return fail_memory();
    const double cutoff = fmin(1 / (double)p->channels, nextafter(1, 0));
    return gsig_firwin(&GSIG_FIRWIN_PARAMS(.cutoffs = &cutoff, .window = p->window), c->n_taps, c->taps);
}

static gsig_status take_taps(channelizer *c, const gsig_channelize_poly_params *p)
{
    if (p->n_taps < 1 || p->n_taps > GSIG_MAX_TAPS)
        return FAIL(GSIG_ERROR_INVALID, "n_taps is %" PRId64 "; the range is 1 to %d", p->n_taps, GSIG_MAX_TAPS);
    c->n_taps = p->n_taps;
    return taps_copy(p->taps, p->n_taps * (1 + p->complex_taps), "taps", &c->taps);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    channelizer *c = (channelizer *)op;
    const gsig_channelize_poly_params *p = params;
    const int64_t hop = p->decimate == GSIG_AUTO ? p->channels : p->decimate, channels = p->channels * op->in.channels;
    if (hop > p->channels)
        return FAIL(GSIG_ERROR_INVALID, "decimate is %" PRId64 "; the most is the number of channels, %" PRId64, hop,
                    p->channels);
    if (channels > GSIG_MAX_CHANNELS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "the output would have %" PRId64 " channels; the most is %d", channels,
                    GSIG_MAX_CHANNELS);
    TRY(p->taps ? take_taps(c, p) : design_taps(c, p));
    c->bank = (channelizer_bank){ (int)p->channels, (int)hop, div_up(c->n_taps, p->channels), p->complex_taps };

    op->out.dtype = dtype_floating(dtype_is_double(op->in.dtype), true);
    op->out.channels = (int)channels;
    op->out.rate /= (double)hop;
    op->out.length = op->in.length > 0 ? op->in.length / hop : op->in.length;
    op->offset = (double)(hop - 1) / op->in.rate;
    op->work = (4e-9 + 2e-10 * (double)c->bank.rows) * (double)channels / (double)hop;
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    return div_up(frames, ((const channelizer *)op)->bank.hop);
}

/* The kernels take the oldest sample's tap first, after the zeros that fill their rows. */
static gsig_status upload_taps(channelizer *c)
{
    const int parts = 1 + c->bank.complex_taps;
    const int64_t length = c->bank.rows * c->bank.bands;
    TRY(signal_alloc(c->op.ctx, dtype_real(c->op.out.dtype), parts, length, &c->device_taps));
    double *reversed = calloc((size_t)(parts * length), sizeof(double));
    if (!reversed)
        return fail_memory();
    for (int part = 0; part < parts; part++)
        for (int64_t j = 0; j < c->n_taps; j++)
            reversed[(part + 1) * length - 1 - j] = c->taps[j * parts + part];
    const gsig_status status = signal_upload(c->op.ctx, c->device_taps, reversed, length);
    free(reversed);
    return status;
}

static gsig_status start(gsig_op *op)
{
    channelizer *c = (channelizer *)op;
    const int64_t expected = op->out.length == GSIG_UNKNOWN ? INT64_MAX : MAX(op->out.length, MIN_EXPECTED);
    const channelizer_needs needs =
        CONTEXT_KERNELS(op->ctx, channelizer)->needs(&c->bank, &op->in, expected, op->ctx->queue);
    c->bank.rows = needs.rows;
    TRY(upload_taps(c));
    if (needs.batch) {
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, needs.scratch, &c->scratch));
        TRY(op->ctx->backend->zero(op->ctx->queue, c->scratch, needs.scratch)); /* an FFT plan also reads idle rows */
        TRY(fft_acquire(op->ctx, &(fft_shape){ op->out.dtype, c->bank.bands, .batch = needs.batch }, &c->fft));
    }
    return history_start(&c->history, op->ctx, op->in.dtype, op->in.channels, c->n_taps);
}

static gsig_status reset(gsig_op *op)
{
    ((channelizer *)op)->history.held = 0;
    return GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    channelizer *c = (channelizer *)op;
    const kernel_signal signal = block_signal(in, &op->in);
    const int64_t end = (op->frames_out + 1) * c->bank.hop; /* the end of the next output's window, in the stream */
    const channelizer_job job = { .bank = c->bank,
                                  .taps = c->device_taps.data,
                                  .fft = c->fft,
                                  .scratch = c->scratch,
                                  .in = history_stream(&c->history, &signal, in->frames),
                                  .out = block_signal(out, &op->out),
                                  .first = end - op->frames_in - c->bank.rows * c->bank.bands,
                                  .count = (op->frames_in + in->frames) / c->bank.hop - op->frames_out,
                                  .rotation = (int)((end + 1) % c->bank.bands) };
    if (job.count)
        TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, channelizer)->run(&job, op->ctx->queue)));
    out->frames = job.count;
    return history_push(&c->history, &signal, in->frames);
}

static void destroy(gsig_op *op)
{
    channelizer *c = (channelizer *)op;
    history_destroy(&c->history);
    if (c->fft)
        fft_release(op->ctx, c->fft);
    memory_free(op->ctx, MEMORY_DEVICE, c->scratch);
    memory_free(op->ctx, MEMORY_DEVICE, c->device_taps.data);
    free(c->taps);
}

static const option options[] = {
    OPTION(gsig_channelize_poly_params, channels, .type = GSIG_OPTION_INT, .required = true, .min = 1,
           .max = GSIG_MAX_CHANNELS, .help = "How many each channel becomes; the first is centred on 0 Hz"),
    OPTION(gsig_channelize_poly_params, decimate, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1,
           .max = GSIG_MAX_CHANNELS,
           .help = "Frames in for each frame out; auto is the channels, and fewer oversample"),
    OPTION(gsig_channelize_poly_params, taps_per_channel, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_MAX_TAPS,
           .help = "More give steeper edges, and a longer delay"),
    OPTION(gsig_channelize_poly_params, window, .type = GSIG_OPTION_TEXT, .help = "The filter's window"),
};

const op_class op_channelize = {
    .info = { .name = "channelize", .summary = "Split the band into equal channels, each complex and at a lower rate" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(gsig_channelize_poly_params){ GSIG_CHANNELIZE_POLY_DEFAULTS },
    .traits = GSIG_OP_CHANGES_RATE | GSIG_OP_CHANGES_CHANNELS,
    .size = sizeof(channelizer),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .destroy = destroy,
};

gsig_status gsig_channelize_poly_create(gsig_context *ctx, const gsig_channelize_poly_params *params,
                                        const gsig_format *input, gsig_op **op)
{
    return op_create(ctx, &op_channelize, params, input, op);
}

/* In memory the result is (other axes, channels, time), whatever the input's layout. */
static gsig_status run_once(gsig_op *op, const array_block *in, int axis, gsig_array **y)
{
    const strided *x = &in->array->view; /* time is last */
    const int last = x->ndim;
    int64_t shape[GSIG_MAX_DIMS];
    int order[GSIG_MAX_DIMS];
    for (int d = 0; d < last - 1; d++) {
        shape[d] = x->shape[d];
        order[d < axis ? d : d + 2] = d;
    }
    shape[order[axis] = last - 1] = ((const channelizer *)op)->bank.bands;
    shape[order[axis + 1] = last] = op->out.length;

    gsig_array *dense;
    TRY(gsig_array_empty(op->ctx, op->out.dtype, last + 1, shape, &dense));
    op->out.layout = GSIG_PLANAR;
    TRY(op_feed(op, &in->block, &GSIG_BLOCK(.data = dense->view.data, .capacity = shape[last], .pitch = shape[last])));
    return gsig_array_transpose(dense, order, y);
}

static gsig_status channelize_array(const gsig_array *x, const gsig_channelize_poly_params *given, gsig_array **y)
{
    gsig_channelize_poly_params p = GSIG_CHANNELIZE_POLY_PARAMS();
    TRY(params_import(&p, given, "gsig_channelize_poly_params"));
    TRY(array_axis(x, &p.axis));
    if (x->view.ndim == GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "channelize: x has %d axes, so there is no room for one more",
                    GSIG_MAX_DIMS);

    array_block in;
    gsig_op *op;
    TRY(array_as_block(x, p.axis, 1, &in));
    TRY(op_create(x->ctx, &op_channelize, &p, &in.format, &op));
    const gsig_status status = run_once(op, &in, p.axis, y);
    gsig_op_destroy(op);
    return status;
}

gsig_status gsig_channelize_poly(const gsig_array *x, const gsig_channelize_poly_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, channelize_array(x, params, y), y);
}
