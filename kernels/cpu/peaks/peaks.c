/* Peak finding on the CPU: runs the item functions of kernels/peaks/peaks.h. */
#include "kernels/peaks/peaks.h"
#include "kernels/cpu/vector.h"

/* Defines `name`, which shares the items among the workers. Denormal samples can be peaks too. */
#define ITEMS(name, job_type, item)                                                                                    \
    static void name##_task(const void *arguments, int64_t begin, int64_t end, int worker)                             \
    {                                                                                                                  \
        (void)worker;                                                                                                  \
        const job_type job = *(const job_type *)arguments;                                                             \
        flush_denormals(false);                                                                                        \
        for (int64_t i = begin; i < end; i++)                                                                          \
            item(&job, i);                                                                                             \
        flush_denormals(true);                                                                                         \
    }                                                                                                                  \
    static int name(const job_type *job, int64_t count, kernel_queue *queue)                                           \
    {                                                                                                                  \
        CPU_ENQUEUE(queue, name##_task, job, count, cpu_grain(4));                                                     \
        return 0;                                                                                                      \
    }

ITEMS(level, level_job, level_item)
ITEMS(extrema, extremum_job, extremum_item)
ITEMS(maxima, maximum_job, maximum_item)
ITEMS(plateaus, plateau_job, plateau_item)
ITEMS(prominences, prominence_job, prominence_item)
ITEMS(widths, width_job, width_item)
ITEMS(tally, marks_job, tally_item)
ITEMS(list, marks_job, list_item)

const peaks_kernels peaks_kernels_cpu = { level, extrema, maxima, plateaus, prominences, widths,
                                          tally, list,    NULL,   NULL,     NULL };
