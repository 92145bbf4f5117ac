/* The sonogram: spectra pooled onto a canvas on the device, which is drawn as pixels when the input ends.
 *
 * Time is pooled in two steps. The transform kernel joins a few windows into a cell, which keeps its work in many
 * even pieces however wide a column is; the canvas then joins a whole number of cells into a column. */
#include "signal/sonogram/state.h"

#include <inttypes.h>
#include <stdlib.h>

#define CELL_POINTS      16384 /* windows in a cell x nfft, at most */
#define MAX_CELL_WINDOWS 16
#define SPECTRA_BYTES    ((size_t)8 << 20) /* bytes of cells on their way to the canvas */

/* The grid of the runs from `run` on, over `items` from `first_item` on. */
static run_grid grid_from(int64_t step, int64_t run, int64_t first_item, int64_t items)
{
    return (run_grid){ (int64_t)((int128)run * step + GRID_ONE / 2 - (int128)first_item * GRID_ONE), step, items };
}

static int64_t cell_windows(const sonogram *s)
{
    return MIN(MAX(CELL_POINTS / s->info.nfft, 2), MAX_CELL_WINDOWS);
}

/* The frame at which window 0 starts, which may be before the input does. */
static int64_t first_window(const sonogram *s)
{
    return s->span.first + s->info.hop / 2 - s->info.nperseg / 2;
}

static int64_t width_for(const sonogram *s, int64_t frames)
{
    if (!frames || s->params.pixels_per_second == GSIG_AUTO)
        return frames ? s->params.width : 0;
    return (int64_t)fmin(fmax(round((double)frames / s->span.pixel), 1), (double)s->params.width);
}

static gsig_status plan(gsig_op *op, const void *given)
{
    sonogram *s = (sonogram *)op;
    const gsig_sonogram_params *params = given;
    if (params->width * params->height * op->in.channels > GSIG_SONOGRAM_MAX_PIXELS)
        return FAIL(GSIG_ERROR_INVALID,
                    "%d channels of %" PRId64 " x %" PRId64 " pixels are too many; the most is %d in all",
                    op->in.channels, params->width, params->height, GSIG_SONOGRAM_MAX_PIXELS);
    TRY(sonogram_choose(params, &op->in, &s->span, &s->info));
    TRY(stft_plan(&s->stft,
                  &GSIG_SPECTROGRAM_PARAMS(.window = params->window, .nperseg = s->info.nperseg, .hop = s->info.hop,
                                           .nfft = s->info.nfft, .detrend = params->detrend,
                                           .scaling = params->scaling),
                  &op->in));
    s->params = *params;
    s->params.window = NULL; /* the string lives only for the call */

    /* Merging halves the columns, so a canvas that may merge holds enough to leave each pixel at least one column. */
    const bool bounded =
        s->span.limit != GSIG_UNKNOWN && (s->span.expected == s->span.limit || params->pixels_per_second != GSIG_AUTO);
    s->capacity = (bounded ? 1 : s->span.pixel > 0 ? 2 : 4) * params->width + 2;

    op->out.dtype = GSIG_FLOAT32;
    op->out.layout = GSIG_INTERLEAVED;
    op->out.bins = params->height;
    op->out.length = s->span.expected == GSIG_UNKNOWN ? params->width : width_for(s, s->span.expected);
    op->out.rate = s->span.pixel > 0 ? op->in.rate / s->span.pixel : op->in.rate / (double)s->info.hop;
    op->latency = INFINITY;
    op->work = stft_work(&s->stft, &op->in);
    return params->live ? sonogram_live_plan(s) : GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    const sonogram *s = (const sonogram *)op;
    return s->params.live ? (int64_t)fmin(((double)frames + op->latency * op->in.rate) / s->span.pixel + 2, 0x1p62) : 0;
}

static gsig_status upload_rows(sonogram *s)
{
    const size_t height = (size_t)s->params.height;
    int32_t *edges = malloc((3 * height + 1) * sizeof(*edges));
    if (!edges)
        return fail_memory();
    s->canvas.bands = sonogram_rows(&s->params, &s->op.in, &s->info, s->host_taps, edges);
    const gsig_status status =
        memory_from_host(s->op.ctx, edges, (size_t)(s->canvas.bands + 1) * sizeof(*edges), &s->edges);
    free(edges);
    return status ? status : memory_from_host(s->op.ctx, s->host_taps, height * sizeof(canvas_tap), &s->y_taps);
}

