#include "pipeline/batch/task.h"

#include <math.h>
#include <unistd.h>

/*
 * A CPU context splits its work by its number of threads, and the rounding follows the split. So the thread count
 * depends on the file alone, never on the workers or the machine. Many small files fill the cores at one thread each;
 * large files may be too few for that.
 */
#define LARGE_FILE    ((int64_t)32 << 20)
#define LARGE_THREADS 4

/* From this many outputs on, the whole file system is flushed at once, though that waits for other programs' data. */
#define MANY_OUTPUTS 8

bool task_needs_work(const batch_plan *plan, const batch_task *task)
{
    return !task->problem && !journal_is_current(plan, task);
}

void task_init(task_run *run, gsig_batch *b, const batch_task *task)
{
    const gsig_batch_status status = task->problem                     ? GSIG_BATCH_FAILED
                                     : task_needs_work(&b->plan, task) ? GSIG_BATCH_STOPPED
                                                                       : GSIG_BATCH_SKIPPED;
    *run = (task_run){ .batch = b,
                       .task = task,
                       .result = { .input = task->input,
                                   .output = task->files[0].path,
                                   .status = status,
                                   .error = task->problem,
                                   .warnings = (const char *const *)run->warnings } };
}

void task_free(task_run *run)
{
    for (int i = 0; i < run->result.n_warnings; i++)
        free(run->warnings[i]);
    free(run->error);
}

/* With mixed GPU models the task's name picks the GPU, so that results do not depend on timing. */
static gsig_status find_context(task_run *run, batch_worker *worker, gsig_context **ctx)
{
    const batch_plan *plan = &run->batch->plan;
    const int device =
        plan->mixed_models ? name_bucket(run->task, 1, plan->n_devices) : worker->index % plan->n_devices;
    const bool large = !plan_on_gpu(plan) && run->task->size >= LARGE_FILE;
    gsig_context **kept = worker->borrowed ? &worker->borrowed : &worker->contexts[device][large];
    run->result.device = plan->devices[device];
    if (!*kept)
        TRY(gsig_context_create(
            &GSIG_CONTEXT_PARAMS(.device = plan->devices[device], .threads = large ? LARGE_THREADS : 1), kept));
    *ctx = *kept;
    return GSIG_OK;
}

void worker_free(batch_worker *worker)
{
    for (int i = 0; i < MAX_DEVICES; i++) {
        gsig_context_destroy(worker->contexts[i][0]);
        gsig_context_destroy(worker->contexts[i][1]);
    }
}

static gsig_status keep_warning(task_run *run, const char *message)
{
    char *text = temp_output_reword(&run->output, message);
    if (!text)
        return fail_memory();
    run->warnings[run->result.n_warnings++] = text;
    return GSIG_OK;
}

/* In a batch, the rate is often meant only for the files that have none. */
static gsig_status warn_of_rate(task_run *run)
{
    const gsig_source *source = gsig_file_job_get_source(run->job);
    const double own = source ? gsig_source_describe(source)->file_rate : 0;
    const double rate = gsig_file_job_get_stats(run->job)->rate;
    if (own <= 0 || fabs(rate / own - 1) <= 0.05 || run->batch->plan.options.reading.uneven == GSIG_UNEVEN_REGRID)
        return GSIG_OK;
    char message[2 * PATH_MAX];
    message_format(message, sizeof(message), "%s: its own rate is %.9g Hz, but `rate` has it read as %.9g Hz",
                   run->task->input, own, rate);
    return keep_warning(run, message);
}

static gsig_status keep_warnings(task_run *run)
{
    TRY(warn_of_rate(run));
    for (int i = 0; gsig_file_job_warning(run->job, i) && run->result.n_warnings < MAX_WARNINGS; i++)
        TRY(keep_warning(run, gsig_file_job_warning(run->job, i)));
    return GSIG_OK;
}

static void keep_stats(task_run *run)
{
    const gsig_file_job_stats *stats = gsig_file_job_get_stats(run->job);
    run->stats = *gsig_pipeline_get_stats(gsig_file_job_get_pipeline(run->job));
    run->stats.gaps = NULL;
    run->result.channels = stats->channels;
    run->result.rate = stats->rate;
    run->result.frames_in = run->stats.frames_in;
    run->result.frames_out = run->stats.frames_out;
    run->result.seconds = stats->seconds;
}

