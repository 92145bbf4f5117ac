/* Polyphase resampling. Stretches that start at the same phase go side by side in a tile, which makes it a product of
 * matrices. A job that has too few such stretches is done as dot products, GROUP at a time so that their additions
 * overlap. */
#include "kernels/filter/polyphase.h"
#include "kernels/cpu/tile.h"

#include <math.h>

#define GROUP       8
#define MAX_PIECE   1024 /* outputs */
#define PARTIAL_SUM 2048 /* terms, so that rounding does not pile up in a filter of millions */

#define MAX_BLOCK   6   /* rows of floats that AVX2's registers can sum at once; half as many of doubles */
#define BLOCK_TERMS 128 /* a tile's partial sum, which has one accumulator where a dot product has a vector */
#define STORED_ROWS 192 /* outputs of a tile that are stored at once */
#define MIN_STRETCH 16  /* the fewest outputs that are worth loading a column for */

typedef struct products {
    const void *weights[GROUP], *samples[GROUP];
    double sums[GROUP];
} products;

/* If `same`, every product uses the first row of weights. */
#define DEFINE_DOTS(name, vector, width)                                                                               \
    KERNEL_INLINE void name(products *p, int64_t first, int64_t end, bool same)                                        \
    {                                                                                                                  \
        vector sums[GROUP] = { 0 };                                                                                    \
        for (int64_t k = first / (width); k < end / (width); k++)                                                      \
            for (int g = 0; g < GROUP; g++)                                                                            \
                sums[g] += ((const vector *)p->weights[same ? 0 : g])[k] * ((const vector *)p->samples[g])[k];         \
        for (int g = 0; g < GROUP; g++)                                                                                \
            p->sums[g] += sum_of_##vector(&sums[g]);                                                                   \
    }

KERNEL_INLINE double sum_of_floats(const floats *v)
{
    typedef float half __attribute__((vector_size(16)));
    const half h = (half){ (*v)[0], (*v)[1], (*v)[2], (*v)[3] } + (half){ (*v)[4], (*v)[5], (*v)[6], (*v)[7] };
    const half q = h + (half){ h[2], h[3], h[2], h[3] };
    return q[0] + q[1];
}

KERNEL_INLINE double sum_of_doubles(const doubles *v)
{
    return ((*v)[0] + (*v)[2]) + ((*v)[1] + (*v)[3]);
}

DEFINE_DOTS(dots_narrow, floats, 8)
DEFINE_DOTS(dots_wide, doubles, 4)

/* Recomputes product `g` without the zeros that pad its row, which would spread a NaN further than the filter does. */
static double unpadded_dot(const products *p, int g, const polyphase_job *job, bool wide)
{
    double sum = 0;
    for (int64_t k = polyphase_padding(job); k < job->taps && !isnan(sum); k++)
        sum += wide ? ((const double *)p->weights[g])[k] * ((const double *)p->samples[g])[k]
                    : (double)(((const float *)p->weights[g])[k] * ((const float *)p->samples[g])[k]);
    return sum;
}

KERNEL_INLINE void dots(products *p, const polyphase_job *job, bool wide, bool same)
{
    const int64_t taps = job->taps;
    memset(p->sums, 0, sizeof(p->sums));
    for (int64_t first = 0; first < taps; first += PARTIAL_SUM) {
        const int64_t end = least(first + PARTIAL_SUM, taps);
        if (wide && same)
            dots_wide(p, first, end, true);
        else if (wide)
            dots_wide(p, first, end, false);
        else if (same)
            dots_narrow(p, first, end, true);
        else
            dots_narrow(p, first, end, false);
    }
    for (int g = 0; g < GROUP; g++)
        if (isnan(p->sums[g]))
            p->sums[g] = unpadded_dot(p, g, job, wide);
}

/* Walks the outputs' places without dividing. */
typedef struct cursor {
    int64_t frame, phase;
    int64_t frame_step, phase_step, up;
    int64_t left; /* outputs left; the cursor stops on the last */
} cursor;

