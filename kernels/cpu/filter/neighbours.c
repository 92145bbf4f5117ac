/* Window filters on the CPU. An item is a piece of an output row. It is computed in double, with one vector loop over
 * the piece for each element of the window. */
#include "kernels/cpu/lanes.h"
#include "kernels/cpu/load_real.h"
#include "kernels/filter/median_select.h"

#define PIECE        512 /* outputs */
#define NETWORK_MOST 81  /* elements in a window; past that, selection is faster than sorting */
#define ABREAST      32  /* windows that are sorted together */

/* Computes the parts of `count` outputs, whose first window begins at part `at` of the input. */
typedef void (*piece_maker)(const neighbours_job *job, int64_t at, int64_t count, double *restrict out);

typedef struct piece_job {
    neighbours_job job;
    piece_maker make;
} piece_job;

KERNEL_INLINE void correlate_as(const neighbours_job *job, bool wide, int64_t at, int64_t count, double *restrict out)
{
    const int parts = dtype_parts(job->dtype);
    memset(out, 0, (size_t)(count * parts) * sizeof(double));
    for (int64_t y = 0, tap = 0; y < job->size[0]; y++) {
        for (int64_t x = 0; x < job->size[1]; x++, tap += parts) {
            const int64_t from = at + (y * job->in_pitch + x) * parts;
            const double re = part_at(job->operand, wide, tap), im = part_at(job->operand, wide, tap + parts - 1);
            for (int64_t i = 0; i < count * parts; i++)
                out[i] += re * part_at(job->in, wide, from + i);
            for (int64_t i = 0; parts == 2 && i < 2 * count; i += 2) {
                out[i] -= im * part_at(job->in, wide, from + i + 1);
                out[i + 1] += im * part_at(job->in, wide, from + i);
            }
            CPU_KEEP_APART();
        }
    }
}

/* The moments are taken about the window's own sample, so an offset costs no precision. */
KERNEL_INLINE void wiener_as(const neighbours_job *job, bool wide, int64_t at, int64_t count, double *restrict out)
{
    double sums[PIECE] = { 0 }, squares[PIECE] = { 0 };
    const int64_t own = at + job->own_row * job->in_pitch + job->size[1] / 2;
    for (int64_t y = 0; y < job->size[0]; y++) {
        for (int64_t x = 0; x < job->size[1]; x++) {
            for (int64_t i = 0; i < count; i++) {
                const double away =
                    part_at(job->in, wide, at + y * job->in_pitch + x + i) - part_at(job->in, wide, own + i);
                sums[i] += away;
                squares[i] += away * away;
            }
            CPU_KEEP_APART();
        }
    }
    const double share = 1 / (double)(job->size[0] * job->size[1]);
    const double noise = job->operand ? part_at(job->operand, wide, 0) : 0;
    for (int64_t i = 0; i < count; i++) {
        const double mean = sums[i] * share, variance = squares[i] * share - mean * mean;
        const double pull = variance <= noise ? 1 : noise / variance;
        out[i] = job->operand ? part_at(job->in, wide, own + i) + mean * pull : variance;
    }
}

KERNEL_INLINE void exchange(double *restrict low, double *restrict high)
{
    for (int i = 0; i < ABREAST; i++) {
        const double a = low[i], b = high[i];
        low[i] = a < b ? a : b;
        high[i] = a > b ? a : b;
    }
}

typedef struct sorter {
    _Alignas(64) double values[NETWORK_MOST][ABREAST];
    uint8_t pairs[12 * NETWORK_MOST][2]; /* the network, which has under 12 exchanges for each value */
    int n_pairs;
} sorter;

/* Finds the medians of up to ABREAST windows. */
KERNEL_INLINE void sort_windows(const neighbours_job *job, bool wide, int64_t at, int64_t count, sorter *restrict s,
                                double *restrict out)
{
    _Alignas(64) double spoilt[ABREAST] = { 0 };
    int n = 0;
    for (int64_t y = 0; y < job->size[0]; y++) {
        for (int64_t x = 0; x < job->size[1]; x++, n++) {
            for (int64_t i = 0; i < count; i++) {
                s->values[n][i] = part_at(job->in, wide, at + y * job->in_pitch + x + i);
                spoilt[i] = isnan(s->values[n][i]) ? (double)NAN : spoilt[i];
            }
        }
    }
    for (int k = 0; k < s->n_pairs; k++)
        exchange(s->values[s->pairs[k][0]], s->values[s->pairs[k][1]]);
    for (int64_t i = 0; i < count; i++)
        out[i] = isnan(spoilt[i]) ? spoilt[i] : s->values[n / 2][i];
}

