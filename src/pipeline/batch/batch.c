/* Creates, plans and runs a batch. Every check that can refuse the batch comes before the first write. */
#include "pipeline/batch/batch.h"
#include "pipeline/batch/temp_output.h"

gsig_status gsig_batch_create(const gsig_batch_params *params, gsig_batch **batch)
{
    *batch = NULL;
    gsig_batch *b = calloc(1, sizeof(*b));
    if (!b)
        return fail_memory();
    report_init(&b->report, &b->plan);
    const gsig_status status = plan_init(&b->plan, params);
    if (status)
        gsig_batch_destroy(b);
    else
        *batch = b;
    return status;
}

void gsig_batch_destroy(gsig_batch *b)
{
    if (!b)
        return;
    if (b->remote)
        temp_list_sweep(&b->plan); /* removes the files of workers that died */
    report_free(&b->report);
    plan_free(&b->plan);
    free(b->text);
    free(b);
}

gsig_status batch_require(const gsig_batch *b, batch_phase phase, const char *function)
{
    static const char *const phases[] = {
        [BATCH_CREATED] = "has not been planned",
        [BATCH_PLANNED] = "has been planned",
        [BATCH_BEGUN] = "has begun",
        [BATCH_ENDED] = "has run or failed",
    };
    return b->phase == phase ? GSIG_OK
                             : FAIL(GSIG_ERROR_INVALID, "%s() is not for a batch that %s", function, phases[b->phase]);
}

gsig_status gsig_batch_plan(gsig_batch *b)
{
    TRY(batch_require(b, BATCH_CREATED, __func__));
    const gsig_status status = plan_make(&b->plan);
    b->phase = status ? BATCH_ENDED : BATCH_PLANNED;
    b->report.stats.inputs = (int64_t)b->plan.n_tasks;
    b->report.stats.ignored = b->plan.ignored;
    return status;
}

const char *gsig_batch_collision(const gsig_batch *b, int index)
{
    return index >= 0 && index < MAX_COLLISIONS ? b->plan.collisions[index] : NULL;
}

gsig_status batch_prepare_folder(const gsig_batch *b)
{
    TRY(make_folders(b->plan.prefix));
    temp_list_sweep(&b->plan);
    return GSIG_OK;
}

static gsig_status run(gsig_batch *b)
{
    if (!b->plan.params.job) {
        TRY(devices_settle(&b->plan));
        TRY(batch_prepare_folder(b));
        TRY(journal_open(&b->journal, &b->plan, NULL));
    }
    TRY(report_open(&b->report));
    TRY(workers_run(b));
    if (b->stopped)
        return failure_raise(&b->failure);
    return b->report.stats.stopped ? FAIL(GSIG_ERROR_CANCELLED, "cancelled") : GSIG_OK;
}

gsig_status gsig_batch_run(gsig_batch *b)
{
    if (b->phase == BATCH_CREATED)
        TRY(gsig_batch_plan(b));
    TRY(batch_require(b, BATCH_PLANNED, __func__));
    b->phase = BATCH_ENDED;
    const gsig_status status = run(b);
    journal_close(&b->journal);
    return status;
}

void batch_stop(gsig_batch *b, gsig_status status, const char *cause, const char *detail)
{
    if (atomic_exchange(&b->stopped, true))
        return;
    failure_save(&b->failure, status);
    snprintf(b->failure.message, sizeof(b->failure.message), "the batch was stopped: %s: %s", cause, detail);
}

void gsig_batch_cancel(gsig_batch *b)
{
    b->cancelled = true;
}

const gsig_batch_stats *gsig_batch_get_stats(const gsig_batch *b)
{
    return &b->report.stats;
}
