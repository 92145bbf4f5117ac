/* Where a lane can move a vector at a time, four lanes go through a staging buffer in which each is contiguous, and are
 * transposed with vector shuffles. Otherwise the lanes that lie side by side in the signal move together, a frame at a
 * time. */
#include "kernels/cpu/tile.h"

#define STAGE 256 /* frames */

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));

/* Transposes 4 by 4 values, with the shuffles that are cheapest for each precision. */
KERNEL_INLINE void transpose_floats(float *to, int64_t to_pitch, const float *from, int64_t from_pitch)
{
    const four_floats a = *(const four_floats *)from, b = *(const four_floats *)(from + from_pitch);
    const four_floats c = *(const four_floats *)(from + 2 * from_pitch);
    const four_floats d = *(const four_floats *)(from + 3 * from_pitch);
    const four_floats ab0 = SHUFFLE(a, b, 0, 4, 1, 5), ab1 = SHUFFLE(a, b, 2, 6, 3, 7);
    const four_floats cd0 = SHUFFLE(c, d, 0, 4, 1, 5), cd1 = SHUFFLE(c, d, 2, 6, 3, 7);
    *(four_floats *)to = SHUFFLE(ab0, cd0, 0, 1, 4, 5);
    *(four_floats *)(to + to_pitch) = SHUFFLE(ab0, cd0, 2, 3, 6, 7);
    *(four_floats *)(to + 2 * to_pitch) = SHUFFLE(ab1, cd1, 0, 1, 4, 5);
    *(four_floats *)(to + 3 * to_pitch) = SHUFFLE(ab1, cd1, 2, 3, 6, 7);
}

KERNEL_INLINE void transpose_doubles(double *to, int64_t to_pitch, const double *from, int64_t from_pitch)
{
    const doubles a = *(const doubles *)from, b = *(const doubles *)(from + from_pitch);
    const doubles c = *(const doubles *)(from + 2 * from_pitch), d = *(const doubles *)(from + 3 * from_pitch);
    const doubles ab0 = SHUFFLE(a, b, 0, 4, 2, 6), ab1 = SHUFFLE(a, b, 1, 5, 3, 7);
    const doubles cd0 = SHUFFLE(c, d, 0, 4, 2, 6), cd1 = SHUFFLE(c, d, 1, 5, 3, 7);
    *(doubles *)to = SHUFFLE(ab0, cd0, 0, 1, 4, 5);
    *(doubles *)(to + to_pitch) = SHUFFLE(ab1, cd1, 0, 1, 4, 5);
    *(doubles *)(to + 2 * to_pitch) = SHUFFLE(ab0, cd0, 2, 3, 6, 7);
    *(doubles *)(to + 3 * to_pitch) = SHUFFLE(ab1, cd1, 2, 3, 6, 7);
}

/* A pitch goes from one row of a square to the next, and a step from one square to the next. */
KERNEL_INLINE void transpose(void *to, int64_t to_pitch, int64_t to_step, const void *from, int64_t from_pitch,
                             int64_t from_step, int64_t squares, bool wide)
{
    for (int64_t i = 0; wide && i < squares; i++)
        transpose_doubles((double *)to + i * to_step, to_pitch, (const double *)from + i * from_step, from_pitch);
    for (int64_t i = 0; !wide && i < squares; i++)
        transpose_floats((float *)to + i * to_step, to_pitch, (const float *)from + i * from_step, from_pitch);
}

CPU_DISPATCH static void stage_to_tile(lane_buffer column, const void *stage, int64_t count)
{
    transpose(column.data, TILE_WIDTH, 4L * TILE_WIDTH, stage, STAGE, 4, pieces_of(count, 4), column.wide);
}

CPU_DISPATCH static void tile_to_stage(void *stage, lane_buffer column, int64_t count)
{
    transpose(stage, STAGE, 4, column.data, TILE_WIDTH, 4L * TILE_WIDTH, pieces_of(count, 4), column.wide);
}

static lane_buffer column_from(const tile *t, int index, int64_t row)
{
    void *data = buffer_from((lane_buffer){ t->data, t->wide, 1 }, row * TILE_WIDTH + index).data;
    return (lane_buffer){ data, t->wide, TILE_WIDTH };
}

static lane_buffer stage_row(const tile *t, void *stage, int index)
{
    return buffer_from((lane_buffer){ stage, t->wide, 1 }, (int64_t)index * STAGE);
}

/* Counts the columns from `index` on that can move together. The columns of one stretch have consecutive lanes and the
 * same rows. */
static int count_together(const tile *t, int index, const kernel_signal *s)
{
    const tile_column *c = &t->columns[index];
    int width = signal_breadth(s) == signal_lanes(s) ? 4 : 1;
    while (width > 1 && (index + width > t->used || c[width - 1].first != c->first))
        width /= 2;
    return width;
}

/* Both take rows from `at` on, which is `row` in the tile's data, and return how many columns they moved. */
static int load_some(const tile *t, int index, const kernel_stream *from, int64_t at, int64_t row, int64_t count)
{
    const tile_column *c = &t->columns[index];
    const lane_buffer to = column_from(t, index, row);
    if (index + 4 <= t->used && (lane_stride(&from->now) == 1 || lane_stride(&from->now) == 2)) {
        _Alignas(64) double stage[4 * STAGE];
        for (int i = 0; i < 4; i++)
            lane_load(stage_row(t, stage, i), from, c[i].lane, c[i].first + at, count);
        stage_to_tile(to, stage, count);
        return 4;
    }
    if (c->first + at < 0 || c->first + at + count > from->end) {
        lane_load(to, from, c->lane, c->first + at, count);
        return 1;
    }
    const int width = count_together(t, index, &from->now);
    lanes_load(to, &from->now, c->lane, width, c->first + at, count);
    return width;
}

static void store_rows(const kernel_signal *to, const tile_column *c, int width, int64_t at, int64_t count,
                       lane_buffer from)
{
    const int64_t begin = c->begin > at ? c->begin : at, end = least(c->end, at + count);
    if (begin < end)
        lanes_store(to, c->lane, width, c->first + begin, end - begin, buffer_from(from, begin - at));
}

static int store_some(const tile *t, int index, const kernel_signal *to, int64_t at, int64_t row, int64_t count)
{
    const tile_column *c = &t->columns[index];
    const lane_buffer from = column_from(t, index, row);
    if (index + 4 <= t->used && lane_stride(to) == 1) {
        _Alignas(64) double stage[4 * STAGE];
        tile_to_stage(stage, from, count);
        for (int i = 0; i < 4; i++)
            store_rows(to, c + i, 1, at, count, stage_row(t, stage, i));
        return 4;
    }
    const int width = count_together(t, index, to);
    store_rows(to, c, width, at, count, from);
    return width;
}

void tile_load(const tile *t, const kernel_stream *from, int64_t at, int64_t count)
{
    for (int64_t row = 0; row < count; row += STAGE)
        for (int index = 0; index < t->used;)
            index += load_some(t, index, from, at + row, row, least(count - row, STAGE));
}

void tile_store(const tile *t, const kernel_signal *to, int64_t at, int64_t count)
{
    for (int64_t row = 0; row < count; row += STAGE)
        for (int index = 0; index < t->used;)
            index += store_some(t, index, to, at + row, row, least(count - row, STAGE));
}
