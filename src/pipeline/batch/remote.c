/* A batch that is planned in one process, and whose tasks run in others. */
#include "pipeline/batch/task.h"

#include <inttypes.h>
#include <jansson.h>
#include <sys/utsname.h>

/* A task's `state`, for json_pack() and json_unpack(). Each file has its stamp, then `ours` and `foreign`. */
#define STATE_FORMAT "{s:I, s:I, s:I, s:I, s:[[s, b, b], [s, b, b]]}"

static gsig_status check_remote(const batch_plan *plan)
{
    if (plan->params.job || plan->params.shards > 1)
        return FAIL(GSIG_ERROR_INVALID, "a batch under another scheduler has one shard, and no job of its own");
    if (plan->n_devices > 1)
        return FAIL(GSIG_ERROR_INVALID, "a worker has one device, not '%s'; start a worker for each GPU",
                    plan->device_list);
    const gsig_coefficient_file *file;
    struct stat st;
    for (int i = 0; (file = gsig_coefficients_file(plan->options.pipeline.coefficients, i)); i++)
        if (stat(file->path, &st) || !S_ISREG(st.st_mode))
            return FAIL(GSIG_ERROR_INVALID, "%s: each worker reads the coefficients, so they must be in a file",
                        file->path);
    return GSIG_OK;
}

static gsig_status check_chosen(const batch_plan *plan)
{
    TRY(check_remote(plan));
    return plan->n_devices ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "the workers' device must be chosen first, not auto");
}

gsig_status gsig_batch_wanted_device(gsig_batch *b, const char **device, double *work)
{
    const batch_plan *plan = &b->plan;
    TRY(batch_require(b, BATCH_PLANNED, __func__));
    TRY(check_remote(plan));

    /* A resumed batch keeps the kind of its device. The numbers were those of another machine's GPUs. */
    const char *kept = !plan->kept_device ? "auto" : *plan->kept_device == 'g' ? "gpu" : "cpu";
    *device = plan->n_devices ? plan->devices[0] : kept;
    *work = 0;
    return strcmp(*device, "auto") ? GSIG_OK : devices_estimate(plan, work);
}

gsig_status gsig_batch_begin(gsig_batch *b, const char *device)
{
    TRY(batch_require(b, BATCH_PLANNED, __func__));
    b->phase = BATCH_ENDED;
    char name[MAX_DEVICES * DEVICE_SIZE]; /* `device` may be the plan's own string */
    snprintf(name, sizeof(name), "%s", device);
    TRY(devices_parse(&b->plan, name));
    TRY(check_chosen(&b->plan));
    TRY(batch_prepare_folder(b));
    TRY(report_open(&b->report));
    b->phase = BATCH_BEGUN;
    b->remote = true;
    return GSIG_OK;
}

static gsig_status find_task(gsig_batch *b, int64_t index, const char *function, batch_task **task)
{
    TRY(batch_require(b, BATCH_BEGUN, function));
    if (index < 0 || index >= (int64_t)b->plan.n_tasks)
        return FAIL(GSIG_ERROR_INVALID, "there is no task %" PRId64 " among %zu", index, b->plan.n_tasks);
    *task = &b->plan.tasks[index];
    return GSIG_OK;
}

/* Gives the batch ownership of `text`, and frees the previous string. */
static const char *keep_text(gsig_batch *b, char *text)
{
    free(b->text);
    return b->text = text;
}

gsig_status gsig_batch_export_task(gsig_batch *b, int64_t index, gsig_batch_task *exported)
{
    batch_task *task;
    TRY(find_task(b, index, __func__, &task));
    *exported = (gsig_batch_task){ .input = task->input, .output = task->files[0].path };
    if (!task_needs_work(&b->plan, task))
        return GSIG_OK;
    if (!b->plan.params.resume)
        journal_look(task); /* for claim_earlier_try() */

    const batch_file *f = task->files;
    json_t *state = json_pack(STATE_FORMAT, "config_hash", (json_int_t)b->plan.config_hash, "input_hash",
                              (json_int_t)task->input_hash, "path_hash", (json_int_t)task->path_hash, "size",
                              (json_int_t)task->size, "files", f[0].stamp, f[0].ours, f[0].foreign, f[1].stamp,
                              f[1].ours, f[1].foreign);
    exported->state = keep_text(b, state ? json_dumps(state, 0) : NULL);
    json_decref(state);
    return exported->state ? GSIG_OK : fail_memory();
}

static gsig_status return_line(task_run *run, const char **line)
{
    char *text;
    const gsig_status status = report_format(&run->batch->plan, &run->result, &text);
    *line = keep_text(run->batch, text);
    return status;
}

