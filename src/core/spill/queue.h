/* A queue of bytes of any length, in bounded memory: its middle goes to a nameless file. */
#ifndef CORE_SPILL_QUEUE_H
#define CORE_SPILL_QUEUE_H

#include "core/common.h"

/* Start from zeros, with the name set. Positions count every byte that was ever pushed. */
typedef struct spill_queue {
    const char *name;   /* for messages */
    int64_t begin, end; /* of what is waiting; add to `begin` to drop bytes */

    /* The rest is private. */
    char *tail, *head; /* the bytes from tail_begin on, and a copy of the file's from head_begin to head_end */
    int64_t tail_begin, head_begin, head_end;
    int64_t file_begin; /* the position of the file's first byte */
    int fd;             /* open if there is a head */
} spill_queue;

gsig_status spill_queue_push(spill_queue *b, const void *data, size_t size);

/* Reads the first bytes, and leaves them waiting. */
gsig_status spill_queue_peek(spill_queue *b, void *data, size_t size);

/* Replaces bytes that are waiting. */
gsig_status spill_queue_patch(spill_queue *b, int64_t position, const void *data, size_t size);

void spill_queue_free(spill_queue *b);

#endif
