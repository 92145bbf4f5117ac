/* Polyphase resampling as dot products, GROUP at a time so that their additions overlap. */
#include "kernels/polyphase.h"
#include "kernels/cpu/lanes.h"

#define GROUP       8
#define MAX_PIECE   1024 /* outputs */
#define PARTIAL_SUM 2048 /* terms, so that rounding does not pile up in a filter of millions */

typedef struct products {
    const void *weights[GROUP], *samples[GROUP];
    double sums[GROUP];
} products;

/* If `same`, the first row of weights serves for all. */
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

KERNEL_INLINE void dots(products *p, int64_t taps, bool wide, bool same)
{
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
}

/* Walks the outputs' places without dividing. */
typedef struct cursor {
    int64_t frame, phase;
    int64_t frame_step, phase_step, up;
    int64_t left; /* it stays on the last output */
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
        dots(&p, job->taps, x.wide, job->up == 1);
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
        dots(&p, job->taps, x.wide, false);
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

static int run(const polyphase_job *job, kernel_queue *queue)
{
    const int lanes = signal_lanes(&job->out);
    const int64_t piece = piece_size(job);
    CPU_ENQUEUE(queue, resample_task, job, pieces_of(job->count, piece) * lanes,
                lanes_grain(lanes, least(job->count, piece) * (1 + job->taps / 32)));
    return 0;
}

const polyphase_kernels polyphase_kernels_cpu = { .run = run };
