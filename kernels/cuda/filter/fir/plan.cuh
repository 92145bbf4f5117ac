/* What the overlap-save kernels and their planner share on the host. */
#ifndef KERNELS_CUDA_FILTER_FIR_PLAN_CUH
#define KERNELS_CUDA_FILTER_FIR_PLAN_CUH

#include "kernels/cuda/filter/fir.cuh"

#include <iterator>
#include <numeric>

constexpr int THREAD_BYTES = 256; /* the points in one thread's registers */
constexpr int RESIDENT = 512;     /* threads on a multiprocessor, at 128 registers each */
constexpr int SECTOR = 32;        /* bytes; the least that is moved to or from the cache */
constexpr int MAX_PASS = 8;       /* the largest radix of a column's passes through shared memory */

template <class Real>
constexpr int RADIX_OF = THREAD_BYTES / sizeof(pair_of<Real>);

constexpr int point_bytes(bool doubles)
{
    return doubles ? sizeof(double2) : sizeof(float2);
}

/* Shared memory for transforms within a block. */
constexpr size_t block_fft_shared(int size, bool doubles, int abreast)
{
    return size_t(size * point_bytes(doubles) + THREAD_BYTES) * abreast;
}

/* Segment s holds the frames from s * hop - overlap on, counted from the job's first output, and gives the output for
 * its last `hop`. */
struct segments {
    int64_t overlap, hop, count;
};

/* Cuts `count` outputs into segments of `window` frames. The input is zero but for `before` frames before the first
 * output and `after` frames from there on. Where zeros are what wraps around, one segment needs less overlap. */
inline segments cut_segments(int64_t window, int64_t n_taps, int64_t count, int64_t before, int64_t after)
{
    const bool wraps = before < n_taps && before + count <= window && after + n_taps - 1 <= window;
    const int64_t overlap = wraps ? before : blocks_for(n_taps - 1, WARP) * WARP, hop = window - overlap;
    return { overlap, hop, hop > 0 ? blocks_for(count, hop) : 0 };
}

/* The frames in a transform of `size` points. */
inline int64_t window_of(int64_t size, gsig_dtype out)
{
    return size * (dtype_is_complex(out) ? 1 : 2);
}

/* One call of the kernels. To `prepare`, the job's input is the taps, and they only write their spectra. */
struct fir_call {
    fir_job job;
    segments cut;
    bool prepare;

    /* The parts of the job's memory. */
    void *roots;   /* W(plan.row)^k for k < plan.row */
    void *spectra; /* plan.size points for each channel of taps */
    void *scratch; /* plan.size points for each slot */
    int *dropped;  /* for each channel, whether a sample was dropped */
};

/* A kernel that convolves `abreast` transforms of `size` points in each block. Costs, here and below, are picoseconds
 * for 8 bytes of a transform, measured on an H100. Only their ratios matter. */
struct block_kernel {
    bool doubles;
    int size, abreast;
    double cost;
    int (*launch)(const fir_call &call, kernel_queue *queue);
};

struct block_kernels {
    const block_kernel *first, *last;

    const block_kernel *begin() const { return first; }
    const block_kernel *end() const { return last; }
};

/* The sectors that are touched for each sector's worth of samples, where `abreast` of `breadth` interleaved channels of
 * type `dtype` are taken at a time. */
inline double sectors_touched(int abreast, int breadth, gsig_dtype dtype)
{
    const int sample = point_bytes(dtype_is_double(dtype)) / 2 * dtype_parts(dtype), piece = abreast * sample;
    const int unit = std::gcd(std::gcd(breadth, abreast) * sample, SECTOR); /* the alignment of a piece */
    return abreast >= breadth ? 1 : std::min(double(piece + SECTOR - unit) / piece, double(breadth) / abreast);
}

/* A block of column transforms takes `width` neighbouring columns from each of `abreast` channels. */
struct column_tile {
    int abreast, width;
    float cost; /* of the forward and inverse kernels together */
};

/* `breadth` channels of type `dtype` lie side by side in memory, in frames that are `stride` apart. The width is 0 if
 * there are no such columns. */
column_tile choose_column_tile(int height, int breadth, int64_t stride, gsig_dtype dtype, const kernel_queue *queue);

/* Transforms of whole columns, of the segments from `first_segment` and channels from `first_channel` on. */
struct column_job {
    kernel_stream in;  /* for the forward direction */
    kernel_signal out; /* for the inverse */
    int64_t first, count;
    segments cut;
    int64_t first_segment, n_segments;
    int first_channel, channels;
    void *rows; /* [n_segments][channels][size] */
    int size, height;
    int *dropped; /* NULL to take every sample as it is */
};

int fir_columns(const column_job &job, bool inverse, kernel_queue *queue);
block_kernels fir_fused_kernels();
block_kernels fir_row_kernels(); /* with no `launch` */

int fir_fused(const fir_call &call, kernel_queue *queue);
int fir_long(const fir_call &call, kernel_queue *queue);

#endif
