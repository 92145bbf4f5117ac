/* The journal of a batch's finished outputs, read on resume. docs/batch.md has its format. */
#ifndef PIPELINE_BATCH_JOURNAL_H
#define PIPELINE_BATCH_JOURNAL_H

#include "pipeline/batch/temp_list.h"

#define JOURNAL_NAME ".gpusig-batch"

/* This shard's journal, open for appending. */
typedef struct batch_journal {
    const batch_plan *plan;
    char *path; /* NULL if it is not open */
    int fd;
    temp_list temps;
} batch_journal;

/* A file's size and mtime, which tell one version of an output from another, and survive renaming it. */
void journal_stamp(const struct stat *st, char stamp[STAMP_SIZE]);

/* Notes the stamps of the files that are now at the task's output paths, and forgets their journal matches. */
void journal_look(batch_task *task);

/* Matches the records of every shard with the files in the out-dir, and notes the findings in the plan. */
gsig_status journal_load(batch_plan *plan);

/* Whether resuming leaves the task's output as it is. */
bool journal_is_current(const batch_plan *plan, const batch_task *task);

/* Close the journal even if opening it fails. With the name of a `machine`, the file is that machine's own. */
gsig_status journal_open(batch_journal *journal, const batch_plan *plan, const char *machine);
void journal_close(batch_journal *journal);

/* Keeps other runs from appending to this journal, and so from publishing outputs. */
void journal_lock(const batch_journal *journal);
void journal_unlock(const batch_journal *journal);

/* With the journal locked: records the stamps of the task's files. */
gsig_status journal_add(batch_journal *journal, const batch_task *task, char stamps[][STAMP_SIZE]);

/* Flushes the journal's records to disk. */
gsig_status journal_flush(const batch_journal *journal);

#endif
