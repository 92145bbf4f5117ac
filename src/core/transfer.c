#include "core/transfer.h"

#include <stdatomic.h>

#define PAGE        4096
#define MAX_STAGERS 8
#define SHARE_BYTES (128 << 10) /* that a staging thread copies at a time */

typedef struct step_events {
    backend_event *began, *ended;
} step_events;

static int count_events(const transfer *t)
{
    return t->params.slots * t->params.bands * TRANSFER_STREAMS;
}

static step_events *events_of(const transfer *t, int slot, int band)
{
    return t->events + (ptrdiff_t)(slot * t->params.bands + band) * TRANSFER_STREAMS;
}

static gsig_status create_events(transfer *t)
{
    const gsig_context *ctx = t->ctx;
    if (!(t->events = calloc((size_t)count_events(t), sizeof(*t->events))))
        return fail_memory();
    for (step_events *e = t->events; e < t->events + count_events(t); e++) {
        if (t->params.timed)
            TRY(ctx->backend->event_create(ctx->device->index, &e->began));
        TRY(ctx->backend->event_create(ctx->device->index, &e->ended));
    }
    return GSIG_OK;
}

gsig_status transfer_open(transfer *t, gsig_context *ctx, const transfer_params *params)
{
    *t = (transfer){ .ctx = ctx, .params = *params };
    for (int step = 0; step < TRANSFER_STREAMS; step++) {
        if (step == STEP_COMPUTE || !params->overlap)
            t->streams[step] = ctx->queue;
        else
            TRY(ctx->backend->stream_create(ctx->device->index, 1, &t->streams[step]));
    }
    if (params->slots > 1 || params->overlap || params->timed)
        TRY(create_events(t));
    t->stagers = thread_pool_create_up_to(MAX_STAGERS);
    return t->stagers ? GSIG_OK : fail_memory();
}

static void free_buffers(transfer *t)
{
    for (memory_kind kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++) {
        memory_free(t->ctx, kind, t->memory[kind]);
        t->memory[kind] = NULL;
    }
    memset(t->slots, 0, sizeof(t->slots));
    t->sizes[SIDE_IN] = t->sizes[SIDE_OUT] = 0;
}

void transfer_close(transfer *t)
{
    if (!t->ctx)
        return;
    const backend *on = t->ctx->backend;
    for (int i = 0; t->events && i < count_events(t); i++) {
        if (t->events[i].began)
            on->event_destroy(t->events[i].began);
        if (t->events[i].ended)
            on->event_destroy(t->events[i].ended);
    }
    for (int step = 0; step < TRANSFER_STREAMS; step++)
        if (t->streams[step] && t->streams[step] != t->ctx->queue)
            on->stream_destroy(t->streams[step]);
    free_buffers(t);
    free(t->events);
    thread_pool_destroy(t->stagers);
}

/* All slots share one allocation, since each call that pins memory is slow. */
static gsig_status allocate_kind(transfer *t, memory_kind kind, const size_t sizes[2], const bool wanted[2])
{
    size_t padded[2];
    for (int side = SIDE_IN; side <= SIDE_OUT; side++)
        padded[side] = wanted[side] ? (size_t)div_up((int64_t)sizes[side], PAGE) * PAGE : 0;
    const size_t total = (padded[SIDE_IN] + padded[SIDE_OUT]) * (size_t)t->params.slots;
    if (total)
        TRY(memory_alloc(t->ctx, kind, total, &t->memory[kind]));

    char *next = t->memory[kind];
    for (transfer_slot *slot = t->slots; slot < t->slots + t->params.slots; slot++) {
        for (int side = SIDE_IN; side <= SIDE_OUT; side++) {
            if (!padded[side])
                continue;
            if (kind == MEMORY_DEVICE)
                slot->device[side] = next;
            if (kind == MEMORY_PINNED || t->ctx->backend == &backend_cpu)
                slot->pinned[side] = next;
            next += padded[side];
        }
    }
    return GSIG_OK;
}

