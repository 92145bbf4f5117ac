/* A context's cache of read-only tables on the device: windows, twiddles, filter banks and the like. A table is found
 * by the function that makes it and the bytes that decide its values, so a repeated call designs and uploads nothing.
 *
 * A table stays valid while it is held. Idle tables are dropped, the least recently used first, when there are too many
 * or the device is full. As with any pooled memory, a table may be released while the context's stream still reads it.
 */
#ifndef CORE_TABLE_H
#define CORE_TABLE_H

#include "core/context.h"

/* Bytes in idle tables, with their keys and notes. The pool would keep their memory anyway, so they may also take as
 * much as its peak use. */
#define TABLE_CACHE_SIZE  ((size_t)64 << 20)
#define TABLE_CACHE_COUNT 64

typedef struct device_table {
    void *data;  /* on the device */
    void *notes; /* on the host: what else the design found, such as its sizes; NULL if there is nothing */
} device_table;

/* Keys are compared as bytes, so `params` must have no padding and no pointers. */
typedef struct table_key {
    const void *params;
    size_t params_size;
    const void *values; /* the part whose size varies, such as a name or taps; may be NULL */
    size_t values_size;
} table_key;

/* Makes a table with table_alloc() or table_upload(), once, and perhaps table_note(). It may queue kernels and acquire
 * other tables. The values must depend only on the key and the device. */
typedef gsig_status table_maker(gsig_context *ctx, const table_key *key, const void *user, device_table *table);

/* Holds the table for `key`, and calls `make` with `user` if it is not cached. On failure `*table` is NULL. */
gsig_status table_acquire(gsig_context *ctx, table_maker *make, const table_key *key, const void *user,
                          const device_table **table);
void table_release(gsig_context *ctx, const device_table *table); /* `table` may be NULL, and then so may `ctx` */

/* For a table_maker. The cache frees what these allocate, even if the maker fails. */
gsig_status table_alloc(gsig_context *ctx, device_table *table, size_t size);
gsig_status table_upload(gsig_context *ctx, device_table *table, const void *host, size_t size);
gsig_status table_note(device_table *table, const void *notes, size_t size);

/* Returns idle tables to the pool until at most `keep` bytes of them remain. */
void table_trim(gsig_context *ctx, size_t keep);

#endif
