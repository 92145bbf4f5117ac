/* The executor's ring: the size of its blocks, and its buffers, streams and events. */
#include "io/sink/sink.h"
#include "io/source/source.h"
#include "pipeline/file/executor.h"
#include "signal/op/op.h"

#include <math.h>

#define PAGE 4096

/* A block of input is large enough to hide the cost of handing it on, and small enough to stay in cache. A CPU's
 * workers wait for each other several times in a block, so each takes twice what one alone would. */
#define BLOCK_BYTES_PER_CORE ((int64_t)256 << 10)
#define MAX_BLOCK_BYTES      ((int64_t)4 << 20)
#define MAX_OUTPUT_BYTES     ((int64_t)8 << 20)
#define MIN_OUTPUT_BYTES     ((int64_t)256 << 10) /* for draining */

/* From pinned to pinned memory, only the bus counts. It rests for a few microseconds after each block, which is the
 * time of BUS_PAUSE_BYTES, and runs one way for the first and last. The geometric mean of that and the total loses
 * least to both. */
#define BUS_PAUSE_BYTES     ((int64_t)256 << 10)
#define MAX_BUS_BLOCK_BYTES ((int64_t)32 << 20)

/* From a pipe to a pipe the input may be live. Blocks are then short, but of one size, so that results repeat. */
#define LIVE_SECONDS    0.25
#define MIN_LIVE_FRAMES 256

static bool can_reach(const gsig_pipeline *p, const void *memory)
{
    return memory && (on_cpu(p) || memory_is_pinned(p->ctx, memory));
}

static int64_t block_bytes(const gsig_pipeline *p)
{
    const ring *r = &p->ring;
    const int cores = p->ctx->queue->processors;
    if (on_cpu(p) || !r->direct[IN] || !r->direct[OUT])
        return MIN(BLOCK_BYTES_PER_CORE * cores * (on_cpu(p) && cores > 1 ? 2 : 1), MAX_BLOCK_BYTES);
    const double total = (double)source_memory(p->params.source).frames * (double)r->frame_size[IN];
    const int64_t best = div_up((int64_t)sqrt(total * BUS_PAUSE_BYTES), MAX_BLOCK_BYTES) * MAX_BLOCK_BYTES;
    return MIN(best, MAX_BUS_BLOCK_BYTES);
}

static int64_t choose_block(const gsig_pipeline *p)
{
    const gsig_op *op = p->params.op;
    const int64_t efficient = on_cpu(p) ? op->efficient_block * (int64_t)p->ring.frame_size[IN] : 0;
    const int64_t bytes = MAX(block_bytes(p), MIN(efficient, MAX_EFFICIENT_BYTES));
    const int64_t most = MAX(MAX_OUTPUT_BYTES, 2 * bytes) / (int64_t)p->ring.frame_size[OUT];
    int64_t frames = bytes / (int64_t)p->ring.frame_size[IN];
    const gsig_source_info *source = gsig_source_describe(p->params.source);
    if (!source->seekable && source->has_rate && sink_is_stream(p->params.sink) && !isinf(gsig_op_latency(op)))
        frames = (int64_t)fmin((double)frames, fmax(LIVE_SECONDS * gsig_op_input_format(op)->rate, MIN_LIVE_FRAMES));
    if (source->length_exact)
        frames = MIN(frames, gsig_source_format(p->params.source)->length);
    while (gsig_op_max_output(op, frames) > MAX(most, gsig_op_max_output(op, 1)))
        frames /= 2;
    return MAX(frames, 1);
}

static void choose_capacities(gsig_pipeline *p)
{
    ring *r = &p->ring;
    const gsig_op *op = p->params.op;
    r->frame_size[IN] = gsig_format_frame_size(gsig_op_input_format(op));
    r->frame_size[OUT] = gsig_format_frame_size(gsig_op_output_format(op));
    r->capacity[IN] = p->params.block_frames == GSIG_AUTO ? choose_block(p) : p->params.block_frames;

    /* Zero phase gives all of its output by draining. */
    const bool all_drained = isinf(gsig_op_latency(op)) && gsig_op_output_format(op)->media == GSIG_MEDIA_SAMPLES;
    const int64_t drained = MAX(MIN_OUTPUT_BYTES, all_drained ? r->capacity[IN] * (int64_t)r->frame_size[IN] : 0);
    r->capacity[OUT] = MAX(gsig_op_max_output(op, r->capacity[IN]), div_up(drained, (int64_t)r->frame_size[OUT]));
}

