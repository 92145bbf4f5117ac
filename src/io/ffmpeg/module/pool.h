/* Pictures in pinned memory. Any thread may take one or let go of one. */
#ifndef IO_FFMPEG_MODULE_POOL_H
#define IO_FFMPEG_MODULE_POOL_H

#include "io/ffmpeg/module/module.h"

#include <pthread.h>

typedef struct picture_pool {
    gsig_context *ctx; /* outlives every picture; NULL until pool_open() */
    pthread_mutex_t lock;
    AVBufferPool *buffers; /* of one size; those of the size before go as they come back */
    size_t size;
    int count;
} picture_pool;

void pool_open(picture_pool *pool, gsig_context *ctx);
void pool_close(picture_pool *pool);

/* Gives a frame that has its format the planes for this size. False if no more memory is to be pinned. */
bool pool_fill(picture_pool *pool, AVFrame *frame, int width, int height);

/* Pins room for `count` more pictures of the latest size. Pinning stalls the GPU's other work, so it is done early. */
void pool_reserve(picture_pool *pool, int count);

#endif
