/* A pool of pictures in pinned memory. Any thread may take or release a picture. */
#ifndef IO_FFMPEG_MODULE_POOL_H
#define IO_FFMPEG_MODULE_POOL_H

#include "io/ffmpeg/module/module.h"

#include <pthread.h>

typedef struct picture_pool {
    gsig_context *ctx; /* outlives every picture; NULL until pool_open() */
    pthread_mutex_t lock;
    AVBufferPool *buffers; /* all of one size; buffers of an earlier size are freed as they are released */
    size_t size;
    int count;
} picture_pool;

void pool_open(picture_pool *pool, gsig_context *ctx);
void pool_close(picture_pool *pool);

/* Allocates planes of this size for a frame whose format is set. False if the pool may pin no more memory. */
bool pool_fill(picture_pool *pool, AVFrame *frame, int width, int height);

/* Pins room for `count` more pictures of the latest size. Pinning stalls the GPU's other work, so it is done early. */
void pool_reserve(picture_pool *pool, int count);

#endif