KERNEL_INLINE void cursor_next(cursor *c)
{
    if (--c->left <= 0)
        return;
    c->phase += c->phase_step;
    c->frame += c->frame_step + (c->phase >= c->up);
    c->phase -= c->phase >= c->up ? c->up : 0;
}

KERNEL_INLINE void exact_rows(double *y, const polyphase_job *job, lane_buffer x, cursor c)
{
    const lane_buffer rows = { (void *)job->weights, x.wide, 1 };
    for (products p; c.left > 0; y += GROUP) {
        for (int g = 0; g < GROUP; g++, cursor_next(&c)) {
            p.weights[g] = buffer_from(rows, c.phase * job->taps).data;
            p.samples[g] = buffer_from(x, c.frame).data;
        }
        dots(&p, job, x.wide, job->up == 1);
        memcpy(y, p.sums, sizeof(p.sums));
    }
}

KERNEL_INLINE void cubic_rows(double *y, const polyphase_job *job, lane_buffer x, cursor c)
{
    const lane_buffer rows = { (void *)job->weights, x.wide, 1 };
    double within[GROUP / POLYPHASE_CUBIC];
    for (products p; c.left > 0;) {
        for (int g = 0; g < GROUP; g += POLYPHASE_CUBIC, cursor_next(&c)) {
            const int64_t cell = c.phase * job->cells / job->up;
            within[g / POLYPHASE_CUBIC] = (double)(c.phase * job->cells - cell * job->up) / (double)job->up;
            for (int power = 0; power < POLYPHASE_CUBIC; power++) {
                p.weights[g + power] = buffer_from(rows, (cell * POLYPHASE_CUBIC + power) * job->taps).data;
                p.samples[g + power] = buffer_from(x, c.frame).data;
            }
        }
        dots(&p, job, x.wide, false);
        for (int g = 0; g < GROUP; g += POLYPHASE_CUBIC) {
            const double t = within[g / POLYPHASE_CUBIC], *s = p.sums + g;
            *y++ = ((s[3] * t + s[2]) * t + s[1]) * t + s[0];
        }
    }
}

CPU_DISPATCH static void resample_piece(const polyphase_job *job, lane_buffer x, int lane, int64_t first, int64_t count)
{
    const int64_t up = job->up, position = job->phase + first * job->down;
    const cursor c = { 0, position % up, job->down / up, job->down % up, up, count };
    const int64_t frames = (c.phase + (count - 1) * job->down) / up + job->taps;
    double y[MAX_PIECE];
    lane_load(x, &job->in, lane, job->base + position / up - (job->taps - 1), frames);
    x.stride = 1;
    if (job->cells)
        cubic_rows(y, job, x, c);
    else
        exact_rows(y, job, x, c);
    lane_store(&job->out, lane, first, count, (lane_buffer){ y, true, 1 });
}

/* Outputs whose input fits a worker's scratch. */
static int64_t piece_size(const polyphase_job *job)
{
    const int64_t most = least(1 + (polyphase_scratch(job->taps) - job->taps - 1) * job->up / job->down, MAX_PIECE);
    return most < GROUP ? most : most / GROUP * GROUP;
}

static void resample_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const polyphase_job *job = arguments;
    const lane_buffer scratch = { job->scratch, dtype_is_double(job->out.dtype), 1 };
    const int64_t piece = piece_size(job), lanes = signal_lanes(&job->out);
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item / lanes * piece;
        resample_piece(job, buffer_from(scratch, worker * polyphase_scratch(job->taps)), (int)(item % lanes), first,
                       least(job->count - first, piece));
    }
}

/* Consecutive outputs, whose taps mostly cover the same rows of the tile. */
typedef struct block {
    const void *weights[MAX_BLOCK];
    int64_t first[MAX_BLOCK]; /* the oldest row that each reads */
    int64_t taps;
    bool broad; /* the vectors are of 64 bytes */
} block;

typedef float broad_floats __attribute__((vector_size(64), aligned(4), may_alias));
typedef double broad_doubles __attribute__((vector_size(64), aligned(8), may_alias));

typedef struct walk {
    int64_t first, count, step;
} walk;

