/* A batch that is planned in one process, and whose tasks are done in others. */
#include "batch/attempt.h"
#include "hosted/parts.h"

#include <stdlib.h>
#include <sys/utsname.h>

/* What the plan knows of a task. Its input and its first file's path follow, each ended by a NUL. */
typedef struct ticket_head {
    uint64_t recipe, origin, place;
    int64_t size;
    char stamps[MAX_HALVES][STAMP_SIZE];
    bool foreign[MAX_HALVES], ours[MAX_HALVES];
} ticket_head;

typedef struct hand {
    attempt attempt;
    gsig_context *gpu, *cpu;
} hand;

static gsig_status make_plan(hosted *h, size_t *n_tasks, double *work)
{
    batch_plan *plan = &h->plan;
    if (strchr(h->common.device, ','))
        return gsig_fail(GSIG_ERROR_INVALID, "a worker has one device, not '%s'; start a worker for each GPU",
                         h->common.device);
    TRY(plan_make(plan));
    *n_tasks = plan->n_tasks;
    const gsig_coefficient_file *file;
    struct stat st;
    for (int i = 0; (file = gsig_coefficients_file(plan->coefficients, i)); i++)
        if (stat(file->path, &st) || !S_ISREG(st.st_mode))
            return gsig_fail(GSIG_ERROR_INVALID, "%s: each worker reads the coefficients, so they must be in a file",
                             file->path);

    /* A resumed batch keeps the kind of its device. The numbers were those of another machine's cards. */
    const char *kept = !plan->kept_device ? NULL : *plan->kept_device == 'g' ? "gpu" : "cpu";
    const char *device = plan->n_devices ? plan->devices[0] : kept;
    fputs(device ? device : "auto", h->to_result);
    return device ? GSIG_OK : devices_estimate(plan, work);
}

gsig_status hosted_plan(hosted *h, size_t *n_tasks, double *work)
{
    return HOSTED_CALL(h, make_plan(h, n_tasks, work));
}

static gsig_status begin(hosted *h, const char *device)
{
    h->plan.n_devices = 0;
    TRY(devices_parse(&h->plan, device));
    TRY(make_folders(h->plan.prefix));
    draft_list_sweep(&h->plan);
    return tally_open(&h->tally, &h->plan, cli_now());
}

gsig_status hosted_begin(hosted *h, const char *device)
{
    return HOSTED_CALL(h, begin(h, device));
}

static bool needs_worker(const batch_plan *plan, const batch_task *task)
{
    return !task->problem && !state_is_current(plan, task);
}

static gsig_status write_ticket(const batch_plan *plan, batch_task *task, FILE *to)
{
    if (!needs_worker(plan, task))
        return GSIG_OK;
    if (!plan->flags->resume)
        state_look(task); /* for claim_earlier_try() */

    ticket_head head;
    memset(&head, 0, sizeof(head)); /* the padding is sent too */
    head.recipe = plan->recipe;
    head.origin = task->origin;
    head.place = task->place;
    head.size = task->size;
    for (int i = 0; i < task->n_files; i++) {
        memcpy(head.stamps[i], task->files[i].stamp, STAMP_SIZE);
        head.foreign[i] = task->files[i].foreign;
        head.ours[i] = task->files[i].ours;
    }
    fwrite(&head, sizeof(head), 1, to);
    fprintf(to, "%s%c%s%c", task->input, 0, task->files[0].path, 0);
    return GSIG_OK;
}

gsig_status hosted_ticket(hosted *h, size_t index)
{
    return HOSTED_CALL(h, write_ticket(&h->plan, &h->plan.tasks[index], h->to_result));
}

static gsig_status settle(hosted *h, const batch_task *task, const char *error)
{
    attempt a = { .plan = &h->plan };
    attempt_run(&a, task, needs_worker(&h->plan, task));
    if (error && a.outcome.fate == FATE_STOPPED) {
        a.outcome.fate = FATE_FAILED;
        a.outcome.error = error;
    }
    tally_write_line(h->to_result, &a.outcome);
    attempt_end(&a);
    return GSIG_OK;
}

gsig_status hosted_settle(hosted *h, size_t index, const char *error)
{
    return HOSTED_CALL(h, settle(h, &h->plan.tasks[index], error));
}

static gsig_status add_line(FILE *report, const char *name, const char *line)
{
    return !report || ferror(report) || (fputs(line, report) >= 0 && !fflush(report)) ? GSIG_OK : fail_errno(name);
}

