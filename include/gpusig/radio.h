/* Radio: frequency shift, demodulation, de-emphasis and a channelizer, with cuSignal's names and conventions.
 *
 * Results have the precision of the input, and integer samples are read as PCM. In each params struct, a negative axis
 * counts from the last. The operators shift, fm_demod, am_demod and deemphasis are made by gsig_op_create(). */
#ifndef GPUSIG_RADIO_H
#define GPUSIG_RADIO_H

#include <gpusig/array.h>
#include <gpusig/op.h>

GSIG_BEGIN_DECLS

typedef struct gsig_freq_shift_params {
    size_t struct_size;
    double freq; /* the frequency that is moved to 0 Hz; may be past the Nyquist frequency */
    int axis;
} gsig_freq_shift_params;

#define GSIG_FREQ_SHIFT_DEFAULTS    .struct_size = sizeof(gsig_freq_shift_params), .axis = -1
#define GSIG_FREQ_SHIFT_PARAMS(...) ((gsig_freq_shift_params){ GSIG_FREQ_SHIFT_DEFAULTS, __VA_ARGS__ })

/* y[n] = x[n] exp(-2 pi i n freq / rate), with a phase that is as exact at the end as at the start. As in cuSignal it
 * tunes to `freq`, which moves frequencies DOWN. The operator shift adds to frequencies, so this is shift=-freq: a tone
 * at 1200 Hz goes to 200 Hz with a `freq` of 1000, and to 2200 Hz with shift=1000. */
GSIG_API gsig_status gsig_freq_shift(const gsig_array *x, double rate, const gsig_freq_shift_params *params,
                                     gsig_array **y);

typedef struct gsig_fm_demod_params {
    size_t struct_size;
    double deviation; /* the frequency that gives 1; GSIG_AUTO gives radians per sample, whatever the rate */
    int axis;
} gsig_fm_demod_params;

#define GSIG_FM_DEMOD_DEFAULTS    .struct_size = sizeof(gsig_fm_demod_params), .deviation = GSIG_AUTO, .axis = -1
#define GSIG_FM_DEMOD_PARAMS(...) ((gsig_fm_demod_params){ GSIG_FM_DEMOD_DEFAULTS, __VA_ARGS__ })

/* The frequency of complex `x`: diff(unwrap(angle(x))), which is one shorter than `x`. The operator keeps the length,
 * by a first output of 0. A step of exactly half a turn may have either sign. `params` may be NULL. */
GSIG_API gsig_status gsig_fm_demod(const gsig_array *x, double rate, const gsig_fm_demod_params *params,
                                   gsig_array **y);

typedef struct gsig_am_demod_params {
    size_t struct_size;
    int axis;
} gsig_am_demod_params;

#define GSIG_AM_DEMOD_DEFAULTS    .struct_size = sizeof(gsig_am_demod_params), .axis = -1
#define GSIG_AM_DEMOD_PARAMS(...) ((gsig_am_demod_params){ GSIG_AM_DEMOD_DEFAULTS, __VA_ARGS__ })

/* The magnitude of complex `x`, with the carrier's level left in. `params` may be NULL. */
GSIG_API gsig_status gsig_am_demod(const gsig_array *x, const gsig_am_demod_params *params, gsig_array **y);

typedef struct gsig_deemphasis_params {
    size_t struct_size;
    double microseconds; /* the time constant, 1 to 10^6 */
    int axis;
} gsig_deemphasis_params;

#define GSIG_DEEMPHASIS_DEFAULTS    .struct_size = sizeof(gsig_deemphasis_params), .microseconds = 75, .axis = -1
#define GSIG_DEEMPHASIS_PARAMS(...) ((gsig_deemphasis_params){ GSIG_DEEMPHASIS_DEFAULTS, __VA_ARGS__ })

/* A first-order low-pass, from a zero state. It has the pole of the analogue filter with the given time constant, and
 * matches that filter's gain at 0 Hz and at a quarter of the rate. `params` may be NULL. */
GSIG_API gsig_status gsig_deemphasis(const gsig_array *x, double rate, const gsig_deemphasis_params *params,
                                     gsig_array **y);

/* Splits each channel into M = `channels`, centred on the multiples of rate / M in the order of an FFT's bins. With D
 * for `decimate` and n = i D + D - 1, frame i of output channel k is
 *
 *     sum over j of taps[j] * x[n - j] * exp(-2 pi i k (n - j + 1) / M)
 *
 * so N frames give floor(N / D). At D = M this is cuSignal's channelize_poly, except that cuSignal drops the taps past
 * the last multiple of M. A NaN may also reach frames up to 8 M samples of the input past the last tap. */
typedef struct gsig_channelize_poly_params {
    size_t struct_size;
    int64_t channels;
    int64_t decimate;   /* 1 to M; GSIG_AUTO is M, which is critically sampled */
    const double *taps; /* a low-pass filter at the input's rate, of any length */
    int64_t n_taps;
    bool complex_taps; /* each tap is two doubles */
    int axis;          /* for the call on an array */

    /* If `taps` is NULL, the taps are firwin(taps_per_channel * M, 1 / M, window=window). */
    int64_t taps_per_channel;
    const char *window; /* a name, as for gsig_get_window() */
} gsig_channelize_poly_params;

#define GSIG_CHANNELIZE_POLY_DEFAULTS                                                                                  \
    .struct_size = sizeof(gsig_channelize_poly_params), .decimate = GSIG_AUTO, .axis = -1, .taps_per_channel = 16,     \
    .window = "kaiser(8)"
#define GSIG_CHANNELIZE_POLY_PARAMS(...) ((gsig_channelize_poly_params){ GSIG_CHANNELIZE_POLY_DEFAULTS, __VA_ARGS__ })

/* The operator channelize. Channel c of the input becomes channels c M to c M + M - 1. */
GSIG_API gsig_status gsig_channelize_poly_create(gsig_context *ctx, const gsig_channelize_poly_params *params,
                                                 const gsig_format *input, gsig_op **op);

/* `y` has a new axis of length M just before the time axis. */
GSIG_API gsig_status gsig_channelize_poly(const gsig_array *x, const gsig_channelize_poly_params *params,
                                          gsig_array **y);

GSIG_END_DECLS

#endif
