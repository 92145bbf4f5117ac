/* A batch's output is finished under a hidden name, so that it can be flushed and recorded before it takes its own. */
#ifndef TOOLS_BATCH_DRAFT_H
#define TOOLS_BATCH_DRAFT_H

#include "batch/state.h"

#include <limits.h>

typedef struct draft {
    const batch_plan *plan;
    const batch_task *task;
    char paths[MAX_HALVES][PATH_MAX]; /* beside the task's files, with their extensions; no other run has these names */
    bool replaces[MAX_HALVES];        /* set by draft_record() */
} draft;

/* Makes the folders that lead to `path`. */
gsig_status make_folders(const char *path);

/* Names the draft, checks that the task's names may be taken, and makes their folder. `d` starts zeroed. */
gsig_status draft_begin(draft *d, const batch_state *state, const batch_task *task);

/* Gives the finished files the modification time by which the state tells them from any other version. */
void draft_stamp(const draft *d);

/* Sends the files to the disk, but for those on `flushed`: NULL, or a file system that has just been flushed whole. */
gsig_status draft_flush(const draft *d, const dev_t *flushed);

/* With the state locked: the first adds the files' record, and the second gives them their names. */
gsig_status draft_record(draft *d, batch_state *state);
gsig_status draft_publish(const draft *d);

void draft_discard(const draft *d);

/* A new string: the message, with the output's name wherever it had the draft's. NULL if memory ran out. */
char *draft_reword(const draft *d, const char *message);

#endif
