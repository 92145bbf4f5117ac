/* Stencil filters: bilateral, Sobel, convolution and denoising. Each thread reads its windows through the L1 cache. */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/image/stencil.h"

namespace
{

/* The TILE_ROWS outputs of a thread share their loads. */
template <class Sample>
__global__ void bilateral_kernel(const __grid_constant__ bilateral_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const auto shape = job.planes[s.plane];
    float own[TILE_ROWS], pulls[TILE_ROWS] = {}, weights[TILE_ROWS] = {};
#pragma unroll
    for (int i = 0; i < TILE_ROWS; i++)
        own[i] = float(s.in(s.beside(0), s.begin + i));
    for (int j = -shape.radius_y; j < TILE_ROWS + shape.radius_y; j++) {
        float heights[TILE_ROWS];
#pragma unroll
        for (int i = 0; i < TILE_ROWS; i++)
            heights[i] = abs(j - i) <= shape.radius_y ? shape.down * float((j - i) * (j - i)) : INFINITY;
        for (int dx = -shape.radius_x; dx <= shape.radius_x; dx++) {
            const float value = float(s.in(s.beside(dx), s.begin + j)), square = float(dx * dx);
#pragma unroll
            for (int i = 0; i < TILE_ROWS; i++) {
                const float difference = value - own[i];
                const float weight =
                    exp2f(-fma(job.range * difference, difference, fma(shape.across, square, heights[i])));
                pulls[i] = fma(weight, difference, pulls[i]);
                weights[i] = __fadd_rn(weights[i], weight);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < TILE_ROWS; i++)
        if (s.begin + i < s.end)
            s.out.put(s.column, s.begin + i, own[i] + pulls[i] / weights[i]);
}

template <class Sample>
__global__ void sobel_kernel(const __grid_constant__ sobel_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const int left = s.beside(-1), right = s.beside(1);
    const auto slope = [&](int y) { return s.in(right, y) - s.in(left, y); };
    const auto smooth = [&](int y) { return s.in(left, y) + 2 * s.in(s.column, y) + s.in(right, y); };
    for (int y = s.begin; y < s.end; y++) {
        if (s.plane || s.channel == IMAGE_ALPHA) {
            s.out.put(s.column, y, s.plane ? depth_middle(job.pass.depth) : s.in(s.column, y));
        } else {
            const float across = float(slope(y - 1) + 2 * slope(y) + slope(y + 1));
            const float down = float(smooth(y + 1) - smooth(y - 1));
            s.out.put(s.column, y, job.gain * sqrtf(fma(across, across, down * down)));
        }
    }
}

template <class Sample>
__global__ void convolve_kernel(const __grid_constant__ convolve_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const int middle = depth_middle(job.pass.depth);
    float sums[TILE_ROWS] = {};
    for (int k = 0; k < job.columns; k++) {
        const int column = s.beside(job.columns / 2 - k), lowest = s.begin + job.rows / 2;
        float window[TILE_ROWS]; /* slides up the column */
#pragma unroll
        for (int i = 0; i < TILE_ROWS - 1; i++)
            window[i] = float(s.in(column, lowest + i + 1) - middle);
#pragma unroll 4
        for (int j = 0; j < job.rows; j++) {
#pragma unroll
            for (int i = TILE_ROWS - 1; i > 0; i--)
                window[i] = window[i - 1];
            window[0] = float(s.in(column, lowest - j) - middle);
#pragma unroll
            for (int i = 0; i < TILE_ROWS; i++)
                sums[i] = fma(job.weights[j * job.columns + k], window[i], sums[i]);
        }
    }
#pragma unroll
    for (int i = 0, y = s.begin; i < TILE_ROWS; i++, y++)
        if (y < s.end)
            s.out.put(s.column, y,
                      s.channel == IMAGE_ALPHA ? float(s.in(s.column, y)) : sums[i] + job.offsets[s.plane]);
}

template <class Sample>
__global__ void denoise_kernel(const __grid_constant__ denoise_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const float *before = job.before[s.plane];
    const int64_t pitch = plane_samples(&s.in.plane);
    float changes[TILE_ROWS + 2][3] = {};
    if (before) {
#pragma unroll
        for (int k = 0; k < 3 * (TILE_ROWS + 2); k++) {
            const int y = clamp_index(s.begin - 1 + k / 3, s.in.plane.height), column = s.beside(k % 3 - 1);
            changes[k / 3][k % 3] = before[y * pitch + column] - float(s.in.inside(column, y));
        }
    }
#pragma unroll
    for (int i = 0, y = s.begin; i < TILE_ROWS; i++, y++) {
        float motion = 0;
#pragma unroll
        for (int k = 0; k < 9; k++)
            motion = fma(changes[i + k / 3][k % 3], changes[i + k / 3][k % 3], motion);
        motion *= job.scale;
        if (y < s.end) {
            const float kept = job.strength * exp2f(-motion * motion);
            const float value = fma(kept, changes[i + 1][1], float(s.in.inside(s.column, y)));
            job.after[s.plane][y * pitch + s.column] = value;
            s.out.put(s.column, y, value);
        }
    }
}

int bilateral(const bilateral_job *job, kernel_queue *queue)
{
    return launch_tiles(bilateral_kernel<uint8_t>, bilateral_kernel<uint16_t>, *job, queue);
}

int sobel(const sobel_job *job, kernel_queue *queue)
{
    return launch_tiles(sobel_kernel<uint8_t>, sobel_kernel<uint16_t>, *job, queue);
}

int convolve(const convolve_job *job, kernel_queue *queue)
{
    return launch_tiles(convolve_kernel<uint8_t>, convolve_kernel<uint16_t>, *job, queue);
}

int denoise(const denoise_job *job, kernel_queue *queue)
{
    return launch_tiles(denoise_kernel<uint8_t>, denoise_kernel<uint16_t>, *job, queue);
}

} // namespace

const stencil_kernels stencil_kernels_cuda = { median_cuda, bilateral, sobel, convolve, denoise };
