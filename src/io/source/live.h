/* A live input is one that cannot be read again: a pipe, a device or a URL. */
#ifndef IO_SOURCE_LIVE_H
#define IO_SOURCE_LIVE_H

#include "core/common.h"

#include <stdatomic.h>

/* All zeros for an input that is not live. */
typedef struct live_input {
    bool open;
    atomic_bool lost;   /* set by the reader if the connection failed or timed out */
    const char *output; /* set by the opener: the job's output path, or NULL; not copied */

    /* The rest is private. */
    unsigned requests; /* calls of gsig_end_live_inputs() before the input was opened */
    double opened;
    int64_t last_byte; /* once the end has been requested: the offset to read up to, at least */
    double deadline;   /* and the time to read until */
    char *backup_path; /* NULL if there is no backup */
    int backup;
} live_input;

void live_open(live_input *live);

/* Closes the input. A backup that was not dropped is kept only if the input was cut short or lasted a while: a file
 * that was piped in and refused leaves nothing behind. */
void live_close(live_input *live);

/* Whether the reader must stop now, because of gsig_end_live_inputs(). The reader has read `taken` bytes from `fd`,
 * which is -1 for a URL. */
bool live_is_over(live_input *live, int fd, int64_t taken);

/* From any thread: whether the input may have ended before its sender did. */
bool live_was_cut(const live_input *live);

/* For a job that can write nothing until the input ends: starts NAME.partial.input beside the output, to hold the
 * input's own bytes. A backup that cannot be written is dropped, and the job goes on. */
void live_begin_backup(live_input *live);
void live_back_up(live_input *live, const void *data, size_t size);
void live_drop_backup(live_input *live);

#endif
