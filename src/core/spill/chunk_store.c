#include "core/spill/chunk_store.h"

gsig_status chunk_store_start(chunk_store *s, gsig_context *ctx, const char *name, size_t chunk_size, int64_t resident)
{
    *s = (chunk_store){ .ctx = ctx, .chunk_size = chunk_size, .resident = resident, .loaded = -1, .file.name = name };
    return memory_alloc(ctx, MEMORY_DEVICE, (size_t)(resident + 1) * chunk_size, &s->memory);
}

void chunk_store_clear(chunk_store *s)
{
    spill_file_close(&s->file);
    s->loaded = -1;
}

void chunk_store_destroy(chunk_store *s)
{
    chunk_store_clear(s);
    memory_free(s->ctx, MEMORY_DEVICE, s->memory);
    memory_free(s->ctx, MEMORY_PINNED, s->pinned);
}

void *chunk_store_place(const chunk_store *s, int64_t chunk)
{
    return (char *)s->memory + (size_t)MIN(chunk, s->resident) * s->chunk_size;
}

static int64_t offset_of(const chunk_store *s, int64_t chunk)
{
    return (chunk - s->resident) * (int64_t)s->chunk_size;
}

gsig_status chunk_store_keep(chunk_store *s, int64_t chunk)
{
    if (chunk < s->resident)
        return GSIG_OK;
    void *place = chunk_store_place(s, chunk);
    if (!s->pinned && s->ctx->device->kind == GSIG_DEVICE_GPU)
        TRY(memory_alloc(s->ctx, MEMORY_PINNED, s->chunk_size, &s->pinned));
    if (s->pinned)
        TRY(s->ctx->backend->copy(s->ctx->queue, s->pinned, place, s->chunk_size));
    TRY(s->ctx->backend->stream_sync(s->ctx->queue));
    s->loaded = chunk;
    return spill_file_write(&s->file, offset_of(s, chunk), s->pinned ? s->pinned : place, s->chunk_size);
}

gsig_status chunk_store_fetch(chunk_store *s, int64_t chunk)
{
    if (chunk < s->resident || chunk == s->loaded)
        return GSIG_OK;
    void *place = chunk_store_place(s, chunk);
    TRY(s->ctx->backend->stream_sync(s->ctx->queue));
    TRY(spill_file_read(&s->file, offset_of(s, chunk), s->pinned ? s->pinned : place, s->chunk_size));
    s->loaded = chunk;
    return s->pinned ? memory_upload(s->ctx, place, s->pinned, s->chunk_size) : GSIG_OK;
}
