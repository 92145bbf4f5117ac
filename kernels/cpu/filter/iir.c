/* The cascade in double, with TILE_WIDTH segments side by side in the vector registers. */
#include "kernels/filter/iir.h"
#include "kernels/cpu/tile.h"

#include <math.h>

#define VECTORS   (TILE_WIDTH / 4)
#define CHUNK     128 /* frames that go through all the sections while in the L1 cache */
#define MIN_SHARE 512 /* the fewest frames that are worth a segment */

typedef struct iir_pass {
    iir_job job;
    iir_split split;
    bool probe;
} iir_pass;

/* The items of a pass are segment * lanes + lane, and a bundle is a tile of them. */
typedef struct bundle {
    _Alignas(64) double x[CHUNK][TILE_WIDTH];
    double state[IIR_MAX_STATES][TILE_WIDTH];
    int segments[TILE_WIDTH];
    tile tile;
    double weights[IIR_RUN][IIR_MAX_STATES]; /* for a probe: what each frame of a run adds to the state at its end */
} bundle;

KERNEL_INLINE void filter_section(bundle *b, int section, const double *table, int64_t frames, int vectors)
{
    const double alpha = table[IIR_ALPHA], beta = table[IIR_BETA], cross = table[IIR_CROSS];
    const double gain = table[IIR_GAIN], b1 = table[IIR_B1], b2 = table[IIR_B2];
    doubles *kept1 = (doubles *)b->state[2 * (ptrdiff_t)section], *kept2 = kept1 + VECTORS, s1[VECTORS], s2[VECTORS];
    for (int v = 0; v < vectors; v++) {
        s1[v] = kept1[v];
        s2[v] = kept2[v];
    }
    for (int64_t n = 0; n < frames; n++) {
        doubles *row = (doubles *)b->x[n];
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const doubles x = row[v], old = s1[v];
            row[v] = old + gain * x;
            s1[v] = alpha * old + (s2[v] + b1 * x);
            s2[v] = cross * old + (beta * s2[v] + b2 * x);
        }
    }
    for (int v = 0; v < vectors; v++) {
        kept1[v] = s1[v];
        kept2[v] = s2[v];
    }
}

CPU_DISPATCH static void filter_chunk(bundle *b, const iir_job *job, int64_t frames)
{
    for (int s = 0; s < job->sections; s++) {
        const double *table = job->tables + (ptrdiff_t)s * IIR_TABLE;
        if (b->tile.used <= 4)
            filter_section(b, s, table, frames, 1);
        else
            filter_section(b, s, table, frames, VECTORS);
    }
}

/* Fills `weights` with the states that an impulse leaves, frame after frame. */
static void find_weights(bundle *b, const iir_job *job)
{
    double state[IIR_MAX_STATES] = { 0 };
    for (int age = 0; age < IIR_RUN; age++) {
        double x = !age;
        const double *t = job->tables;
        for (double *s = state; s < state + 2 * (ptrdiff_t)job->sections; s += 2, t += IIR_TABLE) {
            const double old = s[0];
            s[0] = t[IIR_ALPHA] * old + (s[1] + t[IIR_B1] * x);
            s[1] = t[IIR_CROSS] * old + (t[IIR_BETA] * s[1] + t[IIR_B2] * x);
            x = old + t[IIR_GAIN] * x;
        }
        memcpy(b->weights[IIR_RUN - 1 - age], state, sizeof(state));
    }
}

KERNEL_INLINE void add_weighted(doubles sums[2][VECTORS], const double *row, double first, double second)
{
#pragma GCC unroll 4
    for (int v = 0; v < VECTORS; v++) {
        sums[0][v] += first * ((const doubles *)row)[v];
        sums[1][v] += second * ((const doubles *)row)[v];
    }
}

/* A probe makes no output, so its state advances a whole run at a time, for a third of the arithmetic. The last section
 * goes first, since it needs the old state of the sections before it. */
CPU_DISPATCH static void probe_chunk(bundle *b, const iir_job *job, int64_t frames)
{
    const int64_t n = 2 * (int64_t)job->sections;
    for (int64_t first = 0; first < frames; first += IIR_RUN) {
        for (int64_t s = n - 2; s >= 0; s -= 2) {
            doubles sums[2][VECTORS] = { 0 };
            for (int i = 0; i < IIR_RUN; i++)
                add_weighted(sums, b->x[first + i], b->weights[i][s], b->weights[i][s + 1]);
            for (int64_t k = 0; k < s + 2; k++)
                add_weighted(sums, b->state[k], job->leap[s * n + k], job->leap[(s + 1) * n + k]);
            for (int v = 0; v < VECTORS; v++) {
                ((doubles *)b->state[s])[v] = sums[0][v];
                ((doubles *)b->state[s + 1])[v] = sums[1][v];
            }
        }
    }
}

static void fill_bundle(bundle *b, const iir_pass *pass, int64_t first_item)
{
    const iir_job *job = &pass->job;
    const iir_split *split = &pass->split;
    const int lanes = signal_lanes(&job->in);
    memset(b->x, 0, sizeof(b->x[0]) * (size_t)least(split->span, CHUNK));
    memset(b->state, 0, sizeof(b->state));
    const int used = (int)least((int64_t)(split->segments - pass->probe) * lanes - first_item, TILE_WIDTH);
    b->tile = (tile){ .data = b->x, .wide = true, .used = used };
    for (int i = 0; i < used; i++) {
        const int lane = (int)((first_item + i) % lanes), segment = b->segments[i] = (int)((first_item + i) / lanes);
        b->tile.columns[i] = (tile_column){ .lane = lane,
                                            .first = segment * split->hop,
                                            .begin = segment ? split->span - split->hop : 0,
                                            .end = least(split->span, job->frames - segment * split->hop) };
        const double *source = iir_source(job, split, lane, segment, pass->probe);
        for (int k = 0; source && k < 2 * job->sections; k++)
            b->state[k][i] = source[k];
    }
}

