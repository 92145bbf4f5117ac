/* Sums of phasors and sinusoid fits on the CPU. */
#include "kernels/spectral/phasors.h"
#include "kernels/cpu/array/elements.h"

/* An item is one part at one frequency. */
static void sum_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const phasor_job *job = arguments;
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item % job->parts * job->span;
        double sums[PHASOR_SUMS] = { 0 };
        for (int64_t i = first; i < first + job->span && i < job->count; i++) {
            const double phase = job->times[i] * job->frequencies[item / job->parts];
            const double angle = M_PI * (phase - 2 * rint(phase / 2));
            phasor_add(job, job->weights, i, cos(angle), sin(angle), sums);
        }
        for (int k = 0; k < (job->weights ? PHASOR_SUMS : 2); k++)
            job->sums[k * job->n_frequencies * job->parts + item] = sums[k];
    }
}

static void fit_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    for (int64_t f = begin; f < end; f++)
        sinusoid_fit(arguments, f);
}

static int sum(const phasor_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, sum_task, job, job->n_frequencies * job->parts, cpu_grain(16 * job->span));
    return 0;
}

static int fit(const sinusoid_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, fit_task, job, job->n_frequencies, cpu_grain(64));
    return 0;
}

const phasor_kernels phasor_kernels_cpu = { .sum = sum, .fit = fit };
