/* Sample conversion, gain and padding on the CPU. */
#include "kernels/filter/samples.h"
#include "kernels/cpu/lanes.h"

#include <math.h>

#define PIECE          1024 /* frames */
#define SHORTCUT_GRAIN 65536

static double padded_sample(const convert_job *job, int lane, int64_t frame)
{
    double value, pivot_value;
    int64_t pivot;
    lane_load((lane_buffer){ &value, true, 1 }, &job->in, lane, pad_source(&job->in, job->pad, frame, &pivot), 1);
    if (job->pad != GSIG_PAD_ODD)
        return value;
    lane_load((lane_buffer){ &pivot_value, true, 1 }, &job->in, lane, pivot, 1);
    return 2 * pivot_value - value;
}

static void load_padded(double *x, const convert_job *job, int lane, int64_t first, int64_t count)
{
    lane_load((lane_buffer){ x, true, 1 }, &job->in, lane, first, count);
    for (int64_t i = 0; job->pad != GSIG_PAD_ZERO && i < count; i++)
        if (first + i < job->in.begin || first + i >= job->in.end)
            x[i] = padded_sample(job, lane, first + i);
}

KERNEL_INLINE int64_t store_integers(void *to, gsig_dtype type, int64_t stride, const double *x, int64_t count)
{
    const double limit = 1 / dtype_sample_scale(type);
    int64_t clipped = 0;
    for (int64_t i = 0; i < count; i++) {
        const double rounded = rint(x[i] == x[i] ? x[i] * limit : 0);
        const double floored = rounded < -limit ? -limit : rounded, held = floored > limit - 1 ? limit - 1 : floored;
        clipped += (held != rounded) | (x[i] != x[i]);
        if (type == GSIG_INT16)
            ((int16_t *)to)[i * stride] = (int16_t)(int32_t)held;
        else
            ((int32_t *)to)[i * stride] = (int32_t)held;
    }
    return clipped;
}

/* Returns how many samples it saturated. */
CPU_DISPATCH static int64_t convert_piece(const convert_job *job, int lane, int64_t first, int64_t count)
{
    double x[PIECE];
    const int source = convert_source_lane(job, lane);
    if (source < 0)
        memset(x, 0, sizeof(x));
    else
        load_padded(x, job, source, job->first + first, count);
    const double gain = convert_lane_gain(job, lane);
    for (int64_t i = 0; gain != 1 && i < count; i++)
        x[i] *= gain;

    const kernel_signal *out = &job->out;
    const int64_t at = lane_index(out, lane, first), stride = lane_stride(out);
    if (out->dtype == GSIG_INT16 && stride == 1)
        return store_integers((int16_t *)out->data + at, GSIG_INT16, 1, x, count);
    if (out->dtype == GSIG_INT16)
        return store_integers((int16_t *)out->data + at, GSIG_INT16, stride, x, count);
    if (out->dtype == GSIG_INT32)
        return store_integers((int32_t *)out->data + at, GSIG_INT32, stride, x, count);
    lane_store(out, lane, first, count, (lane_buffer){ x, true, 1 });
    return 0;
}

static void convert_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const convert_job *job = arguments;
    const int lanes = signal_lanes(&job->out);
    int64_t clipped = 0;
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item / lanes * PIECE;
        clipped += convert_piece(job, (int)(item % lanes), first, least(job->count - first, PIECE));
    }
    if (clipped && job->clipped)
        __atomic_fetch_add(job->clipped, (uint64_t)clipped, __ATOMIC_RELAXED);
}

/* The two commonest jobs on one contiguous lane need no buffer of doubles. */
static void copy_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const convert_job *job = arguments;
    memmove(signal_from(job->out, begin).data, signal_from(job->in.now, job->first + begin).data,
            (size_t)(end - begin) * gsig_dtype_size(job->out.dtype));
}

CPU_DISPATCH static void quantise_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const convert_job *job = arguments;
    const float *x = (const float *)job->in.now.data + job->first;
    int16_t *y = job->out.data;
    int clipped = 0;
    for (int64_t i = begin; i < end; i++) {
        const float rounded = rintf(x[i] == x[i] ? x[i] * 32768 : 0);
        const float floored = rounded < -32768 ? -32768 : rounded, held = floored > 32767 ? 32767 : floored;
        clipped += (held != rounded) | (x[i] != x[i]);
        y[i] = (int16_t)(int32_t)held;
    }
    if (clipped && job->clipped)
        __atomic_fetch_add(job->clipped, (uint64_t)clipped, __ATOMIC_RELAXED);
}

static kernel_task choose_shortcut(const convert_job *job)
{
    const kernel_signal *in = &job->in.now, *out = &job->out;
    if (signal_lanes(out) != 1 || in->frame_stride != 1 || out->frame_stride != 1 || job->gain != 1 || job->first < 0 ||
        job->first + job->count > job->in.end)
        return NULL;
    return in->dtype == out->dtype                                 ? copy_task
           : in->dtype == GSIG_FLOAT32 && out->dtype == GSIG_INT16 ? quantise_task
                                                                   : NULL;
}

static int convert(const convert_job *given, kernel_queue *queue)
{
    const convert_job job = convert_flattened(*given);
    const kernel_task shortcut = choose_shortcut(&job);
    if (shortcut) {
        CPU_ENQUEUE(queue, shortcut, &job, job.count, SHORTCUT_GRAIN);
        return 0;
    }
    const int lanes = signal_lanes(&job.out);
    CPU_ENQUEUE(queue, convert_task, &job, pieces_of(job.count, PIECE) * lanes,
                lanes_grain(lanes, least(job.count, PIECE)));
    return 0;
}

const samples_kernels samples_kernels_cpu = { .convert = convert };
