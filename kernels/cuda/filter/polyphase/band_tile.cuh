/* A warp's tile in the banded product: 32 rows, each a line's worth of frames of some lane and period. Samples come in
 * through it, as they are stored, and outputs go out through it. */
#ifndef KERNELS_CUDA_FILTER_POLYPHASE_BAND_TILE_CUH
#define KERNELS_CUDA_FILTER_POLYPHASE_BAND_TILE_CUH

#include "kernels/cuda/filter/polyphase/polyphase.cuh"
#include "kernels/cuda/tensor.cuh"

constexpr int PIECE_BYTES = 16; /* that a thread reads from a tile at once */

template <class T>
struct band_tile {
    static constexpr int COLUMNS = LINE_FLOATS * sizeof(float) / sizeof(T), PITCH = COLUMNS + PIECE_BYTES / sizeof(T);

    alignas(PIECE_BYTES) T values[WARP * PITCH];
    int64_t starts[WARP];  /* the address of each row's column 0, which may lie outside the signal */
    unsigned wanted[WARP]; /* going out, a bit for each column that is to be stored */

    /* Where a row starts. Reversing the low bits keeps 2, 4 or 8 neighbouring rows in different banks. */
    __device__ static constexpr int row_at(int row) { return ((row & ~5) | (row & 1) << 2 | (row & 4) >> 2) * PITCH; }
};

/* How a signal lies in memory. */
struct tile_layout {
    int stride;  /* bytes from frame to frame */
    int abreast; /* rows that the warp takes at once: 1, 2, 4 or 8, and for doubles at least 2 */
};

/* The address of a frame of a lane, as tile_walk() wants it. */
__device__ inline int64_t address_of(const kernel_signal &s, int lane, int64_t frame)
{
    return reinterpret_cast<int64_t>(s.data) + lane_index(&s, lane, frame) * polyphase_part_size(s.dtype);
}

template <class T>
__device__ inline T *global_at(int64_t address)
{
#ifdef __CUDA_ARCH__
    return static_cast<T *>(__cvta_global_to_generic(address));
#else
    return reinterpret_cast<T *>(address);
#endif
}

/*
 * Calls body(row, column, value, address) for this thread's share of the tile, whose column c stands for column
 * first + c * step of the rows. The rows' starts are read in batches, since a read of shared memory between two
 * asynchronous copies holds up the second.
 */
