/* Four columns at a time move by way of a stage, where each is contiguous. Converting and transposing are then both
 * done on whole vectors. */
#include "kernels/cpu/tile.h"

#define STAGE 256 /* frames */

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));

/* Of 4 by 4 values, in the shuffles that are cheapest for each precision. */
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

/* The columns that gain by the stage. Lanes that are woven among many move a value at a time in any case. */
static int count_staged(const tile *t, const kernel_signal *s)
{
    return lane_is_dense(s) ? t->used & ~3 : 0;
}

void tile_load(const tile *t, const kernel_stream *from, int64_t at, int64_t count)
{
    _Alignas(64) double memory[4 * STAGE];
    const lane_buffer stage = { memory, t->wide, 1 };
    const int staged = count_staged(t, &from->now);
    for (int64_t row = 0; row < count; row += STAGE) {
        const int64_t n = least(count - row, STAGE);
        for (int i = 0; i < t->used; i++) {
            const lane_buffer to = i < staged ? buffer_from(stage, (int64_t)(i % 4) * STAGE) : column_from(t, i, row);
            lane_load(to, from, t->columns[i].lane, t->columns[i].first + at + row, n);
            if (i < staged && i % 4 == 3)
                stage_to_tile(column_from(t, i - 3, row), memory, n);
        }
    }
}

static void store_column(const kernel_signal *to, const tile_column *c, int64_t at, int64_t count, lane_buffer from)
{
    const int64_t begin = c->begin > at ? c->begin : at, end = least(c->end, at + count);
    if (begin < end)
        lane_store(to, c->lane, c->first + begin, end - begin, buffer_from(from, begin - at));
}

void tile_store(const tile *t, const kernel_signal *to, int64_t at, int64_t count)
{
    _Alignas(64) double memory[4 * STAGE];
    const lane_buffer stage = { memory, t->wide, 1 };
    const int staged = count_staged(t, to);
    for (int64_t row = 0; row < count; row += STAGE) {
        const int64_t n = least(count - row, STAGE);
        for (int i = 0; i < t->used; i++) {
            if (i < staged && i % 4 == 0)
                tile_to_stage(memory, column_from(t, i, row), n);
            const lane_buffer from = i < staged ? buffer_from(stage, (int64_t)(i % 4) * STAGE) : column_from(t, i, row);
            store_column(to, &t->columns[i], at + row, n, from);
        }
    }
}
