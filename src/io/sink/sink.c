/* Sinks: choosing a writer, and bringing samples to the type that it stores. */
#include "io/sink/sink.h"

#include "core/format.h"
#include "io/pcm.h"
#include "io/reader.h"
#include "io/source/source.h"
#include "io/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STAGE_COUNT (1 << 16) /* samples converted at a time, within the L2 cache */

struct gsig_sink {
    gsig_sink_fn callback;
    void *user;
    gsig_block room; /* for a memory sink */

    const writer_class *cls; /* NULL for a callback or memory sink */
    writer writer;
    writer_part only;         /* the single part of a sink that was given no parts */
    writer_channel *channels; /* the channels of `only` */
    void *stage;              /* NULL if blocks are stored as they are */
    int64_t clipped;
    double peak;
    bool finite, failed, finished;
};

static gsig_status take_format(writer *w, const gsig_format *format)
{
    TRY(format_import(&w->format, format));
    if (format_is_planar(&w->format))
        return FAIL(GSIG_ERROR_INVALID, "%s: a sink takes interleaved blocks, not planar ones", w->name);
    return GSIG_OK;
}

uint32_t writer_speakers(const writer *w)
{
    if (!w->like)
        return 0;
    const source_frames all = source_all_channels(w->like);
    return all.format.channels == w->format.channels ? all.speakers : 0;
}

static gsig_status describe_only_part(gsig_sink *s)
{
    writer *w = &s->writer;
    w->parts = &s->only;
    s->only.format = w->format;
    if (!w->origin || gsig_source_format(w->origin)->channels != w->format.channels)
        return GSIG_OK;
    if (!(s->channels = calloc((size_t)w->format.channels, sizeof(*s->channels))))
        return fail_memory();
    const int *picks = source_all_channels(w->origin).picks;
    for (int c = 0; c < w->format.channels; c++)
        s->channels[c] = (writer_channel){ *gsig_source_channel(w->origin, c), picks[c], true };
    s->only.like = w->origin;
    s->only.channels = s->channels;
    return GSIG_OK;
}

static gsig_status take_range(writer *w, const gsig_sink_params *params, const container *c)
{
    w->range[0] = params->range_low;
    w->range[1] = params->range_high;
    if (!w->range[0] && !w->range[1])
        return GSIG_OK;
    if (!(w->range[0] < w->range[1]))
        return FAIL(GSIG_ERROR_INVALID, "%s: `range_low` must be below `range_high`", w->name);
    return c->ranged ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "%s: `range_low` is only for .edf and .bdf", w->name);
}

static gsig_status open_writer(gsig_sink *s, const gsig_sink_params *params, const gsig_format *format)
{
    writer *w = &s->writer;
    TRY(take_format(w, format));
    if (!w->parts)
        TRY(describe_only_part(s));
    sink_begin_part(s, 0);
    if ((unsigned)w->type > GSIG_SAMPLE_F64)
        return FAIL(GSIG_ERROR_INVALID, "%s: unknown sample type (%d)", w->name, w->type);
    if (output_is_terminal(w->output))
        return FAIL(GSIG_ERROR_IO, "%s: this is a terminal, not a file or a pipe", w->name);
    const container *c;
    TRY(container_find(w->name, params->container, &c));
    TRY(container_check(c, w->name, &w->format, w->origin));
    TRY(take_range(w, params, c));
    if (c->lossy && w->asked)
        return FAIL(GSIG_ERROR_INVALID, "%s: .%s is lossy, and has no sample type; leave out `sample_type`", w->name,
                    c->extension);
    s->cls = c->writer;
    s->finite = c->lossy || c->finite;
    w->variant = c->variant;
    w->extension = c->extension;
    w->type = container_choose(c, w->type, pcm_sample_type(w->format.dtype));

    if (w->origin && !(w->like && s->cls->copies_columns))
        TRY(source_annotate(w->origin));
    w->state = calloc(1, MAX(s->cls->state_size, 1));
    TRY(w->state ? s->cls->open(w) : fail_memory());
    if (w->type == pcm_sample_type(w->format.dtype))
        return GSIG_OK;
    s->stage = malloc(STAGE_COUNT * sizeof(double));
    return s->stage ? GSIG_OK : fail_memory();
}

