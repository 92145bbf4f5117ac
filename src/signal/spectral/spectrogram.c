/* The spectrogram: one spectrum for each whole window. */
#include "core/format.h"
#include "signal/spectral/segments.h"
#include "signal/spectral/unwrap.h"

typedef struct spectrogram {
    gsig_op op;
    stft stft;
    gsig_block *out; /* the output of the call in progress */
} spectrogram;

static gsig_status plan(gsig_op *op, const void *given)
{
    const gsig_spectrogram_params *params = given;
    stft *s = &((spectrogram *)op)->stft;
    if ((unsigned)params->mode > GSIG_SPECTROGRAM_PHASE)
        return FAIL(GSIG_ERROR_INVALID, "mode cannot be %d", params->mode);
    if (params->mode && (params->units == GSIG_UNITS_DB || params->scaling == GSIG_SCALING_FULLSCALE))
        return FAIL(GSIG_ERROR_INVALID, "decibels and full scale need mode to be PSD");
    TRY(stft_plan(s, params, &op->in));

    const stft_shape *shape = &s->job.shape;
    op->out.dtype = dtype_floating(dtype_is_double(shape->dtype), shape->values == STFT_COMPLEX);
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

gsig_status gsig_spectrogram_create(gsig_context *ctx, const gsig_spectrogram_params *given, const gsig_format *input,
                                    gsig_op **op)
{
    gsig_spectrogram_params params = GSIG_SPECTROGRAM_PARAMS();
    gsig_format in;
    *op = NULL;
    TRY(params_import(&params, given, "gsig_spectrogram_params"));
    if (params.mode > GSIG_SPECTROGRAM_COMPLEX ||
        (!params.onesided && !format_import(&in, input) && !dtype_is_complex(in.dtype)))
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "spectrogram: in a stream, mode is PSD or complex, and real input is onesided");
    return op_create(ctx, &op_spectrogram, &params, input, op);
}

static gsig_status apply_mode(const gsig_spectrogram_params *p, gsig_array **spectra)
{
    gsig_array *rows;
    if (p->mode != GSIG_SPECTROGRAM_ANGLE && p->mode != GSIG_SPECTROGRAM_PHASE)
        return GSIG_OK;
    TRY(gsig_array_moveaxis(*spectra, p->axis, -1, &rows));
    TRY(gsig_angle(rows, NULL, &rows));
    if (p->mode == GSIG_SPECTROGRAM_PHASE)
        TRY(unwrap(rows));
    return gsig_array_moveaxis(rows, -1, p->axis, spectra);
}

static gsig_status run_once(fourier_call *call, const gsig_array *x, const gsig_spectrogram_params *given)
{
    gsig_spectrogram_params p = GSIG_SPECTROGRAM_PARAMS();
    array_block in;
    TRY(params_import(&p, given, "gsig_spectrogram_params"));
    TRY(array_axis(x, &p.axis));
    TRY(fourier_check_room(x));
    TRY(array_as_block(x, p.axis, call->rate, &in));
    TRY(op_create(x->ctx, &op_spectrogram, &p, &in.format, call->ops));
    TRY(fourier_short_time(call, &((spectrogram *)call->ops[0])->stft, &in, p.axis, p.onesided));
    return apply_mode(&p, &call->result);
}

gsig_status gsig_spectrogram_with_axes(const gsig_array *x, double rate, const gsig_spectrogram_params *params,
                                       gsig_array **result, gsig_array **freqs, gsig_array **times)
{
    fourier_call call = fourier_begin("spectrogram", x, rate);
    return fourier_end(&call, run_once(&call, x, params), result, freqs, times);
}

gsig_status gsig_spectrogram(const gsig_array *x, double rate, const gsig_spectrogram_params *params,
                             gsig_array **result)
{
    return gsig_spectrogram_with_axes(x, rate, params, result, NULL, NULL);
}
