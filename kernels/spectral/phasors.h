/* Sums of the phasors of unevenly spaced times, at many frequencies, and the sinusoid that they fit. All is double. */
#ifndef KERNELS_SPECTRAL_PHASORS_H
#define KERNELS_SPECTRAL_PHASORS_H

#include "kernels/queue.h"

#include <float.h>
#include <math.h>

/* With c and s the cosine and sine of a sample's phase, w its weight and y its value. */
enum { SUM_C, SUM_S, SUM_YC, SUM_YS, SUM_CC, SUM_CS, PHASOR_SUMS };

typedef struct phasor_job {
    const double *times, *frequencies; /* their product is a phase in half turns */
    const double *weights, *values;    /* w and w y; NULL for SUM_C and SUM_S alone, unweighted */
    double *sums;                      /* (sums, frequencies, parts) */
    int64_t count, n_frequencies, parts, span;
} phasor_job;

/* For weights that sum to 1. */
typedef struct sinusoid_job {
    const double *sums; /* (PHASOR_SUMS, frequencies) */
    double *out;        /* an amplitude is complex */
    int64_t n_frequencies;
    double scale;
    bool floating_mean, amplitude; /* with `floating_mean`, the values' mean is 0 */
} sinusoid_job;

typedef struct phasor_kernels {
    int (*sum)(const phasor_job *job, kernel_queue *queue);
    int (*fit)(const sinusoid_job *job, kernel_queue *queue);
} phasor_kernels;

GSIG_BEGIN_DECLS
extern const phasor_kernels phasor_kernels_cpu;
extern const phasor_kernels phasor_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE void phasor_add(const phasor_job *job, bool weighted, int64_t i, double c, double s, double *sums)
{
    const double w = weighted ? job->weights[i] : 1, wc = w * c;
    sums[SUM_C] += wc;
    sums[SUM_S] += w * s;
    if (!weighted)
        return;
    sums[SUM_YC] += job->values[i] * c;
    sums[SUM_YS] += job->values[i] * s;
    sums[SUM_CC] += wc * c;
    sums[SUM_CS] += wc * s;
}

/* Least squares, in the phase at which the cosine and the sine are orthogonal (Zechmeister and Kuerster, 2009). */
KERNEL_INLINE void sinusoid_fit(const sinusoid_job *job, int64_t f)
{
    double sum[PHASOR_SUMS];
    for (int k = 0; k < PHASOR_SUMS; k++)
        sum[k] = job->sums[k * job->n_frequencies + f];
    const double c = job->floating_mean ? sum[SUM_C] : 0, s = job->floating_mean ? sum[SUM_S] : 0;
    const double cc = sum[SUM_CC] - c * c, ss = 1 - sum[SUM_CC] - s * s, cs = sum[SUM_CS] - c * s;
    const double turn = atan2(2 * cs, cc - ss) / 2, re = cos(turn), im = sin(turn), spread = hypot(2 * cs, cc - ss);
    const double yc = sum[SUM_YC] * re + sum[SUM_YS] * im, ys = sum[SUM_YS] * re - sum[SUM_YC] * im;
    const double a = yc / fmax((cc + ss + spread) / 2, DBL_EPSILON / 2),
                 b = ys / fmax((cc + ss - spread) / 2, DBL_EPSILON / 2);
    if (job->amplitude) {
        job->out[2 * f] = a * re - b * im;
        job->out[2 * f + 1] = a * im + b * re;
    } else {
        job->out[f] = job->scale * (a * yc + b * ys);
    }
}

#endif
