/* From the flags to a checked list of tasks. */
#include "batch/plan.h"
#include "batch/state.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_SHARDS 1000000

static gsig_status parse_shard(batch_plan *plan, const char *text)
{
    char *end;
    const long shard = strtol(text, &end, 10);
    const long count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > count || count > MAX_SHARDS)
        return gsig_fail(GSIG_ERROR_INVALID, "--shard takes I/N with I from 1 to N, such as 3/8, not '%s'", text);
    plan->shard = (int)shard;
    plan->n_shards = (int)count;
    return GSIG_OK;
}

static gsig_status read_flags(batch_plan *plan)
{
    const char *out_dir = plan->flags->out_dir;
    struct stat st;
    if (!*out_dir || !strcmp(out_dir, "-") || (!stat(out_dir, &st) && !S_ISDIR(st.st_mode)))
        return gsig_fail(GSIG_ERROR_INVALID, "--out-dir takes a folder, and '%s' is not one", out_dir);
    char *prefix;
    if (asprintf(&prefix, "%s%s", out_dir, out_dir[strlen(out_dir) - 1] == '/' ? "" : "/") < 0)
        return fail_memory();
    plan->prefix = prefix;
    if (plan->params->container)
        TRY(name_check_type(plan->params->container));
    TRY(parse_shard(plan, plan->flags->shard ? plan->flags->shard : "1/1"));
    return devices_parse(plan, plan->common->device);
}

static gsig_status fail_empty(const batch_plan *plan)
{
    if (!plan->passed_over)
        return gsig_fail(GSIG_ERROR_IO, "there are no recordings among the inputs");
    return gsig_fail(GSIG_ERROR_IO,
                     "there are no recordings among the inputs; %" PRId64
                     " skipped in folders (hidden, of no known type, or folders without --recursive)",
                     plan->passed_over);
}

gsig_status plan_begin(batch_plan *plan)
{
    TRY(read_flags(plan));
    return recipe_make(plan);
}

gsig_status plan_make(batch_plan *plan)
{
    TRY(plan_begin(plan));
    TRY(inputs_gather(plan));
    if (!plan->n_tasks)
        return fail_empty(plan);
    TRY(collisions_check(plan));
    for (batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++)
        task->mine = name_deal(task, 0, plan->n_shards) == plan->shard - 1;
    return plan->flags->resume ? state_load(plan) : GSIG_OK;
}

void plan_free(batch_plan *plan)
{
    inputs_free(plan);
    gsig_coefficients_destroy(plan->coefficients);
    free(plan->kept_device);
    free(plan->prefix);
}
