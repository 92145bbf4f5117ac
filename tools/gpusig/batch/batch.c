/* A batch from start to end: plan it, refuse what can be refused, and only then write. */
#include "batch/draft.h"
#include "batch/workers.h"

static cli_exit carry_out(const batch_plan *plan, double began)
{
    batch_state state = { .fd = -1 };
    tally t = { 0 };
    gsig_status status = make_folders(plan->prefix);
    draft_list_sweep(plan);
    if (!status)
        status = state_open(&state, plan, NULL);
    if (!status)
        status = tally_open(&t, plan, began);
    const cli_exit code = status ? cli_report(status) : workers_run(plan, &state, &t);
    tally_close(&t);
    state_close(&state);
    return code;
}

cli_exit batch_run(const cli_common *common, gsig_pipeline_params params, const batch_flags *flags)
{
    const double began = cli_now();
    batch_plan plan = { .common = common, .params = &params, .flags = flags };
    gsig_status status = plan_make(&plan);
    if (!status)
        status = devices_settle(&plan);
    const cli_exit code = status ? cli_report(status) : carry_out(&plan, began);
    plan_free(&plan);
    return code;
}