gsig_status gsig_batch_unanswered(gsig_batch *b, int64_t index, const char *error, const char **line)
{
    batch_task *task;
    task_run run;
    TRY(find_task(b, index, __func__, &task));
    task_init(&run, b, task);
    if (error && run.result.status == GSIG_BATCH_STOPPED) {
        run.result.status = GSIG_BATCH_FAILED;
        run.result.error = error;
    }
    return return_line(&run, line);
}

gsig_status gsig_batch_report_line(gsig_batch *b, const char *line)
{
    TRY(batch_require(b, BATCH_BEGUN, __func__));
    return report_write(&b->report, line);
}

static gsig_status read_state(const batch_plan *plan, const char *text, batch_task *task)
{
    json_int_t config_hash, input_hash, path_hash, size;
    const char *stamps[MAX_FILES];
    int ours[MAX_FILES], foreign[MAX_FILES];
    json_t *state = json_loads(text, 0, NULL);
    const bool valid = state && !json_unpack(state, STATE_FORMAT, "config_hash", &config_hash, "input_hash",
                                             &input_hash, "path_hash", &path_hash, "size", &size, "files", &stamps[0],
                                             &ours[0], &foreign[0], &stamps[1], &ours[1], &foreign[1]);
    for (int i = 0; valid && i < MAX_FILES; i++) {
        snprintf(task->files[i].stamp, STAMP_SIZE, "%s", stamps[i]);
        task->files[i].ours = ours[i];
        task->files[i].foreign = foreign[i];
    }
    json_decref(state);
    if (!valid)
        return FAIL(GSIG_ERROR_INVALID, "the task's state is damaged, or from another version of gpusig");
    task->input_hash = (uint64_t)input_hash;
    task->path_hash = (uint64_t)path_hash;
    task->size = size;
    return (uint64_t)config_hash == plan->config_hash
               ? GSIG_OK
               : FAIL(GSIG_ERROR_IO, "a worker's coefficient files or options are not those that the batch began with");
}

/* Makes `given` the plan's only task. */
static gsig_status import_task(batch_plan *plan, const gsig_batch_task *given)
{
    if (!given->input || !given->output || !given->state ||
        strncmp(given->output, plan->prefix, strlen(plan->prefix)) != 0)
        return FAIL(GSIG_ERROR_INVALID, "a task needs an input, a state, and an output in %s", plan->prefix);
    batch_task *task = inputs_add_task(plan, given->input);
    if (!task)
        return fail_memory();
    TRY(name_set_output(plan, given->output, task));
    return read_state(plan, given->state, task);
}

/*
 * A worker can be lost after it has published a file and before it has reported the result. A file that has appeared
 * since the plan was made, and is recorded as made from this input with this config, may therefore be replaced. The
 * task is not skipped, since its figures and warnings were lost too.
 */
static gsig_status claim_earlier_try(batch_plan *plan)
{
    batch_task *task = plan->tasks;
    const batch_task planned = *task;
    bool changed = false;
    journal_look(task);
    for (int i = 0; i < task->n_files; i++)
        changed |= strcmp(task->files[i].stamp, planned.files[i].stamp) != 0;
    if (changed)
        TRY(journal_load(plan));
    for (int i = 0; i < task->n_files; i++) {
        if (!task->files[i].current || !strcmp(task->files[i].stamp, planned.files[i].stamp))
            task->files[i] = planned.files[i];
        task->files[i].current = false;
    }
    return GSIG_OK;
}

static gsig_status run_task(gsig_batch *b, gsig_context *gpu, const char **line)
{
    batch_worker worker = { .borrowed = gpu };
    task_run run;
    task_init(&run, b, b->plan.tasks);
    task_execute(&run, &worker);
    tasks_publish(&(task_run *){ &run }, 1);
    worker_free(&worker);
    const gsig_status status = return_line(&run, line);
    task_free(&run);
    return b->stopped ? failure_raise(&b->failure) : status;
}

gsig_status gsig_batch_run_task(gsig_batch *b, const gsig_batch_task *task, gsig_context *gpu, const char **line)
{
    *line = NULL;
    TRY(batch_require(b, BATCH_CREATED, __func__));
    TRY(check_chosen(&b->plan));
    b->phase = BATCH_ENDED;
    TRY(import_task(&b->plan, task));
    TRY(claim_earlier_try(&b->plan));

    /* Appending to one file from several machines is not safe on every network file system. */
    struct utsname machine;
    const char *name = uname(&machine) || strchr(machine.nodename, '/') ? NULL : machine.nodename;
    gsig_status status = journal_open(&b->journal, &b->plan, name);
    if (!status)
        status = run_task(b, gpu, line);
    journal_close(&b->journal);
    return status;
}
