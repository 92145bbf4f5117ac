/* Direct FIR: a few vectors of consecutive outputs stay in registers while the taps go by. */
#include "kernels/filter/fir.h"
#include "kernels/cpu/lanes.h"

#define PIECE     1024 /* outputs */
#define MAX_REACH 512  /* taps to one load of the input */
#define VECTORS   8
#define MAX_GROUP (VECTORS * 8)

/* y[i] += sum over k of taps[k] * x[i - k], for i < VECTORS vectors. */
#define DEFINE_ADD_TAPS(name, real, vector)                                                                            \
    KERNEL_INLINE void name(void *y, const void *x, const void *taps, int64_t count)                                   \
    {                                                                                                                  \
        vector sums[VECTORS] = { 0 };                                                                                  \
        for (int64_t k = 0; k < count; k++)                                                                            \
            for (int v = 0; v < VECTORS; v++)                                                                          \
                sums[v] += ((const real *)taps)[k] * ((const vector *)((const real *)x - k))[v];                       \
        for (int v = 0; v < VECTORS; v++)                                                                              \
            ((vector *)y)[v] += sums[v];                                                                               \
    }
DEFINE_ADD_TAPS(add_narrow, float, floats)
DEFINE_ADD_TAPS(add_wide, double, doubles)

CPU_DISPATCH static void filter_piece(const fir_job *job, int lane, int64_t first, int64_t count)
{
    _Alignas(64) double x_memory[MAX_REACH + PIECE], y_memory[PIECE];
    const bool wide = dtype_is_double(job->out.dtype);
    const lane_buffer x = { x_memory, wide, 1 }, y = { y_memory, wide, 1 }, taps = { job->taps, wide, 1 };
    const int64_t group = wide ? MAX_GROUP / 2 : MAX_GROUP, rounded = pieces_of(count, group) * group;
    const int64_t first_tap = lane / dtype_parts(job->out.dtype) * job->tap_pitch;
    memset(y_memory, 0, (size_t)rounded * (wide ? sizeof(double) : sizeof(float)));

    for (int64_t done = 0; done < job->n_taps; done += MAX_REACH) {
        const int64_t reach = least(job->n_taps - done, MAX_REACH);
        const void *weights = buffer_from(taps, first_tap + done).data;
        lane_load(x, &job->in, lane, job->first + first - done - reach, reach + rounded);
        for (int64_t i = 0; i < count; i += group) {
            if (wide)
                add_wide(buffer_from(y, i).data, buffer_from(x, reach + i).data, weights, reach);
            else
                add_narrow(buffer_from(y, i).data, buffer_from(x, reach + i).data, weights, reach);
        }
    }
    lane_store(&job->out, lane, first, count, y);
}

static void direct_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const fir_job *job = arguments;
    const int lanes = signal_lanes(&job->out);
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item / lanes * PIECE;
        filter_piece(job, (int)(item % lanes), first, least(job->count - first, PIECE));
    }
}

static int direct(const fir_job *job, kernel_queue *queue)
{
    const int lanes = signal_lanes(&job->out);
    CPU_ENQUEUE(queue, direct_task, job, pieces_of(job->count, PIECE) * lanes,
                lanes_grain(lanes, least(job->count, PIECE) * (1 + job->n_taps / 32)));
    return 0;
}

const fir_kernels fir_kernels_cpu = { .direct = direct, .direct_taps = { 128, 96 } };
