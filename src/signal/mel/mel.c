/* The mel spectrogram and MFCC of a stream. Frames that lie within a block are read in place; those that reach into the
 * block before, or past an end of the stream, are first put together in a seam buffer. */
#include "signal/mel/mel.h"
#include "signal/op/history.h"
#include "signal/spectral/short_time.h"

#include <inttypes.h>
#include <string.h>

#define MIN_SLICE 64 /* frames, however short the stream claims to be */

typedef struct mel {
    gsig_op op;
    int64_t nfft, hop;
    int64_t margin; /* samples of padding at each end */
    gsig_pad pad;
    stft stft;
    mel_bank filters, dct; /* `dct` has no rows unless this is MFCC */
    mel_law law;

    history history;
    kernel_signal seam;
    const void *window; /* for the fused kernel; NULL if the steps are separate */

    /* Buffers between the separate steps. */
    int64_t slice; /* frames */
    void *spectra; /* NULL if the transform applies the filters too */
    void *levels;  /* for MFCC */
} mel;

/* The frames of a whole stream of that many samples. */
static int64_t frames_in_all(const mel *m, int64_t samples)
{
    const int64_t spare = samples - (m->nfft - 2 * m->margin);
    return samples && spare >= 0 ? spare / m->hop + 1 : 0;
}

/* The frames that the first `samples` decide. A reflection of the margin takes one more sample than it has. */
static int64_t frames_so_far(const mel *m, int64_t samples)
{
    const int64_t spare = samples - (m->nfft - m->margin);
    return samples > m->margin && spare >= 0 ? spare / m->hop + 1 : 0;
}

double mel_units_per_db(gsig_mel_units units)
{
    return units == GSIG_MEL_DB ? 1 : units == GSIG_MEL_LOG ? M_LN10 / 10 : units == GSIG_MEL_LOG10 ? 0.1 : 0;
}

/* Replaces the transform's window, and with it the spectrogram's scaling, by a window in the middle of the frame. */
static gsig_status place_window(mel *m, const gsig_mel_params *params, int64_t nperseg)
{
    const double divisor = params->normalized == GSIG_MEL_NORMALIZED_FRAME_LENGTH ? (double)m->nfft : 1;
    window_layout layout = m->stft.weights.layout;
    layout.size = nperseg;
    layout.offset = (m->nfft - nperseg) / 2;
    layout.gain = dtype_sample_scale(m->op.in.dtype) / sqrt(divisor);
    layout.norm = params->normalized == GSIG_MEL_NORMALIZED_WINDOW ? WINDOW_NORM_L2 : WINDOW_NORM_NONE;
    m->stft.job.edge_gain = 1;
    window_weights_destroy(&m->stft.weights);
    return window_weights_plan(&m->stft.weights, params->window, params->window_values, &layout);
}

static gsig_status plan_frames(mel *m, const gsig_mel_params *params)
{
    const int64_t nperseg = params->nperseg == GSIG_AUTO ? params->nfft : params->nperseg;
    if (nperseg > params->nfft)
        return FAIL(GSIG_ERROR_INVALID, "nfft (%" PRId64 ") is less than nperseg (%" PRId64 ")", params->nfft, nperseg);
    m->nfft = params->nfft;
    m->hop = params->hop == GSIG_AUTO ? MAX(nperseg / STFT_OVERLAP, 1) : params->hop;
    m->margin = params->center ? m->nfft / 2 : 0;
    m->pad = params->pad;
    TRY(stft_plan(&m->stft, &GSIG_SPECTROGRAM_PARAMS(.window = "boxcar", .nfft = m->nfft, .hop = m->hop), &m->op.in));
    return place_window(m, params, nperseg);
}

static gsig_status check_units(const op_class *class, const gsig_mel_params *params)
{
    if (params->units != GSIG_MEL_LINEAR)
        return GSIG_OK;
    const char *what = class == &op_mfcc          ? "MFCC"
                       : isfinite(params->top_db) ? "top_db"
                       : params->ref != 1         ? "ref"
                       : params->offset != 0      ? "offset"
                                                  : NULL;
    return what ? FAIL(GSIG_ERROR_INVALID, "%s needs units of db, log or log10, not linear", what) : GSIG_OK;
}

