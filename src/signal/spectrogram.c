/* The spectrogram: one power spectrum for each whole window. */
#include "signal/op.h"
#include "signal/stft.h"

typedef struct spectrogram {
    gsig_op op;
    stft stft;
    gsig_block *out; /* of the call in progress */
} spectrogram;

static gsig_status plan(gsig_op *op, const void *params)
{
    stft *s = &((spectrogram *)op)->stft;
    TRY(stft_plan(s, params, &op->in));

    const stft_shape *shape = &s->job.shape;
    op->out.dtype = dtype_is_double(shape->dtype) ? GSIG_FLOAT64 : GSIG_FLOAT32;
    op->out.layout = GSIG_INTERLEAVED;
    op->out.rate = op->in.rate / (double)shape->hop;
    op->out.bins = shape->bins;
    op->out.length = op->in.length == GSIG_UNKNOWN ? GSIG_UNKNOWN : framer_windows(&s->framer, op->in.length);
    op->offset = op->latency = (double)shape->nperseg / 2 / op->in.rate;
    op->work = stft_work(s, &op->in);
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    return div_up(frames, ((const spectrogram *)op)->stft.framer.hop);
}

static gsig_status start(gsig_op *op)
{
    return stft_start(&((spectrogram *)op)->stft, op->ctx, &op->in);
}

static gsig_status reset(gsig_op *op)
{
    framer_reset(&((spectrogram *)op)->stft.framer);
    return GSIG_OK;
}

static gsig_status take_windows(void *user, const kernel_signal *in, int64_t count)
{
    spectrogram *s = user;
    void *rows = (char *)s->out->data + (size_t)s->out->frames * gsig_format_frame_size(&s->op.out);
    s->out->frames += count;
    return stft_run(&s->stft, in, count, rows);
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    spectrogram *s = (spectrogram *)op;
    const kernel_signal signal = block_signal(in, &op->in);
    s->out = out;
    return framer_push(&s->stft.framer, &signal, in->frames, take_windows, s);
}

static void destroy(gsig_op *op)
{
    stft_destroy(&((spectrogram *)op)->stft);
}

static const option options[] = { STFT_OPTIONS(gsig_spectrogram_params) };

const op_class op_spectrogram = {
    .info = { .name = "spectrogram",
              .summary = "Power spectra of overlapping windows",
              .input = GSIG_MEDIA_SAMPLES,
              .output = GSIG_MEDIA_SPECTRA },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_SPECTROGRAM_PARAMS(),
    .size = sizeof(spectrogram),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .destroy = destroy,
};

gsig_status gsig_spectrogram_create(gsig_context *ctx, const gsig_spectrogram_params *params, const gsig_format *input,
                                    gsig_op **op)
{
    return op_create(ctx, &op_spectrogram, params, input, op);
}

/* Runs `op` into a new array of (windows, the other axes, bins), and views that in SciPy's order. */
static gsig_status run_once(gsig_op *op, const array_block *in, int axis, gsig_array **result)
{
    const strided *x = &in->array->view; /* time is last */
    int64_t shape[GSIG_MAX_DIMS] = { op->out.length };
    int order[GSIG_MAX_DIMS];
    for (int d = 0; d < x->ndim; d++) {
        shape[d + 1] = d < x->ndim - 1 ? x->shape[d] : op->out.bins;
        order[d] = d == axis ? x->ndim : d + (d < axis);
    }
    order[x->ndim] = 0;

    gsig_array *spectra;
    TRY(gsig_array_empty(op->ctx, op->out.dtype, x->ndim + 1, shape, &spectra));
    /* From rest, a block gives exactly out.length frames, though max_output() allows for more. */
    gsig_block out = GSIG_BLOCK(.data = spectra->view.data, .capacity = op->out.length);
    gsig_status status = gsig_array_size(spectra) ? op_feed(op, &in->block, &out) : GSIG_OK;
    status = status ? status : gsig_array_transpose(spectra, order, result);
    gsig_array_destroy(spectra);
    return status;
}

gsig_status gsig_spectrogram(const gsig_array *x, double rate, const gsig_spectrogram_params *given,
                             gsig_array **result)
{
    gsig_spectrogram_params params = GSIG_SPECTROGRAM_PARAMS();
    array_block in;
    *result = NULL;
    TRY(params_import(&params, given, "gsig_spectrogram_params"));
    TRY(array_axis(x, &params.axis));
    if (x->view.ndim == GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "spectrogram: the result would have over %d dimensions", GSIG_MAX_DIMS);
    TRY(array_as_block(x, params.axis, rate, &in));

    gsig_op *op;
    gsig_status status = gsig_spectrogram_create(x->ctx, &params, &in.format, &op);
    status = status ? status : run_once(op, &in, params.axis, result);
    gsig_op_destroy(op);
    gsig_array_destroy(in.array);
    return status;
}
