/* A context's cache of FFT plans. All run on the context's stream, so operators can share a plan. */
#include "core/context.h"

#include <gpusig/array_fft.h>

#include <stdlib.h>

struct fft_entry {
    fft_entry *next;
    fft_shape shape;
    kernel_fft *fft;
    size_t size;
    int users;
};

static bool same_shape(const fft_shape *a, const fft_shape *b)
{
    return a->dtype == b->dtype && a->size == b->size && a->batch == b->batch && a->inverse == b->inverse &&
           a->columns == b->columns && a->height == b->height;
}

gsig_status fft_acquire(gsig_context *ctx, const fft_shape *shape, const kernel_fft **fft)
{
    fft_entry **link = &ctx->plans;
    while (*link && !same_shape(&(*link)->shape, shape))
        link = &(*link)->next;

    fft_entry *entry = *link;
    if (entry) {
        *link = entry->next;
    } else {
        entry = calloc(1, sizeof(*entry));
        if (!entry)
            return fail_memory();
        entry->shape = *shape;
        const gsig_status status = ctx->backend->fft_create(ctx->queue, shape, &entry->fft, &entry->size);
        if (status) {
            free(entry);
            return status;
        }
    }
    entry->next = ctx->plans;
    ctx->plans = entry;
    *fft = entry->fft;
    if (entry->users++ || !entry->fft->work_size)
        return GSIG_OK;

    const gsig_status status = memory_alloc(ctx, MEMORY_DEVICE, entry->fft->work_size, &entry->fft->work);
    if (status) {
        fft_release(ctx, *fft);
        *fft = NULL;
    }
    return status;
}

void fft_release(gsig_context *ctx, const kernel_fft *fft)
{
    for (fft_entry *entry = ctx->plans; entry; entry = entry->next)
        if (entry->fft == fft && !--entry->users)
            memory_free(ctx, MEMORY_DEVICE, fft->work);
    fft_trim(ctx, ctx->plan_limit);
}

gsig_status gsig_fft_set_cache_limit(gsig_context *ctx, size_t bytes)
{
    ctx->plan_limit = bytes;
    fft_trim(ctx, bytes);
    return GSIG_OK;
}

size_t fft_trim(gsig_context *ctx, size_t keep)
{
    size_t kept = 0;
    for (fft_entry **link = &ctx->plans; *link;) {
        fft_entry *entry = *link;
        if (entry->users || kept + entry->size <= keep) {
            kept += entry->users ? 0 : entry->size;
            link = &entry->next;
        } else {
            *link = entry->next;
            ctx->backend->stream_sync(ctx->queue);
            ctx->backend->fft_destroy(entry->fft);
            free(entry);
        }
    }
    return kept;
}