static gsig_status start(gsig_op *op)
{
    sonogram *s = (sonogram *)op;
    TRY(stft_start(&s->stft, op->ctx, &op->in));
    TRY(stft_own_window(&s->stft));
    s->canvas.pool = s->params.pool == GSIG_POOL_MAX ? POOLING_MAX : POOLING_SUM;
    s->canvas.channels = op->in.channels;
    s->host_taps = malloc((size_t)MAX(s->params.width, s->params.height) * sizeof(canvas_tap));
    s->host_weights = malloc((size_t)s->capacity * sizeof(float));
    if (!s->host_taps || !s->host_weights)
        return fail_memory();
    TRY(upload_rows(s));

    const stft_shape *shape = &s->stft.job.shape;
    const size_t row_size = (size_t)(op->in.channels * shape->bins) * stft_real_size(shape);
    s->max_rows = (int64_t)MAX(SPECTRA_BYTES / row_size, 16 / (size_t)op->in.channels + 1);
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)s->max_rows * row_size, &s->spectra));
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)s->params.width * sizeof(canvas_tap), &s->x_taps));
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)s->capacity * sizeof(float), &s->weights));

    void *values;
    TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)(s->capacity * op->in.channels * s->canvas.bands) * sizeof(float),
                     &values));
    s->canvas.values = values;
    return GSIG_OK;
}

static gsig_status reset(gsig_op *op)
{
    sonogram *s = (sonogram *)op;
    const double column = fmin(fmax(s->span.pixel / (double)s->info.hop, 1), MAX_COLUMN);
    s->column_cells = (int64_t)ceil(column / (double)cell_windows(s));
    s->cell_step = (int64_t)ceil(column / (double)s->column_cells * GRID_ONE);
    s->windows = s->left_out = s->base = 0;
    s->max_windows = s->span.limit == GSIG_UNKNOWN ? INT64_MAX : div_up(s->span.limit, s->info.hop);
    framer_reset(&s->stft.framer);
    return sonogram_level_reset(s);
}

static gsig_status merge_columns(sonogram *s)
{
    gsig_context *ctx = s->op.ctx;
    if (column_step(s) > INT64_MAX / 4)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "sonogram: the input is too long for a picture this narrow");
    const canvas_halve_job job = { s->canvas, columns_used(s) };
    if (2 * s->cell_step <= cell_windows(s) * GRID_ONE)
        s->cell_step *= 2;
    else
        s->column_cells *= 2;
    return context_check(ctx, CONTEXT_KERNELS(ctx, canvas)->halve(&job, ctx->queue));
}

/* Puts as many of `count` windows on the canvas as `spectra` has room for, and advances s->windows. */
static gsig_status add_windows(sonogram *s, const kernel_signal *in, int64_t count)
{
    const bool pools = s->stft.needs.pools && s->cell_step >= 2 * GRID_ONE;
    const int64_t row_step = pools ? s->cell_step : GRID_ONE, first_row = run_holding(row_step, s->windows);
    count = MIN(count, run_start(row_step, first_row + s->max_rows) - s->windows);
    const int64_t last = s->windows + count - 1, rows = run_holding(row_step, last) - first_row + 1;

    s->stft.job.pool = pools ? s->canvas.pool : POOLING_NONE;
    s->stft.job.grid = grid_from(row_step, first_row, s->windows, count);
    TRY(stft_run(&s->stft, in, rows, s->spectra));

    const int64_t column = run_holding(column_step(s), s->windows);
    const canvas_add_job job = {
        .to = s->canvas,
        .first = column - s->base,
        .columns = run_holding(column_step(s), last) - column + 1,
        .resumes = column < columns_used(s),
        .spectra = s->spectra,
        .doubles = dtype_is_double(in->dtype),
        .bins = s->stft.job.shape.bins,
        .grid = grid_from(pools ? s->column_cells * GRID_ONE : column_step(s), column, first_row, rows),
        .edges = s->edges,
    };
    s->windows += count;
    return context_check(s->op.ctx, CONTEXT_KERNELS(s->op.ctx, canvas)->add(&job, s->op.ctx->queue));
}

