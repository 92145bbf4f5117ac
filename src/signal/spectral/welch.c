/* Welch's estimate. The STFT kernel sums short runs of windows as it makes them, and those sums are added in double, so
 * neither memory nor error grows with the length. A run can overflow or underflow a float where the mean does not, so
 * the CPU squares in double too, and a GPU rescales the window to suit each block. */
#include "signal/spectral/segments.h"

#include <inttypes.h>

/* Bytes of single spectra, from a kernel that cannot sum them; they stay in the L2 cache. */
#define ROWS_BYTES ((int64_t)8 << 20)
#define MAX_DEPTH  128   /* the most rows of partial sums on a GPU */
#define SUMS       65536 /* the most partial sums on a GPU, with a thread for each */

typedef struct welch {
    gsig_op op;
    stft stft;
    stft_mean_job mean;
    stft_range_job range; /* has no shift unless the window is rescaled */
    void *rows;
    int64_t max_rows;
    int64_t wanted, summed; /* windows in each mean, and so far in the current mean */
    gsig_block *out;        /* the output of the call in progress */
} welch;

static gsig_status plan(gsig_op *op, const void *given)
{
    const gsig_welch_params *p = given;
    welch *w = (welch *)op;
    if (p->average != GSIG_AVERAGE_MEAN || !(p->onesided || dtype_is_complex(op->in.dtype)))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "in a stream, average is the mean, and real input is onesided");
    TRY(stft_plan(&w->stft,
                  &GSIG_SPECTROGRAM_PARAMS(.window = p->window, .nperseg = p->nperseg,
                                           .hop = fourier_hop(p->hop, p->nperseg), .nfft = p->nfft,
                                           .detrend = p->detrend, .scaling = p->scaling,
                                           .window_values = p->window_values),
                  &op->in));

    const stft_shape *shape = &w->stft.job.shape;
    const bool all = p->windows == GSIG_AUTO;
    const double step = (double)shape->hop * (all ? 1 : (double)p->windows);
    w->wanted = all ? INT64_MAX : p->windows;
    op->out.dtype = dtype_floating(p->wide || dtype_is_double(shape->dtype), false);
    op->out.layout = GSIG_INTERLEAVED;
    op->out.rate = op->in.rate / step;
    op->out.bins = shape->bins;
    if (op->in.length != GSIG_UNKNOWN)
        op->out.length = div_up(framer_windows(&w->stft.framer, op->in.length), w->wanted);
    op->offset = all ? 0 : (step + (double)(shape->nperseg - shape->hop)) / 2 / op->in.rate;
    op->latency = all ? INFINITY : op->offset;
    op->work = stft_work(&w->stft, &op->in);
    op->recursive = all;
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    const welch *w = (const welch *)op;
    return div_up(div_up(frames, w->stft.framer.hop), w->wanted);
}

static size_t sums_size(const welch *w)
{
    return (size_t)(w->mean.depth * w->mean.width) * sizeof(double);
}

static gsig_status start_windows(welch *w)
{
    gsig_context *ctx = w->op.ctx;
    const stft_shape *shape = &w->stft.job.shape;
    const bool rescales = CONTEXT_KERNELS(ctx, stft)->fit_range;
    w->stft.job.wide_sums = !rescales;
    TRY(stft_start(&w->stft, ctx, &w->op.in));
    if (!rescales || dtype_real(shape->dtype) != GSIG_FLOAT32)
        return GSIG_OK;
    TRY(stft_own_window(&w->stft));
    w->range = (stft_range_job){ .nfft = shape->nfft,
                                 .window = w->stft.own_window,
                                 .window_exponent = window_weights_notes(&w->stft.weights)->exponent };
    TRY(memory_alloc(ctx, MEMORY_DEVICE, sizeof(int), (void **)&w->range.shift));
    return ctx->backend->zero(ctx->queue, w->range.shift, sizeof(int));
}

static bool has_wide_rows(const welch *w)
{
    return w->stft.job.wide_sums || dtype_is_double(w->op.in.dtype);
}

static gsig_status start(gsig_op *op)
{
    welch *w = (welch *)op;
    TRY(start_windows(w));

    const int64_t width = op->out.channels * op->out.bins, row_size = width * (has_wide_rows(w) ? 8 : 4);
    const bool gpu = op->ctx->device->kind == GSIG_DEVICE_GPU;
    w->max_rows = MAX(w->stft.needs.pools ? w->stft.needs.breadth / op->in.channels : ROWS_BYTES / row_size, 1);
    w->mean = (stft_mean_job){ .shift = w->range.shift,
                               .width = width,
                               .depth = gpu ? (int)MIN(MAX_DEPTH, div_up(SUMS, width)) : 1 };
    w->stft.job.pool = w->stft.needs.pools ? POOLING_SUM : POOLING_NONE;
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)(w->max_rows * row_size), &w->rows));
    return memory_alloc(op->ctx, MEMORY_DEVICE, sums_size(w), (void **)&w->mean.sums);
}

