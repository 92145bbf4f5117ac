/* A ring of slots that three threads pass on in turn. A producer thread fills a slot; the calling thread processes it;
 * a consumer thread empties it, and hands it back. A slot has one owner at a time, so its contents need no lock.
 *
 * The ring holds only the counts. Items are numbered from 0, and item i lives in the user's slot i % slots.
 * The first failure of any thread, or a cancellation, stops all three. */
#ifndef CORE_THREADS_RING_H
#define CORE_THREADS_RING_H

#include "core/threads/thread.h"

typedef struct ring_class {
    const char *producer_name, *consumer_name; /* of the threads */

    /* Fills an item. It is called until it sets `*last`, or until process() returns. */
    gsig_status (*produce)(void *user, int64_t item, bool *last);

    /* The calling thread's loop: ring_await() for each item, and then ring_pass() to give the item to the consumer. */
    gsig_status (*process)(void *user);
    gsig_status (*consume)(void *user, int64_t item);

    /* Wakes a produce() that is waiting for input. Any thread calls it, after a failure or a cancellation. */
    void (*interrupt)(void *user);
} ring_class;

typedef struct ring {
    const ring_class *class;
    void *user;
    int slots;

    pthread_mutex_t lock; /* guards the fields below */
    pthread_cond_t changed;
    int64_t produced, processed, consumed; /* items */
    bool processing_ended;
    struct ring *nested;
    saved_failure failure; /* the first failure */
} ring;

void ring_init(ring *r, const ring_class *class, void *user);
void ring_destroy(ring *r);

/* Runs the three threads, once, and returns the first failure after all have ended. The caller has already filled the
 * first `filled` items. */
gsig_status ring_run(ring *r, int slots, int filled);

/* For process(). Waits until an item has been produced, and returns false if the ring has stopped instead. */
bool ring_await(ring *r, int64_t item);

/* ring_await() without waiting. */
bool ring_is_ready(ring *r, int64_t item);
void ring_pass(ring *r);

/* Sleeps until `seconds` on clock_now()'s clock, or until the ring stops. */
void ring_sleep_until(ring *r, double seconds);

/* Cancels the ring. Callable from any thread, at any time between ring_init() and ring_destroy(). */
void ring_cancel(ring *r);

/* The failure or cancellation that has stopped the ring, or GSIG_OK. */
gsig_status ring_check(ring *r);

/* Makes cancelling `outer` cancel `inner` too, even if `outer` was cancelled earlier. A NULL `inner` undoes this. */
void ring_nest(ring *outer, ring *inner);

#endif
