/* The short-time Fourier transform: one complex spectrum for each window. */
#include "signal/spectral/segments.h"

typedef struct transform {
    gsig_op op;
    stft stft;
    int64_t margin; /* zeros at each end */
    bool padded;
    gsig_block *out; /* the output of the call in progress */
} transform;

/* The windows in a whole stream of `length` samples. */
static int64_t count_windows(const transform *t, int64_t length)
{
    const framer *f = &t->stft.framer;
    const int64_t beyond = length - (f->size - 2 * t->margin); /* samples beyond the first window */
    if (!length)
        return 0;
    if (!t->padded)
        return beyond < 0 ? 0 : beyond / f->hop + 1;
    /* With a hop longer than a window, SciPy may add too few zeros to make another. */
    const int64_t lacking = (f->hop - MAX(beyond, 0) % f->hop) % f->hop;
    return MAX(beyond, 0) / f->hop + 1 + (lacking && lacking < f->size);
}

static gsig_status plan(gsig_op *op, const void *given)
{
    const gsig_stft_params *p = given;
    transform *t = (transform *)op;
    if (!p->onesided && !dtype_is_complex(op->in.dtype))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "in a stream, real input is onesided");
    TRY(stft_plan(&t->stft,
                  &GSIG_SPECTROGRAM_PARAMS(.window = p->window, .nperseg = p->nperseg,
                                           .hop = fourier_hop(p->hop, p->nperseg), .nfft = p->nfft,
                                           .detrend = p->detrend, .scaling = p->scaling,
                                           .window_values = p->window_values, .mode = GSIG_SPECTROGRAM_COMPLEX),
                  &op->in));

    const stft_shape *shape = &t->stft.job.shape;
    t->margin = p->boundary == GSIG_PAD_ZERO ? shape->nperseg / 2 : 0;
    t->padded = p->padded;
    op->out.dtype = dtype_floating(dtype_is_double(shape->dtype), true);
    op->out.layout = GSIG_INTERLEAVED;
    op->out.rate = op->in.rate / (double)shape->hop;
    op->out.bins = shape->bins;
    op->out.length = op->in.length == GSIG_UNKNOWN ? GSIG_UNKNOWN : count_windows(t, op->in.length);
    op->latency = (double)shape->nperseg / 2 / op->in.rate;
    op->offset = p->boundary == GSIG_PAD_ZERO ? 0 : op->latency;
    op->work = stft_work(&t->stft, &op->in);
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    return div_up(frames, ((const transform *)op)->stft.framer.hop);
}

static gsig_status start(gsig_op *op)
{
    return stft_start(&((transform *)op)->stft, op->ctx, &op->in);
}

static gsig_status take_windows(void *user, const kernel_signal *in, int64_t count)
{
    transform *t = user;
    void *rows = block_from(t->out, &t->op.out, t->out->frames).data;
    t->out->frames += count;
    return stft_run(&t->stft, in, count, rows);
}

static gsig_status reset(gsig_op *op)
{
    transform *t = (transform *)op;
    framer *f = &t->stft.framer;
    framer_reset(f);
    return framer_push(f, &f->zeros, t->margin, take_windows, t); /* too few zeros to make a window */
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    transform *t = (transform *)op;
    const kernel_signal signal = block_signal(in, &op->in);
    t->out = out;
    return framer_push(&t->stft.framer, &signal, in->frames, take_windows, t);
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    transform *t = (transform *)op;
    framer *f = &t->stft.framer;
    const int64_t count = MIN(count_windows(t, op->frames_in) - op->frames_out, out->capacity);
    t->out = out;
    return count ? framer_push(f, &f->zeros, f->skip + f->size - f->held + (count - 1) * f->hop, take_windows, t)
                 : GSIG_OK;
}

static void destroy(gsig_op *op)
{
    stft_destroy(&((transform *)op)->stft);
}

static const char *const scalings[] = { "density", "spectrum", NULL };
static const char *const boundaries[] = { "none", "zeros", NULL };
static const int boundary_values[] = { GSIG_PAD_NONE, GSIG_PAD_ZERO };

static const option options[] = {
    FOURIER_OPTIONS(gsig_stft_params),
    OPTION(gsig_stft_params, scaling, .type = GSIG_OPTION_CHOICE, .choices = scalings,
           .help = "What a value's square is: power per hertz, or power"),
    OPTION_AMONG(gsig_stft_params, boundary, boundary_values, .choices = boundaries,
                 .help = "What extends each end by half a window"),
    OPTION(gsig_stft_params, padded, .type = GSIG_OPTION_BOOL, .help = "Fill the last window with zeros"),
};

const op_class op_stft = {
    .info = { .name = "stft",
              .summary = "Complex spectra of overlapping windows",
              .input = GSIG_MEDIA_SAMPLES,
              .output = GSIG_MEDIA_SPECTRA },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_STFT_PARAMS(),
    .size = sizeof(transform),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .destroy = destroy,
};

gsig_status gsig_stft_create(gsig_context *ctx, const gsig_stft_params *params, const gsig_format *input, gsig_op **op)
{
    return op_create(ctx, &op_stft, params, input, op);
}

/* Applies a boundary that the operator lacks. */
static gsig_status extend(const gsig_array *x, gsig_stft_params *p, gsig_array **extended)
{
    const gsig_pad pad = p->boundary;
    const int64_t margin = x->view.shape[p->axis] ? MAX(p->nperseg / 2, 0) : 0;
    p->boundary = GSIG_PAD_NONE;
    TRY(samples_along(x, p->axis, extended));
    TRY(gsig_array_pad(*extended, -1, margin, margin, pad, extended));
    return gsig_array_moveaxis(*extended, -1, p->axis, extended);
}

static gsig_status run_once(fourier_call *call, const gsig_array *x, const gsig_stft_params *given)
{
    gsig_stft_params p = GSIG_STFT_PARAMS();
    gsig_array *extended = NULL;
    array_block in;
    TRY(params_import(&p, given, "gsig_stft_params"));
    TRY(array_axis(x, &p.axis));
    TRY(fourier_check_room(x));
    if ((unsigned)p.boundary > GSIG_PAD_ODD && p.boundary != GSIG_PAD_NONE)
        return FAIL(GSIG_ERROR_INVALID, "boundary cannot be %d", p.boundary);
    TRY(fourier_fit_window(p.window_values, x->view.shape[p.axis], &p.nperseg));
    if (p.boundary != GSIG_PAD_NONE && p.boundary != GSIG_PAD_ZERO)
        TRY(extend(x, &p, &extended));

    const bool onesided = p.onesided;
    p.onesided = true;
    TRY(array_as_block(extended ? extended : x, p.axis, call->rate, &in));
    TRY(gsig_stft_create(x->ctx, &p, &in.format, call->ops));
    TRY(fourier_short_time(call, &((transform *)call->ops[0])->stft, &in, p.axis, onesided));
    if (extended)
        call->first_time = 0;
    if (!in.format.length)
        call->bins = 0;
    return gsig_array_slice(call->result, p.axis, 0, call->bins, 1, &call->result);
}

gsig_status gsig_stft(const gsig_array *x, double rate, const gsig_stft_params *params, gsig_array **result,
                      gsig_array **freqs, gsig_array **times)
{
    fourier_call call = fourier_begin("stft", x, rate);
    return fourier_end(&call, run_once(&call, x, params), result, freqs, times);
}