static void run_bundle(bundle *b, const iir_pass *pass)
{
    const iir_job *job = &pass->job;
    const kernel_stream in = signal_alone(job->in, job->frames);
    tile *t = &b->tile;
    for (int64_t at = 0, count; t->used; at += count) {
        count = least(CHUNK, t->columns[t->used - 1].end - at); /* only the last segment is shorter */
        tile_load(t, &in, at, count);
        if (pass->probe) {
            probe_chunk(b, job, count);
        } else {
            filter_chunk(b, job, count);
            tile_store(t, &job->out, at, count);
        }
        while (t->used && t->columns[t->used - 1].end == at + count) {
            const int i = --t->used;
            double *target = iir_target(job, &pass->split, t->columns[i].lane, b->segments[i], pass->probe);
            for (int k = 0; target && k < 2 * job->sections; k++)
                target[k] = b->state[k][i];
        }
    }
}

static void pass_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const iir_pass *pass = arguments;
    bundle b;
    if (pass->probe)
        find_weights(&b, &pass->job);
    for (int64_t i = begin; i < end; i++) {
        fill_bundle(&b, pass, i * TILE_WIDTH);
        run_bundle(&b, pass);
    }
}

/* a = a b, for n by n matrices with nothing above their diagonal's 2 by 2 blocks; the two may be the same. */
static void multiply(double *a, const double *b, int n)
{
    double product[IIR_MAX_STATES * IIR_MAX_STATES] = { 0 };
    for (int row = 0; row < n; row++)
        for (int k = 0; k <= (row | 1); k++)
            for (int column = 0; column <= (k | 1); column++)
                product[row * n + column] += a[row * n + k] * b[k * n + column];
    memcpy(a, product, sizeof(double) * (size_t)n * (size_t)n);
}

/* Turns the final state of each segment but the last, computed from a zero state, into its true final state. */
static void carry_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const iir_pass *pass = arguments;
    const int n = 2 * pass->job.sections;
    const uint64_t runs = (uint64_t)pass->split.span / IIR_RUN;
    double leap[IIR_MAX_STATES * IIR_MAX_STATES];
    memcpy(leap, pass->job.leap, sizeof(double) * (size_t)n * (size_t)n);
    for (int bit = 62 - __builtin_clzll(runs); bit >= 0; bit--) {
        multiply(leap, leap, n);
        if (runs >> bit & 1)
            multiply(leap, pass->job.leap, n);
    }

    for (int lane = (int)begin; lane < end; lane++) {
        for (int segment = 1; segment < pass->split.segments - 1; segment++) {
            double *state = iir_end(&pass->job, &pass->split, lane, segment);
            for (int row = 0; row < n; row++)
                for (int k = 0; k <= (row | 1); k++)
                    state[row] += leap[row * n + k] * state[k - n];
        }
    }
}

/* Keeps the last segment's state, and spreads a NaN to the segments that started after it. */
static void finish_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const iir_job *job = &((const iir_pass *)arguments)->job;
    const iir_split *split = &((const iir_pass *)arguments)->split;
    const int n = 2 * job->sections;
    for (int lane = (int)begin; lane < end; lane++) {
        const double *last = iir_end(job, split, lane, split->segments - 1), *spoilt = iir_end(job, split, lane, 0);
        int64_t good = split->span;
        for (; spoilt != last && isfinite(spoilt[n - 2]) && isfinite(spoilt[n - 1]); spoilt += n)
            good += split->hop;
        for (int k = 0; k < n; k++)
            job->state[lane * job->state_pitch + k] = isfinite(spoilt[k]) ? last[k] : (double)NAN;
        if (good < job->frames)
            lane_store(&job->out, lane, good, job->frames - good, (lane_buffer){ &(float){ NAN }, false, 0 });
    }
}

static void enqueue_pass(iir_pass *pass, bool probe, kernel_queue *queue)
{
    const int64_t items = (int64_t)(pass->split.segments - probe) * signal_lanes(&pass->job.in);
    pass->probe = probe;
    CPU_ENQUEUE(queue, pass_task, pass, pieces_of(items, TILE_WIDTH), cpu_grain(TILE_WIDTH * pass->split.span));
}

static int run(const iir_job *job, kernel_queue *queue)
{
    const int lanes = signal_lanes(&job->in), n = 2 * job->sections;
    const int64_t most = least((int64_t)TILE_WIDTH * queue->processors / lanes, job->frames / MIN_SHARE);
    iir_pass pass = { *job, iir_choose_split(job, most, IIR_RUN, IIR_RUN, 256 + 2 * (int64_t)n * n), false };
    if (pass.split.two_passes) {
        enqueue_pass(&pass, true, queue);
        CPU_ENQUEUE(queue, carry_task, &pass, lanes, lanes);
    }
    enqueue_pass(&pass, false, queue);
    if (pass.split.segments > 1)
        CPU_ENQUEUE(queue, finish_task, &pass, lanes, lanes);
    return 0;
}

static void steady_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const iir_steady_job *job = arguments;
    const kernel_stream in = signal_alone(job->in, 1);
    for (int lane = (int)begin; lane < end; lane++) {
        double level;
        lane_load((lane_buffer){ &level, true, 1 }, &in, lane, 0, 1);
        for (int64_t k = 0; k < job->states; k++)
            job->state[lane * job->states + k] = job->unit[k] * level;
    }
}

static int steady(const iir_steady_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, steady_task, job, signal_lanes(&job->in), cpu_grain(job->states));
    return 0;
}

const iir_kernels iir_kernels_cpu = { .run = run, .steady = steady };