static gsig_status plan(gsig_op *op, const void *given)
{
    mel *m = (mel *)op;
    const gsig_mel_params *params = given;
    const bool doubles = dtype_is_double(op->in.dtype);
    if (dtype_is_complex(op->in.dtype))
        return FAIL(GSIG_ERROR_INVALID, "takes real samples, not %s", gsig_dtype_name(op->in.dtype));
    if (params->top_db != INFINITY || params->ref == GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "%s needs the peak of the whole signal, which a stream lacks; set %s",
                    params->ref == GSIG_AUTO ? "ref=auto" : "top_db", params->ref == GSIG_AUTO ? "a number" : "amin");
    TRY(check_units(op->class, params));
    TRY(plan_frames(m, params));
    TRY(mel_bank_filters(&m->filters, params, op->in.rate, doubles));
    if (op->class == &op_mfcc)
        TRY(mel_bank_dct(&m->dct, params, doubles));

    const double gain = mel_units_per_db(params->units);
    m->law = (mel_law){ .exponent = params->power / 2,
                        .offset = params->offset,
                        .least = params->amin,
                        .gain = gain,
                        .shift = -gain * decibels_double(fmax(params->ref, params->amin)) };
    op->out.dtype = dtype_of_results(op->in.dtype);
    op->out.layout = GSIG_INTERLEAVED;
    op->out.rate = op->in.rate / (double)m->hop;
    op->out.bins = op->class == &op_mfcc ? params->n_mfcc : params->n_mels;
    op->out.length = op->in.length == GSIG_UNKNOWN ? GSIG_UNKNOWN : frames_in_all(m, op->in.length);
    op->latency = (double)m->nfft / 2 / op->in.rate;
    op->offset = params->center ? 0 : op->latency;
    op->work = 2.5 * stft_work(&m->stft, &op->in);
    return GSIG_OK;
}

/* The first frame may have waited for one more sample. */
static int64_t max_output(const gsig_op *op, int64_t frames)
{
    const mel *m = (const mel *)op;
    return m->margin ? frames / m->hop + 1 : div_up(frames, m->hop);
}

static gsig_status start_fused(mel *m)
{
    TRY(window_weights_start(&m->stft.weights, m->op.ctx));
    m->window = m->stft.weights.table->data;
    return GSIG_OK;
}

static gsig_status start_steps(mel *m)
{
    const gsig_op *op = &m->op;
    const mel_matrix *matrix = &m->filters.matrix;
    const bool banded = m->stft.job.shape.values == STFT_BANDS;
    const size_t unit = (size_t)op->in.channels * gsig_dtype_size(op->out.dtype);
    m->slice = slice_frames(op->ctx, unit * (size_t)MAX(banded ? 0 : matrix->columns, matrix->rows));
    if (op->out.length != GSIG_UNKNOWN)
        m->slice = MIN(m->slice, MAX(op->out.length, MIN_SLICE));
    m->stft.job.filters = m->filters.strips;
    m->stft.job.law = m->law;
    TRY(stft_start(&m->stft, op->ctx, &op->in));
    if (m->dct.matrix.rows)
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, unit * (size_t)(m->slice * matrix->rows), &m->levels));
    if (!banded)
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, unit * (size_t)(m->slice * matrix->columns), &m->spectra));
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    mel *m = (mel *)op;
    TRY(history_start(&m->history, op->ctx, op->in.dtype, op->in.channels, m->nfft));
    TRY(signal_alloc(op->ctx, op->in.dtype, op->in.channels, 2 * m->nfft, &m->seam));

    const bool fused = CONTEXT_KERNELS(op->ctx, mel)->fused && m->nfft == MEL_FUSED_SIZE &&
                       m->filters.matrix.rows <= MEL_FUSED_BANDS && !dtype_is_double(op->in.dtype);
    const stft_kernels *kernels = CONTEXT_KERNELS(op->ctx, stft);
    const bool banded = kernels->takes && kernels->takes(&m->stft.job.shape, STFT_BANDS, op->ctx->queue);
    m->stft.job.shape.values = banded ? STFT_BANDS : STFT_POWER;
    TRY((fused || banded ? mel_bank_pack : mel_bank_upload)(&m->filters, op->ctx));
    if (m->dct.matrix.rows)
        TRY((fused ? mel_bank_pack : mel_bank_upload)(&m->dct, op->ctx));
    return fused ? start_fused(m) : start_steps(m);
}

static gsig_status reset(gsig_op *op)
{
    ((mel *)op)->history.held = 0;
    return GSIG_OK;
}

