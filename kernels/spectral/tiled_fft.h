/* Batches of Fourier transforms of any size, on CUDA only. Unlike cuFFT's, they read samples where they lie, in any
 * type and layout, weigh them as they load and square them as they store. No two rows share a transform, so no row
 * takes another's rounding errors or NaNs, and a row's result does not depend on its batch. */
#ifndef KERNELS_SPECTRAL_TILED_FFT_H
#define KERNELS_SPECTRAL_TILED_FFT_H

#include "kernels/spectral/stft.h"
#include "kernels/spectral/synthesis.h"

typedef enum tiled_kind {
    TILED_FORWARD,
    TILED_INVERSE,  /* unscaled */
    TILED_ANALYTIC, /* real samples, plus i times their Hilbert transform */
} tiled_kind;

/* It has no padding, so it can be the key of its tables. */
typedef struct tiled_shape {
    int64_t size;
    int64_t bins;     /* the first so many are written, or read: up to size / 2 + 1 for real samples, and else `size` */
    gsig_dtype dtype; /* of the samples, as they are computed: floating point */
    tiled_kind kind;
} tiled_shape;

typedef struct tiled_needs {
    int sweeps;     /* kernels that a row passes through; 0 if the shape is too large */
    bool padded;    /* whether the size has a large prime factor, and so needs a longer convolution */
    int abreast;    /* the most rows that are loaded together, where they lie side by side */
    int halo;       /* the largest synthesis_halo() that an inverse takes; -1 if it takes no synthesis */
    size_t tables;  /* bytes */
    size_t scratch; /* bytes for each row of a batch */
} tiled_needs;

#define TILED_MAX_STRIDE (1 << 26)
#define TILED_MAX_ROWS   (1 << 30) /* that the kernels can count in 32 bits */
#define TILED_SECTOR     4         /* with fewer rows abreast, it is quicker to copy rows that lie side by side first */

/* Element n of row r is at r / breadth * outer + r % breadth * inner + n * stride. */
typedef struct tiled_rows {
    void *data;
    int64_t outer, inner;
    int stride; /* from 0 to TILED_MAX_STRIDE */
} tiled_rows;

/* What is subtracted from one part of a row: mean + slope * (n - the middle). */
typedef struct tiled_trend {
    double mean, slope;
    float high, low; /* their sum is the mean */
} tiled_trend;

typedef struct tiled_job {
    tiled_shape shape;
    gsig_dtype dtype; /* of `in`; in place of float32 it may be int16 or int32, which are read unscaled */
    tiled_rows in, out;
    int64_t first, count, breadth; /* rows; `breadth` is at most TILED_MAX_ROWS */
    int64_t length;                /* of a row of `in`, which is padded with zeros */
    double gain;

    const void *tables;
    void *scratch;
    int64_t batch; /* the rows that `scratch` holds */

    /* For a forward transform, as in stft_job. */
    const void *window;        /* may be NULL */
    const tiled_trend *trends; /* (count, parts), if `detrend` */
    int detrend;
    stft_values values;
    double edge_gain;
    bool decibels;

    /* For an inverse; may be NULL. The rows, of which there are at most TILED_MAX_ROWS, are its pieces, and
     * `breadth` is its count. They are added up in place of being written to `out`. */
    const synthesis_job *synthesis;
} tiled_job;

typedef struct tiled_kernels {
    tiled_needs (*needs)(const tiled_shape *shape, const kernel_queue *queue);
    int (*prepare)(const tiled_shape *shape, void *tables, kernel_queue *queue);
    int (*run)(const tiled_job *job, kernel_queue *queue);
} tiled_kernels;

GSIG_BEGIN_DECLS
extern const tiled_kernels tiled_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
