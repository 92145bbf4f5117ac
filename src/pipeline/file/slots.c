/* Chooses the size of the executor's blocks, and allocates its slots. */
#include "io/sink/sink.h"
#include "io/source/source.h"
#include "pipeline/file/executor.h"
#include "signal/op/op.h"

#include <math.h>

/*
 * A block of input is large enough to hide the cost of handing it on, and small enough to stay in cache. A CPU's
 * workers wait for each other several times in a block, so each gets twice a lone core's bytes.
 */
#define BLOCK_BYTES_PER_CORE ((int64_t)256 << 10)
#define MAX_BLOCK_BYTES      ((int64_t)4 << 20)
#define MAX_OUTPUT_BYTES     ((int64_t)8 << 20)
#define MIN_OUTPUT_BYTES     ((int64_t)256 << 10) /* for draining */

/*
 * From pinned to pinned memory, only the bus counts. The bus idles for a few microseconds after each block, which is
 * the time of BUS_PAUSE_BYTES, and runs one way for the first and last blocks. A block size at the geometric mean of
 * BUS_PAUSE_BYTES and the total size minimises both losses.
 */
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
    const int cores = p->ctx->queue->processors;
    if (on_cpu(p) || !p->direct[SIDE_IN] || !p->direct[SIDE_OUT])
        return MIN(BLOCK_BYTES_PER_CORE * cores * (on_cpu(p) && cores > 1 ? 2 : 1), MAX_BLOCK_BYTES);
    const double total = (double)source_memory(p->params.source).frames * (double)p->frame_size[SIDE_IN];
    const int64_t best = div_up((int64_t)sqrt(total * BUS_PAUSE_BYTES), MAX_BLOCK_BYTES) * MAX_BLOCK_BYTES;
    return MIN(best, MAX_BUS_BLOCK_BYTES);
}

static int64_t choose_block(const gsig_pipeline *p)
{
    const gsig_op *op = p->params.op;
    const int64_t efficient = on_cpu(p) ? op->efficient_block * (int64_t)p->frame_size[SIDE_IN] : 0;
    const int64_t bytes = MAX(block_bytes(p), MIN(efficient, MAX_EFFICIENT_BYTES));
    const int64_t most = MAX(MAX_OUTPUT_BYTES, 2 * bytes) / (int64_t)p->frame_size[SIDE_OUT];
    int64_t frames = bytes / (int64_t)p->frame_size[SIDE_IN];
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
    const gsig_op *op = p->params.op;
    p->frame_size[SIDE_IN] = gsig_format_frame_size(gsig_op_input_format(op));
    p->frame_size[SIDE_OUT] = gsig_format_frame_size(gsig_op_output_format(op));
    p->capacity[SIDE_IN] = p->params.block_frames == GSIG_AUTO ? choose_block(p) : p->params.block_frames;

    /* Zero phase gives all of its output by draining. */
    const bool all_drained = isinf(gsig_op_latency(op)) && gsig_op_output_format(op)->media == GSIG_MEDIA_SAMPLES;
    const int64_t drained =
        MAX(MIN_OUTPUT_BYTES, all_drained ? p->capacity[SIDE_IN] * (int64_t)p->frame_size[SIDE_IN] : 0);
    p->capacity[SIDE_OUT] =
        MAX(gsig_op_max_output(op, p->capacity[SIDE_IN]), div_up(drained, (int64_t)p->frame_size[SIDE_OUT]));
}

gsig_status slots_create(gsig_pipeline *p)
{
    bool *direct = p->direct;
    direct[SIDE_IN] =
        can_reach(p, source_memory(p->params.source).data) && !p->stream->gaps; /* gaps are filled in place */
    direct[SIDE_OUT] = can_reach(p, sink_room(p->params.sink).data);
    choose_capacities(p);

    /* The CPU copies nothing but the end of a direct output, so more streams, which are threads, would not pay. */
    const transfer_params params = { .slots = (int)p->params.depth, .bands = 1, .overlap = !on_cpu(p), .timed = true };
    TRY(transfer_open(&p->transfer, p->ctx, &params));
    const size_t sizes[] = { on_cpu(p) && direct[SIDE_IN] ? 0 : (size_t)p->capacity[SIDE_IN] * p->frame_size[SIDE_IN],
                             (size_t)p->capacity[SIDE_OUT] * p->frame_size[SIDE_OUT] };
    return transfer_allocate(&p->transfer, sizes, (bool[]){ !direct[SIDE_IN], !direct[SIDE_OUT] });
}
