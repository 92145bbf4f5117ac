#include "core/threads/ring.h"

#include <math.h>

void ring_init(ring *r, const ring_class *class, void *user)
{
    *r = (ring){ .class = class, .user = user };
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&r->changed, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&r->lock, NULL);
}

void ring_destroy(ring *r)
{
    pthread_cond_destroy(&r->changed);
    pthread_mutex_destroy(&r->lock);
}

static void unlock_and_wake(ring *r)
{
    pthread_cond_broadcast(&r->changed);
    pthread_mutex_unlock(&r->lock);
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as rings are nested */
static void stop(ring *r, const saved_failure *failure)
{
    pthread_mutex_lock(&r->lock);
    if (!r->failure.status)
        r->failure = *failure;
    if (r->nested)
        stop(r->nested, failure);
    unlock_and_wake(r);
    r->class->interrupt(r->user);
}

/* Stops the ring if `status` is a failure, and returns true if so. */
static bool stop_on_failure(ring *r, gsig_status status)
{
    saved_failure failure;
    if (status && failure_save(&failure, status))
        stop(r, &failure);
    return status;
}

void ring_cancel(ring *r)
{
    stop(r, &(saved_failure){ .status = GSIG_ERROR_CANCELLED, .message = "cancelled" });
}

gsig_status ring_check(ring *r)
{
    pthread_mutex_lock(&r->lock);
    const gsig_status status = failure_raise(&r->failure);
    pthread_mutex_unlock(&r->lock);
    return status;
}

void ring_nest(ring *outer, ring *inner)
{
    pthread_mutex_lock(&outer->lock);
    outer->nested = inner;
    if (inner && outer->failure.status)
        ring_cancel(inner);
    pthread_mutex_unlock(&outer->lock);
}

/* Waits until `*count` exceeds `item`. Returns false if the ring stops, or if processing ends, before that. */
static bool await_count(ring *r, const int64_t *count, int64_t item)
{
    pthread_mutex_lock(&r->lock);
    while (!r->failure.status && *count <= item && !r->processing_ended)
        pthread_cond_wait(&r->changed, &r->lock);
    const bool reached = !r->failure.status && *count > item;
    pthread_mutex_unlock(&r->lock);
    return reached;
}

static void advance(ring *r, int64_t *count)
{
    pthread_mutex_lock(&r->lock);
    ++*count;
    unlock_and_wake(r);
}

bool ring_await(ring *r, int64_t item)
{
    return await_count(r, &r->produced, item);
}

bool ring_is_ready(ring *r, int64_t item)
{
    pthread_mutex_lock(&r->lock);
    const bool ready = !r->failure.status && r->produced > item;
    pthread_mutex_unlock(&r->lock);
    return ready;
}

void ring_pass(ring *r)
{
    advance(r, &r->processed);
}

void ring_sleep_until(ring *r, double seconds)
{
    const struct timespec deadline = { .tv_sec = (time_t)seconds, .tv_nsec = (long)(1e9 * (seconds - floor(seconds))) };
    pthread_mutex_lock(&r->lock);
    while (!r->failure.status && !pthread_cond_timedwait(&r->changed, &r->lock, &deadline))
        continue;
    pthread_mutex_unlock(&r->lock);
}

/* Only this thread changes `produced`, so it reads the count without the lock. */
static void *produce_all(void *argument)
{
    ring *r = argument;
    for (bool last = false; !last && await_count(r, &r->consumed, r->produced - r->slots);) {
        if (stop_on_failure(r, r->class->produce(r->user, r->produced, &last)))
            break;
        advance(r, &r->produced);
    }
    return NULL;
}

static void *consume_all(void *argument)
{
    ring *r = argument;
    while (await_count(r, &r->processed, r->consumed) && !stop_on_failure(r, r->class->consume(r->user, r->consumed)))
        advance(r, &r->consumed);
    return NULL;
}

gsig_status ring_run(ring *r, int slots, int filled)
{
    r->slots = slots;
    r->produced = filled;
    pthread_t producer, consumer;
    const bool producing = !stop_on_failure(r, thread_start(&producer, r->class->producer_name, produce_all, r));
    const bool consuming =
        producing && !stop_on_failure(r, thread_start(&consumer, r->class->consumer_name, consume_all, r));
    if (consuming)
        stop_on_failure(r, r->class->process(r->user));

    pthread_mutex_lock(&r->lock);
    r->processing_ended = true;
    unlock_and_wake(r);
    if (producing)
        pthread_join(producer, NULL);
    if (consuming)
        pthread_join(consumer, NULL);
    return ring_check(r);
}