static gsig_status run_steps(mel *m, const kernel_signal *in, int64_t frames, void *out)
{
    gsig_context *ctx = m->op.ctx;
    const int64_t items = frames * in->channels;
    void *levels = m->levels ? m->levels : out;
    TRY(stft_run(&m->stft, in, frames, m->spectra ? m->spectra : levels));
    if (m->spectra)
        TRY(mel_bank_apply(&m->filters, ctx, &m->law, m->spectra, levels, items));
    return m->levels ? mel_bank_apply(&m->dct, ctx, NULL, levels, out, items) : GSIG_OK;
}

static gsig_status run_fused(const mel *m, const kernel_signal *in, int64_t frames, void *out)
{
    const gsig_context *ctx = m->op.ctx;
    const mel_fused_job job = { *in, m->window, m->hop, frames, m->filters.strips, m->law, m->dct.strips, out };
    return context_check(ctx, CONTEXT_KERNELS(ctx, mel)->fused(&job, ctx->queue));
}

/* Appends `frames` to `out`, the first of which starts where `in` does. */
static gsig_status analyse(mel *m, kernel_signal in, int64_t frames, gsig_block *out)
{
    for (int64_t done = 0, count; done < frames; done += count, out->frames += count) {
        const kernel_signal rest = signal_from(in, done * m->hop);
        void *to = block_from(out, &m->op.out, out->frames).data;
        count = m->spectra || m->levels ? MIN(frames - done, m->slice) : frames;
        TRY(m->window ? run_fused(m, &rest, count, to) : run_steps(m, &rest, count, to));
    }
    return GSIG_OK;
}

/* Where the next frame starts, counted from the first sample that the history lacks. The result is at least -nfft. */
static int64_t next_start(const mel *m, const gsig_block *out)
{
    return (m->op.frames_out + out->frames) * m->hop - m->margin - m->op.frames_in;
}

/* As analyse(), through the seam buffer, for frames that start no later than the history ends. A frame that reaches
 * before the stream's start comes while the history still holds the whole stream, so the padding falls in the right
 * place. */
static gsig_status analyse_seam(mel *m, const kernel_stream *stream, int64_t frames, gsig_block *out)
{
    if (!frames)
        return GSIG_OK;
    TRY(signal_convert(m->op.ctx, &(convert_job){ .in = *stream,
                                                  .out = m->seam,
                                                  .first = next_start(m, out),
                                                  .count = (frames - 1) * m->hop + m->nfft,
                                                  .gain = 1,
                                                  .pad = m->pad }));
    return analyse(m, m->seam, frames, out);
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    mel *m = (mel *)op;
    const kernel_signal block = block_signal(in, &op->in);
    const kernel_stream stream = history_stream(&m->history, &block, in->frames);
    const int64_t frames = frames_so_far(m, op->frames_in + in->frames) - op->frames_out;
    const int64_t first = next_start(m, out), early = first < 0 ? div_up(-first, m->hop) : 0;
    TRY(analyse_seam(m, &stream, MIN(early, frames), out));
    if (frames > early)
        TRY(analyse(m, signal_from(block, next_start(m, out)), frames - early, out));
    return history_push(&m->history, &block, in->frames);
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    mel *m = (mel *)op;
    const kernel_stream stream = history_stream(&m->history, NULL, 0);
    return analyse_seam(m, &stream, MIN(frames_in_all(m, op->frames_in) - op->frames_out, out->capacity), out);
}

static void destroy(gsig_op *op)
{
    mel *m = (mel *)op;
    stft_destroy(&m->stft);
    mel_bank_destroy(&m->filters, op->ctx);
    mel_bank_destroy(&m->dct, op->ctx);
    history_destroy(&m->history);
    void *buffers[] = { m->seam.data, m->spectra, m->levels };
    for (int i = 0; i < COUNT(buffers); i++)
        memory_free(op->ctx, MEMORY_DEVICE, buffers[i]);
}

/* In the order of their enums. */
static const char *const scales[] = { "slaney", "htk", NULL };
static const char *const norms[] = { "slaney", "none", NULL };
static const char *const pads[] = { "zero", "edge", "reflect", NULL };
static const char *const normalizations[] = { "none", "window", "frame_length", NULL };
static const char *const units[] = { "linear", "db", "log", "log10", NULL };

#define FIELD(name, kind, ...) OPTION(gsig_mel_params, name, .type = GSIG_OPTION_##kind, __VA_ARGS__)

