/* Spectra of overlapping windows: load, convert, detrend, window, transform, square, then scale or pool. */
#ifndef KERNELS_SPECTRAL_STFT_H
#define KERNELS_SPECTRAL_STFT_H

#include "kernels/spectral/mel.h"
#include "kernels/spectral/pooling.h"

/* What is written for a window. Only power has an edge gain, decibels or pooling. */
typedef enum stft_values {
    STFT_POWER,
    STFT_COMPLEX,
    STFT_MAGNITUDE,
    STFT_BANDS, /* the power through a bank of filters, if the table's takes() says so */
    STFT_CROSS, /* sums of conj(X) Y for two signals, if takes() says so; the pooling is POOLING_SUM */
} stft_values;

typedef struct stft_shape {
    gsig_dtype dtype; /* of the input; double precision is computed and written as double, all else as float */
    int64_t nperseg, hop, nfft;
    int64_t bins;
    stft_values values;
    int64_t items; /* about how many windows x channels the whole input has; 0 if that is not known */
} stft_shape;

/* What a backend wants for a shape. */
typedef struct stft_needs {
    int64_t fft_batch;  /* a plan for this many transforms, or 0 for none */
    size_t scratch;     /* bytes; zeroed once if there is a plan, and otherwise filled by prepare() */
    double window_gain; /* to be multiplied into the window */
    bool pools;         /* whether it takes a pooling other than POOLING_NONE */
    int64_t breadth;    /* if `pools`, the rows x channels that keep the backend busy when summing */
    int abreast;        /* the most interleaved channels that it loads together; 0 if the layout matters little */
} stft_needs;

/* The sums behind a cross spectrum. They are double, since a float can overflow or underflow where the mean does not.
 */
typedef struct cross_sums {
    double *cross;  /* the real and imaginary parts of conj(X) Y, for each bin */
    double *powers; /* |X|^2 and |Y|^2, for each bin; NULL if they are not wanted */
} cross_sums;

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
    void *out; /* (rows, channels, bins or bands) */
    const kernel_fft *fft;
    void *scratch;
    bool wide_sums; /* POOLING_SUM squares and writes doubles for any input; only if the table has no fit_range() */

    mel_strips filters; /* for STFT_BANDS */
    mel_law law;

    /* For STFT_CROSS. `out` and `powers` are (rows, channels, bins, 2), ordered as in cross_sums. Products that are out
     * of a float's range are left out of them, and added to `outliers`, which are (channels, bins, 2). */
    const void *second; /* Y's samples, which have the type and the strides of `in` */
    void *powers;       /* NULL if outliers.powers is */
    cross_sums outliers;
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
    const int *shift; /* the shift of an stft_range_job, to be undone; may be NULL */
    int64_t rows, width;
    double *sums; /* (depth, width) */
    int depth;
    double windows; /* how many windows have been added */
} stft_mean_job;

/* Adds the products of two signals' spectra to the sums. As for Welch's mean, row r is added to row r % depth. */
typedef struct stft_cross_job {
    const void *x, *y; /* complex spectra, as (rows, width) */
    bool doubles;
    int64_t rows, width, depth;
    cross_sums sums; /* (depth, width, 2) */
} stft_cross_job;

typedef struct stft_kernels {
    stft_needs (*needs)(const stft_shape *shape, const kernel_queue *queue);
    int (*run)(const stft_job *job, kernel_queue *queue);
    int (*accumulate)(const stft_mean_job *job, kernel_queue *queue);
    int (*average)(const stft_mean_job *job, kernel_queue *queue);    /* writes one row of `power` */
    int (*fit_range)(const stft_range_job *job, kernel_queue *queue); /* NULL if the backend takes `wide_sums` */
    int (*cross)(const stft_cross_job *job, kernel_queue *queue);
    int (*prepare)(const stft_job *job, kernel_queue *queue); /* NULL if there is always a plan */

    /* Whether run() can make these values, STFT_BANDS or STFT_CROSS, at this shape. NULL if it never can. */
    bool (*takes)(const stft_shape *shape, stft_values values, const kernel_queue *queue);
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

/* Bytes in a row of the output, if the job does not pool. */
KERNEL_INLINE int64_t stft_row_size(const stft_job *job)
{
    const stft_values values = job->shape.values;
    const int64_t width = values == STFT_BANDS ? job->filters.rows : job->shape.bins * (values == STFT_COMPLEX ? 2 : 1);
    return job->in.channels * width * (int64_t)stft_real_size(&job->shape);
}

/* The least-squares slope of n samples is this times the sum of x[i] * (i - (n - 1) / 2). */
KERNEL_INLINE double stft_slope_weight(int64_t n)
{
    return n > 1 ? 12 / ((double)n * ((double)n * (double)n - 1)) : 0;
}

/* Adds the job's rows to element `at` of the sums. */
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

/* Adds the job's rows to element `at` of the sums. */
KERNEL_INLINE void stft_cross_one(const stft_cross_job *job, int64_t at, bool doubles)
{
    double real = 0, imaginary = 0, xx = 0, yy = 0;
    for (int64_t i = 2 * at; i < 2 * job->rows * job->width; i += 2 * job->depth * job->width) {
        double x[2], y[2];
        for (int part = 0; part < 2; part++) {
            x[part] = doubles ? ((const double *)job->x)[i + part] : ((const float *)job->x)[i + part];
            y[part] = doubles ? ((const double *)job->y)[i + part] : ((const float *)job->y)[i + part];
        }
        real += x[0] * y[0] + x[1] * y[1];
        imaginary += x[0] * y[1] - x[1] * y[0];
        xx += x[0] * x[0] + x[1] * x[1];
        yy += y[0] * y[0] + y[1] * y[1];
    }
    job->sums.cross[2 * at] += real;
    job->sums.cross[2 * at + 1] += imaginary;
    if (job->sums.powers) {
        job->sums.powers[2 * at] += xx;
        job->sums.powers[2 * at + 1] += yy;
    }
}

#endif
