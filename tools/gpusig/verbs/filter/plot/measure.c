/* Reads one part of a recording into its traces: once through the chain, and once unfiltered. */
#include "verbs/filter/plot/measurements.h"

#include "plot/common.h"

#include <math.h>
#include <stdlib.h>

#define MOST_PARTS 64 /* the most parts that are opened only to count their channels */

#define CHUNK      2048      /* frames that are converted to double at a time */
#define READ_BYTES (1 << 18) /* read at a time */

/* Accumulates the traces of one stage from its stream. */
typedef struct tracer {
    gsig_format format;
    const plot_part *part;
    channel_trace *traces;
    double cells_per_frame;
    int64_t frame;
    double *wide;      /* (rows, CHUNK), complex if the part is two-sided */
    gsig_context *ctx; /* a separate context, since the sink runs on a different thread from the chain */
    welch *welch;
} tracer;

static bool is_complex(gsig_dtype dtype)
{
    return dtype == GSIG_COMPLEX64 || dtype == GSIG_COMPLEX128;
}

static int values_of(const plot_part *part)
{
    return part->two_sided ? 2 : 1;
}

/* Real samples leave the imaginary parts at zero. */
static void widen(const tracer *t, const void *data, int64_t first, int64_t frames, double *wide)
{
    const int stored = is_complex(t->format.dtype) ? 2 : 1, values = values_of(t->part);
    for (int k = 0; k < stored; k++)
        for (int64_t i = 0; i < frames; i++)
            wide[i * values + k] = cli_value_at(data, t->format.dtype, (first + i * t->format.channels) * stored + k);
}

static void add_sample(time_cell *cell, int64_t frame, double value)
{
    if (!isfinite(value)) {
        cell->gap = true;
        return;
    }
    if (!cell->filled || value < cell->least) {
        cell->least = value;
        cell->least_frame = frame;
    }
    if (!cell->filled || value >= cell->most) {
        cell->most = value;
        cell->most_frame = frame;
    }
    cell->filled = true;
}

static void add_to_envelope(const tracer *t, const double *wide, int64_t frames, time_cell *cells)
{
    for (int64_t i = 0; i < frames; i++) {
        const int64_t frame = t->frame + i, cell = (int64_t)((double)frame * t->cells_per_frame);
        add_sample(&cells[cell < TIME_CELLS ? cell : TIME_CELLS - 1], frame,
                   t->part->two_sided ? hypot(wide[2 * i], wide[2 * i + 1]) : wide[i]);
    }
}

static gsig_status tracer_add(void *user, const gsig_block *block)
{
    tracer *t = user;
    const size_t pitch = (size_t)CHUNK * values_of(t->part);
    gsig_status status = GSIG_OK;
    for (int64_t done = 0; !status && done < block->frames; done += CHUNK) {
        const int64_t frames = block->frames - done < CHUNK ? block->frames - done : CHUNK;
        for (int c = 0; c < t->part->rows; c++) {
            widen(t, block->data, done * t->format.channels + c, frames, t->wide + c * pitch);
            add_to_envelope(t, t->wide + c * pitch, frames, t->traces[c].cells);
        }
        t->frame += frames;
        status = welch_add(t->welch, t->wide, pitch, frames);
    }
    return status;
}

static gsig_status tracer_begin(tracer *t, filter_picture *picture, plot_stage stage, const gsig_format *format)
{
    const plot_part *part = &picture->parts[picture->n_parts];
    *t = (tracer){ .format = *format,
                   .part = part,
                   .traces = picture->traces[stage] + part->first_row,
                   .cells_per_frame = TIME_CELLS * part->rates[BEFORE] / format->rate / fmax((double)part->frames, 1),
                   .wide = calloc((size_t)CHUNK * part->rows * values_of(part), sizeof(double)) };
    const gsig_status status = t->wide
                                   ? gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 1), &t->ctx)
                                   : plot_fail_memory();
    const gsig_format wide = GSIG_FORMAT(.dtype = part->two_sided ? GSIG_COMPLEX128 : GSIG_FLOAT64,
                                         .layout = GSIG_PLANAR, .channels = part->rows, .rate = format->rate);
    return status ? status : welch_create(t->ctx, &wide, part->segments[stage], &t->welch);
}

/* Frees the tracer and returns `status`. Completes the traces only if `status` is success. */
static gsig_status tracer_end(tracer *t, gsig_status status)
{
    const plot_axis axis = filter_plot_frequency_axis(t->part);
    status = status ? status : welch_end(t->welch);
    for (int c = 0; !status && c < t->part->rows; c++)
        welch_finish(t->welch, c, &axis, &t->traces[c]);
    welch_destroy(t->welch);
    gsig_context_destroy(t->ctx);
    free(t->wide);
    return status;
}

static gsig_status read_all(gsig_source *source, gsig_sink_fn take, void *user)
{
    const size_t frame_size = gsig_format_frame_size(gsig_source_format(source)),
                 capacity = READ_BYTES / frame_size + 1;
    gsig_block block = GSIG_BLOCK(.data = malloc(capacity * frame_size), .capacity = (int64_t)capacity);
    gsig_status status = block.data ? gsig_source_read(source, &block) : plot_fail_memory();
    while (!status && block.frames) {
        status = take(user, &block);
        if (!status)
            status = gsig_source_read(source, &block);
    }
    free(block.data);
    return status;
}

