/* The executor's three threads. They count in frames and bytes alone, and let the operator say how many come out. */
#include "pipeline/file/executor.h"

#include "io/sink/sink.h"
#include "io/source/source.h"

#include <stdio.h>

static slot *slot_at(gsig_pipeline *p, int64_t index)
{
    return &p->ring.slots[index % p->params.depth];
}

/* Records a failure and stops every thread, if it is the first. */
static void stop(gsig_pipeline *p, gsig_status status, const char *message)
{
    pthread_mutex_lock(&p->lock);
    if (!p->status) {
        p->status = status;
        snprintf(p->message, sizeof(p->message), "%s", message);
    }
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
    gsig_source_interrupt(p->params.source);
}

/* Waits until `*count` passes `index`. False if it never will: `*ended` is set, or the run has failed. */
static bool await(gsig_pipeline *p, const int64_t *count, int64_t index, const bool *ended)
{
    pthread_mutex_lock(&p->lock);
    while (!p->status && *count <= index && !(ended && *ended))
        pthread_cond_wait(&p->changed, &p->lock);
    const bool ready = !p->status && *count > index;
    pthread_mutex_unlock(&p->lock);
    return ready;
}

static bool await_free_slot(gsig_pipeline *p, int64_t index)
{
    return await(p, &p->written, index - p->params.depth, NULL);
}

static void pass_on(gsig_pipeline *p, int64_t *count)
{
    pthread_mutex_lock(&p->lock);
    ++*count;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
}

/* A thread's last act. */
static void leave(gsig_pipeline *p, gsig_status status, bool *ended)
{
    if (status)
        stop(p, status, gsig_last_error());
    pthread_mutex_lock(&p->lock);
    *ended = true;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
}

static gsig_status read_source(gsig_pipeline *p, gsig_block *block)
{
    gsig_block limited = GSIG_BLOCK(.data = block->data, .capacity = MIN(block->capacity, p->unread));
    if (limited.capacity && p->carrier)
        TRY(carrier_read(p->carrier, &limited));
    else if (limited.capacity)
        TRY((p->ring.direct[IN] ? source_lend : gsig_source_read)(p->params.source, &limited));
    p->unread = limited.frames ? p->unread - limited.frames : 0;
    limited.capacity = block->capacity;
    *block = limited;
    return GSIG_OK;
}

/* Gives first the frames that were waiting for a gap to end. */
static gsig_status read_across_gaps(gsig_pipeline *p, gsig_block *block)
{
    TRY(gsig_gaps_fill(p->gaps, block));
    for (bool ended = false; !block->frames && !ended;) {
        TRY(read_source(p, block));
        ended = !block->frames;
        if (ended)
            TRY(gsig_gaps_end(p->gaps));
        TRY(gsig_gaps_fill(p->gaps, block));
    }
    return GSIG_OK;
}

static void *read_all(void *argument)
{
    gsig_pipeline *p = argument;
    gsig_status status = GSIG_OK;
    for (int64_t i = 0; await_free_slot(p, i); i++) {
        slot *s = slot_at(p, i);
        const double began = clock_now();
        s->in = GSIG_BLOCK(.data = s->host[IN], .capacity = p->ring.capacity[IN]);
        p->ctx->backend->range_begin("gpusig read");
        status = (p->gaps ? read_across_gaps : read_source)(p, &s->in);
        p->ctx->backend->range_end();
        p->busy_reading += clock_now() - began;
        if (status || !s->in.frames)
            break;
        pass_on(p, &p->filled);
    }
    leave(p, status, &p->input_ended);
    return NULL;
}

static gsig_status write_block(gsig_pipeline *p, gsig_block *block)
{
    if (p->gaps)
        TRY(gsig_gaps_restore(p->gaps, block));
    return p->carrier ? carrier_write(p->carrier, block) : gsig_sink_write(p->params.sink, block);
}

static gsig_status write_slot(gsig_pipeline *p, slot *s)
{
    const backend *on = p->ctx->backend;
    TRY(on->event_sync(s->ended[DOWNLOAD]));
    for (int stage = 0; stage < STAGES; stage++) {
        double seconds;
        TRY(on->event_elapsed(s->began[stage], s->ended[stage], &seconds));
        p->busy[stage] += seconds;
    }
    const double began = clock_now();
    on->range_begin("gpusig write");
    const gsig_status status = s->out.frames ? write_block(p, &s->out) : GSIG_OK;
    on->range_end();
    p->busy_writing += clock_now() - began;
    return status;
}

static void *write_all(void *argument)
{
    gsig_pipeline *p = argument;
    gsig_status status = GSIG_OK;
    for (int64_t i = 0; !status && await(p, &p->queued, i, &p->output_ended); i++) {
        status = write_slot(p, slot_at(p, i));
        if (!status)
            pass_on(p, &p->written);
    }
    if (status)
        stop(p, status, gsig_last_error());
    return NULL;
}

static gsig_status queue_copy(gsig_pipeline *p, int stage, void *to, const void *from, int64_t frames)
{
    const size_t size = (size_t)frames * p->ring.frame_size[stage == UPLOAD ? IN : OUT];
    return size && to != from ? p->ctx->backend->copy(p->ring.streams[stage], to, from, size) : GSIG_OK;
}

