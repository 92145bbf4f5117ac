/* Estimates of power and cross spectra: scipy.signal's welch, csd, coherence and periodogram.
 *
 * Frequency takes the place of the time axis. A one-sided result has nfft / 2 + 1 bins, and a two-sided one nfft bins
 * in the order of numpy.fft.fftfreq. `freqs` gets the bins' frequencies, in hertz as float64, and may be NULL. With no
 * samples there are no bins. Results are double precision for double-precision input, and else single. `params` may be
 * NULL. SciPy's detrending by a function is left out. */
#ifndef GPUSIG_WELCH_H
#define GPUSIG_WELCH_H

#include <gpusig/spectrogram.h>

GSIG_BEGIN_DECLS

typedef enum gsig_average {
    GSIG_AVERAGE_MEAN,
    GSIG_AVERAGE_MEDIAN, /* corrected for its bias; it keeps every window's spectrum in memory */
} gsig_average;

/* The defaults are SciPy's. */
typedef struct gsig_welch_params {
    size_t struct_size;
    const char *window;          /* a name, as for gsig_get_window() */
    const double *window_values; /* if not NULL, nperseg weights on the host in place of `window` */
    int64_t nperseg;             /* samples in a window; a named window shrinks to fit a shorter array */
    int64_t hop;                 /* SciPy's nperseg - noverlap; GSIG_AUTO is half of nperseg, rounded up */
    int64_t nfft;                /* the window is padded with zeros to this size; GSIG_AUTO is nperseg */
    gsig_detrend detrend;
    gsig_scaling scaling;

    /* For arrays; the operator takes only their defaults. */
    gsig_average average;
    bool onesided; /* complex input is always two-sided */
    int axis;      /* the time axis; negative counts from the last */

    /* For the operator. */
    int64_t windows; /* windows in each mean; GSIG_AUTO is all */
    bool wide;       /* gives float64 for any input, which holds the power of any float32 signal */
} gsig_welch_params;

#define GSIG_WELCH_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_welch_params), .window = "hann", .window_values = NULL, .nperseg = 256,                 \
    .hop = GSIG_AUTO, .nfft = GSIG_AUTO, .detrend = GSIG_DETREND_CONSTANT, .scaling = GSIG_SCALING_DENSITY,            \
    .average = GSIG_AVERAGE_MEAN, .onesided = true, .axis = -1, .windows = GSIG_AUTO, .wide = false
#define GSIG_WELCH_PARAMS(...) ((gsig_welch_params){ GSIG_WELCH_DEFAULTS, __VA_ARGS__ })

/* An operator that gives the mean spectrum of each run of `windows` whole windows, and on draining, the mean of any
 * windows that are left. A mean of all windows has the time of the first sample; any other mean has the time of a full
 * run's centre. A stream's window cannot shrink, so a mean of all windows fails to drain if there were samples, but too
 * few for one window. */
GSIG_API gsig_status gsig_welch_create(gsig_context *ctx, const gsig_welch_params *params, const gsig_format *input,
                                       gsig_op **op);

/* Welch's estimate for `x`, sampled at `rate` hertz. For a mean, working memory does not grow with the length of
 * `x`. */
GSIG_API gsig_status gsig_welch(const gsig_array *x, double rate, const gsig_welch_params *params, gsig_array **result,
                                gsig_array **freqs);

/* gsig_csd() is the average of conj(X) Y, which is complex. gsig_coherence() is |Pxy|^2 / (Pxx Pyy), which is real and
 * always averages by the mean. The other axes of `x` and `y` broadcast, and the shorter is padded with zeros: for Pxx
 * and Pyy too, unlike in SciPy. */
GSIG_API gsig_status gsig_csd(const gsig_array *x, const gsig_array *y, double rate, const gsig_welch_params *params,
                              gsig_array **result, gsig_array **freqs);
GSIG_API gsig_status gsig_coherence(const gsig_array *x, const gsig_array *y, double rate,
                                    const gsig_welch_params *params, gsig_array **result, gsig_array **freqs);

typedef struct gsig_periodogram_params {
    size_t struct_size;
    const char *window;
    const double *window_values; /* if not NULL, a weight on the host for each sample that is used */
    int64_t nfft; /* points, to which the axis is cropped or padded, of any size; GSIG_AUTO is its length */
    gsig_detrend detrend;
    gsig_scaling scaling;
    bool onesided;
    int axis;
} gsig_periodogram_params;

#define GSIG_PERIODOGRAM_DEFAULTS                                                                                      \
    .struct_size = sizeof(gsig_periodogram_params), .window = "boxcar", .window_values = NULL, .nfft = GSIG_AUTO,      \
    .detrend = GSIG_DETREND_CONSTANT, .scaling = GSIG_SCALING_DENSITY, .onesided = true, .axis = -1
#define GSIG_PERIODOGRAM_PARAMS(...) ((gsig_periodogram_params){ GSIG_PERIODOGRAM_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_periodogram(const gsig_array *x, double rate, const gsig_periodogram_params *params,
                                      gsig_array **result, gsig_array **freqs);

GSIG_END_DECLS

#endif
