/* The temporary outputs of one run, listed in a file of the out-dir so that a later run can remove those that a kill
 * leaves. The run holds a lock on the file while it lives, and removes the file when it ends. */
#ifndef PIPELINE_BATCH_TEMP_LIST_H
#define PIPELINE_BATCH_TEMP_LIST_H

#include "pipeline/batch/plan.h"

typedef struct temp_list {
    char *path;     /* NULL unless the list is open */
    const char *id; /* the random end of `path`, which is in the name of each of the run's temporary outputs */
    int fd;
} temp_list;

gsig_status temp_list_open(temp_list *list, const batch_plan *plan);
void temp_list_close(temp_list *list);

/* From any thread. `name` is the temporary output's path within the out-dir. */
gsig_status temp_list_add(const temp_list *list, const char *name);

/* Removes the lists of runs that were killed, and the files that they list. */
void temp_list_sweep(const batch_plan *plan);

#endif
