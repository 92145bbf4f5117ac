/* Threads on the host that share a loop with their caller. */
#ifndef CORE_THREADS_POOL_H
#define CORE_THREADS_POOL_H

#include "kernels/queue.h"

typedef struct thread_pool thread_pool;

/* `size` counts the caller. The threads start with the first loop that needs them, and keep the floating-point mode
 * that its caller has. */
thread_pool *thread_pool_create(int size);

/* thread_pool_create() with a thread for each core that the process may use, but no more than `most`. */
thread_pool *thread_pool_create_up_to(int most);
void thread_pool_destroy(thread_pool *pool);

/* Runs `task` over [0, count) and returns when all of it is done. One caller at a time. */
void thread_pool_run(thread_pool *pool, kernel_task task, const void *job, int64_t count, int64_t grain);

#endif