/* Adds to `size` outputs, from output `from` on, their terms for these rows of x. */
#define DEFINE_ADD_TERMS(name, real, vector)                                                                           \
    KERNEL_INLINE void name(void *y, const void *x, const block *b, int from, int size, walk rows)                     \
    {                                                                                                                  \
        enum { ROW = TILE_WIDTH * sizeof(real) / sizeof(vector) };                                                     \
        vector sums[MAX_BLOCK][ROW];                                                                                   \
        for (int r = from; r < from + size; r++)                                                                       \
            for (int v = 0; v < ROW; v++)                                                                              \
                sums[r][v] = (vector){ 0 };                                                                            \
        for (int64_t k = rows.first; k != rows.first + rows.count * rows.step; k += rows.step)                         \
            for (int r = from; r < from + size; r++)                                                                   \
                for (int v = 0; v < ROW; v++)                                                                          \
                    sums[r][v] += ((const real *)b->weights[r])[k - b->first[r]] * ((const vector *)x)[k * ROW + v];   \
        for (int r = from; r < from + size; r++)                                                                       \
            for (int v = 0; v < ROW; v++)                                                                              \
                ((vector *)y)[r * ROW + v] += sums[r][v];                                                              \
    }
DEFINE_ADD_TERMS(add_narrow, float, floats)
DEFINE_ADD_TERMS(add_wide, double, doubles)
DEFINE_ADD_TERMS(add_narrow_broad, float, broad_floats)
DEFINE_ADD_TERMS(add_wide_broad, double, broad_doubles)

KERNEL_INLINE void add_terms(lane_buffer y, const void *x, const block *b, int from, int size, walk rows)
{
    if (b->broad && y.wide)
        add_wide_broad(y.data, x, b, from, size, rows);
    else if (b->broad)
        add_narrow_broad(y.data, x, b, from, size, rows);
    else if (y.wide)
        add_wide(y.data, x, b, from, size, rows);
    else
        add_narrow(y.data, x, b, from, size, rows);
}

/* From both ends inward, so that a low-pass filter's large terms come last and are rounded least often. */
KERNEL_INLINE void sum_block(lane_buffer y, const void *x, const block *b, int size)
{
    int64_t begin = b->first[size - 1], end = b->first[0] + b->taps; /* the rows that every output in the block reads */
#pragma GCC unroll 6
    for (int r = 0; r < size; r++) {
        add_terms(y, x, b, r, 1, (walk){ b->first[r], begin - b->first[r], 1 });
        add_terms(y, x, b, r, 1, (walk){ end, b->first[r] - b->first[0], 1 });
    }
    while (begin < end) {
        const int64_t older = least((end - begin + 1) / 2, BLOCK_TERMS), newer = least((end - begin) / 2, BLOCK_TERMS);
        add_terms(y, x, b, 0, size, (walk){ begin, older, 1 });
        add_terms(y, x, b, 0, size, (walk){ end - 1, newer, -1 });
        begin += older;
        end -= newer;
    }
}

KERNEL_INLINE void sum_rows_typed(void *y, const void *x, const polyphase_job *job, cursor *c, int64_t count, bool wide,
                                  bool broad)
{
    const lane_buffer rows = { (void *)job->weights, wide, 1 }, sums = { y, wide, TILE_WIDTH };
    const int size = wide && !broad ? MAX_BLOCK / 2 : MAX_BLOCK;
    block b = { .taps = job->reach, .broad = broad };
    memset(y, 0, (size_t)(pieces_of(count, size) * size) * TILE_WIDTH * (wide ? sizeof(double) : sizeof(float)));
    for (int64_t n = 0; n < count; n += size) {
        for (int r = 0; r < size; r++, cursor_next(c)) {
            b.weights[r] = buffer_from(rows, c->phase * job->taps + polyphase_padding(job)).data;
            b.first[r] = c->frame;
        }
        sum_block(buffer_from(sums, n), x, &b, size);
    }
}

CPU_DISPATCH static void sum_rows(void *y, const tile *x, const polyphase_job *job, cursor *c, int64_t count)
{
    if (x->wide)
        sum_rows_typed(y, x->data, job, c, count, true, false);
    else
        sum_rows_typed(y, x->data, job, c, count, false, false);
}

