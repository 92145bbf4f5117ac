/* Chooses a batch's devices: the given list, the resumed run's list, or one device chosen for all the files. */
#include "pipeline/batch/plan.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_PROBES 4 /* files of one extension that may fail to open before the estimate skips them all */

static bool is_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits && digits <= 6 && !text[digits];
}

/* Expands an item of a device list to "cpu" or "gpu:N". After a GPU, a bare number is another GPU. */
static bool read_device(const char *item, bool after_gpu, char name[DEVICE_SIZE])
{
    const bool prefixed = !strncmp(item, "gpu:", 4);
    const char *number = prefixed ? item + 4 : !strcmp(item, "gpu") ? "0" : after_gpu ? item : "";
    if (is_number(number))
        return snprintf(name, DEVICE_SIZE, "gpu:%.6s", number) > 0;
    snprintf(name, DEVICE_SIZE, "cpu");
    return !strcmp(item, "cpu");
}

gsig_status devices_parse(batch_plan *plan, const char *list)
{
    char *joined = plan->device_list;
    plan->n_devices = 0;
    if (!strcmp(list, "auto"))
        return GSIG_OK;
    const char *at = list;
    do {
        if (plan->n_devices == MAX_DEVICES)
            return FAIL(GSIG_ERROR_INVALID, "a batch has at most %d devices", MAX_DEVICES);
        char item[DEVICE_SIZE], *name = plan->devices[plan->n_devices];
        const int length = (int)strcspn(at, ",");
        snprintf(item, sizeof(item), "%.*s", length, at);
        if (!read_device(item, plan->n_devices && plan_on_gpu(plan), name) || *name != *plan->devices[0])
            return FAIL(GSIG_ERROR_INVALID,
                        "the device is auto, cpu, gpu, gpu:N or a list of one kind such as gpu:0,1, not '%s'", list);
        joined = stpcpy(stpcpy(joined, plan->n_devices++ ? "," : ""), name);
        at += length;
    } while (*at++);
    return GSIG_OK;
}

/* A task, as the estimate sorts it. */
typedef struct sample {
    const batch_task *task;
    const char *extension;
} sample;

static int compare_samples(const void *left, const void *right)
{
    const sample *a = left, *b = right;
    const int order = strcasecmp(a->extension, b->extension);
    if (order || a->task->size == b->task->size)
        return order ? order : strcmp(a->task->name, b->task->name);
    return a->task->size < b->task->size ? -1 : 1;
}

/* The work of filtering one input; negative if it cannot be opened, or the chain does not suit it. */
static double estimate_file(const batch_plan *plan, const char *input)
{
    const gsig_pipeline_params *p = &plan->options.pipeline;
    gsig_source_params reading = plan->options.reading;
    reading.path = input;
    reading.output = NULL;
    gsig_source *source;
    if (gsig_source_open(&reading, &source))
        return -1;
    const gsig_format *format = gsig_source_format(source);
    gsig_op *chain;
    const gsig_status status =
        gsig_chain_create(NULL,
                          &GSIG_CHAIN_PARAMS(.parsed_chain = p->parsed_chain, .zero_phase = p->zero_phase,
                                             .coefficients = p->coefficients),
                          format, &chain);
    const double work = status ? -1 : gsig_source_work(source, chain, format->length);
    gsig_op_destroy(chain);
    gsig_source_close(source);
    return work;
}

/* Estimates the work for files of one extension, sorted by size: the median file's work, scaled to their total size. */
static double estimate_kind(const batch_plan *plan, const sample *samples, size_t count)
{
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += (double)samples[i].task->size;
    for (size_t i = 0; i < count && i < MAX_PROBES; i++) {
        const batch_task *task = samples[(count / 2 + i) % count].task;
        const double work = task->size ? estimate_file(plan, task->input) : -1;
        if (work >= 0)
            return work * bytes / (double)task->size;
    }
    return 0;
}

/* Counts the files of every shard, done or not, so that the choice is the same however the batch is split.
 * A table's time goes to parsing its text, which a GPU cannot speed up. */
gsig_status devices_estimate(const batch_plan *plan, double *work)
{
    sample *samples = calloc(plan->n_tasks, sizeof(*samples));
    if (!samples)
        return fail_memory();
    size_t count = 0;
    for (const batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++)
        if (!task->problem && (plan->options.reading.format || !name_is_table(task->input)))
            samples[count++] = (sample){ task, plan->options.reading.format ? "" : name_extension(task->input) };
    qsort(samples, count, sizeof(*samples), compare_samples);

    *work = plan->needs_gpu ? INFINITY : 0;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && !strcasecmp(samples[first].extension, samples[end].extension))
            continue;
        *work += estimate_kind(plan, samples + first, end - first);
        first = end;
    }
    free(samples);
    return GSIG_OK;
}

static gsig_status choose(batch_plan *plan)
{
    double work;
    gsig_context *ctx;
    TRY(devices_estimate(plan, &work));
    TRY(gsig_context_create(&GSIG_CONTEXT_PARAMS(.work = work), &ctx));
    const bool gpu = gsig_context_device(ctx)->kind == GSIG_DEVICE_GPU;
    gsig_context_destroy(ctx);
    return devices_parse(plan, gpu ? "gpu" : "cpu");
}

static gsig_status find_devices(batch_plan *plan)
{
    const gsig_device_info *first, *each;
    TRY(gsig_device_describe(plan->devices[0], &first));
    for (int i = 1; i < plan->n_devices; i++) {
        TRY(gsig_device_describe(plan->devices[i], &each));
        plan->mixed_models |= each->processors != first->processors || each->capability != first->capability;
    }
    return GSIG_OK;
}

static gsig_status keep(batch_plan *plan)
{
    TRY(devices_parse(plan, plan->kept_device));
    const gsig_status status = plan->n_devices ? find_devices(plan) : choose(plan);
    return status ? FAIL(status, "`resume` keeps the first run's device, %s: %s; `device=cpu` does it all again",
                         plan->kept_device, gsig_last_error())
                  : GSIG_OK;
}

gsig_status devices_settle(batch_plan *plan)
{
    if (plan->n_devices)
        return find_devices(plan);
    return plan->kept_device ? keep(plan) : choose(plan);
}
