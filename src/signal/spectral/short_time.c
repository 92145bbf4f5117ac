#include "signal/spectral/short_time.h"
#include "signal/op/history.h"

#include <gpusig/window.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PLANAR_SLICES 4                  /* a planar slice is this many of the usual, so that its windows fill a GPU */
#define MAX_POINTS    ((int64_t)1 << 28) /* the limit on nfft x channels */

/* One core's time for one point of one pass of FFTW, with the window and the squares; see docs/performance.md. */
#define SECONDS_PER_POINT_PASS 0.2e-9

const char *const stft_detrend_names[] = { "none", "constant", "linear", NULL };
const char *const stft_scaling_names[] = { "density", "spectrum", "fullscale", NULL };
const char *const stft_units_names[] = { "power", "db", NULL };

static gsig_status choose_shape(stft_shape *shape, const gsig_spectrogram_params *params, const gsig_format *input)
{
    if (params->window_values && params->nperseg == GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "window_values needs nperseg");
    const int64_t nperseg = params->nperseg != GSIG_AUTO ? params->nperseg
                            : params->nfft != GSIG_AUTO  ? params->nfft
                                                         : STFT_DEFAULT_SIZE;
    const int64_t nfft = params->nfft != GSIG_AUTO ? params->nfft : nperseg;
    if (nfft < nperseg)
        return FAIL(GSIG_ERROR_INVALID, "nfft (%" PRId64 ") is less than nperseg (%" PRId64 ")", nfft, nperseg);
    if (nfft * input->channels > MAX_POINTS)
        return FAIL(GSIG_ERROR_INVALID,
                    "%d channels of %" PRId64 " points are too many; the most is %" PRId64 " in all", input->channels,
                    nfft, MAX_POINTS);

    *shape = (stft_shape){ .dtype = input->dtype,
                           .nperseg = nperseg,
                           .hop = params->hop != GSIG_AUTO ? params->hop : MAX(nperseg / STFT_OVERLAP, 1),
                           .nfft = nfft,
                           .bins = dtype_is_complex(input->dtype) ? nfft : nfft / 2 + 1 };
    if (input->length != GSIG_UNKNOWN)
        shape->items = (MIN(input->length / shape->hop, MAX_POINTS) + 2) * input->channels;
    return GSIG_OK;
}

gsig_status stft_window(const char *name, const double *values, int64_t n, double *weights)
{
    if (!values && !name)
        return FAIL(GSIG_ERROR_INVALID, "window and window_values are both NULL");
    if (!values)
        return gsig_get_window(name, n, GSIG_WINDOW_PERIODIC, weights);
    for (int64_t i = 0; i < n; i++) {
        if (!isfinite(values[i]))
            return FAIL(GSIG_ERROR_INVALID, "window_values[%" PRId64 "] is not finite", i);
        weights[i] = values[i];
    }
    return GSIG_OK;
}

gsig_status stft_power_scale(const char *name, const double *weights, int64_t n, gsig_scaling scaling, double rate,
                             double *scale)
{
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < n; i++) {
        sum += weights[i];
        squares += weights[i] * weights[i];
    }
    *scale = 1 / (scaling == GSIG_SCALING_DENSITY ? rate * squares : sum * sum);
    if (!isfinite(*scale))
        return FAIL(GSIG_ERROR_INVALID, "the window %s sums to zero over %" PRId64 " samples",
                    name ? name : "in window_values", n);
    return GSIG_OK;
}

/* Folds the whole scale into the window, so that a kernel has only to square. A one-sided spectrum folds the negative
 * frequencies into the positive, except at its two edges, which have no partner. */
static gsig_status plan_window(stft *s, const gsig_spectrogram_params *params, const gsig_format *input)
{
    const stft_shape *shape = &s->job.shape;
    const bool folded = params->onesided && !dtype_is_complex(input->dtype) && shape->values == STFT_POWER;
    const double sides = folded ? stft_sides(params->scaling) : 1;
    const bool density = params->scaling == GSIG_SCALING_DENSITY;
    const window_layout layout = { .size = shape->nperseg,
                                   .length = shape->nfft,
                                   .gain = sqrt(sides / (density ? input->rate : 1)) * dtype_sample_scale(input->dtype),
                                   .norm = density ? WINDOW_NORM_L2 : WINDOW_NORM_SUM,
                                   .dtype = dtype_floating(dtype_is_double(input->dtype), false) };
    s->job.edge_gain = 1 / sides;
    return window_weights_plan(&s->weights, params->window, params->window_values, &layout);
}

gsig_status stft_plan(stft *s, const gsig_spectrogram_params *params, const gsig_format *input)
{
    const stft_shape *shape = &s->job.shape;
    TRY(choose_shape(&s->job.shape, params, input));
    s->job.shape.values = params->mode == GSIG_SPECTROGRAM_PSD         ? STFT_POWER
                          : params->mode == GSIG_SPECTROGRAM_MAGNITUDE ? STFT_MAGNITUDE
                                                                       : STFT_COMPLEX;
    s->framer = (framer){ .size = shape->nperseg, .hop = shape->hop };
    s->job.detrend = (int)params->detrend;
    s->job.decibels = params->units == GSIG_UNITS_DB;
    return plan_window(s, params, input);
}

/* Windows so long that a block holds only one or two use a small part of each sector that they load from interleaved
 * channels. A slice must span several windows, or most of it would be copied again for the next. */
