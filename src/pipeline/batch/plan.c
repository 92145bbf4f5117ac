/* Builds a checked list of tasks from a batch's params. */
#include "pipeline/batch/plan.h"
#include "io/writer.h"
#include "pipeline/batch/journal.h"

#include <inttypes.h>

static bool is_list(const char *const *paths, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!paths || !paths[i])
            return false;
    return count >= 0;
}

static gsig_status check_params(const gsig_batch_params *p)
{
    if (!is_list(p->inputs, p->n_inputs) || (p->job && !is_list(p->outputs, p->n_inputs)))
        return FAIL(GSIG_ERROR_INVALID, "a batch needs `n_inputs` paths in `inputs`, and with a job, in `outputs`");
    if (p->job ? p->pipeline || p->out_dir : !p->pipeline || !p->out_dir || p->outputs)
        return FAIL(GSIG_ERROR_INVALID, "a batch needs either `pipeline` and `out_dir`, or `job` and `outputs`");
    if (p->job && (p->files_from || p->recursive || p->resume))
        return FAIL(GSIG_ERROR_INVALID, "`files_from`, `recursive` and `resume` are not for a batch with its own job");
    if (p->jobs != GSIG_AUTO && (p->jobs < 1 || p->jobs > GSIG_BATCH_MAX_JOBS))
        return FAIL(GSIG_ERROR_INVALID, "`jobs` is %" PRId64 "; the range is 1 to %d", p->jobs, GSIG_BATCH_MAX_JOBS);
    if (p->shard < 1 || p->shard > p->shards || p->shards > GSIG_BATCH_MAX_SHARDS)
        return FAIL(GSIG_ERROR_INVALID, "there is no shard %" PRId64 "/%" PRId64 "; shards count from 1, up to %d",
                    p->shard, p->shards, GSIG_BATCH_MAX_SHARDS);
    return GSIG_OK;
}

static gsig_status set_prefix(batch_plan *plan)
{
    const char *out_dir = plan->params.out_dir;
    struct stat st;
    if (!*out_dir || !strcmp(out_dir, "-") || (!stat(out_dir, &st) && !S_ISDIR(st.st_mode)))
        return FAIL(GSIG_ERROR_INVALID, "`out_dir` takes a folder, and '%s' is not one", out_dir);
    char *prefix;
    if (asprintf(&prefix, "%s%s", out_dir, out_dir[strlen(out_dir) - 1] == '/' ? "" : "/") < 0)
        return fail_memory();
    plan->prefix = prefix;
    return GSIG_OK;
}

gsig_status plan_init(batch_plan *plan, const gsig_batch_params *params)
{
    plan->params = GSIG_BATCH_PARAMS();
    TRY(params_import(&plan->params, params, "gsig_batch_params"));
    TRY(check_params(&plan->params));
    if (plan->params.job)
        return GSIG_OK;
    TRY(file_options_import(&plan->options, plan->params.pipeline, plan->params.reading));
    if (plan->options.pipeline.tap)
        return FAIL(GSIG_ERROR_INVALID, "a batch filters several files at once, so its pipeline cannot have a tap");
    TRY(set_prefix(plan));
    if (plan->options.pipeline.container)
        TRY(container_find(plan->params.out_dir, plan->options.pipeline.container, &(const container *){ NULL }));
    TRY(devices_parse(plan, plan->params.device ? plan->params.device : "auto"));
    return config_hash_make(plan);
}

static gsig_status fail_empty(const batch_plan *plan)
{
    if (!plan->ignored)
        return FAIL(GSIG_ERROR_IO, "there are no recordings among the inputs");
    return FAIL(GSIG_ERROR_IO,
                "there are no recordings among the inputs; %" PRId64
                " skipped in folders (hidden, of no known type, or folders without `recursive`)",
                plan->ignored);
}

gsig_status plan_make(batch_plan *plan)
{
    TRY(inputs_gather(plan));
    if (!plan->n_tasks)
        return fail_empty(plan);
    TRY(collisions_check(plan));
    for (batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++)
        task->in_shard = name_bucket(task, 0, (int)plan->params.shards) == plan->params.shard - 1;
    return plan->params.resume ? journal_load(plan) : GSIG_OK;
}

void plan_free(batch_plan *plan)
{
    inputs_free(plan);
    for (int i = 0; i < MAX_COLLISIONS; i++)
        free(plan->collisions[i]);
    gsig_coefficients_destroy(plan->coefficients);
    gsig_parsed_chain_destroy(plan->parsed_chain);
    free(plan->kept_device);
    free(plan->prefix);
}
