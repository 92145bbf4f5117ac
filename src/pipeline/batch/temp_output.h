/* A batch's output is finished under a hidden name, then flushed, recorded and renamed to its final name. */
#ifndef PIPELINE_BATCH_TEMP_OUTPUT_H
#define PIPELINE_BATCH_TEMP_OUTPUT_H

#include "pipeline/batch/journal.h"

#include <limits.h>

typedef struct temp_output {
    const batch_plan *plan;
    const batch_task *task;
    char paths[MAX_FILES][PATH_MAX]; /* beside the task's files, with their extensions; no other run has these names */
    bool replaces[MAX_FILES];        /* set by temp_output_record() */
} temp_output;

/* Makes the folders that lead to `path`. */
gsig_status make_folders(const char *path);

/* Names the temporary files, checks that the task's names may be taken, and makes their folder. `t` starts zeroed. */
gsig_status temp_output_begin(temp_output *t, const batch_journal *journal, const batch_task *task);

/* Gives the finished files the modification time by which the journal tells them from any other version. */
void temp_output_stamp(const temp_output *t);

/* Flushes the files to disk, except those on `flushed`: NULL, or a file system that has just been flushed whole. */
gsig_status temp_output_flush(const temp_output *t, const dev_t *flushed);

/* With the journal locked: temp_output_record() adds the files' record, and temp_output_publish() renames them. */
gsig_status temp_output_record(temp_output *t, batch_journal *journal);
gsig_status temp_output_publish(const temp_output *t);

/* Does nothing if temp_output_begin() was not called. */
void temp_output_discard(const temp_output *t);

/* A new string: the message, with the output's name wherever it had the temporary name. NULL if memory ran out. */
char *temp_output_reword(const temp_output *t, const char *message);

#endif
