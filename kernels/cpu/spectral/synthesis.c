/* Weighted overlap-add, a hop at a time. */
#include "kernels/spectral/synthesis.h"
#include "kernels/cpu/vector.h"

/* Defines NAME(job, signal, slot, parts), which makes the hop of output at which piece `slot` starts. That piece may be
 * past the last. */
#define DEFINE_ADD(name, real)                                                                                         \
    KERNEL_INLINE void name(const synthesis_job *job, int64_t signal, int64_t slot, int parts)                         \
    {                                                                                                                  \
        const real *window = job->window, *pieces = job->pieces;                                                       \
        const real gain = (real)job->gain, least = (real)job->least_cover, usual = (real)job->usual_cover;             \
        const int64_t start = slot * job->hop - job->margin, latest = slot < job->count ? slot : job->count - 1;       \
        for (int64_t n = start < 0 ? 0 : start; n < start + job->hop && n < job->length; n++) {                        \
            real sums[2] = { 0, 0 }, cover = 0;                                                                        \
            int64_t i = n - start + (slot - latest) * job->hop;                                                        \
            for (int64_t piece = latest; i < job->size && piece >= 0; i += job->hop, piece--) {                        \
                for (int part = 0; part < parts; part++)                                                               \
                    sums[part] += pieces[((signal * job->count + piece) * job->pitch + i) * parts + part] * window[i]; \
                cover += window[i] * window[i];                                                                        \
            }                                                                                                          \
            for (int part = 0; part < parts; part++)                                                                   \
                ((real *)job->out)[(signal * job->length + n) * parts + part] =                                        \
                    sums[part] * (gain / (cover > least ? cover : usual));                                             \
        }                                                                                                              \
    }

DEFINE_ADD(add_narrow, float)
DEFINE_ADD(add_wide, double)

/* An item is one hop of one signal. */
static void add_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const synthesis_job job = *(const synthesis_job *)arguments;
    const int64_t slots = job.count + synthesis_halo(&job);
    (void)worker;
    for (int64_t item = begin; item < end; item++) {
        if (job.dtype == GSIG_FLOAT32)
            add_narrow(&job, item / slots, item % slots, 1);
        else if (job.dtype == GSIG_FLOAT64)
            add_wide(&job, item / slots, item % slots, 1);
        else if (job.dtype == GSIG_COMPLEX64)
            add_narrow(&job, item / slots, item % slots, 2);
        else
            add_wide(&job, item / slots, item % slots, 2);
    }
}

static int add(const synthesis_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, add_task, job, job->signals * (job->count + synthesis_halo(job)), cpu_grain(job->size));
    return 0;
}

const synthesis_kernels synthesis_kernels_cpu = { .add = add };
