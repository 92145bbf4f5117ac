/* Kalman filters on the CPU. An item is one filter. */
#include "kernels/filter/kalman.h"
#include "kernels/cpu/array/elements.h"

CPU_DISPATCH static void run_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const kalman_job *job = arguments;
    double *work = (double *)job->work + (int64_t)worker * KALMAN_WORK(job->n, job->m);
    for (int64_t filter = begin; filter < end; filter++)
        kalman_run(job, (kalman_sizes){ job->n, job->m, job->is_double }, filter, work);
}

static int run(const kalman_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, run_task, job, job->filters, cpu_grain(job->steps * KALMAN_WORK(job->n, job->m)));
    return 0;
}

const kalman_kernels kalman_kernels_cpu = { .run = run };