static void pass_progress(void *user, const gsig_file_job_stats *stats)
{
    task_run *run = user;
    const double share = stats->length > 0 ? fmin((double)stats->done / (double)stats->length, 1) : 0;
    report_advance(&run->batch->report, run->task, share - run->counted);
    run->counted = share;
    if (batch_is_stopping(run->batch))
        gsig_file_job_cancel(run->job);
}

static gsig_status filter(task_run *run, batch_worker *worker)
{
    gsig_context *ctx;
    TRY(temp_output_begin(&run->output, &run->batch->journal, run->task));
    TRY(find_context(run, worker, &ctx));

    file_options options = run->batch->plan.options;
    options.pipeline.input = run->task->input;
    options.pipeline.output = run->output.paths[0];
    options.pipeline.overwrite = false; /* applies to the temporary output */
    TRY(gsig_file_job_create(&GSIG_FILE_JOB_PARAMS(.pipeline = &options.pipeline, .reading = &options.reading,
                                                   .progress = pass_progress, .user = run),
                             &run->job));
    const gsig_status status = gsig_file_job_run(run->job, ctx), kept = keep_warnings(run);
    if (!status)
        keep_stats(run);
    gsig_file_job_destroy(run->job);
    TRY(kept ? kept : status);
    temp_output_stamp(&run->output);
    return GSIG_OK;
}

/* Why the other tasks would fail too, or NULL. */
static const char *common_cause(gsig_status status, int error)
{
    if (error == ENOSPC || error == EDQUOT || error == EFBIG)
        return "there is no room to write";
    return status == GSIG_ERROR_DEVICE || status == GSIG_ERROR_NO_DEVICE ? "the device failed" : NULL;
}

/* If `status` is a failure, records it in the task's result and discards the temporary output. */
static void check(task_run *run, gsig_status status)
{
    if (!status)
        return;
    gsig_batch_result *result = &run->result;
    *result = (gsig_batch_result){ .input = result->input,
                                   .output = result->output,
                                   .status = status == GSIG_ERROR_CANCELLED ? GSIG_BATCH_STOPPED : GSIG_BATCH_FAILED,
                                   .warnings = result->warnings,
                                   .n_warnings = result->n_warnings };
    temp_output_discard(&run->output);
    if (result->status == GSIG_BATCH_STOPPED)
        return;
    run->error = temp_output_reword(&run->output, gsig_last_error());
    result->error = run->error ? run->error : "out of memory";
    const char *cause = common_cause(status, gsig_last_errno());
    if (cause)
        batch_stop(run->batch, status, cause, result->error);
}

void task_execute(task_run *run, batch_worker *worker)
{
    const gsig_batch_params *params = &run->batch->plan.params;
    if (run->result.status != GSIG_BATCH_STOPPED || batch_is_stopping(run->batch))
        return;
    run->result.status = GSIG_BATCH_DONE;
    check(run, params->job ? params->job(params->user, run->result.input, run->result.output) : filter(run, worker));
}

static bool has_temp_output(const task_run *run)
{
    return run->result.status == GSIG_BATCH_DONE && run->output.task;
}

static void flush_outputs(task_run *const *group, int count, int n_outputs)
{
    struct stat st;
    const int fd = group[0]->batch->journal.fd;
    const bool at_once = n_outputs >= MANY_OUTPUTS && !fstat(fd, &st) && !syncfs(fd);
    for (int i = 0; i < count; i++)
        if (has_temp_output(group[i]))
            check(group[i], temp_output_flush(&group[i]->output, at_once ? &st.st_dev : NULL));
}

void tasks_publish(task_run *const *group, int count)
{
    int n_outputs = 0;
    for (int i = 0; i < count; i++) {
        if (has_temp_output(group[i]) && group[i]->batch->cancelled)
            check(group[i], GSIG_ERROR_CANCELLED);
        n_outputs += has_temp_output(group[i]);
    }
    if (!n_outputs)
        return;
    flush_outputs(group, count, n_outputs);

    batch_journal *journal = &group[0]->batch->journal;
    journal_lock(journal);
    for (int i = 0; i < count; i++)
        if (has_temp_output(group[i]))
            check(group[i], temp_output_record(&group[i]->output, journal));
    const gsig_status flushed = journal_flush(journal);
    for (int i = 0; i < count; i++)
        if (has_temp_output(group[i]))
            check(group[i], flushed ? flushed : temp_output_publish(&group[i]->output));
    journal_unlock(journal);
}
