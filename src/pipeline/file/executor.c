/* The executor's three threads. They handle only frames and bytes; the operator decides how many frames come out. */
#include "pipeline/file/executor.h"

#include "io/sink/sink.h"
#include "io/source/source.h"

static gsig_status read_source(void *user, gsig_block *block)
{
    gsig_pipeline *p = user;
    gsig_block limited = GSIG_BLOCK(.data = block->data, .capacity = MIN(block->capacity, p->unread));
    if (limited.capacity && p->carry.route)
        TRY(carry_read(&p->carry, &limited));
    else if (limited.capacity)
        TRY((p->direct[SIDE_IN] ? source_read_in_place : gsig_source_read)(p->params.source, &limited));
    p->unread = limited.frames ? p->unread - limited.frames : 0;
    limited.capacity = block->capacity;
    *block = limited;
    return p->params.tap && p->tap.input && block->frames ? p->tap.input(p->tap.user, block) : GSIG_OK;
}

static int slot_of(const gsig_pipeline *p, int64_t item)
{
    return (int)(item % p->params.depth);
}

/* Reads a block into its slot. Past the end of the input it gives empty blocks, which drain the operator. */
static gsig_status read_item(void *user, int64_t item, bool *last)
{
    gsig_pipeline *p = user;
    const int slot = slot_of(p, item);
    gsig_block *in = &p->slots[slot].in;
    *in = GSIG_BLOCK(.data = p->transfer.slots[slot].pinned[SIDE_IN], .capacity = p->capacity[SIDE_IN]);
    *last = false;

    const double began = clock_now();
    p->ctx->backend->range_begin("gpusig read");
    const gsig_status status = stream_read(p->stream, read_source, p, in);
    p->ctx->backend->range_end();
    p->reading += clock_now() - began;
    return status;
}

static gsig_status write_block(gsig_pipeline *p, gsig_block *block)
{
    TRY(stream_restore(p->stream, block));
    if (p->params.tap && p->tap.output)
        TRY(p->tap.output(p->tap.user, block));
    return p->carry.route ? carry_write(&p->carry, block) : gsig_sink_write(p->params.sink, block);
}

static gsig_status write_item(void *user, int64_t item)
{
    gsig_pipeline *p = user;
    const int slot = slot_of(p, item);
    gsig_block *out = &p->slots[slot].out;
    TRY(transfer_wait(&p->transfer, slot));
    TRY(transfer_add_times(&p->transfer, slot, p->busy));

    const double began = clock_now();
    p->ctx->backend->range_begin("gpusig write");
    const gsig_status status = out->frames ? write_block(p, out) : GSIG_OK;
    p->ctx->backend->range_end();
    p->writing += clock_now() - began;
    return status;
}

static int describe_copy(const void *user, transfer_step step, int band, row_copy copies[TRANSFER_MAX_COPIES])
{
    (void)band;
    const block_slot *s = user;
    const size_t *frame_size = s->pipeline->frame_size;
    if (step == STEP_UPLOAD)
        return transfer_dense_copy(copies, s->device[SIDE_IN], s->in.data, (size_t)s->in.frames * frame_size[SIDE_IN]);
    return transfer_dense_copy(copies, s->out.data, s->device[SIDE_OUT], (size_t)s->out.frames * frame_size[SIDE_OUT]);
}

static gsig_status compute(void *user, int band)
{
    (void)band;
    block_slot *s = user;
    gsig_pipeline *p = s->pipeline;
    const gsig_block in = GSIG_BLOCK(.data = s->device[SIDE_IN], .frames = s->in.frames, .time = s->in.time);
    gsig_block out = GSIG_BLOCK(.data = s->device[SIDE_OUT], .capacity = s->out.capacity);
    TRY(in.frames ? gsig_op_process(p->params.op, &in, &out) : gsig_op_drain(p->params.op, &out));
    s->out.frames = out.frames;
    s->out.time = out.time;
    return p->direct[SIDE_OUT] ? sink_take_room(&p->room, out.frames, p->frame_size[SIDE_OUT]) : GSIG_OK;
}

static gsig_status submit(gsig_pipeline *p, int slot)
{
    block_slot *s = &p->slots[slot];
    const transfer_slot *buffers = &p->transfer.slots[slot];
    const bool direct = p->direct[SIDE_OUT];
    s->pipeline = p;
    s->out = GSIG_BLOCK(.data = direct ? p->room.data : buffers->pinned[SIDE_OUT], .capacity = p->capacity[SIDE_OUT]);

    /* The CPU writes straight into the caller's memory, while a block's largest output still fits there. */
    const bool in_place = on_cpu(p) && (!direct || p->room.capacity >= s->out.capacity);
    s->device[SIDE_IN] = on_cpu(p) ? s->in.data : buffers->device[SIDE_IN];
    s->device[SIDE_OUT] = in_place ? s->out.data : buffers->device[SIDE_OUT];
    const transfer_job job = { .bands = 1,
                               .upload = !on_cpu(p),
                               .download = !in_place,
                               .describe = describe_copy,
                               .compute = compute,
                               .user = s };
    return transfer_submit(&p->transfer, slot, &job);
}

static gsig_status submit_all(void *user)
{
    gsig_pipeline *p = user;
    for (int64_t item = 0; ring_await(&p->ring, item); item++) {
        const block_slot *s = &p->slots[slot_of(p, item)];
        TRY(submit(p, slot_of(p, item)));
        if (!s->in.frames && !s->out.frames)
            break;

        p->stats.frames_in += s->in.frames;
        p->stats.frames_out += s->out.frames;
        p->stats.seconds = clock_now() - p->began;
        ring_pass(&p->ring);
        if (p->params.progress)
            p->params.progress(p->params.user, &p->stats);
    }
    return GSIG_OK;
}

static void interrupt(void *user)
{
    gsig_source_interrupt(((gsig_pipeline *)user)->params.source);
}

const ring_class executor_ring = {
    .producer_name = "gsig-reader",
    .consumer_name = "gsig-writer",
    .produce = read_item,
    .process = submit_all,
    .consume = write_item,
    .interrupt = interrupt,
};

gsig_status executor_run(gsig_pipeline *p)
{
    TRY(gsig_context_sync(p->ctx)); /* pooled buffers may still be in use on its stream, unknown to the other two */
    p->unread = p->params.max_frames == GSIG_UNKNOWN ? INT64_MAX : p->params.max_frames;
    p->room = sink_room(p->params.sink);
    const bool stopped = ring_run(&p->ring, (int)p->params.depth, 0);
    const gsig_status idle = transfer_sync(&p->transfer);

    p->stats.gaps = gsig_stream_gaps(p->stream);
    p->stats.read = p->reading;
    p->stats.upload = p->busy[STEP_UPLOAD];
    p->stats.compute = p->busy[STEP_COMPUTE];
    p->stats.download = p->busy[STEP_DOWNLOAD];
    p->stats.write = p->writing;
    return stopped ? ring_check(&p->ring) : idle;
}
