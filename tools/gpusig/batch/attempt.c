#include "batch/attempt.h"
#include "verbs/filter/filter.h"

#include <stdlib.h>
#include <unistd.h>

/* A CPU context cuts its work by its number of threads, and the rounding follows the cuts. So that number depends on
 * the file alone, never on -j or the machine. Small files keep the cores busy by being many; large ones may be few. */
#define LARGE_FILE    ((int64_t)32 << 20)
#define LARGE_THREADS 4

/* From this many drafts on, the whole file system is flushed at once, though that waits for other programs' data too.
 */
#define MANY_DRAFTS 8

int attempt_threads(const batch_plan *plan, const batch_task *task)
{
    return !plan_on_gpu(plan) && task->size >= LARGE_FILE ? LARGE_THREADS : 1;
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
    attempt *a = user;
    outcome *o = &a->outcome;
    char *text = o->n_warnings < MAX_WARNINGS ? draft_reword(&a->draft, message) : NULL;
    if (text)
        o->warnings[o->n_warnings++] = text;
    else
        cli_warn("%s", message);
}

static bool advance(void *user, double share)
{
    const attempt *a = user;
    return a->advance(a->user, share);
}

static gsig_status convert(attempt *a, const batch_task *task)
{
    const double began = cli_now();
    gsig_pipeline_params params = *a->plan->params;
    params.overwrite = false; /* of a draft */
    filter_job job = { .common = a->plan->common,
                       .params = &params,
                       .input = task->input,
                       .output = a->draft.paths[0],
                       .warn = keep_warning,
                       .advance = advance,
                       .user = a };
    TRY(draft_begin(&a->draft, a->state, task));
    TRY(a->find_context(a->user, task, &job.ctx));
    TRY(filter_convert(&job));
    draft_stamp(&a->draft);

    outcome *o = &a->outcome;
    o->stats = job.stats;
    o->channels = job.channels;
    o->rate = job.rate;
    o->seconds = cli_now() - began;
    return GSIG_OK;
}

static bool has_draft(const attempt *a)
{
    return a->outcome.fate == FATE_DONE;
}

/* Ends the attempt if `status` is a failure. */
static void check(attempt *a, gsig_status status)
{
    if (!status)
        return;
    outcome *o = &a->outcome;
    a->status = status;
    o->fate = status == GSIG_ERROR_CANCELLED ? FATE_STOPPED : FATE_FAILED;
    draft_discard(&a->draft);
    a->error = draft_reword(&a->draft, gsig_last_error());
    o->error = a->error ? a->error : "out of memory";
    a->cause = common_cause(status, o->error);
}

void attempt_run(attempt *a, const batch_task *task, bool stopped)
{
    outcome *o = &a->outcome;
    const bool current = state_is_current(a->plan, task);
    *o = (outcome){ .task = task, .fate = current ? FATE_SKIPPED : FATE_STOPPED };
    if (stopped || current)
        return;
    o->fate = task->problem ? FATE_FAILED : FATE_DONE;
    o->error = task->problem;
    if (!task->problem)
        check(a, convert(a, task));
}

static void flush_drafts(attempt *const *group, int count, int n_drafts)
{
    struct stat st;
    const int fd = group[0]->state->fd;
    const bool at_once = n_drafts >= MANY_DRAFTS && !fstat(fd, &st) && !syncfs(fd);
    for (int i = 0; i < count; i++)
        if (has_draft(group[i]))
            check(group[i], draft_flush(&group[i]->draft, at_once ? &st.st_dev : NULL));
}

void attempts_publish(attempt *const *group, int count)
{
    int n_drafts = 0;
    for (int i = 0; i < count; i++)
        n_drafts += has_draft(group[i]);
    if (!n_drafts)
        return;
    flush_drafts(group, count, n_drafts);

    batch_state *state = group[0]->state;
    state_lock(state);
    for (int i = 0; i < count; i++)
        if (has_draft(group[i]))
            check(group[i], draft_record(&group[i]->draft, state));
    const gsig_status flushed = state_flush(state);
    for (int i = 0; i < count; i++)
        if (has_draft(group[i]))
            check(group[i], flushed ? flushed : draft_publish(&group[i]->draft));
    state_unlock(state);
}

void attempt_abandon(attempt *a)
{
    if (!has_draft(a))
        return;
    draft_discard(&a->draft);
    a->outcome.fate = FATE_STOPPED;
}

void attempt_end(attempt *a)
{
    for (int i = 0; i < a->outcome.n_warnings; i++)
        free(a->outcome.warnings[i]);
    free(a->error);
}
