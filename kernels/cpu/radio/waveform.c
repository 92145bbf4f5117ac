/* Waveforms on the CPU. */
#include "kernels/radio/waveform.h"
#include "kernels/cpu/vector.h"

CPU_DISPATCH static void draw_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const wave_job *job = arguments;
    for (int64_t i = begin; i < end; i++) {
        const double t = job->is_double ? ((const double *)job->times)[i] : ((const float *)job->times)[i];
        double parts[WAVE_PARTS] = { 0 };
        wave_at(job, job->kind, i, t, parts);
        for (int part = 0; part < WAVE_PARTS; part++) {
            if (job->parts[part] && job->is_double)
                ((double *)job->parts[part])[i * job->stride] = parts[part];
            else if (job->parts[part])
                ((float *)job->parts[part])[i * job->stride] = (float)parts[part];
        }
    }
}

static int draw(const wave_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, draw_task, job, job->count, cpu_grain(8));
    return 0;
}

const waveform_kernels waveform_kernels_cpu = { .draw = draw };
