#include "pipeline/file/stitch.h"

#include "core/format.h"
#include "core/spill/spill_file.h"
#include "io/recording/parts.h"
#include "io/sink/sink.h"
#include "pipeline/file/executor.h"

#include <math.h>

#define STEP_SAMPLES (1 << 17) /* samples merged at a time */
#define ON_FRAME     0.03      /* in periods: how near a span must start to an output frame */

/* Channels that start and end together: a part in FRAMES_BY_SPAN. */
typedef struct span {
    int64_t first, frames; /* in output frames */
    int64_t offset;        /* of the span's results in the spill file */
} span;

struct stitch {
    gsig_source *source;
    gsig_format format; /* the output's */
    rates parts;
    span *spans;
    gsig_sink *spooler; /* appends each part's results to the spill file */
    spill_file file;
    int64_t size;
};

static size_t frame_size_of(const stitch *s, int part)
{
    return gsig_format_frame_size(&s->parts.parts[part].format);
}

static gsig_status spool_block(void *user, const gsig_block *block)
{
    stitch *s = user;
    const int part = s->parts.running;
    const size_t size = (size_t)block->frames * frame_size_of(s, part);
    if (!s->spans[part].frames)
        s->spans[part].offset = s->size;
    TRY(spill_file_write(&s->file, s->size, block->data, size));
    s->spans[part].frames += block->frames;
    s->size += (int64_t)size;
    return GSIG_OK;
}

/* False if a change of rate puts the start of a span between two frames. */
static bool place_spans(stitch *s)
{
    for (int i = 0; i < s->parts.count; i++) {
        const double start = gsig_source_describe(s->parts.routes[i].source)->start_time;
        const double lead =
            round((start - gsig_source_describe(s->source)->start_time) * s->parts.routes[i].input.rate);
        const double first = lead * s->format.rate / s->parts.routes[i].input.rate;
        s->spans[i].first = llround(first);
        if (fabs(first - round(first)) > ON_FRAME)
            return false;
    }
    return true;
}

static gsig_status plan(stitch *s, const gsig_chain_params *chain, bool *suits)
{
    TRY(rates_open_anew(&s->parts, s->source, FRAMES_BY_SPAN, 0));
    if (!(s->spans = calloc((size_t)s->parts.count, sizeof(*s->spans))))
        return fail_memory();
    if (!(*suits = place_spans(s)))
        return GSIG_OK;
    TRY(multirate_plan_bare(&s->parts, chain));
    return gsig_sink_from_callback(spool_block, s, &s->spooler);
}

gsig_status stitch_create(const gsig_pipeline_params *p, const gsig_chain_params *chain, stitch **created)
{
    const gsig_format *format = sink_format(p->sink);
    if (!source_has_spans(p->source) || !rates_may_lay_out(p) || p->nan != GSIG_NAN_KEEP || !sink_holds_nan(p->sink) ||
        format->media != GSIG_MEDIA_SAMPLES || format->channels != gsig_source_format(p->source)->channels)
        return GSIG_OK;
    stitch *s = malloc(sizeof(*s));
    if (!s)
        return fail_memory();
    *s = (stitch){ .source = p->source, .format = *format, .file.name = source_name(p->source) };
    bool suits = false;
    const gsig_status status = plan(s, chain, &suits);
    if (status || !suits)
        stitch_destroy(s);
    else
        *created = s;
    return status;
}

const rates *stitch_parts(const stitch *s)
{
    return &s->parts;
}

void stitch_destroy(stitch *s)
{
    if (!s)
        return;
    if (s->parts.count)
        gsig_op_destroy(s->parts.chains[0]);
    multirate_free(&s->parts);
    gsig_sink_close(s->spooler);
    spill_file_close(&s->file);
    free(s->spans);
    free(s);
}

/* Copies what a part has for the block, which starts at the output's frame `first`. */
static gsig_status merge_part(const stitch *s, int part, int64_t first, const gsig_block *block, char *scratch)
{
    const span *own = &s->spans[part];
    const int64_t begin = MAX(first, own->first), end = MIN(first + block->frames, own->first + own->frames);
    const size_t size = gsig_dtype_size(s->format.dtype), from_stride = frame_size_of(s, part);
    const size_t to_stride = gsig_format_frame_size(&s->format), count = (size_t)MAX(end - begin, 0);
    TRY(spill_file_read(&s->file, own->offset + (begin - own->first) * (int64_t)from_stride, scratch,
                        count * from_stride));

    const file_signal *apart = source_signals(s->parts.routes[part].source), *together = source_signals(s->source);
    for (int i = 0; count && i < gsig_source_describe(s->source)->channels; i++) {
        if (apart[i].part != part)
            continue;
        char *to = (char *)block->data + (size_t)(begin - first) * to_stride + (size_t)together[i].channel * size;
        for (size_t k = 0; k < count; k++)
            memcpy(to + k * to_stride, scratch + k * from_stride + (size_t)apart[i].channel * size, size);
    }
    return GSIG_OK;
}

/* Merges the spans into the sink. Sources with spans give doubles, so every value in a frame is a double. */
static gsig_status merge(const stitch *s, gsig_pipeline *p, gsig_block *block, char *scratch)
{
    int64_t length = 0;
    for (int i = 0; i < s->parts.count; i++)
        length = MAX(length, s->spans[i].first + s->spans[i].frames);
    for (int64_t first = 0; first < length; first += block->frames) {
        TRY(ring_check(&p->ring));
        block->frames = MIN(block->capacity, length - first);
        block->time = (double)first / s->format.rate;
        for (size_t i = 0; i < (size_t)block->frames * gsig_format_frame_size(&s->format) / sizeof(double); i++)
            ((double *)block->data)[i] = NAN;
        for (int i = 0; i < s->parts.count; i++)
            TRY(merge_part(s, i, first, block, scratch));
        TRY(gsig_sink_write(p->params.sink, block));
    }
    p->stats.frames_in = gsig_source_format(s->source)->length;
    p->stats.frames_out = length;
    return GSIG_OK;
}

gsig_status stitch_run(stitch *s, gsig_pipeline *p)
{
    TRY(gsig_op_start(s->parts.chains[0], p->ctx));
    TRY(multirate_run(&s->parts, p, s->spooler));
    const int64_t capacity = div_up(STEP_SAMPLES, s->format.channels);
    const size_t size = (size_t)capacity * gsig_format_frame_size(&s->format);
    char *buffers = malloc(2 * size);
    const gsig_status status =
        buffers ? merge(s, p, &GSIG_BLOCK(.data = buffers, .capacity = capacity), buffers + size) : fail_memory();
    free(buffers);
    return status;
}
