/* What a batch says as it goes: paths, errors, warnings, the progress bar, the report and the summary. */
#ifndef TOOLS_BATCH_TALLY_H
#define TOOLS_BATCH_TALLY_H

#include "batch/plan.h"

#include <pthread.h>

#define MAX_WARNINGS 32 /* more than a source and a job can give together */

typedef enum batch_fate { FATE_DONE, FATE_SKIPPED, FATE_FAILED, FATE_STOPPED, FATES } batch_fate;

/* What became of one task. */
typedef struct outcome {
    const batch_task *task;
    batch_fate fate;
    const char *error;
    char *warnings[MAX_WARNINGS];
    int n_warnings;
    double share; /* of the task, that the bar has counted */

    /* Of one that is done. */
    const char *device;
    gsig_pipeline_stats stats;
    int channels;
    double rate, seconds;
} outcome;

typedef struct tally {
    const batch_plan *plan;
    FILE *report; /* or NULL */
    double began;

    pthread_mutex_t lock; /* over all that follows, and the printing */
    int64_t counts[FATES], warned;
    double weight, weight_done; /* of the tasks that are to be filtered */
    gsig_pipeline_stats total;
    cli_progress progress;
} tally;

/* Opens the report. `began` is when the batch did. */
gsig_status tally_open(tally *t, const batch_plan *plan, double began);
void tally_close(tally *t);

/* From any thread. The second fails if the report cannot be written. */
void tally_advance(tally *t, outcome *o, double share);
gsig_status tally_add(tally *t, outcome *o);

/* The outcome as a line of a report. False if it could not be written. */
bool tally_write_line(FILE *to, const outcome *o);

/* Prints the summary, and gives the exit code of a batch that was not stopped. */
cli_exit tally_sum_up(tally *t, int n_workers);

#endif
