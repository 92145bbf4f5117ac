/* Waveforms, equal to the functions of scipy.signal with the same names.
 *
 * Times `t` are a real array of any shape, and integers among them are plain numbers. The result has that shape, and is
 * in single precision if `t` is float32, else in double. `params` may be NULL for the defaults. */
#ifndef GPUSIG_WAVEFORM_H
#define GPUSIG_WAVEFORM_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef enum gsig_chirp_method {
    GSIG_CHIRP_LINEAR,
    GSIG_CHIRP_QUADRATIC,
    GSIG_CHIRP_LOGARITHMIC, /* f0 and f1 have the same sign, and are not 0 */
    GSIG_CHIRP_HYPERBOLIC,  /* neither f0 nor f1 is 0 */
} gsig_chirp_method;

typedef struct gsig_chirp_params {
    size_t struct_size;
    double f0, t1, f1; /* the frequency is f0 at time 0, and f1 at time t1 */
    double phi;        /* the cosine's phase at time 0, in degrees */
    gsig_chirp_method method;
    bool vertex_zero; /* a quadratic sweep turns at time 0, and else at t1 */
    bool is_complex;  /* exp(i phase) in place of cos(phase) */
} gsig_chirp_params;

#define GSIG_CHIRP_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_chirp_params), .t1 = 1, .method = GSIG_CHIRP_LINEAR, .vertex_zero = true
#define GSIG_CHIRP_PARAMS(...) ((gsig_chirp_params){ GSIG_CHIRP_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_chirp(const gsig_array *t, const gsig_chirp_params *params, gsig_array **y);

/* sawtooth and square, between -1 and 1 with a period of 2 pi. `width` is the fraction of a period in which the
 * sawtooth rises, and `duty` the fraction in which the square wave is 1; SciPy's defaults are 1 and 0.5. Either is a
 * number or an array that broadcasts with `t`. Where either is outside 0 to 1, the result is NaN. */
GSIG_API gsig_status gsig_sawtooth(const gsig_array *t, gsig_operand width, gsig_array **y);
GSIG_API gsig_status gsig_square_wave(const gsig_array *t, gsig_operand duty, gsig_array **y);

typedef struct gsig_gausspulse_params {
    size_t struct_size;
    double fc;  /* the centre frequency */
    double bw;  /* the bandwidth, as a fraction of `fc` */
    double bwr; /* the level of the spectrum at the edges of that band, in decibels */
    double tpr; /* the envelope's level at the cutoff time, in decibels */
} gsig_gausspulse_params;

#define GSIG_GAUSSPULSE_DEFAULTS                                                                                       \
    .struct_size = sizeof(gsig_gausspulse_params), .fc = 1000, .bw = 0.5, .bwr = -6, .tpr = -60
#define GSIG_GAUSSPULSE_PARAMS(...) ((gsig_gausspulse_params){ GSIG_GAUSSPULSE_DEFAULTS, __VA_ARGS__ })

/* A cosine and a sine under a Gaussian envelope, and that envelope. Any of the three outputs may be NULL. */
GSIG_API gsig_status gsig_gausspulse(const gsig_array *t, const gsig_gausspulse_params *params, gsig_array **in_phase,
                                     gsig_array **quadrature, gsig_array **envelope);

/* The time at which the envelope has fallen to `tpr`. */
GSIG_API gsig_status gsig_gausspulse_cutoff(const gsig_gausspulse_params *params, double *time);

/* Zeros with a 1 at `idx`, which has an index for each axis, or is NULL for the first element. A negative index counts
 * from the end. */
GSIG_API gsig_status gsig_unit_impulse(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape,
                                       const int64_t *idx, gsig_array **y);

GSIG_END_DECLS

#endif
