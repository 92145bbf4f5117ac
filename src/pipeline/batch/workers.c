/* Workers filter the tasks into temporary outputs. One more thread publishes those in groups, since each group waits
 * for the disk. */
#include "core/threads/pool.h"
#include "core/threads/thread.h"
#include "pipeline/batch/task.h"

#include <time.h>

#define MAX_GROUP 64

/* Milliseconds for which a group may grow. The wait doubles, so that the first outputs appear at once. */
#define FIRST_WAIT   8
#define LONGEST_WAIT 128

/* Finished runs, on their way from the workers to the publisher, which frees them. */
typedef struct publish_queue {
    bool has_publisher;   /* if false, each worker publishes its own runs */
    pthread_mutex_t lock; /* guards the fields below */
    pthread_cond_t changed;
    task_run *finished[MAX_GROUP];
    int n_finished;
    bool workers_ended;
} publish_queue;

typedef struct worker_job {
    gsig_batch *batch;
    batch_worker *workers;
    publish_queue *queue;
} worker_job;

static void publish(task_run *const *group, int count)
{
    tasks_publish(group, count);
    for (int i = 0; i < count; i++) {
        task_run *run = group[i];
        const gsig_status status =
            report_add(&run->batch->report, run->task, &run->result, &run->stats, 1 - run->counted);
        if (status)
            batch_stop(run->batch, status, "the report cannot be written", gsig_last_error());
        task_free(run);
        free(run);
    }
}

/* Returns 0 once the workers have ended and nothing is left. */
static int take_group(publish_queue *q, task_run *group[MAX_GROUP], long wait_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const long nanoseconds = deadline.tv_nsec + wait_ms * 1000000;
    deadline = (struct timespec){ deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000 };

    pthread_mutex_lock(&q->lock);
    while (q->n_finished < MAX_GROUP && !q->workers_ended && !pthread_cond_timedwait(&q->changed, &q->lock, &deadline))
        continue;
    while (!q->n_finished && !q->workers_ended)
        pthread_cond_wait(&q->changed, &q->lock);
    const int count = q->n_finished;
    memcpy(group, q->finished, sizeof(q->finished));
    q->n_finished = 0;
    pthread_cond_broadcast(&q->changed);
    pthread_mutex_unlock(&q->lock);
    return count;
}

static void *publish_all(void *argument)
{
    task_run *group[MAX_GROUP];
    long wait_ms = FIRST_WAIT;
    for (int count; (count = take_group(argument, group, wait_ms)); wait_ms = MIN(2 * wait_ms, LONGEST_WAIT))
        publish(group, count);
    return NULL;
}

static void submit(publish_queue *q, task_run *run)
{
    pthread_mutex_lock(&q->lock);
    while (q->n_finished == MAX_GROUP)
        pthread_cond_wait(&q->changed, &q->lock);
    if (q->has_publisher)
        q->finished[q->n_finished++] = run;
    else
        publish(&run, 1);
    pthread_cond_broadcast(&q->changed);
    pthread_mutex_unlock(&q->lock);
}

static void run_tasks(const void *argument, int64_t begin, int64_t end, int worker)
{
    const worker_job *job = argument;
    gsig_batch *b = job->batch;
    job->workers[worker].index = worker;
    for (const batch_task *task = b->plan.tasks + begin; task < b->plan.tasks + end; task++) {
        if (!task->in_shard)
            continue;
        task_run *run = malloc(sizeof(*run));
        if (!run) {
            batch_stop(b, fail_memory(), task->input, "out of memory");
            continue;
        }
        task_init(run, b, task);
        task_execute(run, &job->workers[worker]);
        submit(job->queue, run);
    }
}

static void free_workers(const void *argument, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    for (int64_t i = begin; i < end; i++)
        worker_free(&((const worker_job *)argument)->workers[i]);
}

static int count_workers(const batch_plan *plan)
{
    const gsig_device_info *cpu;
    int64_t count = plan->params.jobs;
    if (count == GSIG_AUTO) {
        const int devices = MAX(plan->n_devices, 1);
        count = gsig_device_describe("cpu", &cpu) ? 1 : cpu->processors;
        count = div_up(count, devices) * devices; /* the same number of workers for each device */
    }
    return (int)MIN(MIN(count, GSIG_BATCH_MAX_JOBS), (int64_t)plan->n_tasks);
}

static void run_pool(thread_pool *pool, gsig_batch *b, batch_worker *workers, int count)
{
    publish_queue q = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
    const worker_job job = { b, workers, &q };
    pthread_t publisher;
    /* The caller's own job leaves nothing to flush. */
    const bool has_publisher = !b->plan.params.job && !thread_start(&publisher, "gsig-publisher", publish_all, &q);
    q.has_publisher = has_publisher;
    thread_pool_run(pool, run_tasks, &job, (int64_t)b->plan.n_tasks, 1);

    pthread_mutex_lock(&q.lock);
    q.workers_ended = true;
    pthread_cond_broadcast(&q.changed);
    pthread_mutex_unlock(&q.lock);
    thread_pool_run(pool, free_workers, &job, count, 1);
    if (has_publisher)
        pthread_join(publisher, NULL);
    pthread_cond_destroy(&q.changed);
    pthread_mutex_destroy(&q.lock);
}

gsig_status workers_run(gsig_batch *b)
{
    const int count = count_workers(&b->plan);
    batch_worker *workers = calloc((size_t)count, sizeof(*workers));
    thread_pool *pool = workers ? thread_pool_create(count) : NULL;
    const gsig_status status = pool ? GSIG_OK : fail_memory();
    if (!status) {
        b->report.stats.workers = count;
        run_pool(pool, b, workers, count);
    }
    thread_pool_destroy(pool);
    free(workers);
    return status;
}
