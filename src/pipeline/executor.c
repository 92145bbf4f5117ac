/* The streaming executor.
 *
 * A slot is a pinned and a device buffer each way. Slots go round a ring: the reader thread fills one; the running
 * thread queues its upload, compute and download on three streams, tied by events; the writer thread waits for the
 * download, writes it, and hands the slot back. A slot has one owner at a time, so nothing else needs ordering.
 * It counts in frames and bytes alone, and lets the operator say how many frames come out. */
#include "core/context.h"
#include "core/thread.h"

#include <gpusig/pipeline.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_DEPTH 16
#define PAGE      4096

/* A block of input is large enough to hide the cost of handing it on, and small enough to stay in cache. */
#define BLOCK_BYTES_PER_CORE ((int64_t)256 << 10)
#define MAX_BLOCK_BYTES      ((int64_t)4 << 20)
#define MAX_OUTPUT_BYTES     ((int64_t)8 << 20)
#define MIN_OUTPUT_BYTES     ((int64_t)256 << 10) /* for draining */

enum { UPLOAD, COMPUTE, DOWNLOAD, STAGES };
enum { IN, OUT };

typedef struct slot {
    void *host[2], *device[2]; /* by IN and OUT */
    gsig_block in, out;        /* on the host */
    backend_event *began[STAGES], *ended[STAGES];
} slot;

struct gsig_pipeline {
    gsig_context *ctx;
    gsig_pipeline_params params;
    size_t frame_size[2];
    int64_t capacity[2];
    kernel_queue *streams[STAGES];
    void *memory[2]; /* of every slot, by memory_kind; the CPU has no pinned copy, and works where the reader wrote */
    slot slots[MAX_DEPTH];
    gsig_pipeline_stats stats;
    double busy_reading, busy[STAGES], busy_writing; /* seconds; the two threads' own until they end */
    bool ran;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    int64_t filled, queued, written; /* slots that each thread has passed on */
    bool input_ended, output_ended;
    gsig_status status; /* the first failure */
    char message[MESSAGE_SIZE];
};

