/* Finds outputs that would replace each other, or a file that the batch reads. Every shard checks the whole list. */
#include "pipeline/batch/plan.h"

#include <limits.h>
#include <stdlib.h>

static int compare_names(const void *left, const void *right)
{
    const batch_task *a = left, *b = right;
    return !a->problem != !b->problem ? !b->problem - !a->problem : strcmp(a->name, b->name);
}

static int compare_tasks(const void *a, const void *b)
{
    const int order = compare_names(a, b);
    return order ? order : strcmp(((const batch_task *)a)->input, ((const batch_task *)b)->input);
}

static int compare_guarded(const void *left, const void *right)
{
    const file_id a = ((const guarded_file *)left)->id, b = ((const guarded_file *)right)->id;
    if (a.device != b.device)
        return a.device < b.device ? -1 : 1;
    return (a.inode > b.inode) - (a.inode < b.inode);
}

batch_task *collisions_find(const batch_plan *plan, const char *name)
{
    return bsearch(&(batch_task){ .name = name }, plan->tasks, plan->n_tasks, sizeof(batch_task), compare_names);
}

static void drop_repeats(batch_plan *plan)
{
    size_t kept = 0;
    for (batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++) {
        if (kept && !compare_names(&plan->tasks[kept - 1], task) && same_file(plan->tasks[kept - 1].id, task->id))
            inputs_free_task(task);
        else
            plan->tasks[kept++] = *task;
    }
    plan->n_tasks = kept;
}

static gsig_status check_unread(const batch_plan *plan, const char *path)
{
    struct stat st;
    if (!plan->n_guarded || stat(path, &st) || !S_ISREG(st.st_mode))
        return GSIG_OK;
    const guarded_file key = { .id = id_of(&st) };
    const guarded_file *read = bsearch(&key, plan->guarded, plan->n_guarded, sizeof(key), compare_guarded);
    return read ? FAIL(GSIG_ERROR_INVALID, "%s would replace an input: it is the same file as %s", path, read->path)
                : GSIG_OK;
}

static gsig_status check_folders(const batch_plan *plan, const batch_task *task)
{
    for (const char *slash = task->name; (slash = strchr(slash, '/')); slash++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash - task->name), task->name);
        const batch_task *other = collisions_find(plan, folder);
        if (other)
            return FAIL(GSIG_ERROR_INVALID, "%s would be both the output of %s and the folder for that of %s",
                        other->files[0].path, other->input, task->input);
    }
    return GSIG_OK;
}

static gsig_status check_task(const batch_plan *plan, const batch_task *task)
{
    if (task > plan->tasks && !compare_names(task - 1, task))
        return FAIL(GSIG_ERROR_INVALID, "%s and %s would both be written to %s", task[-1].input, task->input,
                    task->files[0].path);
    for (int i = 0; i < task->n_files; i++)
        TRY(check_unread(plan, task->files[i].path));
    return check_folders(plan, task);
}

static gsig_status check_tasks(batch_plan *plan)
{
    size_t count = 0;
    for (const batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++) {
        if (task->problem || !check_task(plan, task) || count++ >= MAX_COLLISIONS)
            continue;
        plan->collisions[count - 1] = strdup(gsig_last_error());
        if (!plan->collisions[count - 1])
            return fail_memory();
    }
    return count ? FAIL(GSIG_ERROR_INVALID, "%zu name collision%s; nothing was written", count, count == 1 ? "" : "s")
                 : GSIG_OK;
}

/* With the caller's own job the tasks must keep their order, so this sorts a copy of the list. */
static gsig_status check_in_order(batch_plan *plan)
{
    batch_task *given = plan->tasks, *sorted = malloc(plan->n_tasks * sizeof(*sorted));
    if (!sorted)
        return fail_memory();
    plan->tasks = memcpy(sorted, given, plan->n_tasks * sizeof(*sorted));
    qsort(sorted, plan->n_tasks, sizeof(*sorted), compare_tasks);
    const gsig_status status = check_tasks(plan);
    plan->tasks = given;
    free(sorted);
    return status;
}

gsig_status collisions_check(batch_plan *plan)
{
    if (plan->params.job)
        return check_in_order(plan);
    qsort(plan->tasks, plan->n_tasks, sizeof(batch_task), compare_tasks);
    if (plan->n_guarded)
        qsort(plan->guarded, plan->n_guarded, sizeof(guarded_file), compare_guarded);
    drop_repeats(plan);
    TRY(check_tasks(plan));
    const char *report = plan->params.report;
    return report && strcmp(report, "-") != 0 ? check_unread(plan, report) : GSIG_OK;
}
