/* Reductions and running sums on the CPU. An item is one part of one row. Items go across the rows first, since rows
 * may share cache lines. */
#include "kernels/array/reduce.h"
#include "kernels/cpu/array/elements.h"

#define LANES 8 /* separate partial sums, so that the loop vectorises */

/* The runs of one part. */
typedef struct part_walk {
    int64_t row, part, at, end;
    element_run run;
} part_walk;

static part_walk walk_begin(const kernel_rows *rows, int64_t item)
{
    const int64_t part = rows->parts > 1 ? item / rows->count : 0, row = item - part * rows->count,
                  at = part * rows->span;
    return (
        part_walk){ row,
                    part,
                    at,
                    part_end(rows, part),
                    { rows->data, rows->dtype, row_offset(rows, &rows->strides, row, at), rows->strides.along, 0 } };
}

static bool walk_next(part_walk *w)
{
    w->at += w->run.count;
    w->run.first += w->run.count * w->run.stride;
    w->run.count = run_length(w->end - w->at);
    return w->run.count > 0;
}

static element_run result_of(const reduce_job *job, const part_walk *w)
{
    return (element_run){ job->out, job->out_dtype, w->row * job->in.parts + w->part, 1, 1 };
}

CPU_DISPATCH static void sum_reals(const reduce_job *job, part_walk w)
{
    double x[RUN], sums[LANES] = { 0 }, sum = 0;
    const double centre = job->centres ? job->centres[w.row] : 0;
    while (walk_next(&w)) {
        int i = 0;
        load_reals(x, w.run);
        for (int k = 0; job->op == REDUCE_SQUARES && k < w.run.count; k++)
            x[k] = (x[k] - centre) * (x[k] - centre);
        for (; i + LANES <= w.run.count; i += LANES)
            for (int lane = 0; lane < LANES; lane++)
                sums[lane] += x[i + lane];
        for (; i < w.run.count; i++)
            sum += x[i];
    }
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    sum = reduce_finish(job, sum);
    store_reals(result_of(job, &w), &sum);
}

static void sum_integers(const reduce_job *job, part_walk w)
{
    int64_t x[RUN];
    uint64_t sum = 0;
    while (walk_next(&w)) {
        load_integers(x, w.run);
        for (int i = 0; i < w.run.count; i++)
            sum += (uint64_t)x[i];
    }
    store_integers(result_of(job, &w), &(int64_t){ (int64_t)sum });
}

#define FIND_EXTREME(name, type, load, store)                                                                          \
    static void name(const reduce_job *job, part_walk w)                                                               \
    {                                                                                                                  \
        type x[RUN], best = 0;                                                                                         \
        int64_t place = -1;                                                                                            \
        while (walk_next(&w)) {                                                                                        \
            load(x, w.run);                                                                                            \
            for (int i = 0; i < w.run.count; i++) {                                                                    \
                if (place < 0 || BEATS(job->op, x[i], best)) {                                                         \
                    best = x[i];                                                                                       \
                    place = w.at + i;                                                                                  \
                }                                                                                                      \
            }                                                                                                          \
        }                                                                                                              \
        store(result_of(job, &w), &best);                                                                              \
        reduce_set_place(job, w.row, w.part, place);                                                                   \
    }

FIND_EXTREME(extreme_real, double, load_reals, store_reals)
FIND_EXTREME(extreme_integer, int64_t, load_integers, store_integers)

static void reduce_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const reduce_job *job = arguments;
    const bool integers = dtype_is_integer(job->out_dtype);
    void (*const sum)(const reduce_job *, part_walk) = integers ? sum_integers : sum_reals;
    void (*const extreme)(const reduce_job *, part_walk) = integers ? extreme_integer : extreme_real;
    flush_denormals(false);
    for (int64_t item = begin; item < end; item++)
        (job->op >= REDUCE_MIN ? extreme : sum)(job, walk_begin(&job->in, item));
    flush_denormals(true);
}

static void scan_part(const scan_job *job, part_walk w)
{
    const bool integers = job->out_dtype == GSIG_INT64;
    union {
        uint64_t integer;
        double real;
    } sum = { 0 };
    if (w.part)
        memcpy(&sum, (const char *)job->totals + (size_t)(w.row * job->in.parts + w.part - 1) * sizeof(sum),
               sizeof(sum));

    while (walk_next(&w)) {
        const element_run to = { job->out, job->out_dtype, row_offset(&job->in, &job->out_strides, w.row, w.at),
                                 job->out_strides.along, w.run.count };
        if (integers) {
            int64_t x[RUN];
            load_integers(x, w.run);
            for (int i = 0; i < to.count; i++)
                x[i] = (int64_t)(sum.integer += (uint64_t)x[i]);
            store_integers(to, x);
        } else {
            double x[RUN];
            load_reals(x, w.run);
            for (int i = 0; i < to.count; i++)
                x[i] = sum.real += x[i];
            store_reals(to, x);
        }
    }
}

static void scan_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const scan_job *job = arguments;
    flush_denormals(false);
    for (int64_t item = begin; item < end; item++)
        scan_part(job, walk_begin(&job->in, item));
    flush_denormals(true);
}

static int reduce(const reduce_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, reduce_task, job, job->in.count * job->in.parts, cpu_grain(job->in.span));
    return 0;
}

static int scan(const scan_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, scan_task, job, job->in.count * job->in.parts, cpu_grain(job->in.span));
    return 0;
}

const reduce_kernels reduce_kernels_cpu = { .reduce = reduce, .scan = scan };
