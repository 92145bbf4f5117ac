/* Numbered chunks of bytes: the first few stay on the device, and the rest go to an unlinked file. */
#ifndef CORE_SPILL_CHUNK_STORE_H
#define CORE_SPILL_CHUNK_STORE_H

#include "core/context.h"

typedef struct chunk_store {
    gsig_context *ctx;
    size_t chunk_size;
    int64_t resident; /* chunks */
    void *memory;     /* those, and one more for a chunk from the file */
    void *host;       /* by way of which it goes to a GPU */
    int64_t loaded;   /* the chunk from the file that the extra one holds, or -1 */
    int fd;           /* -1 until it is needed */
} chunk_store;

/* It may be destroyed from zeros. */
gsig_status chunk_store_start(chunk_store *s, gsig_context *ctx, size_t chunk_size, int64_t resident);
void chunk_store_destroy(chunk_store *s);
void chunk_store_clear(chunk_store *s);

/* Where to write a chunk, before chunk_store_keep(). */
void *chunk_store_place(const chunk_store *s, int64_t chunk);
gsig_status chunk_store_keep(chunk_store *s, int64_t chunk);

/* Brings a chunk back to that place. */
gsig_status chunk_store_fetch(chunk_store *s, int64_t chunk);

#endif
