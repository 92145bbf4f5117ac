/* Numbered chunks of bytes: the first few stay on the device, and the rest go to an unlinked file. */
#ifndef PIPELINE_SHELF_H
#define PIPELINE_SHELF_H

#include "core/context.h"

typedef struct shelf {
    gsig_context *ctx;
    size_t chunk_size;
    int64_t resident; /* chunks */
    void *memory;     /* those, and one more for a chunk from the file */
    void *host;       /* by way of which it goes to a GPU */
    int64_t loaded;   /* the chunk from the file that the extra one holds, or -1 */
    int fd;           /* -1 until it is needed */
} shelf;

/* It may be destroyed from zeros. */
gsig_status shelf_start(shelf *s, gsig_context *ctx, size_t chunk_size, int64_t resident);
void shelf_destroy(shelf *s);
void shelf_clear(shelf *s);

/* Where to write a chunk, before shelf_keep(). */
void *shelf_place(const shelf *s, int64_t chunk);
gsig_status shelf_keep(shelf *s, int64_t chunk);

/* Brings a chunk back to that place. */
gsig_status shelf_fetch(shelf *s, int64_t chunk);

#endif
