/* Random numbers on the CPU. */
#include "kernels/array/random.h"
#include "kernels/cpu/array/elements.h"

static void draw_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const random_job *job = arguments;
    const int per_block = job->is_double ? 4 : 8;
    while (begin < end) {
        double values[RUN];
        element_run to = { job->out, dtype_floating(job->is_double, false), begin * per_block, 1, 0 };
        for (; to.count < RUN && begin < end; begin++) {
            uint64_t words[4];
            philox(job, begin, words);
            for (int i = 0; i < per_block; i++)
                values[to.count++] = job->is_double ? uniform_double(words, i) : uniform_float(words, i);
        }
        for (int i = 0; job->normal && i + 1 < to.count; i += 2)
            box_muller(&values[i], &values[i + 1]);
        to.count = to.count < job->count - to.first ? to.count : (int)(job->count - to.first);
        store_reals(to, values);
    }
}

static int draw(const random_job *job, int64_t blocks, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, draw_task, job, blocks, cpu_grain(RANDOM_BLOCK));
    return 0;
}

const random_kernels random_kernels_cpu = { .draw = draw };
