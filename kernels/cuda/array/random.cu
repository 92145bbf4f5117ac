/* Uniform and normal random numbers from Philox. A thread draws one counter's block of values at a time. */
#include "kernels/array/random.h"
#include "kernels/cuda/launch.cuh"

namespace
{

template <class T>
__global__ void draw_kernel(const random_job job, int64_t blocks)
{
    constexpr int N = RANDOM_BLOCK / sizeof(T);
    struct alignas(16) block {
        T values[N];
    };
    FOR_EACH (b, blocks) {
        uint64_t words[4];
        block drawn;
        philox(&job, b, words);
#pragma unroll
        for (int i = 0; i < N; i++) {
            drawn.values[i] = sizeof(T) == 8 ? T(uniform_double(words, i % 4)) : T(uniform_float(words, i));
            if (job.normal && i % 2)
                box_muller(&drawn.values[i & ~1], &drawn.values[i]);
        }
        if ((b + 1) * N <= job.count) {
            static_cast<block *>(job.out)[b] = drawn;
            continue;
        }
#pragma unroll
        for (int i = 0; i < N; i++)
            if (b * N + i < job.count)
                static_cast<T *>(job.out)[b * N + i] = drawn.values[i];
    }
}

int draw(const random_job *job, int64_t blocks, kernel_queue *queue)
{
    return launch_each(job->is_double ? draw_kernel<double> : draw_kernel<float>, blocks, queue, *job, blocks);
}

} // namespace

const random_kernels random_kernels_cuda = { draw };
