/* Spectra times a banded matrix, which serves for mel filters and for the DCT; and frames of 400 samples all the way
 * to their bands or coefficients. */
#ifndef KERNELS_SPECTRAL_MEL_H
#define KERNELS_SPECTRAL_MEL_H

#include "kernels/queue.h"

#define MEL_QUAD        4   /* floats that a kernel loads at once, and rows that it does together */
#define MEL_FUSED_SIZE  400 /* 25 ms at 16 kHz */
#define MEL_FUSED_BANDS 128 /* at most */

/* A row of the matrix: columns `first` to `first + count` have the weights from `start` on. */
typedef struct mel_band {
    int32_t first, count, start;
} mel_band;

typedef struct mel_matrix {
    const mel_band *bands; /* empty bands follow, up to a multiple of MEL_QUAD */
    const void *weights;   /* of the type that is computed in */
    int rows, columns;
} mel_matrix;

/* Four rows, filled out with zeros to one width. At each step, the weights have a quad for each row in turn. */
typedef struct mel_strip {
    int32_t start, steps;     /* both count steps */
    uint16_t first[MEL_QUAD]; /* each row's first column, a multiple of MEL_QUAD */
} mel_strip;

#define MEL_STEP (MEL_QUAD * MEL_QUAD) /* weights */

/* A small matrix as the fused kernel reads it. No strip reaches past the quad that holds the last column. */
typedef struct mel_strips {
    const mel_strip *strips;
    const void *weights; /* of the type that is computed in */
    int rows;
} mel_strips;

/* What is done around a matrix: out = level(matrix (in ^ exponent)), where level(v) is
 * gain * 10 log10(max(v + offset, least)) + shift, or v itself if the gain is 0. */
typedef struct mel_law {
    double exponent;
    double offset, least, gain, shift;
} mel_law;

typedef struct mel_map_job {
    mel_matrix matrix;
    mel_law law;
    bool doubles;
    const void *in; /* (items, columns) */
    void *out;      /* (items, rows) */
    int64_t items;
} mel_map_job;

typedef struct mel_fused_job {
    kernel_signal in;    /* real, and not double; frame j starts at sample j * hop; integers are read unscaled */
    const float *window; /* MEL_FUSED_SIZE weights */
    int64_t hop, frames;
    mel_strips filters; /* applied to the power spectrum */
    mel_law law;
    mel_strips dct; /* applied to the bands; skipped if it has no rows */
    float *out;     /* (frames, channels, rows) */
} mel_fused_job;

typedef struct mel_kernels {
    int (*map)(const mel_map_job *job, kernel_queue *queue);
    int (*fused)(const mel_fused_job *job, kernel_queue *queue); /* NULL if the separate steps are as fast */
} mel_kernels;

GSIG_BEGIN_DECLS
extern const mel_kernels mel_kernels_cpu;
extern const mel_kernels mel_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