KERNEL_INLINE void sorted_median_as(const neighbours_job *job, bool wide, int64_t at, int64_t count,
                                    double *restrict out)
{
    sorter s = { 0 };
    const int n = (int)(job->size[0] * job->size[1]);
    FOR_EACH_EXCHANGE(n)
    {
        s.pairs[s.n_pairs][0] = (uint8_t)i;
        s.pairs[s.n_pairs++][1] = (uint8_t)j;
    }
    for (int64_t done = 0; done < count; done += ABREAST)
        sort_windows(job, wide, at + done, least(count - done, ABREAST), &s, out + done);
}

KERNEL_INLINE void selected_median_as(const neighbours_job *job, bool wide, int64_t at, int64_t count,
                                      double *restrict out)
{
    double last = 0;
    for (int64_t i = 0; i < count; i++)
        out[i] = last = wide ? select_wide(job, (const double *)job->in + at + i, last)
                             : select_narrow(job, (const float *)job->in + at + i, (float)last);
}

#define DEFINE_PIECE_MAKER(name, maker)                                                                                \
    CPU_DISPATCH static void name(const neighbours_job *job, int64_t at, int64_t count, double *restrict out)          \
    {                                                                                                                  \
        if (dtype_is_double(job->dtype))                                                                               \
            maker(job, true, at, count, out);                                                                          \
        else                                                                                                           \
            maker(job, false, at, count, out);                                                                         \
    }
DEFINE_PIECE_MAKER(correlate_piece, correlate_as)
DEFINE_PIECE_MAKER(wiener_piece, wiener_as)
DEFINE_PIECE_MAKER(sorted_median_piece, sorted_median_as)
DEFINE_PIECE_MAKER(selected_median_piece, selected_median_as)

static void piece_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const piece_job *p = arguments;
    const neighbours_job *job = &p->job;
    const int64_t pieces = pieces_of(job->width, PIECE), size = (int64_t)gsig_dtype_size(job->dtype);
    const int parts = dtype_parts(job->dtype);
    for (int64_t item = begin; item < end; item++) {
        const int64_t row = item / pieces, first = item % pieces * PIECE, count = least(job->width - first, PIECE);
        const kernel_signal out = { (char *)job->out + row * job->out_pitch * size, job->dtype, 1, job->out_step, 0 };
        _Alignas(64) double made[2 * PIECE];
        p->make(job, (neighbours_row(job, row) + first) * parts, count, made);
        for (int part = 0; part < parts; part++)
            lane_store(&out, part, first, count, (lane_buffer){ made + part, true, parts });
    }
}

static int by_pieces(const neighbours_job *job, piece_maker make, kernel_queue *queue)
{
    const piece_job p = { *job, make };
    CPU_ENQUEUE(queue, piece_task, &p, job->images * job->height * pieces_of(job->width, PIECE),
                cpu_grain(least(job->width, PIECE) * (1 + job->size[0] * job->size[1] / 8)));
    return 0;
}

static int correlate(const neighbours_job *job, kernel_queue *queue)
{
    return by_pieces(job, correlate_piece, queue);
}

static int median(const neighbours_job *job, kernel_queue *queue)
{
    const bool few = job->size[0] * job->size[1] <= (job->size[0] > 1 ? NETWORK_MOST : NETWORK_MOST / 2);
    return by_pieces(job, few ? sorted_median_piece : selected_median_piece, queue);
}

static int wiener(const neighbours_job *job, kernel_queue *queue)
{
    return by_pieces(job, wiener_piece, queue);
}

static void weigh_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const weigh_job *job = arguments;
    for (int64_t item = begin; item < end; item++)
        weigh_one(job, (int)(item / job->count), item % job->count);
}

static int weigh(const weigh_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, weigh_task, job, job->count * signal_lanes(&job->out), cpu_grain(job->terms));
    return 0;
}

const neighbours_kernels neighbours_kernels_cpu = {
    .correlate = correlate, .median = median, .wiener = wiener, .weigh = weigh
};