static slot *slot_at(gsig_pipeline *p, int64_t index)
{
    return &p->slots[index % p->params.depth];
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

static void *read_all(void *argument)
{
    gsig_pipeline *p = argument;
    int64_t left = p->params.max_frames == GSIG_UNKNOWN ? INT64_MAX : p->params.max_frames;
    gsig_status status = GSIG_OK;
    for (int64_t i = 0; left && await_free_slot(p, i); i++) {
        slot *s = slot_at(p, i);
        const double began = clock_now();
        s->in = GSIG_BLOCK(.data = s->host[IN], .capacity = MIN(p->capacity[IN], left));
        p->ctx->backend->range_begin("gpusig read");
        status = gsig_source_read(p->params.source, &s->in);
        p->ctx->backend->range_end();
        p->busy_reading += clock_now() - began;
        if (status || !s->in.frames)
            break;
        left -= s->in.frames;
        pass_on(p, &p->filled);
    }
    leave(p, status, &p->input_ended);
    return NULL;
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
    const gsig_status status = s->out.frames ? gsig_sink_write(p->params.sink, &s->out) : GSIG_OK;
    on->range_end();
    p->busy_writing += clock_now() - began;
    return status;
}

static void *write_all(void *argument)
{
    gsig_pipeline *p = argument;
    gsig_status status = context_enter(p->ctx);
    for (int64_t i = 0; !status && await(p, &p->queued, i, &p->output_ended); i++) {
        status = write_slot(p, slot_at(p, i));
        if (!status)
            pass_on(p, &p->written);
    }
    if (status)
        stop(p, status, gsig_last_error());
    return NULL;
}

/* Queues one stage's work. A slot with no input drains the operator. */
static gsig_status queue_work(gsig_pipeline *p, slot *s, int stage)
{
    if (stage != COMPUTE) {
        const int way = stage == UPLOAD ? IN : OUT;
        const size_t size = (size_t)(way == IN ? s->in.frames : s->out.frames) * p->frame_size[way];
        void *to = way == IN ? s->device[way] : s->host[way], *from = way == IN ? s->host[way] : s->device[way];
        return size && to != from ? p->ctx->backend->copy(p->streams[stage], to, from, size) : GSIG_OK;
    }
    const gsig_block in = GSIG_BLOCK(.data = s->device[IN], .frames = s->in.frames, .time = s->in.time);
    s->out = GSIG_BLOCK(.data = s->device[OUT], .capacity = p->capacity[OUT]);
    TRY(in.frames ? gsig_op_process(p->params.op, &in, &s->out) : gsig_op_drain(p->params.op, &s->out));
    s->out.data = s->host[OUT];
    return GSIG_OK;
}

static gsig_status queue_stage(gsig_pipeline *p, slot *s, int stage)
{
    static const char *const names[] = { "gpusig upload", "gpusig compute", "gpusig download" };
    const backend *on = p->ctx->backend;
    if (stage != UPLOAD)
        TRY(on->event_wait(s->ended[stage - 1], p->streams[stage]));
    TRY(on->event_record(s->began[stage], p->streams[stage]));
    on->range_begin(names[stage]);
    const gsig_status status = queue_work(p, s, stage);
    on->range_end();
    return status ? status : on->event_record(s->ended[stage], p->streams[stage]);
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
    pthread_t reader, writer;
    gsig_status status = thread_start(&reader, "gsig-reader", read_all, p);
    const bool reading = !status;
    status = status ? status : thread_start(&writer, "gsig-writer", write_all, p);
    const bool writing = !status;

    leave(p, status ? status : queue_all(p, began), &p->output_ended);
    if (reading)
        pthread_join(reader, NULL);
    if (writing)
        pthread_join(writer, NULL);
    for (int stage = 0; stage < STAGES; stage++)
        if ((status = p->ctx->backend->stream_sync(p->streams[stage])))
            stop(p, status, gsig_last_error());
}

gsig_status gsig_pipeline_run(gsig_pipeline *p)
{
    if (p->ran)
        return FAIL(GSIG_ERROR_INVALID, "a pipeline runs only once");
    p->ran = true;
    TRY(gsig_context_sync(p->ctx)); /* pooled buffers may still be in use on its stream, unknown to the other two */
    const double began = clock_now();
    run_threads(p, began);

    pthread_mutex_lock(&p->lock);
    gsig_status status = p->status ? FAIL(p->status, "%s", p->message) : GSIG_OK;
    pthread_mutex_unlock(&p->lock);
    if (!status && p->params.finish)
        status = gsig_sink_finish(p->params.sink);

    p->stats.read = p->busy_reading;
    p->stats.upload = p->busy[UPLOAD];
    p->stats.compute = p->busy[COMPUTE];
    p->stats.download = p->busy[DOWNLOAD];
    p->stats.write = p->busy_writing;
    p->stats.seconds = clock_now() - began;
    return status;
}

void gsig_pipeline_cancel(gsig_pipeline *p)
{
    stop(p, GSIG_ERROR_CANCELLED, "cancelled");
}

const gsig_pipeline_stats *gsig_pipeline_get_stats(const gsig_pipeline *p)
{
    return &p->stats;
}

static gsig_status check(const gsig_pipeline_params *params)
{
    if (!params->source || !params->op || !params->sink)
        return FAIL(GSIG_ERROR_INVALID, "a pipeline needs a source, an operator and a sink");
    if (params->depth < 1 || params->depth > MAX_DEPTH)
        return FAIL(GSIG_ERROR_INVALID, "depth is %" PRId64 "; the range is 1 to %d", params->depth, MAX_DEPTH);
    if (params->block_frames != GSIG_AUTO && (params->block_frames < 1 || params->block_frames > INT32_MAX))
        return FAIL(GSIG_ERROR_INVALID, "block_frames is %" PRId64 "; the range is 1 to %d", params->block_frames,
                    INT32_MAX);
    if (params->max_frames < GSIG_UNKNOWN)
        return FAIL(GSIG_ERROR_INVALID, "max_frames is %" PRId64, params->max_frames);

    const gsig_format *given = gsig_source_format(params->source), *taken = gsig_op_input_format(params->op);
    if (given->media != taken->media || given->dtype != taken->dtype || given->channels != taken->channels ||
        given->layout != taken->layout || given->rate != taken->rate)
        return FAIL(
            GSIG_ERROR_INVALID,
            "the operator was made for another format than the source's (%d interleaved channels of %s at %g Hz)",
            given->channels, gsig_dtype_name(given->dtype), given->rate);
    return GSIG_OK;
}

static void choose_capacities(gsig_pipeline *p)
{
    const gsig_op *op = p->params.op;
    const int64_t in_size = (int64_t)(p->frame_size[IN] = gsig_format_frame_size(gsig_op_input_format(op)));
    const int64_t out_size = (int64_t)(p->frame_size[OUT] = gsig_format_frame_size(gsig_op_output_format(op)));

    int64_t frames = p->params.block_frames;
    if (frames == GSIG_AUTO) {
        const int64_t length = gsig_source_format(p->params.source)->length;
        frames = MIN(BLOCK_BYTES_PER_CORE * p->ctx->queue->processors, MAX_BLOCK_BYTES) / in_size;
        if (gsig_source_describe(p->params.source)->length_exact)
            frames = MIN(frames, length);
        while (gsig_op_max_output(op, frames) > MAX(MAX_OUTPUT_BYTES / out_size, gsig_op_max_output(op, 1)))
            frames /= 2;
    }
    p->capacity[IN] = MAX(frames, 1);
    p->capacity[OUT] = MAX(gsig_op_max_output(op, p->capacity[IN]), div_up(MIN_OUTPUT_BYTES, out_size));
}

/* One allocation of each kind, since each pinning has a cost of its own. */
static gsig_status allocate_slots(gsig_pipeline *p)
{
    size_t sizes[2], at = 0;
    for (int way = IN; way <= OUT; way++)
        sizes[way] = (size_t)div_up(p->capacity[way] * (int64_t)p->frame_size[way], PAGE) * PAGE;
    const size_t total = (sizes[IN] + sizes[OUT]) * (size_t)p->params.depth;
    const memory_kind host = p->ctx->device->kind == GSIG_DEVICE_CPU ? MEMORY_DEVICE : MEMORY_PINNED;
    for (memory_kind kind = MEMORY_DEVICE; kind <= host; kind++)
        TRY(memory_alloc(p->ctx, kind, total, &p->memory[kind]));

    for (slot *s = p->slots; s < p->slots + p->params.depth; s++) {
        for (int way = IN; way <= OUT; at += sizes[way++]) {
            s->host[way] = (char *)p->memory[host] + at;
            s->device[way] = (char *)p->memory[MEMORY_DEVICE] + at;
        }
    }
    return GSIG_OK;
}

static gsig_status prepare(gsig_pipeline *p)
{
    gsig_context *ctx = p->ctx;
    TRY(gsig_op_start(p->params.op, ctx));
    TRY(context_enter(ctx));
    choose_capacities(p);
    TRY(allocate_slots(p));

    p->streams[COMPUTE] = ctx->queue;
    TRY(ctx->backend->stream_create(ctx->device->index, 1, &p->streams[UPLOAD]));
    TRY(ctx->backend->stream_create(ctx->device->index, 1, &p->streams[DOWNLOAD]));
    for (slot *s = p->slots; s < p->slots + p->params.depth; s++) {
        for (int stage = 0; stage < STAGES; stage++) {
            TRY(ctx->backend->event_create(&s->began[stage]));
            TRY(ctx->backend->event_create(&s->ended[stage]));
        }
    }
    return GSIG_OK;
}

gsig_status gsig_pipeline_create(gsig_context *ctx, const gsig_pipeline_params *given, gsig_pipeline **pipeline)
{
    gsig_pipeline_params params = GSIG_PIPELINE_PARAMS();
    *pipeline = NULL;
    TRY(params_import(&params, given, "gsig_pipeline_params"));
    TRY(check(&params));

    gsig_pipeline *p = calloc(1, sizeof(*p));
    if (!p)
        return fail_memory();
    p->ctx = ctx;
    p->params = params;
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->changed, NULL);

    const gsig_status status = prepare(p);
    if (status)
        gsig_pipeline_destroy(p);
    else
        *pipeline = p;
    return status;
}

void gsig_pipeline_destroy(gsig_pipeline *p)
{
    if (!p)
        return;
    for (slot *s = p->slots; s < p->slots + p->params.depth; s++) {
        for (int stage = 0; stage < STAGES; stage++) {
            if (s->began[stage])
                p->ctx->backend->event_destroy(s->began[stage]);
            if (s->ended[stage])
                p->ctx->backend->event_destroy(s->ended[stage]);
        }
    }
    for (memory_kind kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++)
        memory_free(p->ctx, kind, p->memory[kind]);
    for (int stage = 0; stage < STAGES; stage++)
        if (stage != COMPUTE && p->streams[stage])
            p->ctx->backend->stream_destroy(p->streams[stage]);
    pthread_cond_destroy(&p->changed);
    pthread_mutex_destroy(&p->lock);
    free(p);
}