CPU_BROAD static void sum_rows_broad(void *y, const tile *x, const polyphase_job *job, cursor *c, int64_t count)
{
    if (x->wide)
        sum_rows_typed(y, x->data, job, c, count, true, true);
    else
        sum_rows_typed(y, x->data, job, c, count, false, true);
}

/* Its items are stretch * lanes + lane. */
typedef struct tiled_job {
    polyphase_job job;
    int64_t stretch; /* outputs; a multiple of `up` */
    int64_t items;
} tiled_job;

static void resample_tile(const tiled_job *tiled, void *scratch, int64_t first_item)
{
    const polyphase_job *job = &tiled->job;
    const int lanes = signal_lanes(&job->out);
    _Alignas(64) double sums[STORED_ROWS * TILE_WIDTH];
    tile x = { scratch, dtype_is_double(job->out.dtype), .used = (int)least(tiled->items - first_item, TILE_WIDTH) };
    tile y = { sums, x.wide, .used = x.used };
    for (int i = 0; i < x.used; i++) {
        const int lane = (int)((first_item + i) % lanes);
        const int64_t first = (first_item + i) / lanes * tiled->stretch;
        x.columns[i] = (tile_column){ lane, .first = job->base + first / job->up * job->down - (job->reach - 1) };
        y.columns[i] = (tile_column){ lane, first, .end = job->count - first };
    }

    const int64_t count = least(tiled->stretch, y.columns[0].end);
    cursor c = { 0, job->phase, job->down / job->up, job->down % job->up, job->up, count };
    tile_load(&x, &job->in, 0, (job->phase + (count - 1) * job->down) / job->up + job->reach);
    for (int64_t at = 0; at < count; at += STORED_ROWS) {
        (cpu_has_broad_vectors() ? sum_rows_broad : sum_rows)(sums, &x, job, &c, least(count - at, STORED_ROWS));
        tile_store(&y, &job->out, at, least(count - at, STORED_ROWS));
    }
}

static void tiled_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const tiled_job *tiled = arguments;
    const lane_buffer scratch = { tiled->job.scratch, dtype_is_double(tiled->job.out.dtype), 1 };
    for (int64_t i = begin; i < end; i++)
        resample_tile(tiled, buffer_from(scratch, worker * polyphase_scratch(tiled->job.taps)).data, i * TILE_WIDTH);
}

/* The longest stretch that fits the scratch and fills whole tiles, or 0 if tiles do not suit. */
static int64_t choose_stretch(const polyphase_job *job)
{
    const int64_t lanes = signal_lanes(&job->out), rows = polyphase_scratch(job->taps) / TILE_WIDTH - TILE_UNIT;
    const int64_t most = (rows - job->taps) / job->down * job->up;
    if (job->cells || most < MIN_STRETCH || pieces_of((MAX_BLOCK - 1) * job->down, job->up) > job->reach)
        return 0;
    const int64_t tiles = pieces_of(pieces_of(job->count, most) * lanes, TILE_WIDTH);
    const int64_t stretch = pieces_of(job->count, tiles * TILE_WIDTH / lanes * job->up) * job->up;
    const bool half_full = 2 * pieces_of(job->count, stretch) * lanes > TILE_WIDTH;
    return half_full && least(stretch, job->count) >= MIN_STRETCH ? stretch : 0;
}

static int run(const polyphase_job *job, kernel_queue *queue)
{
    const int lanes = signal_lanes(&job->out);
    const int64_t stretch = choose_stretch(job), piece = piece_size(job), work = 1 + job->taps / 32;
    if (stretch) {
        const tiled_job tiled = { *job, stretch, pieces_of(job->count, stretch) * lanes };
        CPU_ENQUEUE(queue, tiled_task, &tiled, pieces_of(tiled.items, TILE_WIDTH),
                    cpu_grain(TILE_WIDTH * least(job->count, stretch) * work));
    } else {
        CPU_ENQUEUE(queue, resample_task, job, pieces_of(job->count, piece) * lanes,
                    lanes_grain(lanes, least(job->count, piece) * work));
    }
    return 0;
}

const polyphase_kernels polyphase_kernels_cpu = { .run = run };
