/* Mixing and demodulation, a piece at a time and in double precision. */
#include "kernels/radio/radio.h"
#include "kernels/cpu/lanes.h"

#include <math.h>

#define PIECE 1024 /* frames */

/* Fills `count` phasors. Each is the product of two earlier factors, so rounding grows only with the logarithm of the
 * count. */
static void make_phasors(double *re, double *im, uint64_t phase, uint64_t step, int64_t count)
{
    sincos(M_PI * 0x1p-63 * (double)(int64_t)phase, im, re);
    for (int64_t known = 1; known < count; known *= 2) {
        double c, s;
        sincos(M_PI * 0x1p-63 * (double)(int64_t)(step * (uint64_t)known), &s, &c);
        for (int64_t i = 0; i < known; i++) {
            re[known + i] = re[i] * c - im[i] * s;
            im[known + i] = re[i] * s + im[i] * c;
        }
    }
}

CPU_DISPATCH static void shift_piece(const shift_job *job, int64_t first, int64_t count)
{
    const kernel_stream in = signal_alone(job->in, job->count);
    const int parts = dtype_parts(job->in.dtype);
    double c[PIECE], s[PIECE], x[2][PIECE] = { 0 }, y[2][PIECE];
    make_phasors(c, s, job->phase + (uint64_t)first * job->step, job->step, count);
    for (int channel = 0; channel < job->out.channels; channel++) {
        for (int part = 0; part < parts; part++)
            lane_load((lane_buffer){ x[part], true, 1 }, &in, channel * parts + part, first, count);
        for (int64_t i = 0; i < count; i++) {
            y[0][i] = x[0][i] * c[i] - x[1][i] * s[i];
            y[1][i] = x[0][i] * s[i] + x[1][i] * c[i];
        }
        for (int part = 0; part < 2; part++)
            lane_store(&job->out, 2 * channel + part, first, count, (lane_buffer){ y[part], true, 1 });
    }
}

static void shift_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const shift_job *job = arguments;
    for (int64_t first = begin * PIECE; first < end * PIECE; first += PIECE)
        shift_piece(job, first, least(job->count - first, PIECE));
}

static int shift(const shift_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, shift_task, job, pieces_of(job->count, PIECE), cpu_grain((int64_t)PIECE * job->out.channels));
    return 0;
}

/* atan2(y, x) to float's rounding, with no call or branch. The angle is brought within an eighth of pi of 0, where
 * eight terms of the series are enough. */
KERNEL_INLINE double rough_angle(double y, double x)
{
    const double a = fabs(x), b = fabs(y), low = a < b ? a : b, high = a < b ? b : a;
    const bool far = low > (M_SQRT2 - 1) * high;
    const double t = (far ? low - high : low) / (far ? low + high : high);
    double sum = 0;
#pragma GCC unroll 8
    for (int k = 15; k > 0; k -= 2)
        sum = 1.0 / k - t * t * sum;
    const double in_octant = t * sum + (far ? M_PI_4 : 0), in_quadrant = a < b ? M_PI_2 - in_octant : in_octant;
    return copysign(x < 0 ? M_PI - in_quadrant : in_quadrant, y);
}

/* Rescales each sample, keeping its angle exactly, so that products neither overflow nor underflow. */
KERNEL_INLINE void keep_directions(double *re, double *im, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(re[i]) + fabs(im[i]), scale = size < 0x1p-300  ? 0x1p750
                                                               : size > 0x1p300 ? 0x1p-750
                                                                                : 1;
        re[i] = size == 0 ? 1 : re[i] * scale;
        im[i] *= scale;
    }
}

KERNEL_INLINE void load_parts(double *re, double *im, const demod_job *job, int channel, int64_t frame, int64_t count)
{
    lane_load((lane_buffer){ re, true, 1 }, &job->in, 2 * channel, frame, count);
    lane_load((lane_buffer){ im, true, 1 }, &job->in, 2 * channel + 1, frame, count);
}

/* A small angle's cross products nearly cancel. Products of floats are exact in double; for doubles, fma() recovers the
 * rounding error. */
CPU_DISPATCH static void fm_piece(const demod_job *job, int channel, int64_t first, int64_t count)
{
    double re[PIECE + 1], im[PIECE + 1], y[PIECE];
    const double gain = job->gain;
    load_parts(re, im, job, channel, job->first + first - 1, count + 1);
    if (job->first + first == job->in.begin) {
        re[0] = re[1];
        im[0] = im[1];
    }
    keep_directions(re, im, count + 1);
    if (dtype_is_double(job->out.dtype)) {
        for (int64_t i = 0; i < count; i++) {
            const double product = re[i + 1] * im[i], lost = fma(re[i + 1], im[i], -product);
            y[i] = gain * atan2(fma(im[i + 1], re[i], -product) - lost, re[i + 1] * re[i] + im[i + 1] * im[i]);
        }
    } else {
        for (int64_t i = 0; i < count; i++)
            y[i] = gain * rough_angle(im[i + 1] * re[i] - re[i + 1] * im[i], re[i + 1] * re[i] + im[i + 1] * im[i]);
    }
    lane_store(&job->out, channel, first, count, (lane_buffer){ y, true, 1 });
}

CPU_DISPATCH static void am_piece(const demod_job *job, int channel, int64_t first, int64_t count)
{
    double re[PIECE], im[PIECE];
    load_parts(re, im, job, channel, job->first + first, count);
    if (dtype_is_double(job->out.dtype)) {
        for (int64_t i = 0; i < count; i++)
            re[i] = hypot(re[i], im[i]);
    } else {
        for (int64_t i = 0; i < count; i++)
            re[i] = sqrt(re[i] * re[i] + im[i] * im[i]);
    }
    lane_store(&job->out, channel, first, count, (lane_buffer){ re, true, 1 });
}

typedef struct demod_work {
    demod_job job;
    void (*piece)(const demod_job *job, int channel, int64_t first, int64_t count);
} demod_work;

static void demod_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const demod_work *work = arguments;
    const int channels = work->job.out.channels;
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item / channels * PIECE;
        work->piece(&work->job, (int)(item % channels), first, least(work->job.count - first, PIECE));
    }
}

static int demodulate(const demod_work *work, kernel_queue *queue)
{
    const int channels = work->job.out.channels;
    CPU_ENQUEUE(queue, demod_task, work, pieces_of(work->job.count, PIECE) * channels,
                lanes_grain(channels, least(work->job.count, PIECE)));
    return 0;
}

static int fm(const demod_job *job, kernel_queue *queue)
{
    return demodulate(&(demod_work){ *job, fm_piece }, queue);
}

static int am(const demod_job *job, kernel_queue *queue)
{
    return demodulate(&(demod_work){ *job, am_piece }, queue);
}

const radio_kernels radio_kernels_cpu = { .shift = shift, .fm = fm, .am = am };
