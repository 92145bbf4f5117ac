/* The steps of the Hilbert transform around FFTW, on rows whose pitches count their own elements. A GPU uses
 * tiled_fft.h. */
#ifndef KERNELS_SPECTRAL_ANALYTIC_H
#define KERNELS_SPECTRAL_ANALYTIC_H

#include "kernels/queue.h"

/* A real row of 2 M samples, read as M complex ones, has the spectrum Z. Its Hilbert transform, read likewise, has i
 * sin(t) Z[k] + cos(t) conj(Z[M - k]) with t = pi k / M, and 0 for k = 0. The job turns the first spectrum into the
 * second in place and divides by M, in one pass where transforms of real data would take three. */
typedef struct quadrature_job {
    void *spectra;
    bool wide;
    int64_t rows, bins, pitch;
} quadrature_job;

/* out = real + i imag. Only the rows of `imag` may have gaps between them. */
typedef struct join_job {
    const void *real, *imag;
    void *out;
    bool wide;
    int64_t rows, length, imag_pitch;
} join_job;

typedef struct analytic_kernels {
    int (*quadrature)(const quadrature_job *job, kernel_queue *queue);
    int (*join)(const join_job *job, kernel_queue *queue);
} analytic_kernels;

GSIG_BEGIN_DECLS
extern const analytic_kernels analytic_kernels_cpu;
GSIG_END_DECLS

#endif
