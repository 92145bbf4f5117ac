/* The verb `spectrogram` over all its inputs: naming the outputs, and going on past a bad file. */
#include "verbs/spectrogram/spectrogram.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct task {
    const char *input;
    char *output;
} task;

/* NAME.spectrogram.png in the current folder, unless the plan names it. NULL if memory ran out. */
static char *name_output(const spectrogram_plan *plan, const char *input)
{
    return plan->output ? strdup(plan->output) : cli_output_name(input, "spectrogram", spectrogram_types[plan->type]);
}

static int compare_outputs(const void *a, const void *b)
{
    return strcmp(((const task *)a)->output, ((const task *)b)->output);
}

/* `scratch` has room for a copy of the tasks. */
static cli_exit check_collisions(const task *tasks, task *scratch, int count)
{
    memcpy(scratch, tasks, (size_t)count * sizeof(*tasks));
    qsort(scratch, (size_t)count, sizeof(*scratch), compare_outputs);
    for (const task *t = scratch + 1; t < scratch + count; t++)
        if (!compare_outputs(t - 1, t))
            return cli_error(CLI_USAGE, "%s and %s would both be written to %s", t[-1].input, t->input, t->output);
    return CLI_DONE;
}

static cli_exit run_tasks(const cli_common *common, const spectrogram_plan *plan, const task *tasks)
{
    spectrogram_batch batch = { .common = common, .plan = plan };
    const int count = common->n_operands;
    int failed = 0;
    cli_exit code = CLI_DONE;
    for (int i = 0; i < count && code != CLI_NO_GPU; i++) {
        batch.remaining = count - i;
        code = cli_report(spectrogram_convert(&batch, tasks[i].input, tasks[i].output));
        failed += code != CLI_DONE;
        if (!code)
            cli_announce(common, tasks[i].output);
    }
    gsig_context_destroy(batch.ctx);
    plot_fonts_release_caches();

    if (count == 1 || !failed || code == CLI_NO_GPU)
        return code;
    return cli_error(failed < count ? CLI_PARTLY_FAILED : CLI_FAILED, "%d of %d inputs failed", failed, count);
}

cli_exit spectrogram_run_batch(const cli_common *common, const spectrogram_plan *plan)
{
    const int count = common->n_operands;
    if (count > 1 && plan->output)
        return cli_error(CLI_USAGE, "-o names one output, but there are %d inputs", count);

    task *tasks = calloc(2 * (size_t)count, sizeof(*tasks));
    int named = 0;
    for (; tasks && named < count; named++) {
        tasks[named] = (task){ common->operands[named], name_output(plan, common->operands[named]) };
        if (!tasks[named].output)
            break;
    }
    cli_exit code = CLI_FAILED;
    if (!tasks || named < count)
        cli_error(code, "out of memory");
    else if (!(code = check_collisions(tasks, tasks + count, count)))
        code = run_tasks(common, plan, tasks);
    for (int i = 0; i < named; i++)
        free(tasks[i].output);
    free(tasks);
    return code;
}
