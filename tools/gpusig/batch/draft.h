/* A batch's output is finished under a hidden name, so that it can be recorded before it takes its own. */
#ifndef TOOLS_BATCH_DRAFT_H
#define TOOLS_BATCH_DRAFT_H

#include "batch/state.h"

#include <limits.h>

typedef struct draft {
    const batch_plan *plan;
    const batch_task *task;
    char paths[MAX_HALVES][PATH_MAX]; /* beside the task's files, with their extensions */
} draft;

/* Makes the folders that lead to `path`. */
gsig_status make_folders(const char *path);

/* Names the draft, and removes one that a killed run left. */
gsig_status draft_begin(draft *d, const batch_plan *plan, const batch_task *task);

/* Checks that the task's names may be taken, and makes their folder. */
gsig_status draft_prepare(const draft *d);

/* Records the finished files, and gives them their names. */
gsig_status draft_publish(const draft *d, batch_state *state);
void draft_discard(const draft *d);

/* A new string: the message, with the output's name wherever it had the draft's. NULL if memory ran out. */
char *draft_reword(const draft *d, const char *message);

#endif