gsig_status transfer_allocate(transfer *t, const size_t sizes[2], const bool pinned[2])
{
    free_buffers(t);
    TRY(allocate_kind(t, MEMORY_DEVICE, sizes, (bool[]){ true, true }));
    if (t->ctx->backend != &backend_cpu)
        TRY(allocate_kind(t, MEMORY_PINNED, sizes, pinned));
    memcpy(t->sizes, sizes, sizeof(t->sizes));
    return GSIG_OK;
}

static transfer_step first_step(const transfer_job *job)
{
    return job->upload ? STEP_UPLOAD : STEP_COMPUTE;
}

static transfer_step last_step(const transfer_job *job)
{
    return job->download ? STEP_DOWNLOAD : STEP_COMPUTE;
}

static gsig_status queue_step(const transfer *t, const transfer_job *job, transfer_step step, int band)
{
    if (step == STEP_COMPUTE)
        return job->compute(job->user, band);
    const backend *on = t->ctx->backend;
    row_copy copies[TRANSFER_MAX_COPIES];
    const int count = job->describe(job->user, step, band, copies);
    for (const row_copy *c = copies; c < copies + count; c++)
        TRY(c->rows == 1 ? on->copy(t->streams[step], c->to, c->from, c->size) : on->copy_rows(t->streams[step], c));
    return GSIG_OK;
}

static gsig_status queue_band(const transfer *t, int slot, int band)
{
    static const char *const names[] = { "gpusig upload", "gpusig compute", "gpusig download" };
    const backend *on = t->ctx->backend;
    const transfer_job *job = &t->slots[slot].job;
    const step_events *events = t->events ? events_of(t, slot, band) : NULL;
    for (transfer_step step = first_step(job); step <= last_step(job); step++) {
        if (events && step != first_step(job) && t->params.overlap)
            TRY(on->event_wait(events[step - 1].ended, t->streams[step]));
        if (events && t->params.timed)
            TRY(on->event_record(events[step].began, t->streams[step]));
        on->range_begin(names[step]);
        const gsig_status status = queue_step(t, job, step, band);
        on->range_end();
        TRY(status);
        if (events)
            TRY(on->event_record(events[step].ended, t->streams[step]));
    }
    return GSIG_OK;
}

static gsig_status wait_for_band(const transfer *t, int slot, int band)
{
    return t->ctx->backend->event_sync(events_of(t, slot, band)[last_step(&t->slots[slot].job)].ended);
}

/* One pass of the staging threads over a job. They are woken once, and take the shares of every band in order. */
typedef struct staging {
    const transfer *t;
    int slot;
    transfer_step step;
    int shares;                            /* in each band */
    atomic_int copied[TRANSFER_MAX_BANDS]; /* shares that have been staged in */
    atomic_int arrived;                    /* bands that are known to have been downloaded */
    int queued;                            /* bands */
    gsig_status status;
} staging;

/* Copies bytes [begin, end) of the rows, counted as if the rows were adjacent. */
static void copy_range(const row_copy *c, size_t begin, size_t end)
{
    const bool dense = c->to_stride == (int64_t)c->size && c->from_stride == (int64_t)c->size;
    for (size_t size; begin < end; begin += size) {
        const int64_t row = (int64_t)(begin / c->size), column = (int64_t)(begin % c->size);
        size = dense ? end - begin : MIN(end - begin, c->size - (size_t)column);
        memcpy((char *)c->to + row * c->to_stride + column, (const char *)c->from + row * c->from_stride + column,
               size);
    }
}

static void copy_share(const staging *s, int64_t item)
{
    const transfer_job *job = &s->t->slots[s->slot].job;
    const size_t shares = (size_t)s->shares, share = (size_t)item % shares;
    row_copy copies[TRANSFER_MAX_COPIES];
    const int count = job->describe(job->user, s->step, (int)(item / s->shares), copies);
    for (const row_copy *c = copies; c < copies + count; c++) {
        const size_t size = c->size * (size_t)c->rows;
        copy_range(c, size * share / shares, size * (share + 1) / shares);
    }
}

