/*
 * Strided copies. Where the two arrays run along different axes, square tiles are transposed in shared memory, so that
 * both are still accessed in whole lines.
 */
#include "kernels/array/copy.h"
#include "kernels/cuda/launch.cuh"

namespace
{

constexpr int TILE = 32, TILE_ROWS = EACH_THREADS / TILE;
constexpr int PER_THREAD = 4; /* loads in flight */

template <class T>
__global__ void copy_kernel(const __grid_constant__ copy_job job, int64_t count)
{
    const int64_t first = int64_t(blockIdx.x) * EACH_THREADS * PER_THREAD + threadIdx.x;
    int64_t to[PER_THREAD], from;
    T values[PER_THREAD];
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++) {
        if (first + k * EACH_THREADS < count) {
            copy_locate(&job, first + k * EACH_THREADS, &to[k], &from);
            values[k] = static_cast<const T *>(job.from)[from];
        }
    }
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++)
        if (first + k * EACH_THREADS < count)
            static_cast<T *>(job.to)[to[k]] = values[k];
}

/* `tiles` is the job with a tile for an element. The source runs along axis `p`, and the target along the last. */
template <class T>
__global__ void turn_kernel(const __grid_constant__ copy_job tiles, int p, int64_t p_length, int64_t q_length)
{
    __shared__ T tile[TILE][TILE + 1];
    const int q = tiles.ndim - 1, x = threadIdx.x % TILE;
    unsigned outer = blockIdx.x;
    for (int d = q; d > p; d--)
        outer /= unsigned(tiles.shape[d]);
    const int64_t p_left = p_length - int64_t(outer % unsigned(tiles.shape[p])) * TILE;
    const int64_t q_left = q_length - int64_t(blockIdx.x % unsigned(tiles.shape[q])) * TILE;
    int64_t to, from;
    copy_locate(&tiles, blockIdx.x, &to, &from);

    from += x * (tiles.from_strides[p] / TILE);
    to += x * (tiles.to_strides[q] / TILE);
#pragma unroll
    for (int k = 0, y = threadIdx.x / TILE; k < TILE / TILE_ROWS; k++, y += TILE_ROWS)
        if (x < p_left && y < q_left)
            tile[y][x] = static_cast<const T *>(tiles.from)[from + y * (tiles.from_strides[q] / TILE)];
    __syncthreads();
#pragma unroll
    for (int k = 0, y = threadIdx.x / TILE; k < TILE / TILE_ROWS; k++, y += TILE_ROWS)
        if (x < q_left && y < p_left)
            static_cast<T *>(tiles.to)[to + y * (tiles.to_strides[p] / TILE)] = tile[x][y];
}

template <class T>
int copy_as(const copy_job &job, int64_t count, kernel_queue *queue)
{
    const int q = job.ndim - 1;
    int p = q;
    for (int d = 0; d < q; d++)
        p = job.from_strides[d] && llabs(job.from_strides[d]) < llabs(job.from_strides[p]) ? d : p;
    if (job.indices || p == q || std::min(job.shape[p], job.shape[q]) < TILE / 4)
        return launch(copy_kernel<T>, blocks_for(count, EACH_THREADS * PER_THREAD), EACH_THREADS, 0, queue, job, count);

    copy_job tiles = job;
    for (const int d : { p, q }) {
        tiles.shape[d] = blocks_for(job.shape[d], TILE);
        tiles.to_strides[d] *= TILE;
        tiles.from_strides[d] *= TILE;
        count = count / job.shape[d] * tiles.shape[d];
    }
    return launch(turn_kernel<T>, count, EACH_THREADS, 0, queue, tiles, p, job.shape[p], job.shape[q]);
}

int strided(const copy_job *job, int64_t count, kernel_queue *queue)
{
    const auto run = job->unit == 1   ? copy_as<uint8_t>
                     : job->unit == 2 ? copy_as<uint16_t>
                     : job->unit == 4 ? copy_as<uint32_t>
                     : job->unit == 8 ? copy_as<uint64_t>
                                      : copy_as<uint4>;
    return run(*job, count, queue);
}

} // namespace

const copy_kernels copy_kernels_cuda = { strided };
