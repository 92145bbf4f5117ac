/* Pictures on the CPU. A job's items are the rows of all its planes, and a row is worked on in pieces, as floats. */
#ifndef KERNELS_CPU_IMAGE_ROWS_H
#define KERNELS_CPU_IMAGE_ROWS_H

#include "kernels/cpu/vector.h"
#include "kernels/image/image.h"

#define PIECE_PIXELS  256
#define PIECE_SAMPLES (4 * PIECE_PIXELS)

/* Some pixels of one row. */
typedef struct piece {
    const plane_pass *pass;
    kernel_depth depth;
    int plane, x, y;
    int pixels, channels, samples;
} piece;

/* `job` starts with its image_pass. */
typedef void (*row_task)(const void *job, const piece *row, int worker);

#define MAX_ROW_JOB (KERNEL_MAX_JOB - 16)

/* Queues `task` for every row of the output. */
void enqueue_rows(kernel_queue *queue, row_task task, const void *job, size_t size);

#define ENQUEUE_ROWS(queue, task, job)                                                                                 \
    do {                                                                                                               \
        _Static_assert(sizeof(*(job)) <= MAX_ROW_JOB, "the job does not fit in the queue");                            \
        enqueue_rows(queue, task, job, sizeof(*(job)));                                                                \
    } while (0)

/* The piece of a row that starts at `x`; it is empty past the end. */
static inline piece piece_of(const piece *row, int x)
{
    piece at = *row;
    at.x = x;
    at.pixels = row->pixels - x < PIECE_PIXELS ? row->pixels - x : PIECE_PIXELS;
    at.samples = at.pixels * at.channels;
    return at;
}

#define FOR_PIECES(at, row) for (piece at = piece_of(row, 0); (at).pixels; (at) = piece_of(row, (at).x + (at).pixels))

/* The levels of `pixels` from (x, y) on, which may be outside the plane. */
void row_load(float *to, const kernel_plane *plane, kernel_depth depth, int x, int y, int pixels);

/* Stores floats as levels, rounded and clamped. */
void row_store(void *to, kernel_depth depth, const float *from, int samples);

/* The input's row `dy` below a piece, with `margin` more pixels on each side. */
static inline void piece_load(float *to, const piece *at, int margin, int dy)
{
    row_load(to, &at->pass->in, at->depth, at->x - margin, at->y + dy, at->pixels + 2 * margin);
}

static inline void piece_store(const piece *at, const float *from)
{
    row_store((uint8_t *)plane_row(&at->pass->out, at->y) + (ptrdiff_t)at->x * at->channels * at->depth.bytes,
              at->depth, from, at->samples);
}

/* Replaces the alpha in `values` with the input's alpha, if the input has any. */
void piece_keep_alpha(const piece *at, float *values);

KERNEL_INLINE int row_level(const void *row, kernel_depth depth, int index)
{
    return depth.bytes == 1 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index] >> depth.shift;
}

KERNEL_INLINE int32_t rounded_level(float value, int peak)
{
    const float floored = value > 0 ? value : 0;
    return (int32_t)((floored < (float)peak ? floored : (float)peak) + 0.5F);
}

#endif