gsig_status hosted_report(hosted *h, const char *line)
{
    return HOSTED_CALL(h, add_line(h->tally.report, h->plan.flags->report, line));
}

/* Makes it the plan's only task. */
static gsig_status read_ticket(batch_plan *plan, const char *ticket, size_t size)
{
    ticket_head head;
    if (size <= sizeof(head) || ticket[size - 1])
        return gsig_fail(GSIG_ERROR_INVALID, "the task is from another version of gpusig");
    memcpy(&head, ticket, sizeof(head));
    if (head.recipe != plan->recipe)
        return gsig_fail(GSIG_ERROR_IO, "a worker's coefficient files are not those that the batch began with");
    const char *input = ticket + sizeof(head), *output = input + strlen(input) + 1;

    batch_task *task = plan->tasks = calloc(1, sizeof(*task));
    if (!task)
        return fail_memory();
    plan->n_tasks = 1;
    *task = (batch_task){ .input = strdup(input), .size = head.size, .origin = head.origin, .place = head.place };
    char *halves[MAX_HALVES];
    const gsig_status status = name_halves(output, halves);
    for (int i = 0; i < MAX_HALVES; i++) {
        task->files[i] = (batch_file){ .path = halves[i], .foreign = head.foreign[i], .ours = head.ours[i] };
        memcpy(task->files[i].stamp, head.stamps[i], STAMP_SIZE);
    }
    if (status || !task->input)
        return fail_memory();
    task->n_files = halves[1] ? 2 : 1;
    task->name = halves[0] + strlen(plan->prefix);
    return GSIG_OK;
}

/* A worker can be lost after it has named a file and before it has said so. A file that has come since the plan, and is
 * recorded as made of this input by this recipe, may therefore be replaced. It is not skipped, since its figures and
 * warnings were lost too. */
static gsig_status claim_earlier_try(batch_plan *plan)
{
    batch_task *task = plan->tasks;
    const batch_task planned = *task;
    bool changed = false;
    state_look(task);
    for (int i = 0; i < task->n_files; i++)
        changed |= strcmp(task->files[i].stamp, planned.files[i].stamp) != 0;
    if (changed)
        TRY(state_load(plan));
    for (int i = 0; i < task->n_files; i++) {
        if (!task->files[i].current || !strcmp(task->files[i].stamp, planned.files[i].stamp))
            task->files[i] = planned.files[i];
        task->files[i].current = false;
    }
    return GSIG_OK;
}

/* A CPU context costs little, and its threads depend on the file. */
static gsig_status find_context(void *user, const batch_task *task, gsig_context **ctx)
{
    hand *w = user;
    const batch_plan *plan = w->attempt.plan;
    w->attempt.outcome.device = plan->devices[0];
    if (!w->gpu)
        TRY(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = attempt_threads(plan, task)),
                                &w->cpu));
    *ctx = w->gpu ? w->gpu : w->cpu;
    return GSIG_OK;
}

static bool advance(void *user, double share)
{
    (void)user, (void)share;
    return true;
}

static gsig_status run_task(hosted *h, batch_state *state, gsig_context *gpu)
{
    hand w = { .gpu = gpu };
    attempt *a = &w.attempt;
    *a = (attempt){ .plan = &h->plan, .state = state, .find_context = find_context, .advance = advance, .user = &w };
    attempt_run(a, h->plan.tasks, false);
    attempts_publish(&a, 1);
    tally_write_line(h->to_result, &a->outcome);
    gsig_context_destroy(w.cpu);
    const gsig_status status =
        a->cause ? gsig_fail(a->status, "the batch was stopped: %s: %s", a->cause, a->outcome.error) : GSIG_OK;
    attempt_end(a);
    return status;
}

static gsig_status work(hosted *h, const char *ticket, size_t size, gsig_context *gpu)
{
    batch_plan *plan = &h->plan;
    TRY(plan_begin(plan));
    TRY(read_ticket(plan, ticket, size));
    TRY(claim_earlier_try(plan));

    /* Appending to one file from several machines is not safe on every network file system. */
    struct utsname machine;
    const char *name = uname(&machine) || strchr(machine.nodename, '/') ? NULL : machine.nodename;
    batch_state state;
    gsig_status status = state_open(&state, plan, name);
    if (!status)
        status = run_task(h, &state, gpu);
    state_close(&state);
    return status;
}

gsig_status hosted_work(hosted *h, const char *ticket, size_t size, gsig_context *gpu)
{
    return HOSTED_CALL(h, work(h, ticket, size, gpu));
}
