/* One task of a batch, seen through to its fate. */
#ifndef TOOLS_BATCH_ATTEMPT_H
#define TOOLS_BATCH_ATTEMPT_H

#include "batch/draft.h"
#include "batch/tally.h"

typedef struct attempt {
    const batch_plan *plan;

    /* Used only if the task has to be filtered. The first function also sets the outcome's device. */
    batch_state *state;
    gsig_status (*find_context)(void *user, const batch_task *task, gsig_context **ctx);
    bool (*advance)(void *user, double share); /* as a filter_job's */
    void *user;

    outcome outcome;
    const char *cause;  /* if not NULL, why the other tasks would fail too, */
    gsig_status status; /* and how this one did */

    draft draft;
    char *error;
} attempt;

/* The threads that the task's context must have. */
int attempt_threads(const batch_plan *plan, const batch_task *task);

/* Sets the outcome, which lasts until attempt_end(). Once the batch is `stopped`, it touches no file. */
void attempt_run(attempt *a, const batch_task *task, bool stopped);
void attempt_end(attempt *a);

#endif