static gsig_status open_sink(gsig_output *output, const gsig_sink_params *params, const gsig_format *format,
                             const writer_part *parts, int n_parts, gsig_sink **sink)
{
    *sink = NULL;
    gsig_sink_params p = GSIG_SINK_PARAMS();
    TRY(params_import(&p, params, "gsig_sink_params"));
    if (!output)
        return FAIL(GSIG_ERROR_INVALID, "a sink's output is NULL");

    gsig_sink *s = calloc(1, sizeof(*s));
    if (!s)
        return fail_memory();
    s->writer = (writer){ .output = output,
                          .name = output_name(output),
                          .type = p.sample_type,
                          .asked = p.sample_type,
                          .origin = p.like,
                          .parts = parts,
                          .n_parts = n_parts };
    const gsig_status status = open_writer(s, &p, format);
    if (status)
        gsig_sink_close(s);
    else
        *sink = s;
    return status;
}

gsig_status gsig_sink_open(gsig_output *output, const gsig_sink_params *params, const gsig_format *format,
                           gsig_sink **sink)
{
    return open_sink(output, params, format, NULL, 1, sink);
}

gsig_status sink_open_parts(gsig_output *output, const gsig_sink_params *params, const writer_part *parts, int n_parts,
                            gsig_sink **sink)
{
    return open_sink(output, params, &parts->format, parts, n_parts, sink);
}

void sink_begin_part(gsig_sink *sink, int part)
{
    writer *w = &sink->writer;
    w->part = part;
    w->like = w->parts[part].remade ? NULL : w->parts[part].like;
    w->channels = w->parts[part].channels;
    w->format = w->parts[part].format;
}

gsig_status gsig_sink_from_callback(gsig_sink_fn write, void *user, gsig_sink **sink)
{
    *sink = NULL;
    if (!write)
        return FAIL(GSIG_ERROR_INVALID, "a sink's callback is NULL");
    *sink = malloc(sizeof(**sink));
    if (!*sink)
        return fail_memory();
    **sink = (gsig_sink){ .callback = write, .user = user, .writer.name = "callback" };
    return GSIG_OK;
}

gsig_status gsig_sink_to_memory(void *data, int64_t capacity, const gsig_format *format, gsig_sink **sink)
{
    *sink = NULL;
    gsig_sink s = { .room = GSIG_BLOCK(.data = data, .capacity = capacity), .writer.name = "memory" };
    TRY(take_format(&s.writer, format));
    TRY(block_check_empty(&s.room, &s.writer.format));
    *sink = malloc(sizeof(**sink));
    if (!*sink)
        return fail_memory();
    **sink = s;
    return GSIG_OK;
}

const gsig_format *sink_format(const gsig_sink *sink)
{
    return sink->callback ? NULL : &sink->writer.format;
}

bool sink_holds_nan(const gsig_sink *sink)
{
    return !sink->cls || (sink->writer.type >= GSIG_SAMPLE_F32 && !sink->finite && !sink->writer.rounds);
}

double sink_peak(const gsig_sink *sink)
{
    return sink->peak;
}

bool sink_is_stream(const gsig_sink *sink)
{
    const gsig_output *output = sink->writer.output;
    return sink->cls && (!output_is_seekable(output) || (output_is_partial(output) && !sink->cls->defers));
}

gsig_block sink_room(const gsig_sink *sink)
{
    return sink->room;
}

