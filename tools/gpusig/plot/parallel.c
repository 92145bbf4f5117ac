/* Threads live for one call: a picture makes only two. */
#include "plot/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define MAX_THREADS 8 /* more would cost as much to start as they save on a picture of the usual size */

typedef struct work {
    void (*task)(void *user, int index);
    void *user;
    int count;
    atomic_int next;
} work;

static void *take_tasks(void *user)
{
    work *w = user;
    for (int index = w->next++; index < w->count; index = w->next++)
        w->task(w->user, index);
    return NULL;
}

void plot_parallel(int count, void (*task)(void *user, int index), void *user)
{
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) ? MAX_THREADS : CPU_COUNT(&allowed);
    work w = { .task = task, .user = user, .count = count };
    pthread_t threads[MAX_THREADS];
    int running = 1; /* the calling thread */
    while (running < MAX_THREADS && running < cores && running < count &&
           !pthread_create(&threads[running], NULL, take_tasks, &w))
        running++;
    take_tasks(&w);
    while (--running)
        pthread_join(threads[running], NULL);
}
