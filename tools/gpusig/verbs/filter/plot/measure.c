/* Reduces the samples before and after a chain to traces, part by part. */
#include "verbs/filter/plot/measurements.h"

#include "plot/common.h"
#include "verbs/filter/plot/sample_spool.h"

#include <math.h>
#include <stdlib.h>

#define CHUNK 2048 /* frames that are converted to double at a time */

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

static gsig_status tracer_end(tracer *t)
{
    const plot_axis axis = filter_plot_frequency_axis(t->part);
    TRY(welch_end(t->welch));
    for (int c = 0; c < t->part->rows; c++)
        welch_finish(t->welch, c, &axis, &t->traces[c]);
    return GSIG_OK;
}

static void tracer_free(tracer *t)
{
    welch_destroy(t->welch);
    gsig_context_destroy(t->ctx);
    free(t->wide);
    *t = (tracer){ 0 };
}

/* A part's length sets the scale of time and the size of a segment. If it is known only at the end, the samples wait
 * in spools until then. */
struct plot_recorder {
    filter_picture *picture;
    int stages; /* of the present part that are drawn: none, only BEFORE, or both */
    bool spooled;
    tracer tracers[STAGES];
    sample_spool spools[STAGES];
};

static void release_part(plot_recorder *r)
{
    for (plot_stage s = BEFORE; s < STAGES; s++) {
        tracer_free(&r->tracers[s]);
        sample_spool_close(&r->spools[s]);
    }
    r->stages = 0;
}

static void describe_part(filter_picture *picture, const gsig_tap_part *tapped, bool with_output)
{
    const gsig_source_info *info = gsig_source_describe(tapped->source);
    plot_part *part = &picture->parts[picture->n_parts];
    *part = (plot_part){ .first_row = picture->rows,
                         .rows = MIN(tapped->input->channels, FILTER_PLOT_ROWS - picture->rows),
                         .frames = tapped->input->length,
                         .rates = { tapped->input->rate, with_output ? tapped->output->rate : 0 },
                         .has_rate = info->has_rate,
                         .two_sided =
                             is_complex(tapped->input->dtype) || (with_output && is_complex(tapped->output->dtype)),
                         .center = info->center_frequency };
    for (int c = 0; c < part->rows; c++)
        plot_channel_describe(tapped->source, tapped->channels[c], part->first_row + c + 1,
                              &picture->names[part->first_row + c]);
    picture->measured = info->measured;
}

static gsig_status begin_part(void *user, const gsig_tap_part *tapped)
{
    plot_recorder *r = user;
    filter_picture *picture = r->picture;
    if (picture->n_parts && gsig_source_channel(tapped->source, *tapped->channels)->role != GSIG_ROLE_SIGNAL)
        return GSIG_OK; /* a part of events alone */
    picture->channels += tapped->input->channels;
    if (picture->rows == FILTER_PLOT_ROWS)
        return GSIG_OK;

    const bool samples = tapped->output->media == GSIG_MEDIA_SAMPLES;
    r->stages = samples && tapped->output->channels == tapped->input->channels ? STAGES : 1;
    if (r->stages < STAGES)
        cli_warn("the chain gives %s, so the picture has only its input", samples ? "other channels" : "spectra");
    describe_part(picture, tapped, r->stages == STAGES);

    plot_part *part = &picture->parts[picture->n_parts];
    const gsig_source_info *info = gsig_source_describe(tapped->source);
    r->spooled = !info->length_exact || !info->seekable;
    if (!r->spooled)
        welch_choose_segments(part);
    for (int s = BEFORE; s < r->stages; s++) {
        const gsig_format *format = s == BEFORE ? tapped->input : tapped->output;
        TRY(r->spooled ? sample_spool_open(&r->spools[s], format, part->rows)
                       : tracer_begin(&r->tracers[s], picture, s, format));
    }
    return GSIG_OK;
}

static gsig_status take(plot_recorder *r, plot_stage stage, const gsig_block *block)
{
    if ((int)stage >= r->stages)
        return GSIG_OK;
    return r->spooled ? sample_spool_write(&r->spools[stage], block) : tracer_add(&r->tracers[stage], block);
}

static gsig_status take_input(void *user, const gsig_block *block)
{
    return take(user, BEFORE, block);
}

static gsig_status take_output(void *user, const gsig_block *block)
{
    return take(user, AFTER, block);
}

static gsig_status end_part(void *user)
{
    plot_recorder *r = user;
    filter_picture *picture = r->picture;
    if (!r->stages)
        return GSIG_OK;
    plot_part *part = &picture->parts[picture->n_parts];
    if (r->spooled) {
        part->frames = r->spools[BEFORE].format.length;
        welch_choose_segments(part);
    }
    for (int s = BEFORE; s < r->stages; s++) {
        if (r->spooled) {
            TRY(tracer_begin(&r->tracers[s], picture, s, &r->spools[s].format));
            TRY(sample_spool_replay(&r->spools[s], tracer_add, &r->tracers[s]));
        }
        TRY(tracer_end(&r->tracers[s]));
    }
    picture->rows += part->rows;
    picture->n_parts++;
    release_part(r);
    return GSIG_OK;
}

gsig_status plot_recorder_create(filter_picture *picture, plot_recorder **recorder, gsig_tap *tap)
{
    if (!(*recorder = calloc(1, sizeof(**recorder))))
        return plot_fail_memory();
    (*recorder)->picture = picture;
    *tap =
        GSIG_TAP(.begin = begin_part, .input = take_input, .output = take_output, .end = end_part, .user = *recorder);
    return GSIG_OK;
}

void plot_recorder_destroy(plot_recorder *recorder)
{
    if (recorder)
        release_part(recorder);
    free(recorder);
}
