/* Finding periods in unevenly spaced samples and events. Arrays are real, with one axis, and integers are plain
 * numbers, not PCM. The arithmetic is in double precision. */
#ifndef GPUSIG_UNEVEN_H
#define GPUSIG_UNEVEN_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef enum gsig_lombscargle_result {
    GSIG_LOMBSCARGLE_POWER,      /* A^2 N / 4 for N samples of a sinusoid of amplitude A */
    GSIG_LOMBSCARGLE_NORMALIZED, /* the share of the values' power that the sinusoid explains */
    GSIG_LOMBSCARGLE_AMPLITUDE,  /* a + i b, for a cos + b sin */
} gsig_lombscargle_result;

typedef struct gsig_lombscargle_params {
    size_t struct_size;
    const gsig_array *weights; /* one per sample, none negative; NULL for equal weights */
    gsig_lombscargle_result result;
    bool precenter;     /* first subtract the values' unweighted mean */
    bool floating_mean; /* fit a constant too, at each frequency */
} gsig_lombscargle_params;

#define GSIG_LOMBSCARGLE_DEFAULTS    .struct_size = sizeof(gsig_lombscargle_params), .result = GSIG_LOMBSCARGLE_POWER
#define GSIG_LOMBSCARGLE_PARAMS(...) ((gsig_lombscargle_params){ GSIG_LOMBSCARGLE_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.lombscargle, at angular frequencies. The result is single precision if `values` is float32. None of the
 * arrays may be empty, and `params` may be NULL. With weights, the call waits for the context. */
GSIG_API gsig_status gsig_lombscargle(const gsig_array *times, const gsig_array *values, const gsig_array *frequencies,
                                      const gsig_lombscargle_params *params, gsig_array **periodogram);

/* scipy.signal.vectorstrength: how closely the times of events keep to each period, from 0 to 1, and at what phase.
 * `periods` has one axis or none, and the results, either of which may be NULL, have its shape. They are float32 if
 * `events` is, and NaN if there are no events. Waits for the context. */
GSIG_API gsig_status gsig_vectorstrength(const gsig_array *events, const gsig_array *periods, gsig_array **strength,
                                         gsig_array **phase);

GSIG_END_DECLS

#endif
