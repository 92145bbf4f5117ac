/* The record of what was written, which --resume reads. docs/batch.md has its format. */
#ifndef TOOLS_BATCH_STATE_H
#define TOOLS_BATCH_STATE_H

#include "batch/draft_list.h"

#define STATE_NAME ".gpusig-batch"

/* This shard's file, open for adding. */
typedef struct batch_state {
    const batch_plan *plan;
    char *path;
    int fd;
    draft_list drafts;
} batch_state;

/* What tells one version of an output from another, and survives renaming it. */
void state_stamp(const struct stat *st, char stamp[STAMP_SIZE]);

/* Notes the stamps of what is now in the places of the task's files, and forgets what was known of them. */
void state_look(batch_task *task);

/* Matches the records of every shard with the files in the out-dir, and notes the findings in the plan. */
gsig_status state_load(batch_plan *plan);

/* Whether --resume leaves the task's output as it is. */
bool state_is_current(const batch_plan *plan, const batch_task *task);

/* Close it whatever came of opening it. With the name of a `machine`, the file is that machine's own. */
gsig_status state_open(batch_state *state, const batch_plan *plan, const char *machine);
void state_close(batch_state *state);

/* Keeps other runs from adding to this file, and so from naming outputs. */
void state_lock(const batch_state *state);
void state_unlock(const batch_state *state);

/* With the state locked: records the stamps of the task's files. */
gsig_status state_add(batch_state *state, const batch_task *task, char stamps[][STAMP_SIZE]);

/* Sends the records to the disk. */
gsig_status state_flush(const batch_state *state);

#endif
