#include "core/spill/chunk_store.h"
#include "core/file.h"

#include <unistd.h>

#define NAME "zero phase"

gsig_status chunk_store_start(chunk_store *s, gsig_context *ctx, size_t chunk_size, int64_t resident)
{
    *s = (chunk_store){ .ctx = ctx, .chunk_size = chunk_size, .resident = resident, .loaded = -1, .fd = -1 };
    return memory_alloc(ctx, MEMORY_DEVICE, (size_t)(resident + 1) * chunk_size, &s->memory);
}

void chunk_store_clear(chunk_store *s)
{
    if (s->ctx && s->fd >= 0)
        close(s->fd);
    s->fd = -1;
    s->loaded = -1;
}

void chunk_store_destroy(chunk_store *s)
{
    chunk_store_clear(s);
    memory_free(s->ctx, MEMORY_DEVICE, s->memory);
    memory_free(s->ctx, MEMORY_PINNED, s->host);
}

void *chunk_store_place(const chunk_store *s, int64_t chunk)
{
    return (char *)s->memory + (size_t)MIN(chunk, s->resident) * s->chunk_size;
}

static int64_t offset_of(const chunk_store *s, int64_t chunk)
{
    return (chunk - s->resident) * (int64_t)s->chunk_size;
}

static gsig_status open_file(chunk_store *s)
{
    if (!s->host && s->ctx->device->kind == GSIG_DEVICE_GPU)
        TRY(memory_alloc(s->ctx, MEMORY_PINNED, s->chunk_size, &s->host));
    return s->fd < 0 ? file_open_spool(NAME, &s->fd) : GSIG_OK;
}

gsig_status chunk_store_keep(chunk_store *s, int64_t chunk)
{
    if (chunk < s->resident)
        return GSIG_OK;
    void *place = chunk_store_place(s, chunk);
    TRY(open_file(s));
    if (s->host)
        TRY(s->ctx->backend->copy(s->ctx->queue, s->host, place, s->chunk_size));
    TRY(s->ctx->backend->stream_sync(s->ctx->queue));
    s->loaded = chunk;
    return file_write(s->fd, offset_of(s, chunk), s->host ? s->host : place, s->chunk_size) ? GSIG_OK
                                                                                            : fail_spool(NAME);
}

gsig_status chunk_store_fetch(chunk_store *s, int64_t chunk)
{
    if (chunk < s->resident || chunk == s->loaded)
        return GSIG_OK;
    char *place = chunk_store_place(s, chunk), *to = s->host ? s->host : place;
    TRY(s->ctx->backend->stream_sync(s->ctx->queue));
    for (size_t done = 0; done < s->chunk_size;) {
        const ssize_t got = pread(s->fd, to + done, s->chunk_size - done, offset_of(s, chunk) + (int64_t)done);
        if (!got || (got < 0 && errno != EINTR))
            return FAIL(GSIG_ERROR_IO, NAME ": cannot read its temporary file: %s",
                        got ? strerror(errno) : "it is short");
        done += (size_t)MAX(got, 0);
    }
    s->loaded = chunk;
    return s->host ? memory_upload(s->ctx, place, s->host, s->chunk_size) : GSIG_OK;
}
