#include "core/table.h"

#include <stdlib.h>
#include <string.h>

struct table_entry {
    device_table table; /* first, so that a table's address is its entry's */
    table_entry *next;
    table_maker *make;
    size_t params_size, values_size;
    size_t pooled; /* bytes of the pool */
    size_t size;   /* all that the entry takes, on the device and the host */
    int users;
    char key[];
};

static bool matches(const table_entry *entry, table_maker *make, const table_key *key)
{
    return entry->make == make && entry->params_size == key->params_size && entry->values_size == key->values_size &&
           !memcmp(entry->key, key->params, key->params_size) &&
           (!key->values_size || !memcmp(entry->key + key->params_size, key->values, key->values_size));
}

static void destroy(gsig_context *ctx, table_entry *entry)
{
    memory_free(ctx, MEMORY_DEVICE, entry->table.data);
    free(entry->table.notes);
    free(entry);
}

static gsig_status create(gsig_context *ctx, table_maker *make, const table_key *key, const void *user,
                          table_entry **made)
{
    const size_t size = sizeof(table_entry) + key->params_size + key->values_size;
    table_entry *entry = malloc(size);
    if (!entry)
        return fail_memory();
    *entry =
        (table_entry){ .make = make, .params_size = key->params_size, .values_size = key->values_size, .size = size };
    memcpy(entry->key, key->params, key->params_size);
    if (key->values_size)
        memcpy(entry->key + key->params_size, key->values, key->values_size);

    const gsig_status status = make(ctx, key, user, &entry->table);
    if (status)
        destroy(ctx, entry);
    else
        *made = entry;
    return status;
}

gsig_status table_acquire(gsig_context *ctx, table_maker *make, const table_key *key, const void *user,
                          const device_table **table)
{
    table_entry **link = &ctx->tables;
    while (*link && !matches(*link, make, key))
        link = &(*link)->next;

    table_entry *entry = *link;
    *table = NULL;
    if (entry) {
        *link = entry->next;
        ctx->pools[MEMORY_DEVICE].cached_size -= entry->users ? 0 : entry->pooled;
    } else {
        TRY(create(ctx, make, key, user, &entry));
    }
    entry->next = ctx->tables;
    ctx->tables = entry;
    entry->users++;
    *table = &entry->table;
    return GSIG_OK;
}

void table_release(gsig_context *ctx, const device_table *table)
{
    table_entry *entry = (table_entry *)table;
    if (!entry || --entry->users)
        return;
    memory_pool *pool = &ctx->pools[MEMORY_DEVICE];
    pool->cached_size += entry->pooled;
    table_trim(ctx, MAX(TABLE_CACHE_SIZE, pool->peak_size));
}

gsig_status table_alloc(gsig_context *ctx, device_table *table, size_t size)
{
    table_entry *entry = (table_entry *)table;
    TRY(memory_alloc(ctx, MEMORY_DEVICE, size, &table->data));
    entry->pooled = memory_size(ctx, table->data);
    entry->size += size;
    return GSIG_OK;
}

gsig_status table_upload(gsig_context *ctx, device_table *table, const void *host, size_t size)
{
    TRY(table_alloc(ctx, table, size));
    return memory_upload(ctx, table->data, host, size);
}

gsig_status table_note(device_table *table, const void *notes, size_t size)
{
    table->notes = malloc(size);
    if (!table->notes)
        return fail_memory();
    memcpy(table->notes, notes, size);
    ((table_entry *)table)->size += size;
    return GSIG_OK;
}

void table_trim(gsig_context *ctx, size_t keep)
{
    size_t kept = 0;
    int count = 0;
    for (table_entry **link = &ctx->tables; *link;) {
        table_entry *entry = *link;
        if (entry->users) {
            link = &entry->next;
        } else if (count < TABLE_CACHE_COUNT && entry->size <= keep - kept) {
            kept += entry->size;
            count++;
            link = &entry->next;
        } else {
            *link = entry->next;
            ctx->pools[MEMORY_DEVICE].cached_size -= entry->pooled;
            destroy(ctx, entry);
        }
    }
}
