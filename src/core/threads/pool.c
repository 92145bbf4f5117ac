/*
 * A parallel for. Workers claim shares as they come free, and the caller never waits for a worker that has yet to wake.
 */
#include "core/threads/pool.h"
#include "core/backend.h"
#include "core/threads/thread.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/*
 * Loops often follow each other within the time of one share, and waking the workers takes about as long. So a thread
 * with nothing to do polls for this many seconds before it sleeps, and yields to any thread that has work.
 */
#define PATIENCE 200e-6

#define VACANCY ((int64_t)1 << 32)

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t work, idle;
    int size, started;     /* threads wanted, including the caller; threads started */
    atomic_int named;      /* workers that have taken their index */
    _Atomic int64_t seats; /* VACANCY for each worker that may yet join the loop, and 1 for each that is in it */
    atomic_bool stopping;

    kernel_task task;
    const void *job;
    int64_t count, grain;
    _Atomic int64_t next;

    pthread_t threads[];
};

static void take_shares(thread_pool *pool, int worker)
{
    for (int64_t begin;
         (begin = atomic_fetch_add_explicit(&pool->next, pool->grain, memory_order_relaxed)) < pool->count;)
        pool->task(pool->job, begin, MIN(begin + pool->grain, pool->count), worker);
    pool->seats &= VACANCY - 1; /* no shares are left, so no more workers may join */
}

/* Joins the current loop if it has a vacancy. Also returns true if the pool is stopping. */
static bool take_seat(thread_pool *pool)
{
    for (int64_t seats = pool->seats; seats >= VACANCY;)
        if (atomic_compare_exchange_weak(&pool->seats, &seats, seats - VACANCY + 1))
            return true;
    return pool->stopping;
}

static bool is_empty(thread_pool *pool)
{
    return !pool->seats;
}

static void await(thread_pool *pool, bool (*done)(thread_pool *), pthread_cond_t *change)
{
    for (const double end = clock_now() + PATIENCE; clock_now() < end; sched_yield())
        if (done(pool))
            return;
    pthread_mutex_lock(&pool->lock);
    while (!done(pool))
        pthread_cond_wait(change, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

/* Wakes the waiters. Taking the lock first ensures that a thread which saw the old state is already waiting. */
static void announce(thread_pool *pool, pthread_cond_t *change)
{
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(change);
}

static void *work(void *argument)
{
    thread_pool *pool = argument;
    const int worker = ++pool->named;
    for (await(pool, take_seat, &pool->work); !pool->stopping; await(pool, take_seat, &pool->work)) {
        take_shares(pool, worker);
        if (!--pool->seats)
            announce(pool, &pool->idle);
    }
    return NULL;
}

void thread_pool_run(thread_pool *pool, kernel_task task, const void *job, int64_t count, int64_t grain)
{
    /* If a thread cannot be started, the others do its share. */
    const int helpers = (int)MIN(div_up(count, grain), pool->size) - 1;
    while (pool->started < helpers && !thread_start(&pool->threads[pool->started], "gsig-worker", work, pool))
        pool->started++;

    pool->task = task;
    pool->job = job;
    pool->count = count;
    pool->grain = grain;
    pool->next = 0;
    if (helpers > 0) {
        pool->seats = helpers * VACANCY;
        announce(pool, &pool->work);
    }
    take_shares(pool, 0);
    if (!is_empty(pool))
        await(pool, is_empty, &pool->idle);
}

thread_pool *thread_pool_create(int size)
{
    thread_pool *pool = calloc(1, sizeof(*pool) + (size_t)size * sizeof(pthread_t));
    if (pool) {
        pool->size = size;
        pthread_mutex_init(&pool->lock, NULL);
        pthread_cond_init(&pool->work, NULL);
        pthread_cond_init(&pool->idle, NULL);
    }
    return pool;
}

thread_pool *thread_pool_create_up_to(int most)
{
    const gsig_device_info *host;
    return backend_cpu.describe(0, &host) ? NULL : thread_pool_create(MIN(host->processors, most));
}

void thread_pool_destroy(thread_pool *pool)
{
    if (!pool)
        return;
    pool->stopping = true;
    announce(pool, &pool->work);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->idle);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
