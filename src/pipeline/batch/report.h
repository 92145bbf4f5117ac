/* What a batch tells its caller as it goes: results, progress and totals, and the report's lines of JSON. */
#ifndef PIPELINE_BATCH_REPORT_H
#define PIPELINE_BATCH_REPORT_H

#include "pipeline/batch/plan.h"

#include <pthread.h>

typedef struct batch_report {
    const batch_plan *plan;
    int fd;       /* -1 if there is no report */
    bool owns_fd; /* false for standard output */

    pthread_mutex_t lock; /* guards the fields below, the report's writes and the caller's callbacks */
    bool broken;          /* a write has failed, so no more are tried */
    gsig_batch_stats stats;
    double weight, weight_done; /* total and finished weight of the tasks to run */
} batch_report;

void report_init(batch_report *r, const batch_plan *plan);
void report_free(batch_report *r);

/* Once the devices are settled: counts the tasks that are to run, and opens the report's file. */
gsig_status report_open(batch_report *r);

/* From any thread. `share` is the part of the task, from 0 to 1, that has been done since the last call for it.
 * report_add() fails if the result's line cannot be written. */
void report_advance(batch_report *r, const batch_task *task, double share);
gsig_status report_add(batch_report *r, const batch_task *task, const gsig_batch_result *result,
                       const gsig_pipeline_stats *stats, double share);

/* Sets `*text` to a new string, the result's line with its line end; or to NULL if it fails. */
gsig_status report_format(const batch_plan *plan, const gsig_batch_result *result, char **text);

/* Appends a line to the report's file, if there is one. One thread at a time. */
gsig_status report_write(batch_report *r, const char *line);

#endif
