/* The steps of the Hilbert transform on the CPU. In both, an item is a row. */
#include "kernels/spectral/analytic.h"
#include "kernels/cpu/lanes.h"
#include "kernels/cpu/load_real.h"

#include <math.h>

#define STRETCH 256 /* bins over which an angle is advanced by rotation */

KERNEL_INLINE void set_bin(void *row, bool wide, int64_t bin, double re, double im)
{
    if (wide)
        memcpy((double *)row + 2 * bin, (double[]){ re, im }, 2 * sizeof(double));
    else
        memcpy((float *)row + 2 * bin, (float[]){ (float)re, (float)im }, 2 * sizeof(float));
}

KERNEL_INLINE void turn_row(void *row, bool wide, int64_t bins)
{
    const double step = M_PI / (double)bins, step_sin = sin(step), step_cos = cos(step);
    set_bin(row, wide, 0, 0, 0);
    for (int64_t first = 1; first <= bins / 2; first += STRETCH) {
        double s = sin(step * (double)first) / (double)bins, c = cos(step * (double)first) / (double)bins;
        for (int64_t k = first; k < least(first + STRETCH, bins / 2 + 1); k++) {
            const double a_re = part_at(row, wide, 2 * k), a_im = part_at(row, wide, 2 * k + 1);
            const double b_re = part_at(row, wide, 2 * (bins - k)), b_im = part_at(row, wide, 2 * (bins - k) + 1);
            set_bin(row, wide, k, c * b_re - s * a_im, s * a_re - c * b_im);
            set_bin(row, wide, bins - k, -c * a_re - s * b_im, s * b_re + c * a_im);
            const double next = s * step_cos + c * step_sin;
            c = c * step_cos - s * step_sin;
            s = next;
        }
    }
}

static void quadrature_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const quadrature_job *job = arguments;
    for (int64_t row = begin; row < end; row++) {
        if (job->wide)
            turn_row((double *)job->spectra + 2 * row * job->pitch, true, job->bins);
        else
            turn_row((float *)job->spectra + 2 * row * job->pitch, false, job->bins);
    }
}

KERNEL_INLINE void join_row(const join_job *job, bool wide, int64_t row)
{
    for (int64_t i = 0, at = row * job->length; i < job->length; i++, at++)
        set_bin(job->out, wide, at, part_at(job->real, wide, at), part_at(job->imag, wide, row * job->imag_pitch + i));
}

static void join_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const join_job job = *(const join_job *)arguments;
    for (int64_t row = begin; row < end; row++) {
        if (job.wide)
            join_row(&job, true, row);
        else
            join_row(&job, false, row);
    }
}

static int quadrature(const quadrature_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, quadrature_task, job, job->rows, cpu_grain(job->bins));
    return 0;
}

static int join(const join_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, join_task, job, job->rows, cpu_grain(job->length));
    return 0;
}

const analytic_kernels analytic_kernels_cpu = { .quadrature = quadrature, .join = join };
