/* A parallel for. Workers claim shares as they come free, and the caller never waits for one that has yet to wake. */
#include "core/crew.h"
#include "core/thread.h"
#include "kernels/cpu/vector.h"

#include <stdatomic.h>
#include <stdlib.h>

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t work, idle;
    int size, started, named; /* threads wanted, with the caller; made; that have taken their number */
    int vacancies, busy;      /* workers that may yet join the loop; that are in it */
    bool stopping;

    kernel_task task;
    const void *job;
    int64_t count, grain;
    _Atomic int64_t next;

    pthread_t threads[];
};

static void take_shares(crew *c, int worker)
{
    for (int64_t begin; (begin = atomic_fetch_add_explicit(&c->next, c->grain, memory_order_relaxed)) < c->count;)
        c->task(c->job, begin, MIN(begin + c->grain, c->count), worker);
}

static void *work(void *argument)
{
    crew *c = argument;
    flush_denormals(true);
    pthread_mutex_lock(&c->lock);
    const int worker = ++c->named;
    while (!c->stopping) {
        if (!c->vacancies) {
            pthread_cond_wait(&c->work, &c->lock);
            continue;
        }
        c->vacancies--;
        c->busy++;
        pthread_mutex_unlock(&c->lock);
        take_shares(c, worker);
        pthread_mutex_lock(&c->lock);
        c->vacancies = 0;
        if (!--c->busy)
            pthread_cond_signal(&c->idle);
    }
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

void crew_run(crew *c, kernel_task task, const void *job, int64_t count, int64_t grain)
{
    /* If a thread cannot be started, the others do its share. */
    const int helpers = (int)MIN(div_up(count, grain), c->size) - 1;
    while (c->started < helpers && !thread_start(&c->threads[c->started], "gsig-worker", work, c))
        c->started++;

    pthread_mutex_lock(&c->lock);
    c->task = task;
    c->job = job;
    c->count = count;
    c->grain = grain;
    c->next = 0;
    c->vacancies = MAX(helpers, 0);
    pthread_mutex_unlock(&c->lock);
    if (helpers > 0)
        pthread_cond_broadcast(&c->work);

    take_shares(c, 0);

    pthread_mutex_lock(&c->lock);
    c->vacancies = 0;
    while (c->busy)
        pthread_cond_wait(&c->idle, &c->lock);
    pthread_mutex_unlock(&c->lock);
}

crew *crew_create(int size)
{
    crew *c = calloc(1, sizeof(*c) + (size_t)size * sizeof(pthread_t));
    if (c) {
        c->size = size;
        pthread_mutex_init(&c->lock, NULL);
        pthread_cond_init(&c->work, NULL);
        pthread_cond_init(&c->idle, NULL);
    }
    return c;
}

void crew_destroy(crew *c)
{
    if (!c)
        return;
    pthread_mutex_lock(&c->lock);
    c->stopping = true;
    pthread_cond_broadcast(&c->work);
    pthread_mutex_unlock(&c->lock);
    for (int i = 0; i < c->started; i++)
        pthread_join(c->threads[i], NULL);
    pthread_cond_destroy(&c->idle);
    pthread_cond_destroy(&c->work);
    pthread_mutex_destroy(&c->lock);
    free(c);
}
