/* Runs one task of a batch, and records its outcome. */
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

/* Sets the outcome, which lasts until attempt_end(). FATE_DONE means that there is a draft, for one of the next two
 * functions. Once the batch is `stopped`, it touches no file. */
void attempt_run(attempt *a, const batch_task *task, bool stopped);

/* Flushes, records and names the drafts of attempts that share a state; any of them may fail instead. A group waits
 * for the disk twice, however large it is. One thread at a time. */
void attempts_publish(attempt *const *group, int count);

/* Discards a draft, and leaves its task for --resume. */
void attempt_abandon(attempt *a);

void attempt_end(attempt *a);

#endif
