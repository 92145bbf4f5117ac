/* Medians by networks of minima and maxima, a vector of pixels at a time. */
#include "kernels/filter/median.h"
#include "kernels/cpu/image/rows.h"
#include "kernels/image/stencil.h"

#define MAX_SIZE 5

typedef uint16_t window[MAX_SIZE][PIECE_SAMPLES + 4 * MAX_SIZE];

KERNEL_INLINE void load_levels(uint16_t *restrict to, const piece *at, int margin, int dy)
{
    const kernel_plane *in = &at->pass->in;
    const uint8_t *row = plane_row(in, at->y + dy), *from = row + (ptrdiff_t)at->x * at->channels * at->depth.bytes;
    const int edge = margin * at->channels;
    for (int i = 0; i < edge; i++) {
        const int left = at->x - margin + i / at->channels, right = left + margin + at->pixels, c = i % at->channels;
        to[i] = (uint16_t)row_level(row, at->depth, clamp_index(left, in->width) * at->channels + c);
        to[edge + at->samples + i] =
            (uint16_t)row_level(row, at->depth, clamp_index(right, in->width) * at->channels + c);
    }
    const kernel_depth depth = at->depth;
    for (int i = 0, count = at->samples; i < count; i++)
        to[edge + i] = (uint16_t)row_level(from, depth, i);
}

KERNEL_INLINE void load_window(window w, const piece *at, int size)
{
    for (int j = 0; j < size; j++)
        load_levels(w[j], at, size / 2, j - size / 2);
}

KERNEL_INLINE void store_levels(const piece *at, const uint16_t *from)
{
    uint8_t *to = (uint8_t *)plane_row(&at->pass->out, at->y) + (ptrdiff_t)at->x * at->channels * at->depth.bytes;
    const int count = at->samples, shift = at->depth.shift;
    if (at->depth.bytes == 1)
        for (int i = 0; i < count; i++)
            to[i] = (uint8_t)from[i];
    else
        for (int i = 0; i < count; i++)
            ((uint16_t *)to)[i] = (uint16_t)(from[i] << shift);
}

CPU_DISPATCH static void median_piece(const piece *at, int size)
{
    window w;
    uint16_t medians[PIECE_SAMPLES];
    const int channels = at->channels, count = at->samples;
    if (size == 3) {
        load_window(w, at, 3);
        for (int i = 0; i < count; i++) {
            const int j = i + channels, k = j + channels;
            medians[i] = median_of_9(sorted(w[0][i], w[0][j], w[0][k]), sorted(w[1][i], w[1][j], w[1][k]),
                                     sorted(w[2][i], w[2][j], w[2][k]));
        }
    } else {
        load_window(w, at, 5);
        for (int i = 0; i < count; i++) {
            median_value values[25];
#pragma GCC unroll 25
            for (int k = 0; k < 25; k++)
                values[k] = w[k / 5][i + k % 5 * channels];
            medians[i] = median_of_25(values);
        }
    }
    store_levels(at, medians);
}

static void median_row(const void *job, const piece *row, int worker)
{
    (void)worker;
    FOR_PIECES (at, row)
        median_piece(&at, ((const median_job *)job)->size);
}

int median_cpu(const median_job *job, kernel_queue *queue)
{
    ENQUEUE_ROWS(queue, median_row, job);
    return 0;
}
