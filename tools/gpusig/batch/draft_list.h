/* The drafts of one run, listed in a file of the out-dir so that a later run can remove those that a kill leaves.
 * The run holds a lock on the file while it lives, and removes the file when it ends. */
#ifndef TOOLS_BATCH_DRAFT_LIST_H
#define TOOLS_BATCH_DRAFT_LIST_H

#include "batch/plan.h"

typedef struct draft_list {
    char *path;     /* NULL unless it is open */
    const char *id; /* the random end of `path`, which is in the name of each of the run's drafts */
    int fd;
} draft_list;

gsig_status draft_list_open(draft_list *list, const batch_plan *plan);
void draft_list_close(draft_list *list);

/* From any thread. `name` is the draft's path within the out-dir. */
gsig_status draft_list_add(const draft_list *list, const char *name);

/* Removes the lists of runs that were killed, and their drafts. */
void draft_list_sweep(const batch_plan *plan);

#endif
