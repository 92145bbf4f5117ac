#include "batch/workers.h"
#include "batch/draft.h"
#include "filter.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A CPU context cuts its work by its number of threads, and the rounding follows the cuts. So that number depends on
 * the file alone, never on -j or the machine. Small files keep the cores busy by being many; large ones may be few. */
#define LARGE_FILE    ((int64_t)32 << 20)
#define LARGE_THREADS 4

typedef struct crew {
    const batch_plan *plan;
    gsig_pipeline_params params;
    batch_state *state;
    tally *tally;
    atomic_size_t next;
    char *cause;     /* of stopping, from the worker that set the code */
    atomic_int code; /* CLI_DONE until the batch is stopped */
} crew;

typedef struct worker {
    crew *crew;
    int index;
    pthread_t thread;
    gsig_context *contexts[MAX_DEVICES][2]; /* for small files and large, made when first needed */
    draft draft;
    outcome outcome;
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

/* Whether the other files would fail too. The library tells of a full disk only in its message. */
static const char *common_cause(gsig_status status, const char *message)
{
    static const int full[] = { ENOSPC, EDQUOT, EFBIG };
    for (int i = 0; status == GSIG_ERROR_IO && i < COUNT(full); i++)
        if (strstr(message, strerror(full[i])))
            return "there is no room to write";
    return status == GSIG_ERROR_DEVICE || status == GSIG_ERROR_NO_DEVICE ? "the device failed" : NULL;
}

static void keep_warning(void *user, const char *message)
{
    worker *w = user;
    outcome *o = &w->outcome;
    char *text = o->n_warnings < MAX_WARNINGS ? draft_reword(&w->draft, message) : NULL;
    if (text)
        o->warnings[o->n_warnings++] = text;
    else
        cli_warn("%s", message);
}

static bool advance(void *user, double share)
{
    worker *w = user;
    tally_advance(w->crew->tally, &w->outcome, share);
    return !stopping(w->crew);
}

/* Among unlike cards, the name decides, so that timing does not. */
static gsig_status find_context(worker *w, const batch_task *task, gsig_context **ctx)
{
    const batch_plan *plan = w->crew->plan;
    const int device = plan->unlike ? name_deal(task, 1, plan->n_devices) : w->index % plan->n_devices;
    const bool large = !plan_on_gpu(plan) && task->size >= LARGE_FILE;
    gsig_context **own = &w->contexts[device][large];
    w->outcome.device = plan->devices[device];
    if (!*own)
        TRY(gsig_context_create(
            &GSIG_CONTEXT_PARAMS(.device = plan->devices[device], .threads = large ? LARGE_THREADS : 1), own));
    *ctx = *own;
    return GSIG_OK;
}

static gsig_status convert(worker *w, const batch_task *task)
{
    const double began = cli_now();
    filter_job job = { .common = w->crew->plan->common,
                       .params = &w->crew->params,
                       .input = task->input,
                       .output = w->draft.paths[0],
                       .warn = keep_warning,
                       .advance = advance,
                       .user = w };
    TRY(draft_prepare(&w->draft));
    TRY(find_context(w, task, &job.ctx));
    TRY(filter_convert(&job));
    TRY(draft_publish(&w->draft, w->crew->state));

    outcome *o = &w->outcome;
    o->stats = job.stats;
    o->channels = job.channels;
    o->rate = job.rate;
    o->seconds = cli_now() - began;
    return GSIG_OK;
}

/* Sets the outcome's fate. `*error` may become a new string, which the outcome then uses. */
static void settle(worker *w, const batch_task *task, char **error)
{
    outcome *o = &w->outcome;
    const batch_plan *plan = w->crew->plan;
    const bool current = state_is_current(plan, task);
    o->fate = current ? FATE_SKIPPED : FATE_STOPPED;
    if (stopping(w->crew))
        return;
    if (task->problem || draft_begin(&w->draft, plan, task)) {
        o->fate = FATE_FAILED;
        o->error = task->problem ? task->problem : gsig_last_error();
        return;
    }
    if (current)
        return;

    const gsig_status status = convert(w, task);
    o->fate = !status ? FATE_DONE : status == GSIG_ERROR_CANCELLED ? FATE_STOPPED : FATE_FAILED;
    if (!status)
        return;
    draft_discard(&w->draft);
    *error = draft_reword(&w->draft, gsig_last_error());
    o->error = *error ? *error : gsig_last_error();
    const char *cause = common_cause(status, o->error);
    if (cause)
        stop(w->crew, status, cause);
}

static void *work(void *argument)
{
    worker *w = argument;
    crew *c = w->crew;
    for (size_t i; (i = c->next++) < c->plan->n_tasks;) {
        const batch_task *task = &c->plan->tasks[i];
        if (!task->mine)
            continue;
        char *error = NULL;
        w->outcome = (outcome){ .task = task };
        settle(w, task, &error);
        if (tally_add(c->tally, &w->outcome))
            stop(c, GSIG_ERROR_IO, gsig_last_error());
        for (int k = 0; k < w->outcome.n_warnings; k++)
            free(w->outcome.warnings[k]);
        free(error);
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

cli_exit workers_run(const batch_plan *plan, batch_state *state, tally *t)
{
    crew c = { .plan = plan, .params = *plan->params, .state = state, .tally = t };
    c.params.overwrite = false; /* of a draft */
    const int count = count_workers(plan);
    worker *workers = calloc((size_t)count, sizeof(*workers));
    if (!workers)
        return cli_report(fail_memory());

    cli_defer_signals();

    /* This thread is the first worker. If another cannot be started, the rest do its share. */
    workers[0].crew = &c;
    int started = 1;
    for (worker *w = workers + 1; started < count; w++, started++) {
        w->crew = &c;
        w->index = started;
        if (pthread_create(&w->thread, NULL, work, w))
            break;
    }
    work(&workers[0]);
    for (int i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);

    cli_progress_end(&t->progress);
    if (c.code)
        cli_error(CLI_FAILED, "the batch was stopped: %s", c.cause ? c.cause : "out of memory");
    free(c.cause);
    const cli_exit code = tally_sum_up(t, started);
    return c.code ? (cli_exit)c.code : code;
}
