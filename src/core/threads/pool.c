/* A parallel for. Workers claim shares as they come free, and the caller never waits for one that has yet to wake. */
#include "core/threads/pool.h"
#include "core/threads/thread.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Loops often follow each other within the time of one share, and waking a thread pool takes about as long. So a thread
 * with nothing to do looks again for this many seconds before it sleeps, and yields to any that has. */
#define PATIENCE 200e-6

#define VACANCY ((int64_t)1 << 32)

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t work, idle;
    int size, started;     /* threads wanted, with the caller; made */
    atomic_int named;      /* that have taken their number */
    _Atomic int64_t seats; /* VACANCY for each worker that may yet join the loop, and 1 for each that is in it */
    atomic_bool stopping;

    kernel_task task;
    const void *job;
    int64_t count, grain;
    _Atomic int64_t next;

    pthread_t threads[];
};

static void take_shares(thread_pool *c, int worker)
{
    for (int64_t begin; (begin = atomic_fetch_add_explicit(&c->next, c->grain, memory_order_relaxed)) < c->count;)
        c->task(c->job, begin, MIN(begin + c->grain, c->count), worker);
    c->seats &= VACANCY - 1; /* there is nothing left to join for */
}

/* True also if there will be no more. */
static bool take_seat(thread_pool *c)
{
    for (int64_t seats = c->seats; seats >= VACANCY;)
        if (atomic_compare_exchange_weak(&c->seats, &seats, seats - VACANCY + 1))
            return true;
    return c->stopping;
}

static bool is_empty(thread_pool *c)
{
    return !c->seats;
}

static void await(thread_pool *c, bool (*done)(thread_pool *), pthread_cond_t *change)
{
    for (const double end = clock_now() + PATIENCE; clock_now() < end; sched_yield())
        if (done(c))
            return;
    pthread_mutex_lock(&c->lock);
    while (!done(c))
        pthread_cond_wait(change, &c->lock);
    pthread_mutex_unlock(&c->lock);
}

/* Whoever looked before the change is asleep once the lock is free. */
static void announce(thread_pool *c, pthread_cond_t *change)
{
    pthread_mutex_lock(&c->lock);
    pthread_mutex_unlock(&c->lock);
    pthread_cond_broadcast(change);
}

static void *work(void *argument)
{
    thread_pool *c = argument;
    const int worker = ++c->named;
    for (await(c, take_seat, &c->work); !c->stopping; await(c, take_seat, &c->work)) {
        take_shares(c, worker);
        if (!--c->seats)
            announce(c, &c->idle);
    }
    return NULL;
}

void thread_pool_run(thread_pool *c, kernel_task task, const void *job, int64_t count, int64_t grain)
{
    /* If a thread cannot be started, the others do its share. */
    const int helpers = (int)MIN(div_up(count, grain), c->size) - 1;
    while (c->started < helpers && !thread_start(&c->threads[c->started], "gsig-worker", work, c))
        c->started++;

    c->task = task;
    c->job = job;
    c->count = count;
    c->grain = grain;
    c->next = 0;
    if (helpers > 0) {
        c->seats = helpers * VACANCY;
        announce(c, &c->work);
    }
    take_shares(c, 0);
    if (!is_empty(c))
        await(c, is_empty, &c->idle);
}

thread_pool *thread_pool_create(int size)
{
    thread_pool *c = calloc(1, sizeof(*c) + (size_t)size * sizeof(pthread_t));
    if (c) {
        c->size = size;
        pthread_mutex_init(&c->lock, NULL);
        pthread_cond_init(&c->work, NULL);
        pthread_cond_init(&c->idle, NULL);
    }
    return c;
}

void thread_pool_destroy(thread_pool *c)
{
    if (!c)
        return;
    c->stopping = true;
    announce(c, &c->work);
    for (int i = 0; i < c->started; i++)
        pthread_join(c->threads[i], NULL);
    pthread_cond_destroy(&c->idle);
    pthread_cond_destroy(&c->work);
    pthread_mutex_destroy(&c->lock);
    free(c);
}
