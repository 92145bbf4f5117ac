#include "kernels/copy.h"
#include "kernels/cpu/vector.h"

KERNEL_INLINE void copy_run(char *to, const char *from, int64_t count, int64_t to_stride, int64_t from_stride, int unit)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride * unit, from + i * from_stride * unit, (size_t)unit);
}

static void copy_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const copy_job *job = arguments;
    const int last = job->ndim - 1;
    const int64_t to_stride = job->to_strides[last], from_stride = job->from_strides[last];

    for (int64_t count; begin < end; begin += count) {
        int64_t to_at, from_at;
        copy_locate(job, begin, &to_at, &from_at);
        char *to = (char *)job->to + to_at * job->unit;
        const char *from = (const char *)job->from + from_at * job->unit;
        count = job->shape[last] - begin % job->shape[last];
        count = count < end - begin ? count : end - begin;

        if (to_stride == 1 && from_stride == 1)
            memcpy(to, from, (size_t)(count * job->unit));
        else if (job->unit == 2)
            copy_run(to, from, count, to_stride, from_stride, 2);
        else if (job->unit == 4)
            copy_run(to, from, count, to_stride, from_stride, 4);
        else
            copy_run(to, from, count, to_stride, from_stride, 8);
    }
}

static int copy_strided(const copy_job *job, int64_t count, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, copy_task, job, count, 4 * cpu_grain(1));
    return 0;
}

const copy_kernels copy_kernels_cpu = { .strided = copy_strided };