static gsig_status take_windows(void *user, const kernel_signal *in, int64_t count)
{
    sonogram *s = user;
    const int64_t first = s->windows, end = MIN(first + count, s->max_windows);
    while (s->windows < end) {
        const int64_t room = canvas_room(s);
        const kernel_signal rest = signal_from(*in, (s->windows - first) * s->info.hop);
        if (room)
            TRY(add_windows(s, &rest, MIN(room, end - s->windows)));
        else
            TRY(s->params.live ? sonogram_live_slide(s) : merge_columns(s));
    }
    return GSIG_OK;
}

gsig_status sonogram_push(sonogram *s, const kernel_signal *in, int64_t frames)
{
    return frames > 0 && s->windows < s->max_windows ? framer_push(&s->stft.framer, in, frames, take_windows, s)
                                                     : GSIG_OK;
}

/* Deals with the windows that start before the input: they are padded with zeros, or left out. */
static gsig_status begin(sonogram *s)
{
    gsig_context *ctx = s->op.ctx;
    s->position = s->params.live ? 0 : llround(s->op.origin * s->op.in.rate);
    const int64_t missing = s->position - first_window(s), partial = div_up(MAX(missing, 0), s->info.hop);
    s->whole_only = s->span.whole_windows && (s->params.live || partial < MIN(s->max_windows, canvas_room(s)));
    if (!s->whole_only) {
        s->stft.framer.skip = MAX(-missing, 0);
        return sonogram_push(s, &s->stft.framer.zeros, missing);
    }
    s->windows = s->left_out = partial;
    s->stft.framer.skip = partial * s->info.hop - missing;
    s->base = s->params.live ? run_holding(column_step(s), partial) : 0;
    const int64_t values = (columns_used(s) - s->base) * s->canvas.channels * s->canvas.bands;
    return values ? ctx->backend->zero(ctx->queue, s->canvas.values, (size_t)values * sizeof(float)) : GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    sonogram *s = (sonogram *)op;
    s->out = out;
    if (!op->frames_in)
        TRY(begin(s));
    const kernel_signal signal = block_signal(in, &op->in);
    s->position += in->frames;
    TRY(sonogram_level(s, signal, in->frames));
    TRY(sonogram_push(s, &signal, in->frames));
    return s->params.live ? sonogram_live_give(s) : GSIG_OK;
}

gsig_status sonogram_upload_columns(sonogram *s, int64_t width)
{
    const int64_t step = column_step(s), end = columns_used(s);
    for (int64_t c = s->base; c < end; c++)
        s->host_weights[c - s->base] =
            (float)(MIN(run_start(step, c + 1), s->windows) - MAX(run_start(step, c), s->left_out));
    TRY(memory_upload(s->op.ctx, s->x_taps, s->host_taps, (size_t)width * sizeof(canvas_tap)));
    return memory_upload(s->op.ctx, s->weights, s->host_weights, (size_t)(end - s->base) * sizeof(float));
}

gsig_status sonogram_draw(sonogram *s, int64_t first, int64_t width, gsig_block *out)
{
    gsig_context *ctx = s->op.ctx;
    const canvas_draw_job job = {
        .from = s->canvas,
        .x = (const canvas_tap *)s->x_taps + first,
        .y = s->y_taps,
        .weights = s->weights,
        .width = width,
        .height = s->params.height,
        .decibels = s->params.units == GSIG_UNITS_DB,
        .correction = (float)sonogram_correction(s),
        .pixels = (float *)out->data + out->frames * s->canvas.channels * s->params.height,
    };
    out->frames += width;
    return width ? context_check(ctx, CONTEXT_KERNELS(ctx, canvas)->draw(&job, ctx->queue)) : GSIG_OK;
}

