/* Power spectra of overlapping windows: load, convert, detrend, window, transform, square, then scale or pool. */
#ifndef KERNELS_STFT_H
#define KERNELS_STFT_H

#include "kernels/pooling.h"

typedef struct stft_shape {
    gsig_dtype dtype; /* of the input; double precision is computed and written as double, all else as float */
    int64_t nperseg, hop, nfft;
    int64_t bins;
    bool unsquared; /* the complex spectra are the output, with no edge gain, decibels or pooling */
} stft_shape;

/* What a backend wants for a shape. */
typedef struct stft_needs {
    int64_t fft_batch;  /* a plan for this many transforms, or 0 for none */
    size_t scratch;     /* bytes, zeroed once */
    double window_gain; /* to be multiplied into the window */
    bool pools;         /* whether it takes a pooling other than POOLING_NONE */
    int64_t breadth;    /* if so, the rows x channels that keep it busy when summing */
} stft_needs;

typedef struct stft_job {
    stft_shape shape;
    kernel_signal in;   /* window j starts at sample j * hop; integers are read unscaled */
    const void *window; /* nfft weights, zero past nperseg, which carry the whole scale */
    double edge_gain;   /* on the power at 0 and at the Nyquist frequency, of real input */
    int detrend;        /* terms of the polynomial to remove: 0, 1 or 2 */
    bool decibels;
    pooling pool;
    run_grid grid; /* the windows that each row joins, when pooling */
    int64_t rows;
    void *out; /* (rows, channels, bins) */
    const kernel_fft *fft;
    void *scratch;
    bool wide_sums; /* POOLING_SUM squares and writes doubles for any input; only if the table has no fit_range() */
} stft_job;

/* Rescales a window so that the powers of this single-precision input neither overflow nor underflow. */
typedef struct stft_range_job {
    kernel_signal in;
    int64_t frames, nfft;
    float *window;
    int window_exponent; /* log2 of the window's norm as it was planned */
    int *shift;          /* the window has been multiplied by 2 to this power, which starts as 0 */
} stft_range_job;

/* Welch's mean. Row r is added to row r % depth of the sums, which lets a narrow spectrum fill a GPU. */
typedef struct stft_mean_job {
    void *power; /* (rows, width) */
    bool doubles;
    const int *shift; /* that of an stft_range_job, to be undone; may be NULL */
    int64_t rows, width;
    double *sums; /* (depth, width) */
    int depth;
    double windows; /* that have been added */
} stft_mean_job;

typedef struct stft_kernels {
    stft_needs (*needs)(const stft_shape *shape, const kernel_queue *queue);
    int (*run)(const stft_job *job, kernel_queue *queue);
    int (*accumulate)(const stft_mean_job *job, kernel_queue *queue);
    int (*average)(const stft_mean_job *job, kernel_queue *queue);    /* writes one row of `power` */
    int (*fit_range)(const stft_range_job *job, kernel_queue *queue); /* NULL if the backend takes `wide_sums` */
} stft_kernels;

GSIG_BEGIN_DECLS
extern const stft_kernels stft_kernels_cpu;
extern const stft_kernels stft_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE size_t stft_real_size(const stft_shape *shape)
{
    return dtype_is_double(shape->dtype) ? sizeof(double) : sizeof(float);
}

/* Bytes that `batch` windows take before the transform, and after it, each a multiple of 256. */
KERNEL_INLINE size_t stft_windows_size(const stft_shape *shape, int64_t batch)
{
    return ((size_t)(batch * shape->nfft) * stft_real_size(shape) * (dtype_is_complex(shape->dtype) ? 2 : 1) + 255) &
           ~(size_t)255;
}

KERNEL_INLINE size_t stft_spectra_size(const stft_shape *shape, int64_t batch)
{
    return ((size_t)(batch * shape->bins) * stft_real_size(shape) * 2 + 255) & ~(size_t)255;
}

/* The least-squares slope of n samples is this times the sum of x[i] * (i - (n - 1) / 2). */
KERNEL_INLINE double stft_slope_weight(int64_t n)
{
    return n > 1 ? 12 / ((double)n * ((double)n * (double)n - 1)) : 0;
}

/* Element `at` of the sums. */
KERNEL_INLINE void stft_accumulate_one(const stft_mean_job *job, int64_t at)
{
    double sum = 0;
    const int64_t step = job->depth * job->width;
    const int count = (int)((job->rows * job->width - at + step - 1) / step);
    for (int i = 0; i < count; i++)
        sum += job->doubles ? ((const double *)job->power)[at + i * step] : ((const float *)job->power)[at + i * step];
    job->sums[at] += job->shift ? ldexp(sum, -2 * *job->shift) : sum;
}

KERNEL_INLINE void stft_average_one(const stft_mean_job *job, int64_t at)
{
    double sum = 0;
    for (int row = 0; row < job->depth; row++)
        sum += job->sums[row * job->width + at];
    if (job->doubles)
        ((double *)job->power)[at] = sum / job->windows;
    else
        ((float *)job->power)[at] = (float)(sum / job->windows);
}

#endif
