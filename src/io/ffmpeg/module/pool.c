/* The context's own pool serves one thread, so this pool allocates from the backend directly. */
#include "io/ffmpeg/module/pool.h"

#include "core/context.h"

#include <libavutil/imgutils.h>

#define MAX_PICTURES 64
#define MAX_BYTES    ((size_t)2 << 30)
#define ALIGNMENT    64  /* of every row, as decoders ask */
#define OVERREAD     128 /* bytes past a plane that a codec may touch */

static void release(void *user, uint8_t *data)
{
    const gsig_context *ctx = user;
    ctx->backend->release(ctx->device->index, MEMORY_PINNED, data);
}

/* Runs under the pool's lock. */
static AVBufferRef *allocate(void *user, size_t size)
{
    picture_pool *pool = user;
    void *data;
    if (pool->count >= MAX_PICTURES || (size_t)(pool->count + 1) * size > MAX_BYTES ||
        pool->ctx->backend->allocate(pool->ctx->device->index, MEMORY_PINNED, size, &data))
        return NULL;
    memset(data, 0, size); /* a damaged picture may show pixels that were never decoded */
    AVBufferRef *buffer = av_buffer_create(data, size, release, pool->ctx, 0);
    if (!buffer)
        release(pool->ctx, data);
    pool->count++;
    return buffer;
}

/* Takes a buffer from the pool. A `size` of 0 means the latest size. */
static AVBufferRef *take(picture_pool *pool, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    if (size && size != pool->size) {
        av_buffer_pool_uninit(&pool->buffers);
        pool->buffers = av_buffer_pool_init2(size, pool, allocate, NULL);
        pool->size = size;
        pool->count = 0;
    }
    AVBufferRef *buffer = pool->buffers ? av_buffer_pool_get(pool->buffers) : NULL;
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

void pool_open(picture_pool *pool, gsig_context *ctx)
{
    *pool = (picture_pool){ .ctx = ctx };
    pthread_mutex_init(&pool->lock, NULL);
}

void pool_close(picture_pool *pool)
{
    if (!pool->ctx)
        return;
    av_buffer_pool_uninit(&pool->buffers);
    pthread_mutex_destroy(&pool->lock);
}

bool pool_fill(picture_pool *pool, AVFrame *frame, int width, int height)
{
    /* Codecs count on the planes' strides being in proportion, so it is the width that is rounded. */
    int strides[4];
    if (av_image_fill_linesizes(strides, frame->format, FFALIGN(width, 2 * ALIGNMENT)) < 0)
        return false;
    size_t sizes[4], offsets[5] = { 0 };
    if (av_image_fill_plane_sizes(sizes, frame->format, height,
                                  (ptrdiff_t[]){ strides[0], strides[1], strides[2], strides[3] }) < 0)
        return false;
    for (int i = 0; i < 4; i++)
        offsets[i + 1] = offsets[i] + (sizes[i] ? sizes[i] + OVERREAD : 0);

    frame->buf[0] = take(pool, offsets[4]);
    for (int i = 0; frame->buf[0] && i < 4; i++) {
        frame->data[i] = sizes[i] ? frame->buf[0]->data + offsets[i] : NULL;
        frame->linesize[i] = strides[i];
    }
    frame->extended_data = frame->data;
    return frame->buf[0];
}

void pool_reserve(picture_pool *pool, int count)
{
    AVBufferRef *taken[MAX_PICTURES];
    count = MIN(count, MAX_PICTURES);
    for (int i = 0; i < count; i++)
        taken[i] = take(pool, 0);
    for (int i = 0; i < count; i++)
        av_buffer_unref(&taken[i]);
}