static void queue_staged_bands(staging *s)
{
    const int bands = s->t->slots[s->slot].job.bands;
    for (; !s->status && s->queued < bands && s->copied[s->queued] == s->shares; s->queued++)
        s->status = queue_band(s->t, s->slot, s->queued);
}

/* Worker 0 is the context's thread, so it queues each band as soon as the band is staged. */
static void stage_in(const void *pass, int64_t begin, int64_t end, int worker)
{
    staging *s = (staging *)pass;
    for (int64_t item = begin; item < end; item++) {
        copy_share(s, item);
        s->copied[item / s->shares]++;
    }
    if (!worker)
        queue_staged_bands(s);
}

/* A failure to wait is the device's, so transfer_wait() meets it again and reports it. */
static void stage_out(const void *pass, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    staging *s = (staging *)pass;
    for (int64_t item = begin; item < end; item++) {
        const int band = (int)(item / s->shares);
        if (s->arrived <= band) {
            if (wait_for_band(s->t, s->slot, band))
                return;
            s->arrived = band + 1;
        }
        copy_share(s, item);
    }
}

static void run_staging(staging *s, kernel_task task)
{
    const transfer_job *job = &s->t->slots[s->slot].job;
    size_t size = 0;
    for (int band = 0; band < job->bands; band++) {
        row_copy copies[TRANSFER_MAX_COPIES];
        for (int i = job->describe(job->user, s->step, band, copies); i--;)
            size += copies[i].size * (size_t)copies[i].rows;
    }
    s->shares = (int)div_up((int64_t)size / job->bands + 1, SHARE_BYTES);
    thread_pool_run(s->t->stagers, task, s, (int64_t)job->bands * s->shares, 1);
}

gsig_status transfer_submit(transfer *t, int slot, const transfer_job *job)
{
    t->slots[slot].job = *job;
    if (job->stage_in) {
        staging s = { .t = t, .slot = slot, .step = STEP_STAGE_IN };
        run_staging(&s, stage_in);
        queue_staged_bands(&s);
        return s.status;
    }
    for (int band = 0; band < job->bands; band++)
        TRY(queue_band(t, slot, band));
    return GSIG_OK;
}

gsig_status transfer_wait(transfer *t, int slot)
{
    const transfer_job *job = &t->slots[slot].job;
    staging s = { .t = t, .slot = slot, .step = STEP_STAGE_OUT };
    if (!t->events) {
        TRY(t->ctx->backend->stream_sync(t->ctx->queue));
        s.arrived = job->bands;
    }
    if (job->stage_out)
        run_staging(&s, stage_out);
    return s.arrived == job->bands ? GSIG_OK : wait_for_band(t, slot, job->bands - 1);
}

gsig_status transfer_add_times(const transfer *t, int slot, double seconds[TRANSFER_STREAMS])
{
    const transfer_job *job = &t->slots[slot].job;
    for (int band = 0; band < job->bands; band++) {
        const step_events *events = events_of(t, slot, band);
        for (transfer_step step = first_step(job); step <= last_step(job); step++) {
            double elapsed;
            TRY(t->ctx->backend->event_elapsed(events[step].began, events[step].ended, &elapsed));
            seconds[step] += elapsed;
        }
    }
    return GSIG_OK;
}

gsig_status transfer_sync(transfer *t)
{
    gsig_status first = GSIG_OK;
    for (int step = 0; step < TRANSFER_STREAMS; step++) {
        const gsig_status status = t->streams[step] ? t->ctx->backend->stream_sync(t->streams[step]) : GSIG_OK;
        first = first ? first : status;
    }
    return first;
}
