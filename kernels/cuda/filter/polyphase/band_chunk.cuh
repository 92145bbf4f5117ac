/* The arithmetic of the banded product: a warp's chunk of 32 rows, times a patch of weights for GROUP outputs.
 *
 * Floats are multiplied as pairs of halves, in three products. Each row of a chunk is scaled to the halves' range by
 * itself, and the products are added to the sums outside the tensor cores, which round badly. */
#ifndef KERNELS_CUDA_FILTER_POLYPHASE_BAND_CHUNK_CUH
#define KERNELS_CUDA_FILTER_POLYPHASE_BAND_CHUNK_CUH

#include "kernels/cuda/filter/polyphase/band_tile.cuh"

constexpr int GROUP = 16;
constexpr int OWN_ROWS = 4, OWN_OUTPUTS = 4; /* a thread's sums in a group: rows g + 8 i, and outputs 4 t + j */
constexpr int HALF_RANGE = 14;               /* the exponent that the largest value is scaled to */

/* A thread's sums in a group, as [pair of rows][pair of outputs] of tensor_add()'s. */
template <class T>
using group_sums = T[2][2][4];

/* The weights of one output for the columns of a piece of the tile. */
template <class T>
using weight_piece = std::conditional_t<sizeof(T) == 4, split_quad, double2>;

/* A patch is [pair of outputs][piece][WARP] of those. */
constexpr int PATCH_PIECES = 4 * WARP;

/* A thread's part of a patch. */
template <class T>
struct patch_part {
    weight_piece<T> pieces[2][2];

    __device__ void read(const weight_piece<T> *patch)
    {
#pragma unroll
        for (int i = 0; i < 4; i++)
            pieces[i / 2][i % 2] = patch[i * WARP + threadIdx.x % WARP];
    }
};

/* A thread's part of a chunk. read() takes it from the tile, prepare() follows once the tile is being filled again, and
 * multiply() calls `done` as soon as it has no more use for the weights. Floats stand for int32 too. */
template <class In>
struct chunk_part {
    quad<float> pieces[OWN_ROWS][2];
    split_quad halves[OWN_ROWS][2];
    float unscale[OWN_ROWS];

    __device__ void read(const band_tile<float> &tile, tile_layout layout, gsig_dtype dtype)
    {
        tile_read(pieces, tile);
        if (sizeof(In) == 2 || dtype == GSIG_INT32)
#pragma unroll
            for (int i = 0; i < OWN_ROWS; i++)
                tile_widen<In>(pieces[i], tile, threadIdx.x % WARP / TENSOR_PARTS + 8 * i, layout.stride);
    }

    /* The bits of a power of two. Divided by it, the row's largest value has an exponent of at most HALF_RANGE. */
    __device__ unsigned row_unit(int i) const
    {
        constexpr unsigned MANTISSA_BITS = 23, RANGE = HALF_RANGE << MANTISSA_BITS;
        if (sizeof(In) == 2)
            return __float_as_uint(0x1p31F) - RANGE;
        const auto largest = [](const quad<float> &q) {
            return fmaxf(fmaxf(fabsf(q.x), fabsf(q.y)), fmaxf(fabsf(q.z), fabsf(q.w)));
        };
        float most = fmaxf(largest(pieces[i][0]), largest(pieces[i][1]));
        most = fmaxf(most, __uint_as_float(RANGE + (1 << MANTISSA_BITS)));
#pragma unroll
        for (int mask = 1; mask < TENSOR_PARTS; mask *= 2)
            most = fmaxf(most, warp_partner(most, mask));
        return (__float_as_uint(most) >> MANTISSA_BITS << MANTISSA_BITS) - RANGE;
    }

    /* `gain` is a power of two that all the products are to be multiplied by. */
    __device__ void prepare(float gain)
    {
#pragma unroll
        for (int i = 0; i < OWN_ROWS; i++) {
            const unsigned unit = row_unit(i);
            const float scale = __uint_as_float(2 * __float_as_uint(1.0F) - unit);
            unscale[i] = __uint_as_float(unit) * gain;
#pragma unroll
            for (int p = 0; p < 2; p++) {
                const quad<float> &q = pieces[i][p];
                halves[i][p] = halves_split(q.x * scale, q.y * scale, q.z * scale, q.w * scale);
            }
        }
    }

    template <class Done>
    __device__ void multiply(group_sums<float> &sums, const patch_part<float> &w, Done done) const
    {
        float products[4][4] = {};
        const auto add = [&](uint2 split_quad::*sample, uint2 split_quad::*weight) {
#pragma unroll
            for (int p = 0; p < 2; p++)
#pragma unroll
                for (int i = 0; i < 4; i++)
                    tensor_add(products[i], halves[i & 2][p].*sample, halves[i | 1][p].*sample,
                               w.pieces[i % 2][p].*weight);
        };
        add(&split_quad::low, &split_quad::high);
        add(&split_quad::high, &split_quad::low);
        add(&split_quad::high, &split_quad::high);
        done();
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int j = 0; j < 4; j++)
                sums[i / 2][i % 2][j] = fmaf(products[i][j], unscale[(i & 2) + j / 2], sums[i / 2][i % 2][j]);
    }
};

template <>
struct chunk_part<double> {
    double2 pieces[OWN_ROWS][2];

    __device__ void read(const band_tile<double> &tile, tile_layout, gsig_dtype) { tile_read(pieces, tile); }
    __device__ void prepare(float) {}

    template <class Done>
    __device__ void multiply(group_sums<double> &sums, const patch_part<double> &w, Done done) const
    {
#pragma unroll
        for (int p = 0; p < 2; p++) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                tensor_add(sums[i / 2][i % 2], pieces[i & 2][p].x, pieces[i | 1][p].x, w.pieces[i % 2][p].x);
#pragma unroll
            for (int i = 0; i < 4; i++)
                tensor_add(sums[i / 2][i % 2], pieces[i & 2][p].y, pieces[i | 1][p].y, w.pieces[i % 2][p].y);
        }
        done();
    }
};

/* Puts a group's sums into the tile, from `column` on. Returns whether any may be NaN. */
template <class T>
__device__ __forceinline__ bool put_group(band_tile<T> &tile, int column, const group_sums<T> &sums)
{
    T *own = tile.values + tile.row_at(threadIdx.x % WARP / TENSOR_PARTS) + threadIdx.x % TENSOR_PARTS * OWN_OUTPUTS;
    T total = 0; /* a row's outputs in a group all read the same frames */
#pragma unroll
    for (int i = 0; i < OWN_ROWS; i++) {
        const T *left = sums[i / 2][0] + i % 2 * 2, *right = sums[i / 2][1] + i % 2 * 2;
        *reinterpret_cast<quad<T> *>(own + tile.row_at(8 * i) + column) = { left[0], left[1], right[0], right[1] };
        total += left[0];
    }
    return !isfinite(total);
}

#endif
