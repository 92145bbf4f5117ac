/* Pools of device and pinned memory. The system's allocators synchronise the device, and pinning is slow, so freed
 * blocks are kept for the next request of about their size. */
#include "core/table.h"

#include <stdlib.h>
#include <string.h>

#define GRANULE       256
#define MIN_IDLE_SIZE ((size_t)64 << 20) /* a pool keeps this much idle, or its peak use if that is more */
#define STAGE_SIZE    ((size_t)1 << 20)

struct pool_block {
    pool_block *next;
    void *memory;
    size_t size;
};

static void push(pool_block **list, pool_block *block)
{
    block->next = *list;
    *list = block;
}

static pool_block *unlink_block(pool_block **link)
{
    pool_block *block = *link;
    *link = block->next;
    return block;
}

/* The smallest idle block that fits, and wastes at most a fifth of itself. */
static pool_block *take_idle(memory_pool *pool, size_t size)
{
    pool_block **best = NULL;
    for (pool_block **link = &pool->idle; *link; link = &(*link)->next) {
        const size_t has = (*link)->size;
        if (has >= size && has - size <= size / 4 && (!best || has < (*best)->size))
            best = link;
    }
    if (!best)
        return NULL;
    pool->idle_size -= (*best)->size;
    return unlink_block(best);
}

void memory_trim(gsig_context *ctx, memory_kind kind, size_t keep)
{
    memory_pool *pool = &ctx->pools[kind];
    if (pool->idle_size <= keep)
        return;
    ctx->backend->stream_sync(ctx->queue);
    pool->idle_size = 0;
    for (pool_block **link = &pool->idle; *link;) {
        if (pool->idle_size + (*link)->size <= keep) {
            pool->idle_size += (*link)->size;
            link = &(*link)->next;
        } else {
            pool_block *block = unlink_block(link);
            ctx->backend->release(ctx->device->index, kind, block->memory);
            free(block);
        }
    }
}

/* Gives back all that is kept for later calls, when the system is short of memory of this kind. */
static void drop_caches(gsig_context *ctx, memory_kind kind)
{
    table_trim(ctx, 0);
    memory_trim(ctx, kind, 0);
    fft_trim(ctx, 0);
}

static gsig_status new_block(gsig_context *ctx, memory_kind kind, size_t size, pool_block **block)
{
    void *memory;
    const memory_pool *pool = &ctx->pools[kind];
    if (pool->used_size + size > pool->limit)
        table_trim(ctx, 0);
    if (pool->used_size + size > pool->limit)
        return FAIL(GSIG_ERROR_MEMORY, "out of memory: %zu bytes were asked for, with %zu in use and a limit of %zu",
                    size, pool->used_size, pool->limit);
    memory_trim(ctx, kind, MIN(MAX(MIN_IDLE_SIZE, pool->peak_size), pool->limit - pool->used_size - size));
    if (ctx->backend->allocate(ctx->device->index, kind, size, &memory)) {
        drop_caches(ctx, kind);
        TRY(ctx->backend->allocate(ctx->device->index, kind, size, &memory));
    }
    *block = malloc(sizeof(**block));
    if (!*block) {
        ctx->backend->release(ctx->device->index, kind, memory);
        return fail_memory();
    }
    **block = (pool_block){ .memory = memory, .size = size };
    return GSIG_OK;
}

static size_t in_granules(size_t size)
{
    return (MAX(size, 1) + GRANULE - 1) / GRANULE * GRANULE;
}

static gsig_status fail_size(size_t size)
{
    return FAIL(GSIG_ERROR_MEMORY, "out of memory: %zu bytes were asked for", size);
}

gsig_status memory_alloc(gsig_context *ctx, memory_kind kind, size_t size, void **memory)
{
    *memory = NULL;
    if (size > (size_t)INT64_MAX)
        return fail_size(size);

    memory_pool *pool = &ctx->pools[kind];
    const size_t rounded = in_granules(size);
    exports_collect(ctx);
    pool_block *block = take_idle(pool, rounded);
    if (!block)
        TRY(new_block(ctx, kind, rounded, &block));
    push(&pool->used, block);
    pool->used_size += block->size;
    pool->peak_size = MAX(pool->peak_size, pool->used_size - pool->cached_size);
    *memory = block->memory;
    return GSIG_OK;
}

void memory_free(gsig_context *ctx, memory_kind kind, void *memory)
{
    if (!memory)
        return;
    memory_pool *pool = &ctx->pools[kind];
    pool_block **link = &pool->used;
    while ((*link)->memory != memory)
        link = &(*link)->next;
    pool->used_size -= (*link)->size;
    pool->idle_size += (*link)->size;
    push(&pool->idle, unlink_block(link));
}

