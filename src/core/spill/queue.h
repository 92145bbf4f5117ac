/* A first-in, first-out queue of bytes of any length, in bounded memory: its middle goes to a spill file. */
#ifndef CORE_SPILL_QUEUE_H
#define CORE_SPILL_QUEUE_H

#include "core/spill/spill_file.h"

/* Zero-initialise, with `file.name` set. Positions count every byte that was ever pushed. */
typedef struct spill_queue {
    int64_t begin, end; /* positions of the queued bytes; add to `begin` to drop bytes */
    spill_file file;

    /* The rest is private. */
    char *tail; /* the bytes from tail_begin on */
    char *head; /* a copy of the file's bytes from head_begin to head_end */
    int64_t tail_begin, head_begin, head_end;
    int64_t file_begin; /* the position of the file's first byte */
} spill_queue;

gsig_status spill_queue_push(spill_queue *queue, const void *data, size_t size);

/* Reads the first bytes, and leaves them queued. */
gsig_status spill_queue_peek(spill_queue *queue, void *data, size_t size);

/* Overwrites bytes that are still queued. */
gsig_status spill_queue_patch(spill_queue *queue, int64_t position, const void *data, size_t size);

void spill_queue_free(spill_queue *queue);

#endif
