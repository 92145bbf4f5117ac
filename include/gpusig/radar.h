/* Radar processing, as in cuSignal. Echoes are (..., pulses, samples). `params` may be NULL. */
#ifndef GPUSIG_RADAR_H
#define GPUSIG_RADAR_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef struct gsig_pulse_params {
    size_t struct_size;
    /* A symmetric window over the pulse or the pulses, named as for gsig_get_window(); NULL for none. */
    const char *window;
    int64_t nfft;   /* GSIG_AUTO is the length of the axis that is transformed */
    bool normalize; /* scale the windowed pulse to unit energy; for pulse compression */
} gsig_pulse_params;

#define GSIG_PULSE_DEFAULTS    .struct_size = sizeof(gsig_pulse_params), .nfft = GSIG_AUTO
#define GSIG_PULSE_PARAMS(...) ((gsig_pulse_params){ GSIG_PULSE_DEFAULTS, __VA_ARGS__ })

/* The circular correlation of each echo with the pulse that was sent, which has one axis and the echoes' precision. */
GSIG_API gsig_status gsig_pulse_compression(const gsig_array *x, const gsig_array *pulse,
                                            const gsig_pulse_params *params, gsig_array **y);

/* The FFT across the pulses: a range-Doppler map, with Doppler in the order of numpy.fft.fftfreq. */
GSIG_API gsig_status gsig_pulse_doppler(const gsig_array *x, const gsig_pulse_params *params, gsig_array **y);

/* The CFAR threshold factor: it multiplies the mean power of `cells` noise cells to give a false-alarm probability of
 * `pfa`. */
GSIG_API gsig_status gsig_cfar_alpha(double pfa, int64_t cells, double *alpha);

typedef struct gsig_cfar_params {
    size_t struct_size;
    int64_t guard[2], reference[2]; /* cells on each side, along the next to last axis and the last */
    double pfa;
} gsig_cfar_params;

#define GSIG_CFAR_DEFAULTS                                                                                             \
    .struct_size = sizeof(gsig_cfar_params), .guard = { 0, 2 }, .reference = { 0, 16 }, .pfa = 1e-3
#define GSIG_CFAR_PARAMS(...) ((gsig_cfar_params){ GSIG_CFAR_DEFAULTS, __VA_ARGS__ })

/* Cell-averaging CFAR on real powers: along the last axis alone if the first guard and reference are 0. `detections` is
 * bool. Where the cells do not fit, the threshold is 0 and nothing is detected. Either result may be NULL. */
GSIG_API gsig_status gsig_ca_cfar(const gsig_array *power, const gsig_cfar_params *params, gsig_array **threshold,
                                  gsig_array **detections);

typedef enum gsig_cut {
    GSIG_CUT_NONE,    /* (delays, Doppler shifts) */
    GSIG_CUT_DELAY,   /* the Doppler shifts at a delay of `value` seconds, to the nearest sample */
    GSIG_CUT_DOPPLER, /* the delays at a shift of `value` hertz */
} gsig_cut;

typedef struct gsig_ambgfun_params {
    size_t struct_size;
    const gsig_array *y; /* a second pulse; NULL is x */
    double rate;
    double value;
    gsig_cut cut;
} gsig_ambgfun_params;

#define GSIG_AMBGFUN_DEFAULTS    .struct_size = sizeof(gsig_ambgfun_params), .rate = 1, .cut = GSIG_CUT_NONE
#define GSIG_AMBGFUN_PARAMS(...) ((gsig_ambgfun_params){ GSIG_AMBGFUN_DEFAULTS, __VA_ARGS__ })

/* The ambiguity function |sum of y[n] conj(x[n + d]) exp(2 pi i f n / rate)|, with both pulses scaled to unit energy.
 * The delays d go from 1 - len(y) to len(x) - 1. The shifts f rise from -rate / 2; their count is the number of delays,
 * rounded up to a power of 2. */
GSIG_API gsig_status gsig_ambgfun(const gsig_array *x, const gsig_ambgfun_params *params, gsig_array **result);

typedef struct gsig_mvdr_params {
    size_t struct_size;
    double loading;     /* added to the covariance's diagonal, as a fraction of that diagonal's mean */
    bool is_covariance; /* x is (sensors, sensors), and not (sensors, samples) */
} gsig_mvdr_params;

#define GSIG_MVDR_DEFAULTS    .struct_size = sizeof(gsig_mvdr_params), .loading = 0
#define GSIG_MVDR_PARAMS(...) ((gsig_mvdr_params){ GSIG_MVDR_DEFAULTS, __VA_ARGS__ })

/* Minimum-variance distortionless weights, inv(R) v / (v' inv(R) v) with R = numpy.cov(x), for a steering vector
 * (sensors) or each column of (sensors, count). They are worked out in double precision, to its rounding error times
 * R's condition number. Waits for the context. */
GSIG_API gsig_status gsig_mvdr(const gsig_array *x, const gsig_array *steering, const gsig_mvdr_params *params,
                               gsig_array **weights);

GSIG_END_DECLS

#endif