/* Completes the last windows with zeros, or the only window, and lays the pixels over the columns. */
static gsig_status finish(sonogram *s)
{
    gsig_op *op = &s->op;
    int64_t frames = op->frames_in ? MAX(s->position - s->span.first, 0) : 0;
    frames = s->span.limit == GSIG_UNKNOWN ? frames : MIN(frames, s->span.limit);
    s->width = width_for(s, frames);
    s->info.duration = (double)frames / op->in.rate;
    op->offset = s->info.start - op->origin;
    op->out.length = s->width;
    if (!frames)
        return GSIG_OK;
    op->out.rate = (double)s->width / s->info.duration;

    s->max_windows = s->whole_only ? MAX(s->windows, s->left_out + 1) : div_up(frames, s->info.hop);
    TRY(sonogram_push(s, &s->stft.framer.zeros, s->info.nperseg + 2 * s->info.hop));

    const int64_t step = column_step(s), columns = columns_used(s);
    const double column_frames = (double)step / GRID_ONE * (double)s->info.hop;
    sonogram_columns(s->width, (double)frames / (double)s->width / column_frames, run_holding(step, s->left_out),
                     columns, s->host_taps);
    return sonogram_upload_columns(s, s->width);
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    sonogram *s = (sonogram *)op;
    s->out = out;
    if (s->params.live)
        return sonogram_live_drain(s);
    if (!op->draining)
        TRY(finish(s));
    return sonogram_draw(s, op->frames_out, MIN(out->capacity, s->width - op->frames_out), out);
}

static void destroy(gsig_op *op)
{
    sonogram *s = (sonogram *)op;
    void *const buffers[] = { s->canvas.values, s->spectra, s->edges, s->x_taps, s->y_taps, s->weights };
    for (int i = 0; i < COUNT(buffers); i++)
        memory_free(op->ctx, MEMORY_DEVICE, buffers[i]);
    free(s->host_taps);
    free(s->host_weights);
    stft_destroy(&s->stft);
}

static const option options[] = {
    STFT_OPTIONS(gsig_sonogram_params),
    OPTION(gsig_sonogram_params, pool, .type = GSIG_OPTION_CHOICE,
           .choices = (const char *const[]){ "max", "mean", NULL },
           .help = "How the powers under one pixel are joined"),
    OPTION(gsig_sonogram_params, freq_scale, .type = GSIG_OPTION_CHOICE,
           .choices = (const char *const[]){ "linear", "log", "mel", NULL }, .help = "Spacing of the rows"),
    OPTION(gsig_sonogram_params, width, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_SONOGRAM_MAX_SIDE,
           .help = "Columns of pixels"),
    OPTION(gsig_sonogram_params, height, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_SONOGRAM_MAX_SIDE,
           .help = "Rows of pixels for each channel"),
    OPTION(gsig_sonogram_params, pixels_per_second, .type = GSIG_OPTION_REAL, .allows_auto = true, .min = 1e-9,
           .max = 1e15, .help = "A fixed time scale; the width is then a limit"),
    OPTION(gsig_sonogram_params, start, .type = GSIG_OPTION_REAL, .min = 0, .max = 1e15,
           .help = "Seconds at the left edge"),
    OPTION(gsig_sonogram_params, duration, .type = GSIG_OPTION_REAL, .allows_auto = true, .min = 0, .max = 1e15,
           .help = "Seconds to show, at most"),
    OPTION(gsig_sonogram_params, freq_lo, .type = GSIG_OPTION_HZ, .allows_auto = true, .min = -1e15, .max = 1e15,
           .help = "Frequency at the bottom"),
    OPTION(gsig_sonogram_params, freq_hi, .type = GSIG_OPTION_HZ, .allows_auto = true, .min = -1e15, .max = 1e15,
           .help = "Frequency at the top; no more than half the rate is shown"),
    OPTION(gsig_sonogram_params, live, .type = GSIG_OPTION_BOOL,
           .help = "Give each column once it is complete, with no end; needs pixels_per_second"),
};

const op_class op_sonogram = {
    .info = { .name = "sonogram",
              .summary = "A spectrogram pooled to the pixels of a picture",
              .input = GSIG_MEDIA_SAMPLES,
              .output = GSIG_MEDIA_SPECTRA },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_SONOGRAM_PARAMS(),
    .size = sizeof(sonogram),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .destroy = destroy,
};

gsig_status gsig_sonogram_create(gsig_context *ctx, const gsig_sonogram_params *params, const gsig_format *input,
                                 gsig_op **op)
{
    return op_create(ctx, &op_sonogram, params, input, op);
}

const gsig_sonogram_info *gsig_sonogram_describe(const gsig_op *op)
{
    return op->class == &op_sonogram ? &((const sonogram *)op)->info : NULL;
}