gsig_status sink_take_room(gsig_block *room, int64_t frames, size_t frame_size)
{
    if (frames > room->capacity)
        return FAIL(GSIG_ERROR_INVALID,
                    "the sink's memory is full: a block of %" PRId64 " frames found room for %" PRId64, frames,
                    room->capacity);
    if (frames)
        room->data = (char *)room->data + (size_t)frames * frame_size;
    room->capacity -= frames;
    return GSIG_OK;
}

static gsig_status keep_block(gsig_sink *s, const gsig_block *block)
{
    const size_t size = gsig_format_frame_size(&s->writer.format);
    void *to = s->room.data;
    TRY(sink_take_room(&s->room, block->frames, size));
    if (block->frames && block->data != to)
        memcpy(to, block->data, (size_t)block->frames * size);
    return GSIG_OK;
}

static void find_peak(gsig_sink *s, gsig_dtype real, const void *data, size_t count)
{
    for (size_t i = 0; i < count && !dtype_is_pcm(real); i++)
        s->peak = fmax(s->peak, fabs(real == GSIG_FLOAT32 ? ((const float *)data)[i] : ((const double *)data)[i]));
}

static gsig_status write_block(gsig_sink *s, const gsig_block *block)
{
    writer *w = &s->writer;
    const gsig_dtype real = pcm_holder(pcm_sample_type(w->format.dtype));
    const size_t size = gsig_dtype_size(real), per_frame = gsig_format_frame_size(&w->format) / size;
    const size_t count = (size_t)block->frames * per_frame;
    w->frames += block->frames;
    if (!s->stage)
        return count ? s->cls->write(w, block->data, count) : GSIG_OK;

    const size_t step = per_frame > STAGE_COUNT ? STAGE_COUNT : STAGE_COUNT / per_frame * per_frame;
    for (size_t i = 0; i < count; i += step) {
        const size_t n = MIN(count - i, step);
        const char *from = (const char *)block->data + i * size;
        const int64_t clipped = pcm_encode(w->type, s->stage, real, from, n);
        if (clipped)
            find_peak(s, real, from, n);
        s->clipped += clipped;
        TRY(s->cls->write(w, s->stage, n));
    }
    return GSIG_OK;
}

static gsig_status check_open(const gsig_sink *s)
{
    if (s->finished)
        return FAIL(GSIG_ERROR_INVALID, "%s: the sink is already finished", s->writer.name);
    return s->failed ? FAIL(GSIG_ERROR_IO, "%s: an earlier write failed", s->writer.name) : GSIG_OK;
}

gsig_status gsig_sink_write(gsig_sink *sink, const gsig_block *block)
{
    TRY(check_open(sink));
    if (sink->callback)
        return sink->callback(sink->user, block);
    TRY(block_check_full(block, &sink->writer.format));
    gsig_status status = (sink->cls ? write_block : keep_block)(sink, block);
    if (!status && sink->cls && sink->cls->checkpoint && output_is_partial(sink->writer.output))
        status = sink->cls->checkpoint(&sink->writer);
    sink->failed = status;
    return status;
}

gsig_status sink_finish_unless(gsig_sink *sink, const atomic_bool *cancelled)
{
    TRY(check_open(sink));
    sink->finished = true;
    if (!sink->cls)
        return GSIG_OK;
    gsig_output *output = sink->writer.output;
    output_watch(output, cancelled);
    gsig_status status = sink->cls->finish(&sink->writer);
    status = status ? status : gsig_output_commit(output);
    output_watch(output, NULL);
    return status;
}

gsig_status gsig_sink_finish(gsig_sink *sink)
{
    return sink_finish_unless(sink, NULL);
}

void gsig_sink_close(gsig_sink *sink)
{
    if (!sink)
        return;
    if (sink->writer.state && sink->cls->close)
        sink->cls->close(&sink->writer);
    free(sink->writer.state);
    free(sink->channels);
    free(sink->stage);
    free(sink);
}

int64_t gsig_sink_clipped(const gsig_sink *sink)
{
    return sink->clipped + sink->writer.clipped;
}
