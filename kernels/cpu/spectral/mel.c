/* Banded matrices on the CPU, a spectrum at a time. */
#include "kernels/spectral/mel.h"
#include "kernels/cpu/vector.h"
#include "kernels/spectral/pooling.h"

#define SUMS 8 /* separate partial sums, so that the loop over a wide band vectorises */

static inline float dot_float(const float *weights, const float *x, int count)
{
    float sums[SUMS] = { 0 }, sum = 0;
    int k = 0;
    for (; k + SUMS <= count; k += SUMS)
        for (int i = 0; i < SUMS; i++)
            sums[i] += weights[k + i] * x[k + i];
    for (int i = 0; k && i < SUMS; i++)
        sum += sums[i];
    for (; k < count; k++)
        sum += weights[k] * x[k];
    return sum;
}

/* The dot product of one band, for any type and exponent. */
KERNEL_INLINE double dot_raised(const mel_map_job *job, const mel_band *band, const void *in, bool doubles)
{
    const void *weights = job->matrix.weights;
    double sum = 0;
    for (int k = band->first, w = band->start; k < band->first + band->count; k++, w++) {
        const double x = doubles ? ((const double *)in)[k] : ((const float *)in)[k];
        const double raised = job->law.exponent == 1     ? x
                              : job->law.exponent == 0.5 ? sqrt(x)
                                                         : pow(x, job->law.exponent);
        sum += raised * (doubles ? ((const double *)weights)[w] : ((const float *)weights)[w]);
    }
    return sum;
}

CPU_DISPATCH static void map_floats(const mel_map_job *job, const float *in, float *restrict out)
{
    const int rows = job->matrix.rows;
    for (int m = 0; m < rows; m++) {
        const mel_band *band = &job->matrix.bands[m];
        out[m] = job->law.exponent == 1
                     ? dot_float((const float *)job->matrix.weights + band->start, in + band->first, band->count)
                     : (float)dot_raised(job, band, in, false);
    }
    if (job->law.gain == 0)
        return;
    const float offset = (float)job->law.offset, least = (float)job->law.least;
    const float gain = (float)job->law.gain, shift = (float)job->law.shift;
    for (int m = 0; m < rows; m++) {
        const float value = out[m] + offset;
        out[m] = gain * decibels_float(value < least ? least : value) + shift;
    }
}

static void map_doubles(const mel_map_job *job, const double *in, double *out)
{
    for (int m = 0; m < job->matrix.rows; m++) {
        const double sum = dot_raised(job, &job->matrix.bands[m], in, true), value = sum + job->law.offset;
        out[m] = job->law.gain == 0 ? sum
                                    : job->law.gain * decibels_double(value < job->law.least ? job->law.least : value) +
                                          job->law.shift;
    }
}

static void map_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const mel_map_job *job = arguments;
    for (int64_t item = begin; item < end; item++) {
        const int64_t from = item * job->matrix.columns, to = item * job->matrix.rows;
        if (job->doubles)
            map_doubles(job, (const double *)job->in + from, (double *)job->out + to);
        else
            map_floats(job, (const float *)job->in + from, (float *)job->out + to);
    }
}

static int map_cpu(const mel_map_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, map_task, job, job->items, cpu_grain(2 * (int64_t)job->matrix.columns));
    return 0;
}

const mel_kernels mel_kernels_cpu = { .map = map_cpu };
