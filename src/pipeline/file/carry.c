#include "pipeline/file/carry.h"

#include "io/sink/sink.h"

#define STEP_SAMPLES (1 << 14) /* samples read or written at a time */

static gsig_status allocate(gsig_block *block, const gsig_format *format)
{
    block->struct_size = sizeof(*block);
    block->capacity = div_up(STEP_SAMPLES, format->channels);
    block->data = malloc((size_t)block->capacity * gsig_format_frame_size(format));
    return block->data ? GSIG_OK : fail_memory();
}

gsig_status carry_open(carry *c, const routing *route, gsig_sink *sink)
{
    c->route = route;
    c->sink = sink;
    TRY(allocate(&c->all, &route->all.format));
    TRY(allocate(&c->merged, &route->output));
    const bool exact = gsig_source_describe(route->source)->length_exact;
    return carrier_create(&(carrier_params){ .routing = route,
                                             .name = source_name(route->source),
                                             .length = exact ? route->output.length : GSIG_UNKNOWN,
                                             .live = sink_is_stream(sink) },
                          &c->carrier);
}

void carry_close(carry *c)
{
    carrier_destroy(c->carrier);
    free(c->all.data);
    free(c->merged.data);
}

gsig_status carry_read(carry *c, gsig_block *block)
{
    const routing *r = c->route;
    const size_t size = gsig_format_frame_size(&r->input);
    block->time = (double)source_position(r->source) / r->input.rate;
    block->frames = 0;
    do {
        const int64_t wanted = MIN(block->capacity - block->frames, c->all.capacity);
        TRY(source_read_all(r->source, c->all.data, wanted, &c->all.frames));
        TRY(carrier_split(c->carrier, &c->all, (char *)block->data + (size_t)block->frames * size));
        block->frames += c->all.frames;
    } while (c->all.frames && block->frames < block->capacity);
    return GSIG_OK;
}

static gsig_status write_ready(carry *c)
{
    while (carrier_ready(c->carrier)) {
        TRY(carrier_merge(c->carrier, &c->merged));
        TRY(gsig_sink_write(c->sink, &c->merged));
    }
    return GSIG_OK;
}

gsig_status carry_write(carry *c, const gsig_block *block)
{
    if (carrier_is_empty(c->carrier))
        return gsig_sink_write(c->sink, block);
    TRY(carrier_add(c->carrier, block));
    return write_ready(c);
}

gsig_status carry_finish(carry *c)
{
    TRY(carrier_end(c->carrier));
    return write_ready(c);
}