/* Gives each slot a buffer for the ways that are `wanted`, from one allocation, since each pinning has its cost. */
static gsig_status allocate(gsig_pipeline *p, memory_kind kind, const bool wanted[2])
{
    ring *r = &p->ring;
    size_t sizes[2];
    for (int way = IN; way <= OUT; way++)
        sizes[way] = wanted[way] ? (size_t)div_up(r->capacity[way] * (int64_t)r->frame_size[way], PAGE) * PAGE : 0;
    if (!wanted[IN] && !wanted[OUT])
        return GSIG_OK;
    TRY(memory_alloc(p->ctx, kind, (sizes[IN] + sizes[OUT]) * (size_t)p->params.depth, &r->memory[kind]));

    char *next = r->memory[kind];
    for (slot *s = r->slots; s < r->slots + p->params.depth; s++) {
        for (int way = IN; way <= OUT; next += sizes[way++]) {
            if (wanted[way] && kind == MEMORY_DEVICE)
                s->device[way] = next;
            if (wanted[way] && (kind == MEMORY_PINNED || on_cpu(p)))
                s->host[way] = next;
        }
    }
    return GSIG_OK;
}

static gsig_status allocate_slots(gsig_pipeline *p)
{
    const bool *direct = p->ring.direct;
    /* The end of the caller's buffer may be too short for the most that a block can give. */
    if (on_cpu(p))
        return allocate(p, MEMORY_DEVICE, (bool[]){ !direct[IN], true });
    TRY(allocate(p, MEMORY_DEVICE, (bool[]){ true, true }));
    return allocate(p, MEMORY_PINNED, (bool[]){ !direct[IN], !direct[OUT] });
}

gsig_status ring_create(gsig_pipeline *p)
{
    ring *r = &p->ring;
    const backend *on = p->ctx->backend;
    r->direct[IN] = can_reach(p, source_memory(p->params.source).data) && !p->gaps; /* they are filled in place */
    r->direct[OUT] = can_reach(p, sink_room(p->params.sink).data);
    choose_capacities(p);
    TRY(allocate_slots(p));

    /* A CPU stream is a thread, and whoever asks for one thread is running many short jobs side by side. */
    const bool alone = on_cpu(p) && p->ctx->queue->processors == 1;
    for (int stage = 0; stage < STAGES; stage++) {
        if (stage == COMPUTE || alone)
            r->streams[stage] = p->ctx->queue;
        else
            TRY(on->stream_create(p->ctx->device->index, 1, &r->streams[stage]));
    }
    for (slot *s = r->slots; s < r->slots + p->params.depth; s++) {
        for (int stage = 0; stage < STAGES; stage++) {
            TRY(on->event_create(p->ctx->device->index, &s->began[stage]));
            TRY(on->event_create(p->ctx->device->index, &s->ended[stage]));
        }
    }
    return GSIG_OK;
}

void ring_destroy(gsig_pipeline *p)
{
    ring *r = &p->ring;
    const backend *on = p->ctx->backend;
    for (slot *s = r->slots; s < r->slots + p->params.depth; s++) {
        for (int stage = 0; stage < STAGES; stage++) {
            if (s->began[stage])
                on->event_destroy(s->began[stage]);
            if (s->ended[stage])
                on->event_destroy(s->ended[stage]);
        }
    }
    for (memory_kind kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++)
        memory_free(p->ctx, kind, r->memory[kind]);
    for (int stage = 0; stage < STAGES; stage++)
        if (r->streams[stage] && r->streams[stage] != p->ctx->queue)
            on->stream_destroy(r->streams[stage]);
}
