/* Pictures on CUDA. One launch covers every plane, in tiles; a thread has one column of samples in its tile. */
#ifndef KERNELS_CUDA_IMAGE_PLANES_CUH
#define KERNELS_CUDA_IMAGE_PLANES_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/image/image.h"

/* The usual tile. */
constexpr int TILE_COLUMNS = 128, TILE_ROWS = 4;

struct tile_place {
    int plane, column, row; /* the tile's first, in the output */
};

struct tile_grid {
    int rows, blocks;
    struct {
        int first, across, columns;
    } planes[IMAGE_PLANES];

    /* `columns(plane)` is how many samples wide that plane's tiles are. */
    template <class Columns>
    tile_grid(const image_pass &pass, int tile_rows, Columns columns) : rows(tile_rows), blocks(0), planes()
    {
        for (int i = 0; i < IMAGE_PLANES; i++) {
            planes[i].first = blocks;
            if (i >= pass.count)
                continue;
            const plane_pass &p = pass.planes[i];
            planes[i].columns = columns(i);
            planes[i].across = int(blocks_for(plane_samples(&p.out), planes[i].columns));
            blocks += planes[i].across * int(blocks_for(p.end - p.begin, rows));
        }
    }

    __device__ tile_place place(const image_pass &pass) const
    {
        const int block = blockIdx.x, plane = (block >= planes[1].first) + (block >= planes[2].first);
        const unsigned index = block - planes[plane].first, across = planes[plane].across;
        return { plane, int(index % across) * planes[plane].columns,
                 pass.planes[plane].begin + int(index / across) * rows };
    }
};

/* Launches a kernel's 8-bit or 16-bit instance, as the job's depth needs. The job must start with its image_pass. */
template <class Job>
int launch_tiles(void (*bytes)(Job, tile_grid), void (*words)(Job, tile_grid), const Job &job, kernel_queue *queue,
                 int rows = TILE_ROWS)
{
    const image_pass &pass = reinterpret_cast<const image_pass &>(job);
    const tile_grid grid(pass, rows, [](int) { return TILE_COLUMNS; });
    return launch(pass.depth.bytes == 1 ? bytes : words, grid.blocks, TILE_COLUMNS, 0, queue, job, grid);
}

template <class Sample>
struct plane_view {
    const kernel_plane plane;
    const int shift, peak;

    __device__ plane_view(const kernel_plane &p, const kernel_depth &depth)
        : plane(p), shift(sizeof(Sample) == 1 ? 0 : depth.shift), peak(sizeof(Sample) == 1 ? UINT8_MAX : depth.peak)
    {
    }

    __device__ int column(int x, int channel) const { return clamp_index(x, plane.width) * plane.channels + channel; }
    __device__ int operator()(int column, int y) const { return inside(column, clamp_index(y, plane.height)); }

    /*
     * `y` must be a valid row. Hiding the terms from the compiler keeps an address to one multiply-add, not four steps.
     */
    __device__ Sample &at(int column, int y) const
    {
        uint8_t *top = plane.data + column * sizeof(Sample);
        int stride = plane.stride;
        asm("" : "+l"(top));
        asm("" : "+r"(y), "+r"(stride));
        __builtin_assume(__isGlobal(top));
        return *reinterpret_cast<Sample *>(top + int64_t(y) * stride);
    }
    __device__ int inside(int column, int y) const { return at(column, y) >> shift; }
    __device__ void put(int column, int y, int level) const { at(column, y) = Sample(level << shift); }
    __device__ void put(int column, int y, float value) const
    {
        uint32_t level;
        if constexpr (sizeof(Sample) == 1)
            asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(level) : "f"(value));
        else
            level = min(__float2uint_rn(value), unsigned(peak));
        put(column, y, int(level));
    }
};

/* A thread's column, which is `channel` of pixel `x`, and its rows. */
template <class Sample>
struct strip {
    const int plane;
    const plane_view<Sample> in, out;
    const int column, x, channel, begin, end;

    __device__ strip(const image_pass &pass, const tile_grid &grid, tile_place at)
        : plane(at.plane), in(pass.planes[plane].in, pass.depth), out(pass.planes[plane].out, pass.depth),
          column(at.column + threadIdx.x), x(pixel_of(column, out.plane.channels)),
          channel(column - x * out.plane.channels), begin(at.row),
          end(x < out.plane.width ? min(at.row + grid.rows, pass.planes[plane].end) : 0)
    {
    }
    __device__ strip(const image_pass &pass, const tile_grid &grid) : strip(pass, grid, grid.place(pass)) {}

    __device__ static int pixel_of(unsigned column, int channels)
    {
        return channels == 3 ? column / 3 : column >> (channels / 2);
    }

    /*
     * Calls body(i) for each of the thread's rows; a tile has ROWS. A whole tile, the usual case, has no bounds checks.
     */
    template <int ROWS, class Body>
    __device__ __forceinline__ void for_rows(Body body) const
    {
        if (end - begin == ROWS) {
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                body(i);
        } else {
#pragma unroll
            for (int i = 0; i < ROWS - 1; i++)
                if (i < end - begin)
                    body(i);
        }
    }

    /* The input's column `dx` pixels on. */
    __device__ int beside(int dx) const
    {
        return in.column(x + dx, channel);
    }
};

#endif