static void *input_on_device(const gsig_pipeline *p, const slot *s)
{
    return on_cpu(p) ? s->in.data : s->device[IN];
}

static gsig_status queue_upload(gsig_pipeline *p, slot *s)
{
    return queue_copy(p, UPLOAD, input_on_device(p, s), s->in.data, s->in.frames);
}

/* A slot with no input drains the operator. */
static gsig_status queue_compute(gsig_pipeline *p, slot *s)
{
    const int64_t capacity = p->ring.capacity[OUT];
    const gsig_block in = GSIG_BLOCK(.data = input_on_device(p, s), .frames = s->in.frames, .time = s->in.time);
    const bool in_place = on_cpu(p) && p->ring.direct[OUT] && p->room.capacity >= capacity;
    s->out = GSIG_BLOCK(.data = in_place ? p->room.data : s->device[OUT], .capacity = capacity);
    return in.frames ? gsig_op_process(p->params.op, &in, &s->out) : gsig_op_drain(p->params.op, &s->out);
}

static gsig_status queue_download(gsig_pipeline *p, slot *s)
{
    const void *result = s->out.data;
    s->out.data = p->ring.direct[OUT] ? p->room.data : s->host[OUT];
    if (p->ring.direct[OUT])
        TRY(sink_take_room(&p->room, s->out.frames, p->ring.frame_size[OUT]));
    return queue_copy(p, DOWNLOAD, s->out.data, result, s->out.frames);
}

static gsig_status queue_stage(gsig_pipeline *p, slot *s, int stage)
{
    static const char *const names[] = { "gpusig upload", "gpusig compute", "gpusig download" };
    static gsig_status (*const work[])(gsig_pipeline *, slot *) = { queue_upload, queue_compute, queue_download };
    const backend *on = p->ctx->backend;
    if (stage != UPLOAD)
        TRY(on->event_wait(s->ended[stage - 1], p->ring.streams[stage]));
    TRY(on->event_record(s->began[stage], p->ring.streams[stage]));
    on->range_begin(names[stage]);
    const gsig_status status = work[stage](p, s);
    on->range_end();
    return status ? status : on->event_record(s->ended[stage], p->ring.streams[stage]);
}

static gsig_status queue_all(gsig_pipeline *p, double began)
{
    for (int64_t i = 0;; i++) {
        slot *s = slot_at(p, i);
        const bool draining = !await(p, &p->filled, i, &p->input_ended);
        if (draining && !await_free_slot(p, i))
            return GSIG_OK; /* another thread has failed */
        if (draining)
            s->in.frames = 0;
        for (int stage = 0; stage < STAGES; stage++)
            TRY(queue_stage(p, s, stage));
        if (draining && !s->out.frames)
            return GSIG_OK;

        p->stats.frames_in += s->in.frames;
        p->stats.frames_out += s->out.frames;
        p->stats.seconds = clock_now() - began;
        pass_on(p, &p->queued);
        if (p->params.progress)
            p->params.progress(p->params.user, &p->stats);
    }
}

/* Returns with both threads ended and all three streams idle. */
static void run_threads(gsig_pipeline *p, double began)
{
    pthread_t read_thread, write_thread;
    gsig_status status = thread_start(&read_thread, "gsig-reader", read_all, p);
    const bool reading = !status;
    status = status ? status : thread_start(&write_thread, "gsig-writer", write_all, p);
    const bool writing = !status;

    leave(p, status ? status : queue_all(p, began), &p->output_ended);
    if (reading)
        pthread_join(read_thread, NULL);
    if (writing)
        pthread_join(write_thread, NULL);
    for (int stage = 0; stage < STAGES; stage++)
        if ((status = p->ctx->backend->stream_sync(p->ring.streams[stage])))
            stop(p, status, gsig_last_error());
}

gsig_status executor_run(gsig_pipeline *p)
{
    TRY(gsig_context_sync(p->ctx)); /* pooled buffers may still be in use on its stream, unknown to the other two */
    p->unread = p->params.max_frames == GSIG_UNKNOWN ? INT64_MAX : p->params.max_frames;
    p->room = sink_room(p->params.sink);
    run_threads(p, clock_now());

    p->stats.gaps = p->gaps ? gsig_gaps_describe(p->gaps) : NULL;
    p->stats.read = p->busy_reading;
    p->stats.upload = p->busy[UPLOAD];
    p->stats.compute = p->busy[COMPUTE];
    p->stats.download = p->busy[DOWNLOAD];
    p->stats.write = p->busy_writing;

    pthread_mutex_lock(&p->lock);
    const gsig_status status = p->status ? FAIL(p->status, "%s", p->message) : GSIG_OK;
    pthread_mutex_unlock(&p->lock);
    return status;
}

void gsig_pipeline_cancel(gsig_pipeline *p)
{
    stop(p, GSIG_ERROR_CANCELLED, "cancelled");
}

bool executor_has_stopped(gsig_pipeline *p)
{
    pthread_mutex_lock(&p->lock);
    const bool stopped = p->status;
    pthread_mutex_unlock(&p->lock);
    return stopped;
}