static gsig_status start_slices(stft *s, const gsig_format *input)
{
    const stft_shape *shape = &s->job.shape;
    const int abreast = s->needs.abreast;
    s->slice = INT64_MAX;
    if (input->layout != GSIG_INTERLEAVED || input->length == GSIG_UNKNOWN || !abreast || abreast > 2 ||
        input->channels < 4 * abreast || shape->hop > shape->nperseg)
        return GSIG_OK;
    const int64_t frames = MIN(PLANAR_SLICES * slice_frames(s->ctx, gsig_format_frame_size(input)), input->length);
    if (frames < 2 * shape->nperseg)
        return GSIG_OK;
    s->slice = framer_windows(&s->framer, frames);
    for (int i = 0; i <= (shape->values == STFT_CROSS); i++) /* an even pitch keeps pairs of samples aligned */
        TRY(signal_alloc(s->ctx, input->dtype, input->channels, frames + frames % 2, &s->planar[i]));
    return GSIG_OK;
}

gsig_status stft_start(stft *s, gsig_context *ctx, const gsig_format *input)
{
    const stft_shape *shape = &s->job.shape;
    s->ctx = ctx;
    s->needs = CONTEXT_KERNELS(ctx, stft)->needs(shape, ctx->queue);
    s->weights.layout.gain *= s->needs.window_gain;
    TRY(window_weights_start(&s->weights, ctx));
    s->job.window = s->weights.table->data;
    if (s->needs.scratch)
        TRY(memory_alloc(ctx, MEMORY_DEVICE, s->needs.scratch, &s->job.scratch));
    if (s->needs.fft_batch) {
        const bool integers = shape->dtype == GSIG_INT16 || shape->dtype == GSIG_INT32;
        TRY(fft_acquire(
            ctx, &(fft_shape){ integers ? GSIG_FLOAT32 : shape->dtype, shape->nfft, .batch = s->needs.fft_batch },
            &s->job.fft));
        TRY(ctx->backend->zero(ctx->queue, s->job.scratch, s->needs.scratch));
    } else if (s->needs.scratch) {
        TRY(context_check(ctx, CONTEXT_KERNELS(ctx, stft)->prepare(&s->job, ctx->queue)));
    }
    TRY(start_slices(s, input));
    return framer_start(&s->framer, ctx, input);
}

gsig_status stft_own_window(stft *s)
{
    const size_t size = (size_t)s->job.shape.nfft * stft_real_size(&s->job.shape);
    TRY(memory_alloc(s->ctx, MEMORY_DEVICE, size, &s->own_window));
    s->job.window = s->own_window;
    return s->ctx->backend->copy(s->ctx->queue, s->own_window, s->weights.table->data, size);
}

void stft_destroy(stft *s)
{
    window_weights_destroy(&s->weights);
    framer_destroy(&s->framer);
    memory_free(s->ctx, MEMORY_DEVICE, s->own_window);
    memory_free(s->ctx, MEMORY_DEVICE, s->job.scratch);
    for (int i = 0; i < COUNT(s->planar); i++)
        memory_free(s->ctx, MEMORY_DEVICE, s->planar[i].data);
    if (s->job.fft)
        fft_release(s->ctx, s->job.fft);
}

double stft_work(const stft *s, const gsig_format *input)
{
    const stft_shape *shape = &s->job.shape;
    const double width = (double)stft_real_size(shape) / sizeof(float) * (dtype_is_complex(shape->dtype) ? 2 : 1);
    const double points = (double)shape->nfft * input->channels / (double)shape->hop;
    const double gain = width == 1 ? 2 : 1; /* real floats have the fastest path */
    return SECONDS_PER_POINT_PASS / gain * width * points * log2((double)shape->nfft + 1);
}

/* Runs a job of `windows` windows, by way of the planar slices if they hold it. */
static gsig_status run_windows(const stft *s, stft_job job, int64_t windows)
{
    if (s->planar[0].data && job.in.channel_stride == 1 && windows > 0 && windows <= s->slice) {
        const int64_t frames = (windows - 1) * job.shape.hop + job.shape.nperseg;
        TRY(signal_copy(s->ctx, s->planar[0], job.in, frames));
        if (job.second) {
            job.in.data = (void *)job.second;
            job.second = s->planar[1].data;
            TRY(signal_copy(s->ctx, s->planar[1], job.in, frames));
        }
        job.in = s->planar[0];
    }
    return context_check(s->ctx, CONTEXT_KERNELS(s->ctx, stft)->run(&job, s->ctx->queue));
}

gsig_status stft_run(const stft *s, const kernel_signal *in, int64_t rows, void *out)
{
    stft_job job = s->job;
    for (int64_t done = 0; done < rows; done += job.rows) {
        job.in = signal_from(*in, done * job.shape.hop);
        job.rows = job.pool ? rows : MIN(rows - done, s->slice);
        job.out = (char *)out + done * stft_row_size(&job);
        TRY(run_windows(s, job, job.pool ? job.grid.items : job.rows));
    }
    return GSIG_OK;
}

gsig_status stft_apply(gsig_op *op, const array_block *in, int axis, gsig_array **result)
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
    /* From a reset state, a block gives at most out.length frames, though max_output() allows for more. */
    gsig_block out = GSIG_BLOCK(.data = spectra->view.data, .capacity = op->out.length);
    gsig_status status = gsig_array_size(spectra) ? op_feed(op, &in->block, &out) : GSIG_OK;
    if (!status && gsig_array_size(spectra) && out.frames < out.capacity) {
        out = block_from(&out, &op->out, out.frames);
        status = gsig_op_drain(op, &out);
    }
    status = status ? status : gsig_array_transpose(spectra, order, result);
    gsig_array_destroy(spectra);
    return status;
}
