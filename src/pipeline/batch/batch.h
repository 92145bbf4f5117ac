/* The state of a gsig_batch, shared by the files of this folder. */
#ifndef PIPELINE_BATCH_BATCH_H
#define PIPELINE_BATCH_BATCH_H

#include "core/error/status.h"
#include "pipeline/batch/journal.h"
#include "pipeline/batch/report.h"

#include <stdatomic.h>

typedef enum batch_phase { BATCH_CREATED, BATCH_PLANNED, BATCH_BEGUN, BATCH_ENDED } batch_phase;

struct gsig_batch {
    batch_plan plan;
    batch_journal journal;
    batch_report report;
    batch_phase phase;
    bool remote; /* its tasks run in other processes */
    char *text;  /* the latest string that remote.c returned */

    atomic_bool cancelled;
    atomic_bool stopped;
    saved_failure failure; /* written only by the thread that set `stopped` */
};

/* Fails unless the batch is in `phase`. `function` is the caller's name. */
gsig_status batch_require(const gsig_batch *b, batch_phase phase, const char *function);

/* Creates the out-dir, and removes the temporary files of runs that were killed. */
gsig_status batch_prepare_folder(const gsig_batch *b);

/* From any thread: no more tasks begin, and those in progress are dropped. The first call sets the
 * batch's failure, with the errno of the thread's latest failure. */
void batch_stop(gsig_batch *b, gsig_status status, const char *cause, const char *detail);

static inline bool batch_is_stopping(const gsig_batch *b)
{
    return b->stopped || b->cancelled;
}

/* workers.c: gives every task of this shard a result. */
gsig_status workers_run(gsig_batch *b);

#endif
