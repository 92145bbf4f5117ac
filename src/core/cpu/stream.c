/* Streams and events on the CPU, with CUDA's meaning. A stream is a thread that runs a ring of tasks in order, and
 * an event is a count of the tasks that must be done. */
#include "core/cpu/cpu.h"
#include "core/threads/pool.h"
#include "core/threads/thread.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#define RING 64 /* a caller that gets this far ahead waits */

typedef struct queued_task {
    kernel_task task;
    int64_t count, grain;
    alignas(max_align_t) char job[KERNEL_MAX_JOB];
} queued_task;

typedef struct cpu_stream {
    kernel_queue queue;
    thread_pool *pool;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t filled, advanced;
    int64_t queued, done;
    int64_t awaited; /* the least `done` that a sleeper needs, or 0; nobody is woken earlier */
    bool stopping;
    queued_task ring[RING];
} cpu_stream;

typedef struct stream_point {
    cpu_stream *stream; /* a point with a NULL stream is always reached */
    int64_t done;
} stream_point;

struct backend_event {
    stream_point point;
    double time;
};

static void *serve(void *argument)
{
    cpu_stream *s = argument;
    flush_denormals(true);
    pthread_mutex_lock(&s->lock);
    while (s->done < s->queued || !s->stopping) {
        if (s->done == s->queued) {
            pthread_cond_wait(&s->filled, &s->lock);
            continue;
        }
        const queued_task *next = &s->ring[s->done % RING];
        pthread_mutex_unlock(&s->lock);
        thread_pool_run(s->pool, next->task, next->job, next->count, next->grain);
        pthread_mutex_lock(&s->lock);
        if (++s->done == s->awaited) {
            s->awaited = 0;
            pthread_cond_broadcast(&s->advanced);
        }
    }
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

/* Call with the lock held. */
static void sleep_until(cpu_stream *s, int64_t done)
{
    while (s->done < done) {
        s->awaited = s->awaited ? MIN(s->awaited, done) : done;
        pthread_cond_wait(&s->advanced, &s->lock);
    }
}

static void enqueue(kernel_queue *queue, kernel_task task, const void *job, size_t size, int64_t count, int64_t grain)
{
    cpu_stream *s = (cpu_stream *)queue;
    pthread_mutex_lock(&s->lock);
    while (s->queued - s->done == RING)
        sleep_until(s, s->done + RING / 2);
    queued_task *slot = &s->ring[s->queued++ % RING];
    slot->task = task;
    slot->count = count;
    slot->grain = grain;
    memcpy(slot->job, job, size);
    pthread_cond_signal(&s->filled);
    pthread_mutex_unlock(&s->lock);
}

static stream_point end_of(kernel_queue *queue)
{
    cpu_stream *s = (cpu_stream *)queue;
    pthread_mutex_lock(&s->lock);
    const stream_point end = { s, s->queued };
    pthread_mutex_unlock(&s->lock);
    return end;
}

static void await(stream_point point)
{
    cpu_stream *s = point.stream;
    if (!s)
        return;
    pthread_mutex_lock(&s->lock);
    sleep_until(s, point.done);
    pthread_mutex_unlock(&s->lock);
}

static void stream_free(cpu_stream *s)
{
    thread_pool_destroy(s->pool);
    pthread_cond_destroy(&s->advanced);
    pthread_cond_destroy(&s->filled);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

gsig_status cpu_stream_create(int index, int processors, kernel_queue **queue)
{
    cpu_stream *s = calloc(1, sizeof(*s));
    if (!s)
        return fail_memory();
    s->queue = (kernel_queue){ .device = index, .processors = processors, .enqueue = enqueue };
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->filled, NULL);
    pthread_cond_init(&s->advanced, NULL);
    s->pool = thread_pool_create(processors);

    const gsig_status status = s->pool ? thread_start(&s->thread, "gsig-stream", serve, s) : fail_memory();
    if (status)
        stream_free(s);
    else
        *queue = &s->queue;
    return status;
}

void cpu_stream_destroy(kernel_queue *queue)
{
    cpu_stream *s = (cpu_stream *)queue;
    pthread_mutex_lock(&s->lock);
    s->stopping = true;
    pthread_cond_signal(&s->filled);
    pthread_mutex_unlock(&s->lock);
    pthread_join(s->thread, NULL);
    stream_free(s);
}

gsig_status cpu_stream_sync(kernel_queue *queue)
{
    await(end_of(queue));
    return GSIG_OK;
}

gsig_status cpu_event_create(int index, backend_event **event)
{
    (void)index;
    *event = calloc(1, sizeof(**event));
    return *event ? GSIG_OK : fail_memory();
}

void cpu_event_destroy(backend_event *event)
{
    await(event->point);
    free(event);
}

static void stamp_task(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)begin, (void)end, (void)worker;
    **(double *const *)job = clock_now();
}

gsig_status cpu_event_record(backend_event *event, kernel_queue *queue)
{
    if (event->point.stream != (cpu_stream *)queue)
        await(event->point); /* or two streams would race to write the time */
    double *time = &event->time;
    enqueue(queue, stamp_task, &time, sizeof(time), 1, 1);
    event->point = end_of(queue);
    return GSIG_OK;
}

static void await_task(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)begin, (void)end, (void)worker;
    await(*(const stream_point *)job);
}

gsig_status cpu_event_wait(backend_event *event, kernel_queue *queue)
{
    enqueue(queue, await_task, &event->point, sizeof(event->point), 1, 1);
    return GSIG_OK;
}

gsig_status cpu_event_sync(backend_event *event)
{
    await(event->point);
    return GSIG_OK;
}

gsig_status cpu_event_elapsed(backend_event *start, backend_event *end, double *seconds)
{
    *seconds = end->time - start->time;
    return GSIG_OK;
}
