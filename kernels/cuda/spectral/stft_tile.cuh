/* How the blocks of stft_mixed.cu share out a job, and the tables that they read. */
#ifndef KERNELS_CUDA_SPECTRAL_STFT_TILE_CUH
#define KERNELS_CUDA_SPECTRAL_STFT_TILE_CUH

#include "kernels/cuda/spectral/mel.cuh"
#include "kernels/cuda/spectral/mixed_fft.cuh"
#include "kernels/spectral/stft.h"

/*
 * A block holds a tile of windows in shared memory. An item is one channel of one row, and window w of the tile belongs
 * to item w % items() of the block. A row that pools more windows than the tile holds for it takes several rounds. For
 * a cross spectrum, the first half of the windows are X's, and the second half are the same windows of Y.
 */
struct stft_tile {
    mixed_plan fft;
    bool folded; /* whether a point is two real samples */
    bool staged; /* whether the first step is stft_stage.cuh's */
    int threads;
    int windows_log2, items_log2;
    int own_log2;     /* windows of each signal */
    int abreast_log2; /* adjacent threads load this many windows, which are of adjacent channels */
    int rounds;
    unsigned all_items;

    /* Shared memory holds the windows, and then in turn the sums for detrending and the powers for mel bands. */
    int pitch;       /* points from one window to the next */
    int spare;       /* where the sums and powers start, in double2 */
    int power_pitch; /* real numbers */

    /* Distances in the input, counted in real numbers. */
    int64_t window_step, channel_step;
    int64_t point_step, second_part; /* from a point's first part to the next point's, and to its own second */
    int64_t middle;                  /* from a window's start to its middle sample */
    int64_t second_signal;           /* from a sample of X to the same sample of Y */
    int firsts, seconds;             /* points of a window that have a first part, and a second; the rest is padding */
    bool adjacent;                   /* whether each point can be loaded whole, and there is no padding */

    /* The job's scratch. */
    divider entries; /* in `unfolding` and `places`: one for each bin, or if `folded` for each pair */
    void *twiddles;
    void *unfolding; /* W(N)^k */
    ushort2 *places; /* of bins k and M - k in a transformed window */

    /* Narrowed on the host, since most GPUs are slow even to convert a double. */
    float edge_gain; /* a power of two */
    mel_curve<float> curve;

    __host__ __device__ int windows() const { return 1 << windows_log2; }
    __host__ __device__ int own_windows() const { return 1 << own_log2; }
    __host__ __device__ int items() const { return 1 << items_log2; }
    __host__ __device__ int abreast() const { return 1 << abreast_log2; }
    __device__ unsigned first_item() const { return blockIdx.x << items_log2; }
    __device__ int block_items() const { return int(min(all_items - first_item(), unsigned(items()))); }
};

#endif
