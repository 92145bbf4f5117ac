/* Strided copies on the CPU. */
#include "kernels/array/copy.h"
#include "kernels/cpu/vector.h"

/* Elements along the last axis. */
typedef struct copy_run {
    char *to;
    const char *from;
    int64_t count, to_stride, from_stride;
    const int64_t *indices;
} copy_run;

KERNEL_INLINE void copy_units(copy_run r, int unit)
{
    for (int64_t i = 0; r.indices && i < r.count; i++)
        memcpy(r.to + i * r.to_stride * unit, r.from + (r.indices[i] - r.indices[0]) * r.from_stride * unit,
               (size_t)unit);
    for (int64_t i = 0; !r.indices && i < r.count; i++)
        memcpy(r.to + i * r.to_stride * unit, r.from + i * r.from_stride * unit, (size_t)unit);
}

static void copy_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const copy_job *job = arguments;
    const int last = job->ndim - 1;
    copy_run r = { .to_stride = job->to_strides[last], .from_stride = job->from_strides[last] };

    for (; begin < end; begin += r.count) {
        int64_t to, from;
        const int64_t first = begin % job->shape[last], left = job->shape[last] - first;
        copy_locate(job, begin, &to, &from);
        r.to = (char *)job->to + to * job->unit;
        r.from = (const char *)job->from + from * job->unit;
        r.count = left < end - begin ? left : end - begin;
        r.indices = job->indices && job->axis == last ? job->indices + first : NULL;

        if (r.to_stride == 1 && r.from_stride == 1 && !r.indices)
            memcpy(r.to, r.from, (size_t)(r.count * job->unit));
        else if (job->unit == 1)
            copy_units(r, 1);
        else if (job->unit == 2)
            copy_units(r, 2);
        else if (job->unit == 4)
            copy_units(r, 4);
        else if (job->unit == 8)
            copy_units(r, 8);
        else
            copy_units(r, 16);
    }
}

static int copy_strided(const copy_job *job, int64_t count, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, copy_task, job, count, 4 * cpu_grain(1));
    return 0;
}

const copy_kernels copy_kernels_cpu = { .strided = copy_strided };