static gsig_status reset(gsig_op *op)
{
    welch *w = (welch *)op;
    framer_reset(&w->stft.framer);
    w->summed = 0;
    return GSIG_OK;
}

static gsig_status add_windows(welch *w, const kernel_signal *in, int64_t count)
{
    gsig_context *ctx = w->op.ctx;
    if (!w->summed)
        TRY(ctx->backend->zero(ctx->queue, w->mean.sums, sums_size(w)));
    w->summed += count;
    w->mean.power = w->rows;
    w->mean.doubles = has_wide_rows(w);
    w->mean.rows = MIN(count, w->max_rows);
    w->stft.job.grid = (run_grid){ .step = div_up(count * GRID_ONE, w->mean.rows), .items = count };
    TRY(stft_run(&w->stft, in, w->mean.rows, w->rows));
    return context_check(ctx, CONTEXT_KERNELS(ctx, stft)->accumulate(&w->mean, ctx->queue));
}

static gsig_status give_mean(welch *w, gsig_block *out)
{
    gsig_context *ctx = w->op.ctx;
    w->mean.power = block_from(out, &w->op.out, out->frames++).data;
    w->mean.doubles = dtype_is_double(w->op.out.dtype);
    w->mean.windows = (double)w->summed;
    w->summed = 0;
    return context_check(ctx, CONTEXT_KERNELS(ctx, stft)->average(&w->mean, ctx->queue));
}

static gsig_status fit_range(welch *w, const kernel_signal *in, int64_t count)
{
    gsig_context *ctx = w->op.ctx;
    w->range.in = *in;
    w->range.frames = (count - 1) * w->stft.framer.hop + w->stft.framer.size;
    return context_check(ctx, CONTEXT_KERNELS(ctx, stft)->fit_range(&w->range, ctx->queue));
}

static gsig_status take_windows(void *user, const kernel_signal *in, int64_t count)
{
    welch *w = user;
    const int64_t most = MIN(w->max_rows * (w->stft.needs.pools ? STFT_LONGEST_RUN : 1), w->stft.slice);
    if (w->range.shift && count)
        TRY(fit_range(w, in, count));
    for (int64_t done = 0, now; done < count; done += now) {
        const kernel_signal rest = signal_from(*in, done * w->stft.framer.hop);
        now = MIN(count - done, MIN(most, w->wanted - w->summed));
        TRY(add_windows(w, &rest, now));
        if (w->summed == w->wanted)
            TRY(give_mean(w, w->out));
    }
    return GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    welch *w = (welch *)op;
    const kernel_signal signal = block_signal(in, &op->in);
    w->out = out;
    return framer_push(&w->stft.framer, &signal, in->frames, take_windows, w);
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    welch *w = (welch *)op;
    if (w->wanted == INT64_MAX && op->frames_in && op->frames_in < w->stft.framer.size)
        return FAIL(GSIG_ERROR_DATA,
                    "welch: the input ended after %" PRId64 " frames, before a whole window of %" PRId64
                    "; make nperseg no longer than the input",
                    op->frames_in, w->stft.framer.size);
    return w->summed ? give_mean(w, out) : GSIG_OK;
}

static void destroy(gsig_op *op)
{
    welch *w = (welch *)op;
    memory_free(op->ctx, MEMORY_DEVICE, w->rows);
    memory_free(op->ctx, MEMORY_DEVICE, w->mean.sums);
    memory_free(op->ctx, MEMORY_DEVICE, w->range.shift);
    stft_destroy(&w->stft);
}

static const option options[] = {
    FOURIER_OPTIONS(gsig_welch_params),
    OPTION(gsig_welch_params, scaling, .type = GSIG_OPTION_CHOICE, .choices = stft_scaling_names,
           .help = "Power per hertz, mean square, or amplitude squared"),
    OPTION(gsig_welch_params, windows, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = INT32_MAX,
           .help = "Windows in each mean; auto gives one spectrum, at the end"),
};

const op_class op_welch = {
    .info = { .name = "welch",
              .summary = "The mean power spectrum of overlapping windows",
              .input = GSIG_MEDIA_SAMPLES,
              .output = GSIG_MEDIA_SPECTRA },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_WELCH_PARAMS(),
    .size = sizeof(welch),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .destroy = destroy,
};

gsig_status gsig_welch_create(gsig_context *ctx, const gsig_welch_params *params, const gsig_format *input,
                              gsig_op **op)
{
    return op_create(ctx, &op_welch, params, input, op);
}
