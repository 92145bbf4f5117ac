/* Waveforms at given times, in one pass. Phase is always in double precision until its whole cycles are subtracted. */
#ifndef KERNELS_RADIO_WAVEFORM_H
#define KERNELS_RADIO_WAVEFORM_H

#include "kernels/array/elements.h"

#define WAVE_PARTS 3 /* the wave, its quadrature and its envelope */

typedef enum wave_kind {
    WAVE_CUBIC,       /* cycles = c[0] + c[1] t + c[2] t^2 + c[3] t^3 */
    WAVE_EXPONENTIAL, /* cycles = c[0] + c[1] (exp(c[2] t) - 1) */
    WAVE_LOGARITHMIC, /* cycles = c[0] + c[1] log |1 + c[2] t| */
    WAVE_GAUSSIAN,    /* cycles = c[1] t, under exp(c[2] t^2) */
    WAVE_SAWTOOTH,    /* rises for c[0] of a period of 2 pi */
    WAVE_SQUARE,      /* is high for c[0] of a period of 2 pi */
} wave_kind;

typedef struct wave_job {
    wave_kind kind;
    bool is_double; /* of the times and the parts */
    int64_t count;
    const void *times;
    double c[4];
    const double *fractions; /* a c[0] for each time, of a sawtooth or square; or NULL */
    void *parts[WAVE_PARTS]; /* NULL if not wanted */
    int stride;              /* of each array in `parts` */
} wave_job;

typedef struct waveform_kernels {
    int (*draw)(const wave_job *job, kernel_queue *queue);
} waveform_kernels;

GSIG_BEGIN_DECLS
extern const waveform_kernels waveform_kernels_cpu;
extern const waveform_kernels waveform_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#ifdef __CUDACC__
#define COS_PI(x) cospi(x)
#define SIN_PI(x) sinpi(x)
#else
#define COS_PI(x) cos(M_PI *(x))
#define SIN_PI(x) sin(M_PI *(x))
#endif

/* log |1 + u| to a few units in the last place, or NaN where that is not finite. The libraries' logarithms branch,
 * which keeps a GPU from overlapping a thread's several times. With |1 + u| = 2^e (1 + f), it sums 2 atanh(f / (2 +
 * f)). */
KERNEL_INLINE double wave_log(double u)
{
    const double x = fabs(1 + u);
    union {
        double value;
        int64_t bits;
    } m = { x };
    const int e = ((int)(m.bits >> 32) - 0x3FE6A09E) >> 20; /* so that 1 + f is within a factor of sqrt(2) of 1 */
    m.bits -= e * ((int64_t)1 << 52);
    const double f = !e && u > -1 ? u : m.value - 1, s = f / (2 + f), square = s * s;
    double sum = 2.0 / 19;
    for (int k = 17; k > 0; k -= 2)
        sum = sum * square + 2.0 / k;
    return x > 0 && isfinite(x) ? e * M_LN2 + s * sum : NAN;
}

KERNEL_INLINE double wave_cycles(wave_kind kind, const double c[4], double t)
{
    const double u = c[2] * t;
    if (kind == WAVE_EXPONENTIAL)
        return c[0] + c[1] * expm1(u);
    if (kind == WAVE_LOGARITHMIC)
        return c[0] + c[1] * wave_log(u);
    return kind == WAVE_GAUSSIAN ? c[1] * t : c[0] + t * (c[1] + t * (c[2] + t * c[3]));
}

/* numpy.mod(t, 2 pi) to the bit, so that an edge falls on the same sample. The guess at the quotient is seldom off. */
KERNEL_INLINE double wave_angle(double t)
{
    const double period = 2 * M_PI, guess = fma(-floor(t * (1 / period)), period, t);
    if (guess >= 0 && guess < period)
        return guess;
    const double rest = fmod(t, period);
    return rest < 0 ? rest + period : rest;
}

FOR_ANY_REAL void wave_periodic(wave_kind kind, double t, double fraction, real_t *y)
{
    const double angle = wave_angle(t), turn = fraction * (2 * M_PI);
    if (fraction < 0 || fraction > 1)
        *y = NAN;
    else if (kind == WAVE_SQUARE)
        *y = angle < turn ? 1 : -1;
    else {
        const bool rising = angle < turn || fraction == 1; /* an angle can round up to 2 pi */
        *y = 2 * (real_t)(rising ? angle : 2 * M_PI - angle) / (real_t)(rising ? turn : 2 * M_PI - turn) - 1;
    }
}

/* Computes the wanted parts of element `i`, whose time is `t`. `kind` is the job's. */
FOR_ANY_REAL void wave_at(const wave_job *job, wave_kind kind, int64_t i, double t, real_t parts[WAVE_PARTS])
{
    if (kind == WAVE_SAWTOOTH || kind == WAVE_SQUARE) {
        wave_periodic(kind, t, job->fractions ? job->fractions[i] : job->c[0], parts);
        return;
    }
    const double cycles = wave_cycles(kind, job->c, t);
    const real_t half_turns = 2 * (real_t)(cycles - rint(cycles));
    parts[2] = kind == WAVE_GAUSSIAN ? exp((real_t)(job->c[2] * t * t)) : 1;
    parts[0] = parts[2] * COS_PI(half_turns);
    if (job->parts[1])
        parts[1] = parts[2] * SIN_PI(half_turns);
}

#endif