/* The mel spectrogram's options are MFCC's, less the first and the last two. The levels stay within float32. */
static const option options[] = {
    FIELD(n_mfcc, INT, .min = 1, .max = GSIG_MAX_MELS, .help = "Coefficients to keep"),
    FIELD(n_mels, INT, .min = 1, .max = GSIG_MAX_MELS, .help = "Mel bands"),
    FIELD(nfft, INT, .min = 1, .max = GSIG_MAX_NFFT, .help = "Samples in a frame"),
    FIELD(hop, INT, .allows_auto = true, .min = 1, .max = INT32_MAX, .help = "Samples from one frame to the next"),
    FIELD(nperseg, INT, .allows_auto = true, .min = 1, .max = GSIG_MAX_NFFT,
          .help = "Samples in the window, which lies in the middle of the frame"),
    FIELD(window, TEXT, .help = "Window, by SciPy's name, such as hann or kaiser(8.6)"),
    FIELD(fmin, HZ, .min = 0, .max = 1e15, .help = "Lower edge of the first band"),
    FIELD(fmax, HZ, .allows_auto = true, .min = 0, .max = 1e15, .help = "Upper edge of the last band"),
    FIELD(scale, CHOICE, .choices = scales, .help = "The mel scale"),
    FIELD(norm, CHOICE, .choices = norms, .help = "Triangles of unit area, or of unit height"),
    FIELD(center, BOOL, .help = "Extend each end by half a frame"),
    FIELD(pad, CHOICE, .choices = pads, .help = "What the ends are extended with"),
    FIELD(normalized, CHOICE, .choices = normalizations, .help = "Divide the power by the window's energy, or by nfft"),
    FIELD(power, REAL, .min = 0.01, .max = 16, .help = "Exponent on each bin's magnitude"),
    FIELD(units, CHOICE, .choices = units, .help = "No logarithm, 10 log10, the natural one, or log10"),
    FIELD(amin, REAL, .min = 1e-37, .max = 1e37, .help = "Least value that the logarithm is taken of"),
    FIELD(offset, REAL, .min = 0, .max = 1e37, .help = "Added before the logarithm"),
    FIELD(ref, REAL, .allows_auto = true, .min = 0, .max = 1e37, .help = "Value whose logarithm reads 0"),
    FIELD(lifter, REAL, .min = 0, .max = 1e6, .help = "Length of the sine that weights the coefficients; 0 is none"),
    FIELD(ortho, BOOL, .help = "Make the DCT orthonormal"),
};

#define MEL_METHODS                                                                                                    \
    .size = sizeof(mel), .plan = plan, .max_output = max_output, .start = start, .reset = reset, .process = process,   \
    .drain = drain, .destroy = destroy

const op_class op_melspectrogram = {
    .info = { .name = "melspectrogram",
              .summary = "Power in mel bands, or its logarithm",
              .input = GSIG_MEDIA_SAMPLES,
              .output = GSIG_MEDIA_SPECTRA },
    .options = options + 1,
    .n_options = COUNT(options) - 3,
    .defaults = &GSIG_MEL_PARAMS(),
    MEL_METHODS,
};

const op_class op_mfcc = {
    .info = { .name = "mfcc",
              .summary = "Mel-frequency cepstral coefficients",
              .input = GSIG_MEDIA_SAMPLES,
              .output = GSIG_MEDIA_SPECTRA },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_MFCC_PARAMS(),
    MEL_METHODS,
};

gsig_status mel_import(const op_class *class, const gsig_mel_params *given, gsig_mel_params *params)
{
    *params = *(const gsig_mel_params *)class->defaults;
    TRY(params_import(params, given, "gsig_mel_params"));
    for (int i = 0; i < class->n_options; i++)
        TRY(option_check(&class->options[i], params));
    if (!(params->top_db >= 0))
        return FAIL(GSIG_ERROR_INVALID, "top_db is %g; it must be 0 or more", params->top_db);
    return check_units(class, params);
}

gsig_status gsig_melspectrogram_create(gsig_context *ctx, const gsig_mel_params *params, const gsig_format *input,
                                       gsig_op **op)
{
    return op_create(ctx, &op_melspectrogram, params, input, op);
}

gsig_status gsig_mfcc_create(gsig_context *ctx, const gsig_mel_params *params, const gsig_format *input, gsig_op **op)
{
    return op_create(ctx, &op_mfcc, params, input, op);
}
