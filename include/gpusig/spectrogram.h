/* The spectrogram, as a streaming operator and as one call on an array. */
#ifndef GPUSIG_SPECTROGRAM_H
#define GPUSIG_SPECTROGRAM_H

#include <gpusig/array.h>
#include <gpusig/op.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_NFFT 4194304

typedef enum gsig_detrend { GSIG_DETREND_NONE, GSIG_DETREND_CONSTANT, GSIG_DETREND_LINEAR } gsig_detrend;

typedef enum gsig_scaling {
    GSIG_SCALING_DENSITY,   /* units squared per hertz */
    GSIG_SCALING_SPECTRUM,  /* units squared: a sine at a bin centre reads its mean square */
    GSIG_SCALING_FULLSCALE, /* a sine at a bin centre reads its amplitude squared; in decibels, dBFS */
} gsig_scaling;

typedef enum gsig_units {
    GSIG_UNITS_POWER,
    GSIG_UNITS_DB, /* 10 log10 of the power; zero counts as the type's smallest normal number */
} gsig_units;

/* Every mode but PSD derives from the complex spectrum, whose square is two-sided power. Those modes accept neither DB
 * nor FULLSCALE. */
typedef enum gsig_spectrogram_mode {
    GSIG_SPECTROGRAM_PSD,
    GSIG_SPECTROGRAM_COMPLEX,

    /* For arrays alone. */
    GSIG_SPECTROGRAM_MAGNITUDE,
    GSIG_SPECTROGRAM_ANGLE,
    GSIG_SPECTROGRAM_PHASE, /* the angle, unwrapped along frequency */
} gsig_spectrogram_mode;

/* The defaults differ from SciPy's (a Tukey window of 256, a hop of 7/8 of it, the mean removed). */
typedef struct gsig_spectrogram_params {
    size_t struct_size;
    const char *window; /* a name, as for gsig_get_window() */
    int64_t nperseg;    /* samples in a window; GSIG_AUTO is nfft if that is given, else 1024 */
    int64_t hop;        /* samples from one window to the next, SciPy's nperseg - noverlap; GSIG_AUTO is nperseg / 4 */
    int64_t nfft;       /* the window is padded with zeros to this size; GSIG_AUTO is nperseg */
    gsig_detrend detrend;
    gsig_scaling scaling;
    gsig_units units;
    int axis; /* the time axis, for gsig_spectrogram(); negative counts from the last */

    const double *window_values; /* if not NULL, nperseg weights on the host in place of `window` */
    gsig_spectrogram_mode mode;
    bool onesided; /* complex input is always two-sided; for real input, the operator takes only true */
} gsig_spectrogram_params;

#define GSIG_SPECTROGRAM_DEFAULTS                                                                                      \
    .struct_size = sizeof(gsig_spectrogram_params), .window = "hann", .nperseg = GSIG_AUTO, .hop = GSIG_AUTO,          \
    .nfft = GSIG_AUTO, .detrend = GSIG_DETREND_NONE, .scaling = GSIG_SCALING_DENSITY, .units = GSIG_UNITS_POWER,       \
    .axis = -1, .window_values = NULL, .mode = GSIG_SPECTROGRAM_PSD, .onesided = true
#define GSIG_SPECTROGRAM_PARAMS(...) ((gsig_spectrogram_params){ GSIG_SPECTROGRAM_DEFAULTS, __VA_ARGS__ })

/* Samples in; one spectrum out for each whole window, timed at its centre. Real input has nfft / 2 + 1 bins, and
 * complex input nfft bins in the order of numpy.fft.fftfreq. The output is double precision for double-precision input,
 * and else single. */
GSIG_API gsig_status gsig_spectrogram_create(gsig_context *ctx, const gsig_spectrogram_params *params,
                                             const gsig_format *input, gsig_op **op);

/* scipy.signal.spectrogram of `x`, sampled at `rate` hertz. As in SciPy, frequency takes the place of the time axis and
 * a last axis counts the windows; that axis has length 0 if `x` is shorter than a window. In memory the bins are
 * adjacent. */
GSIG_API gsig_status gsig_spectrogram(const gsig_array *x, double rate, const gsig_spectrogram_params *params,
                                      gsig_array **result);

/* gsig_spectrogram(), with the frequency of each bin in hertz and the time of each window's centre in seconds, as
 * float64. `freqs` and `times` may be NULL. */
GSIG_API gsig_status gsig_spectrogram_with_axes(const gsig_array *x, double rate, const gsig_spectrogram_params *params,
                                                gsig_array **result, gsig_array **freqs, gsig_array **times);

GSIG_END_DECLS

#endif
