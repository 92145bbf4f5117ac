/* Numbered chunks of bytes, all of one size. The first few stay in device memory, and the rest go to a spill file. */
#ifndef CORE_SPILL_CHUNK_STORE_H
#define CORE_SPILL_CHUNK_STORE_H

#include "core/context.h"
#include "core/spill/spill_file.h"

typedef struct chunk_store {
    gsig_context *ctx;
    size_t chunk_size;
    int64_t resident; /* chunks that stay in device memory */
    void *memory;     /* the resident chunks, then a window for one spilled chunk */
    void *pinned;     /* on a GPU, a spilled chunk passes through this buffer */
    int64_t loaded;   /* the spilled chunk in the window, or -1 */
    spill_file file;
} chunk_store;

/* `name` is for messages, and is borrowed. A store that is all zeros may be destroyed too. */
gsig_status chunk_store_start(chunk_store *store, gsig_context *ctx, const char *name, size_t chunk_size,
                              int64_t resident);
void chunk_store_destroy(chunk_store *store);
void chunk_store_clear(chunk_store *store);

/* The device memory in which a chunk is written and read. All spilled chunks share one place. */
void *chunk_store_place(const chunk_store *store, int64_t chunk);

/* Saves a chunk that has been written at its place. */
gsig_status chunk_store_keep(chunk_store *store, int64_t chunk);

/* Brings a saved chunk back to its place. */
gsig_status chunk_store_fetch(chunk_store *store, int64_t chunk);

#endif
