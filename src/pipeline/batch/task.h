/* Runs one task of a batch, and records its result. */
#ifndef PIPELINE_BATCH_TASK_H
#define PIPELINE_BATCH_TASK_H

#include "io/warnings.h"
#include "pipeline/batch/batch.h"
#include "pipeline/batch/temp_output.h"

#define MAX_WARNINGS (2 * WARNING_LIST_SIZE + 1) /* a source's, a file job's, and one about the rate */

/* The contexts of a thread that runs tasks. */
typedef struct batch_worker {
    int index;
    gsig_context *borrowed;                 /* if not NULL, the context for every task */
    gsig_context *contexts[MAX_DEVICES][2]; /* for small files and large, made when first needed */
} batch_worker;

typedef struct task_run {
    gsig_batch *batch;
    const batch_task *task;
    gsig_batch_result result;
    gsig_pipeline_stats stats;
    double counted; /* the share of the task that the batch's progress includes */

    temp_output output; /* exists while the result is GSIG_BATCH_DONE, until it is published */
    gsig_file_job *job; /* valid while the task runs */
    char *error, *warnings[MAX_WARNINGS];
} task_run;

/* Sets the result of a task without touching a file: skipped, failed if its input has a problem, or else stopped. */
void task_init(task_run *run, gsig_batch *b, const batch_task *task);

/* Whether the task has an input to filter and an output that is not up to date. */
bool task_needs_work(const batch_plan *plan, const batch_task *task);

/*
 * Filters the task's input, unless the batch is stopping. A failure that the other tasks would share stops the batch.
 */
void task_execute(task_run *run, batch_worker *worker);

/*
 * Flushes, records and renames the temporary outputs of a batch's runs, and marks any run for which that fails. A group
 * of any size waits for the disk twice. One thread at a time.
 */
void tasks_publish(task_run *const *group, int count);

void task_free(task_run *run);
void worker_free(batch_worker *worker);

#endif
