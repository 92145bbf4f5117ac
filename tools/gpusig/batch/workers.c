/* Workers filter the tasks into drafts. One more thread publishes them in groups, since each group waits for the disk.
 */
#include "batch/workers.h"
#include "batch/attempt.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define MAX_GROUP 64

/* Milliseconds for which a group may grow. The wait doubles, so that the first outputs appear at once. */
#define FIRST_WAIT   8
#define LONGEST_WAIT 128

typedef struct crew {
    const batch_plan *plan;
    batch_state *state;
    tally *tally;
    atomic_size_t next;
    char *cause;     /* of stopping, from the worker that set the code */
    atomic_int code; /* CLI_DONE until the batch is stopped */

    bool has_publisher;   /* else each worker publishes its own drafts */
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    attempt *finished[MAX_GROUP]; /* waiting for the publisher, which frees them */
    int n_finished;
    bool workers_ended;
} crew;

typedef struct worker {
    crew *crew;
    int index;
    pthread_t thread;
    gsig_context *contexts[MAX_DEVICES][2]; /* for small files and large, made when first needed */
    attempt *attempt;
} worker;

static bool stopping(const crew *c)
{
    return c->code || cli_deferred_signal();
}

static void stop(crew *c, gsig_status status, const char *cause)
{
    if (atomic_compare_exchange_strong(&c->code, &(int){ CLI_DONE },
                                       status == GSIG_ERROR_NO_DEVICE ? CLI_NO_GPU : CLI_FAILED))
        c->cause = strdup(cause);
}

static bool advance(void *user, double share)
{
    worker *w = user;
    tally_advance(w->crew->tally, &w->attempt->outcome, share);
    return !stopping(w->crew);
}

/* Among unlike cards, the name decides, so that timing does not. */
static gsig_status find_context(void *user, const batch_task *task, gsig_context **ctx)
{
    worker *w = user;
    const batch_plan *plan = w->crew->plan;
    const int device = plan->unlike ? name_deal(task, 1, plan->n_devices) : w->index % plan->n_devices;
    const int threads = attempt_threads(plan, task);
    gsig_context **own = &w->contexts[device][threads > 1];
    w->attempt->outcome.device = plan->devices[device];
    if (!*own)
        TRY(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = plan->devices[device], .threads = threads), own));
    *ctx = *own;
    return GSIG_OK;
}

static void publish(crew *c, attempt *const *group, int count)
{
    for (int i = 0; i < count && cli_deferred_signal(); i++)
        attempt_abandon(group[i]);
    attempts_publish(group, count);
    for (int i = 0; i < count; i++) {
        attempt *a = group[i];
        if (a->cause)
            stop(c, a->status, a->cause);
        if (tally_add(c->tally, &a->outcome))
            stop(c, GSIG_ERROR_IO, gsig_last_error());
        attempt_end(a);
        free(a);
    }
}

/* Returns 0 once the workers have ended and nothing is left. */
static int take_group(crew *c, attempt *group[MAX_GROUP], long wait_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const long nanoseconds = deadline.tv_nsec + wait_ms * 1000000;
    deadline = (struct timespec){ deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000 };

    pthread_mutex_lock(&c->lock);
    while (c->n_finished < MAX_GROUP && !c->workers_ended && !pthread_cond_timedwait(&c->changed, &c->lock, &deadline))
        continue;
    while (!c->n_finished && !c->workers_ended)
        pthread_cond_wait(&c->changed, &c->lock);
    const int count = c->n_finished;
    memcpy(group, c->finished, sizeof(c->finished));
    c->n_finished = 0;
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
    return count;
}

static void *publish_all(void *argument)
{
    attempt *group[MAX_GROUP];
    long wait_ms = FIRST_WAIT;
    for (int count; (count = take_group(argument, group, wait_ms)); wait_ms = MIN(2 * wait_ms, LONGEST_WAIT))
        publish(argument, group, count);
    return NULL;
}

static void hand_in(crew *c, attempt *a)
{
    pthread_mutex_lock(&c->lock);
    while (c->n_finished == MAX_GROUP)
        pthread_cond_wait(&c->changed, &c->lock);
    if (c->has_publisher)
        c->finished[c->n_finished++] = a;
    else
        publish(c, &a, 1);
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
}

static void *work(void *argument)
{
    worker *w = argument;
    crew *c = w->crew;
    for (size_t i; (i = c->next++) < c->plan->n_tasks;) {
        const batch_task *task = &c->plan->tasks[i];
        if (!task->mine)
            continue;
        attempt *a = w->attempt = malloc(sizeof(*a));
        if (!a) {
            stop(c, GSIG_ERROR_MEMORY, "out of memory");
            continue;
        }
        *a = (attempt){
            .plan = c->plan, .state = c->state, .find_context = find_context, .advance = advance, .user = w
        };
        attempt_run(a, task, stopping(c));
        if (a->cause)
            stop(c, a->status, a->cause);
        hand_in(c, a);
    }
    for (int i = 0; i < MAX_DEVICES; i++) {
        gsig_context_destroy(w->contexts[i][0]);
        gsig_context_destroy(w->contexts[i][1]);
    }
    return NULL;
}

static int count_workers(const batch_plan *plan)
{
    const gsig_device_info *cpu;
    int64_t count = plan->flags->jobs;
    if (!count) {
        count = gsig_device_describe("cpu", &cpu) ? 1 : cpu->processors;
        count = (count + plan->n_devices - 1) / plan->n_devices * plan->n_devices; /* as many for each device */
    }
    count = count < BATCH_MAX_JOBS ? count : BATCH_MAX_JOBS;
    return (int)(count < (int64_t)plan->n_tasks ? count : (int64_t)plan->n_tasks);
}

/* This thread is the first worker. If another cannot be started, the rest do its share. Returns how many ran. */
static int run_threads(crew *c, worker *workers, int count)
{
    pthread_t publisher;
    c->has_publisher = !pthread_create(&publisher, NULL, publish_all, c);
    workers[0].crew = c;
    int started = 1;
    for (worker *w = workers + 1; started < count; w++, started++) {
        w->crew = c;
        w->index = started;
        if (pthread_create(&w->thread, NULL, work, w))
            break;
    }
    work(&workers[0]);
    for (int i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);

    pthread_mutex_lock(&c->lock);
    c->workers_ended = true;
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
    if (c->has_publisher)
        pthread_join(publisher, NULL);
    return started;
}

cli_exit workers_run(const batch_plan *plan, batch_state *state, tally *t)
{
    crew c = {
        .plan = plan, .state = state, .tally = t, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER
    };
    const int count = count_workers(plan);
    worker *workers = calloc((size_t)count, sizeof(*workers));
    if (!workers)
        return cli_report(fail_memory());

    cli_defer_signals();
    const int started = run_threads(&c, workers, count);
    free(workers);

    cli_progress_end(&t->progress);
    if (c.code)
        cli_error(CLI_FAILED, "the batch was stopped: %s", c.cause ? c.cause : "out of memory");
    free(c.cause);
    const cli_exit code = tally_sum_up(t, started);
    return c.code ? (cli_exit)c.code : code;
}