template <int ABREAST, class T, class Index, class Body>
__device__ __forceinline__ void tile_walk(band_tile<T> &tile, int stride, Index first, int step, Body body)
{
    constexpr int BATCH = ABREAST == 1 ? 16 : WARP / ABREAST;
    const int row = threadIdx.x % ABREAST, column = threadIdx.x % WARP / ABREAST;
    T *own = tile.values + tile.row_at(row) + column;
#pragma unroll
    for (int done = 0; done < WARP; done += BATCH * ABREAST) {
        int64_t starts[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            starts[i] = tile.starts[row + done + i * ABREAST];
#pragma unroll
        for (int c = 0; c < tile.COLUMNS; c += WARP / ABREAST)
#pragma unroll
            for (int i = 0, r = done; i < BATCH; i++, r += ABREAST)
                body(row + r, column + c, own + tile.row_at(r) + c,
                     starts[i] + int64_t(first + (column + c) * step) * Index(stride));
    }
}

template <class T, class Index, class Body>
__device__ __forceinline__ void tile_walk(band_tile<T> &tile, tile_layout layout, Index first, int step, Body body)
{
    if (layout.abreast == 1 && sizeof(T) == 4)
        tile_walk<sizeof(T) / 4>(tile, layout.stride, first, step, body);
    else if (layout.abreast == 2)
        tile_walk<2>(tile, layout.stride, first, step, body);
    else if (layout.abreast == 4)
        tile_walk<4>(tile, layout.stride, first, step, body);
    else
        tile_walk<8>(tile, layout.stride, first, step, body);
}

/* Starts to copy a sample to the tile. An int16 comes in with its neighbour, and tile_widen() picks the right half. */
template <class In, class T>
__device__ __forceinline__ void tile_copy(T *value, int64_t address)
{
    stage_one(value, global_at<const T>(sizeof(In) == 2 ? address & ~int64_t(2) : address));
}

/* Some columns of a row, whose frames are evenly spaced in one part of the padded stream. */
struct frame_run {
    int64_t source; /* the first frame */
    int step, count;
    bool zeros;

    __device__ frame_run(const polyphase_job &job, int64_t frame, int most) : source(polyphase_source(job, frame))
    {
        const kernel_stream &in = job.in;
        step = int(polyphase_source(job, frame + 1) - source);
        zeros = source < in.begin || source >= in.end;
        const int64_t left = zeros || !step ? (frame < in.begin ? in.begin - frame : most)
                             : step > 0     ? (source < 0 ? 0 : in.end) - source
                                            : source + 1 - (source < 0 ? in.begin : 0);
        count = int(min(left, int64_t(most)));
    }
};

/* Each thread fetches its own row, from any frames. */
template <class In, class T>
__device__ __forceinline__ void tile_fetch_rows(band_tile<T> &tile, const polyphase_job &job, int lane, int64_t frame)
{
    T *value = tile.values + tile.row_at(threadIdx.x % WARP);
    const int64_t stride = lane_stride(&job.in.now) * int(sizeof(In));
    int64_t usual = address_of(job.in.now, lane, frame); /* where tile_widen() takes the sample to come from */
#pragma unroll 1
    for (int done = 0; done < tile.COLUMNS;) {
        const frame_run run(job, frame + done, tile.COLUMNS - done);
        const kernel_signal &from = run.source < 0 ? job.in.past : job.in.now;
        const int64_t step = run.step * lane_stride(&from) * int(sizeof(In));
        int64_t address = address_of(from, lane, run.source), source = run.source;
#pragma unroll 2
        for (int i = 0; i < run.count; i++, value++, address += step, usual += stride, source += run.step) {
            if (run.zeros)
                *value = 0;
            else if (sizeof(In) > 2 || (source > 0 && source < job.in.end - 1 && !((address ^ usual) & 2)))
                tile_copy<In>(value, address);
            else
                *value = __uint_as_float(*global_at<const uint16_t>(address) * 0x10001U);
        }
        done += run.count;
    }
}

/*
 * Starts to fetch columns `first` on. Each thread gives its own row's lane, and the frame of its column 0. `inside`
 * says that all the warp's frames are in the block, with one more on each side. The warp works together on those, and
 * on their mirror image.
 */
template <class In, class T>
__device__ __forceinline__ void tile_fetch(band_tile<T> &tile, tile_layout layout, int first, bool inside,
                                           const polyphase_job &job, int lane, int64_t origin)
{
    int step = 1;
    if (!inside) {
        const int64_t frame = origin + first, source = frame < 0 ? -frame : 2 * (job.in.end - 1) - frame;
        const bool alike = origin == warp_read(origin, 0);
        const bool mirrored =
            job.pad == GSIG_PAD_EVEN && !job.in.begin && source >= tile.COLUMNS && source < job.in.end - 1 && alike;
        if (warp_any(!mirrored)) {
            tile_fetch_rows<In>(tile, job, lane, frame);
            return;
        }
        first = int(source - origin);
        step = -1;
    }
    tile_walk(tile, layout, first, step, [](int, int, T *value, int64_t address) { tile_copy<In>(value, address); });
}

/* A thread multiplies rows g + 8 i, and of each the pieces t and t + 4, with g and t as in tensor.cuh. */
template <class Piece, int ROWS, class T>
__device__ __forceinline__ void tile_read(Piece (&pieces)[ROWS][2], const band_tile<T> &tile)
{
    const Piece *own = reinterpret_cast<const Piece *>(tile.values + tile.row_at(threadIdx.x % WARP / TENSOR_PARTS)) +
                       threadIdx.x % TENSOR_PARTS;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int p = 0; p < 2; p++)
            pieces[i][p] = own[tile.row_at(8 * i) * sizeof(T) / PIECE_BYTES + p * TENSOR_PARTS];
}

/* Turns a row's pieces of int16 or int32 into floats, with a full scale of 2^31. */
template <class In>
__device__ __forceinline__ void tile_widen(quad<float> (&pieces)[2], const band_tile<float> &tile, int row, int stride)
{
    constexpr unsigned LOW_HALF = 0x1044, HIGH_HALF = 0x3244;
    const unsigned start = unsigned(tile.starts[row]);
    const unsigned even = start & 2 ? HIGH_HALF : LOW_HALF, odd = (start + stride) & 2 ? HIGH_HALF : LOW_HALF;
    const auto value = [](float word, unsigned half) {
        return float(int32_t(sizeof(In) == 2 ? __byte_perm(__float_as_uint(word), 0, half) : __float_as_uint(word)));
    };
#pragma unroll
    for (quad<float> &q : pieces)
        q = { value(q.x, even), value(q.y, odd), value(q.z, even), value(q.w, odd) };
}

/* Stores the tile as columns `first` on. Each thread gives a bit for each wanted column of its own row. */
template <class T>
__device__ __forceinline__ void tile_store(band_tile<T> &tile, tile_layout layout, unsigned first, unsigned wanted)
{
    tile.wanted[threadIdx.x % WARP] = wanted;
    warp_sync();
    if (warp_any(wanted != ~0U))
        tile_walk(tile, layout, first, 1, [&](int row, int column, const T *value, int64_t address) {
            if (tile.wanted[row] & 1U << column)
                *global_at<T>(address) = *value;
        });
    else
        tile_walk(tile, layout, first, 1,
                  [](int, int, const T *value, int64_t address) { *global_at<T>(address) = *value; });
    warp_sync();
}

#endif