static gsig_status reopen(const gsig_source_params *reading, gsig_source **source)
{
    gsig_source_close(*source);
    *source = NULL;
    return gsig_source_open(reading, source);
}

static gsig_status count_frames(void *frames, const gsig_block *block)
{
    *(int64_t *)frames += block->frames;
    return GSIG_OK;
}

/* The length sets the time scale and the segment size, so a length that is only declared is checked by reading. */
static gsig_status find_length(const gsig_source_params *reading, gsig_source **source, int64_t *frames)
{
    const bool exact = gsig_source_describe(*source)->length_exact;
    *frames = exact ? gsig_source_format(*source)->length : 0;
    const gsig_status status = exact ? GSIG_OK : read_all(*source, count_frames, frames);
    return status || exact ? status : reopen(reading, source);
}

static gsig_status trace_after(filter_picture *picture, gsig_context *ctx, const gsig_pipeline_params *given,
                               gsig_source *source)
{
    plot_part *part = &picture->parts[picture->n_parts];
    tracer t;
    gsig_pipeline_params params =
        GSIG_PIPELINE_PARAMS(.source = source, .chain = given->chain, .coefficients = given->coefficients,
                             .zero_phase = given->zero_phase, .nan = given->nan);
    gsig_pipeline *pipeline = NULL;
    gsig_status status = gsig_sink_from_callback(tracer_add, &t, &params.sink);
    if (!status)
        status = gsig_pipeline_create(ctx, &params, &pipeline);
    const gsig_format *format = status ? NULL : gsig_op_output_format(gsig_pipeline_get_op(pipeline));
    const bool samples = format && format->media == GSIG_MEDIA_SAMPLES;
    if (samples && format->channels == gsig_source_format(source)->channels) {
        part->rates[AFTER] = format->rate;
        part->two_sided |= is_complex(format->dtype);
        welch_choose_segments(part);
        status = tracer_begin(&t, picture, AFTER, format);
        status = tracer_end(&t, status ? status : gsig_pipeline_run(pipeline));
    } else if (format) {
        cli_warn("the chain gives %s, so the picture has only its input", samples ? "other channels" : "spectra");
        welch_choose_segments(part);
    }
    gsig_pipeline_destroy(pipeline);
    gsig_sink_close(params.sink);
    return status;
}

static gsig_status trace_before(filter_picture *picture, gsig_source *source)
{
    tracer t;
    const gsig_status status = tracer_begin(&t, picture, BEFORE, gsig_source_format(source));
    return tracer_end(&t, status ? status : read_all(source, tracer_add, &t));
}

static gsig_status add_part(filter_picture *picture, gsig_context *ctx, const gsig_pipeline_params *params,
                            const gsig_source_params *reading, gsig_source **source)
{
    const gsig_format *format = gsig_source_format(*source);
    const int room = FILTER_PLOT_ROWS - picture->rows;
    plot_part *part = &picture->parts[picture->n_parts];
    *part = (plot_part){ .first_row = picture->rows,
                         .rows = format->channels < room ? format->channels : room,
                         .rates[BEFORE] = format->rate,
                         .has_rate = gsig_source_describe(*source)->has_rate,
                         .two_sided = is_complex(format->dtype),
                         .center = gsig_source_describe(*source)->center_frequency };
    for (int c = 0; c < part->rows; c++)
        plot_channel_describe(*source, c, part->first_row + c + 1, &picture->names[part->first_row + c]);
    picture->measured = gsig_source_describe(*source)->measured;

    gsig_status status = find_length(reading, source, &part->frames);
    if (!status)
        status = trace_after(picture, ctx, params, *source);
    if (!status)
        status = reopen(reading, source);
    if (!status)
        status = trace_before(picture, *source);
    picture->rows += part->rows;
    picture->n_parts++;
    return status;
}

static int count_signals(const gsig_source *source)
{
    int count = 0;
    for (int c = 0; gsig_source_channel(source, c); c++)
        count += gsig_source_channel(source, c)->role == GSIG_ROLE_SIGNAL;
    return count;
}

gsig_status filter_picture_measure(filter_picture *picture, gsig_context *ctx, const gsig_pipeline_params *params,
                                   gsig_source_params reading)
{
    gsig_source *source = NULL;
    gsig_status status = GSIG_OK;
    for (int i = 0, parts = 1; !status && i < parts; i++) {
        if ((picture->uncounted = i >= MOST_PARTS && picture->channels > picture->rows))
            break;
        reading.part = i;
        reading.signals_only = false;
        status = reopen(&reading, &source);
        if (status)
            break;
        parts = gsig_source_describe(source)->parts;
        const int signals = count_signals(source), channels = gsig_source_format(source)->channels;
        picture->channels += signals || i ? signals : channels; /* a copy may have no signal at all */
        if (picture->rows == FILTER_PLOT_ROWS || (!signals && i))
            continue;
        if ((reading.signals_only = signals && signals < channels))
            status = reopen(&reading, &source);
        if (!status)
            status = add_part(picture, ctx, params, &reading, &source);
    }
    gsig_source_close(source);
    return status;
}