size_t memory_size(const gsig_context *ctx, const void *memory)
{
    const pool_block *block = ctx->pools[MEMORY_DEVICE].used;
    while (block->memory != memory)
        block = block->next;
    return block->size;
}

gsig_status memory_alloc_array(gsig_context *ctx, size_t size, void **memory)
{
    const array_allocator *from = &ctx->allocator;
    if (!from->allocate)
        return memory_alloc(ctx, MEMORY_DEVICE, size, memory);
    exports_collect(ctx);
    *memory = from->allocate(from->user, in_granules(size));
    if (!*memory) {
        drop_caches(ctx, MEMORY_DEVICE);
        *memory = from->allocate(from->user, in_granules(size));
    }
    if ((uintptr_t)*memory % GRANULE == 0)
        return *memory ? GSIG_OK : fail_size(size);
    from->release(from->user, *memory);
    *memory = NULL;
    return FAIL(GSIG_ERROR_INVALID, "the allocator gave memory that is not aligned to %d bytes", GRANULE);
}

void memory_free_array(gsig_context *ctx, void *memory)
{
    if (memory && ctx->allocator.release)
        ctx->allocator.release(ctx->allocator.user, memory);
    else
        memory_free(ctx, MEMORY_DEVICE, memory);
}

bool memory_is_pinned(const gsig_context *ctx, const void *address)
{
    const pool_block *block = ctx->pools[MEMORY_PINNED].used;
    while (block && (uintptr_t)address - (uintptr_t)block->memory >= block->size)
        block = block->next;
    return block;
}

const gsig_pool_stats *gsig_pool_get_stats(gsig_context *ctx)
{
    const memory_pool *pool = &ctx->pools[MEMORY_DEVICE];
    exports_collect(ctx);
    ctx->stats = (gsig_pool_stats){ .struct_size = sizeof(ctx->stats),
                                    .used = pool->used_size - pool->cached_size,
                                    .idle = pool->idle_size + pool->cached_size,
                                    .peak = pool->peak_size,
                                    .limit = pool->limit,
                                    .plans = fft_trim(ctx, SIZE_MAX) };
    return &ctx->stats;
}

gsig_status gsig_pool_set_limit(gsig_context *ctx, size_t bytes)
{
    memory_pool *pool = &ctx->pools[MEMORY_DEVICE];
    exports_collect(ctx);
    if (bytes < pool->used_size)
        table_trim(ctx, 0);
    if (bytes < pool->used_size)
        return FAIL(GSIG_ERROR_INVALID, "a limit of %zu bytes is under the %zu in use", bytes, pool->used_size);
    pool->limit = bytes;
    memory_trim(ctx, MEMORY_DEVICE, bytes - pool->used_size);
    return GSIG_OK;
}

gsig_status gsig_pool_trim(gsig_context *ctx)
{
    exports_collect(ctx);
    const gsig_status status = gsig_context_sync(ctx);
    drop_caches(ctx, MEMORY_DEVICE);
    memory_trim(ctx, MEMORY_PINNED, 0);
    if (ctx->stage)
        ctx->backend->release(ctx->device->index, MEMORY_PINNED, ctx->stage);
    ctx->stage = NULL;
    ctx->staged = 0;
    return status;
}

gsig_status gsig_host_alloc(gsig_context *ctx, size_t size, void **memory)
{
    *memory = NULL;
    return memory_alloc(ctx, MEMORY_PINNED, size, memory);
}

void gsig_host_free(gsig_context *ctx, void *memory)
{
    memory_free(ctx, MEMORY_PINNED, memory);
}

gsig_status memory_upload(gsig_context *ctx, void *to, const void *host, size_t size)
{
    if (!size)
        return GSIG_OK;
    if (size > STAGE_SIZE / 4) {
        TRY(ctx->backend->copy(ctx->queue, to, host, size));
        return ctx->backend->stream_sync(ctx->queue);
    }
    if (!ctx->stage) {
        void *stage;
        TRY(ctx->backend->allocate(ctx->device->index, MEMORY_PINNED, STAGE_SIZE, &stage));
        ctx->stage = stage;
    }
    if (ctx->staged + size > STAGE_SIZE) {
        TRY(ctx->backend->stream_sync(ctx->queue));
        ctx->staged = 0;
    }
    const void *kept = memcpy(ctx->stage + ctx->staged, host, size);
    ctx->staged += (size + GRANULE - 1) / GRANULE * GRANULE;
    return ctx->backend->copy(ctx->queue, to, kept, size);
}

gsig_status memory_from_host(gsig_context *ctx, const void *host, size_t size, void **memory)
{
    TRY(memory_alloc(ctx, MEMORY_DEVICE, size, memory));
    return memory_upload(ctx, *memory, host, size);
}
