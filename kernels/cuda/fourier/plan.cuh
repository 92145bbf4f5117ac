/* How a tiled transform is done.
 *
 * A block transforms a tile in shared memory: a power of two of lanes, each a complex transform whose radices are
 * chosen at run time. A row that is too long for a tile is an array of two or three axes, and each stage transforms
 * along one. A size with a large prime factor becomes a longer convolution with a chirp, by Bluestein's method. The
 * Hilbert transform is a convolution too. A convolution goes down the stages and back up, and the last stage does both
 * of its transforms in one kernel. */
#ifndef KERNELS_CUDA_FOURIER_PLAN_CUH
#define KERNELS_CUDA_FOURIER_PLAN_CUH

#include "kernels/cuda/spectral/mixed_fft.cuh"
#include "kernels/spectral/tiled_fft.h"

namespace tiled
{

constexpr int MAX_RADIX = 16, MAX_PASSES = 6, MAX_STAGES = 3;

constexpr int PRIME_PAIRS = 5; /* of bins that a thread makes, at a radix above MAX_RADIX */

__host__ __device__ constexpr int prime_entries(int radix)
{
    return radix + 2 * PRIME_PAIRS;
}

/* Threads that a multiprocessor holds, with 64 registers each, or 128 in double. */
__host__ __device__ constexpr int max_threads(size_t point_size)
{
    return point_size == sizeof(float2) ? 1024 : 512;
}

/* A table that multiplies a butterfly's points, and leaves their conjugates. Point r of butterfly i takes entry
 * lane * by_lane + i * by_butterfly + r * by_point. */
struct factors {
    const void *table; /* NULL if there is none */
    unsigned by_lane, by_butterfly, by_point;
};

/* With radices R0, R1, ..., a lane is an array of R0 x R1 x ..., and pass i transforms along axis i, in place. Forward,
 * the points start in their natural order, and bin k0 + R0 k1 + ... ends at [k0][k1]... Backward, the passes run from
 * the last to the first, and take that order to the natural one. */
struct pass {
    int radix, butterflies;
    divider rows;   /* R0, or 1 in the first pass: adjacent threads take adjacent rows, which are in different banks */
    divider stride; /* the product of the later radices */
    int step, back; /* bytes from one point of a butterfly to the next, and its negative; see sweep.cu */
    int group_gap;  /* stride * (radix - 1) */

    /* The twiddles are in the tables as (twiddle_count(radix), variety). Forward, a butterfly's depend on the earlier
     * axes, and backward on the later ones. */
    int twiddles, variety;
    int by_row, by_column, by_group;

    /* For a radix above MAX_RADIX, the tables have prime_entries() of W(radix)^(generator^j), and then as many of
     * generator^j as uint16_t. */
    int roots, generator;
    divider shares; /* threads to such a butterfly */

    /* A pass with no twiddles applies these first. Any other applies them last, and goes on to the first backward
     * pass, which has the same butterflies. */
    tiled::factors factors;
};

struct stage {
    int points, passes;
    int rows;                         /* R0 */
    unsigned padding;                 /* 2^32 over the points in a row, rounded up, if a row is padded; else 0 */
    int pitch;                        /* of those rows, which is odd */
    int inner;                        /* the product of the later stages' points */
    int places;                       /* in the tables, as uint16_t: for each result, where it is in its lane */
    tiled::pass pass[2 * MAX_PASSES]; /* forward, and then backward */

    /* Where point n of the natural order is. */
    __device__ int place(int n) const { return n + __umulhi(n, padding); }
    int span() const { return rows * pitch; }
};

/* How real samples become complex points. */
enum class packing {
    NONE,   /* a point is one sample, real or complex */
    FOLDED, /* a point is two adjacent samples, so the transform has half the size */
    PAIRED, /* adjacent columns share a lane of the first stage, which then keeps only half of its bins */
};

struct plan {
    int stages;
    tiled::stage stage[MAX_STAGES];
    tiled::packing packing;
    int period;          /* points of the transform that is wanted */
    int inputs, outputs; /* the first so many of those are read, and written */
    int points;          /* of the transform that is done */
    bool convolves;

    /* Places in the tables, counted in points. One that is absent is at 0. */
    int64_t chirp;    /* exp(pi i n^2 / period), for each of the `points` */
    int64_t turns;    /* W(size)^n, for a folded transform */
    int64_t spectrum; /* of the convolution's taps, in the order that the first backward pass reads */
    int64_t order;    /* as stage::places, for that order */
    int64_t tables;   /* their end */

    int sweeps() const { return convolves ? 2 * stages - 1 : stages; }
};

/* The plan has no stages if the shape is too large. */
plan plan_for(const tiled_shape &shape, const kernel_queue *queue);

inline size_t point_size(const tiled_shape &shape)
{
    return dtype_is_double(shape.dtype) ? sizeof(double2) : sizeof(float2);
}

/* A block's share of a stage. */
struct tile {
    int lanes_log2;
    divider width; /* threads to a lane */
    int pitch;     /* points from one lane to the next */

    size_t size(size_t point_size) const { return (size_t(pitch) << lanes_log2) * point_size; }
};

/* Reasons for a tile to have more lanes than usual. */
struct tile_demand {
    int64_t adjacent; /* lanes that lie side by side in memory, of which the tile should fill whole sectors */
    bool are_columns; /* those lanes are parts of one row, which no copy can bring closer */
    int halo;         /* lanes that each tile repeats, which should be a small share */
};

tile tile_for(const stage &stage, const tile_demand &demand, size_t point_size, const kernel_queue *queue);

/* Fills in all of the tables, but leaves the taps where their spectrum goes. */
int fill_tables(const tiled_shape &shape, const plan &plan, void *tables, kernel_queue *queue);

} // namespace tiled

#endif
