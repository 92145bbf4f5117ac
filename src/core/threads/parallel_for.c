/* gsig_parallel_for(): runs a caller's loop on a thread pool. */
#include "core/threads/pool.h"

#include <gpusig/context.h>

typedef struct loop {
    void (*task)(void *user, int index);
    void *user;
} loop;

static void run_indices(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const loop *l = job;
    for (int64_t index = begin; index < end; index++)
        l->task(l->user, (int)index);
}

void gsig_parallel_for(int count, int threads, void (*task)(void *user, int index), void *user)
{
    const loop job = { task, user };
    thread_pool *pool = count > 1 && threads > 1 ? thread_pool_create_up_to(threads) : NULL;
    if (pool)
        thread_pool_run(pool, run_indices, &job, count, 1);
    else
        run_indices(&job, 0, count, 0);
    thread_pool_destroy(pool);
}
