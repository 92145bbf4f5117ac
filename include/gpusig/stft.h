/* scipy.signal's stft and istft. Results are double precision for double-precision input, and else single. `params` may
 * be NULL, and the defaults are SciPy's. SciPy's detrending by a function is left out. `freqs` and `times` get the
 * axes, in hertz and seconds as float64, and may be NULL. */
#ifndef GPUSIG_STFT_H
#define GPUSIG_STFT_H

#include <gpusig/pad.h>
#include <gpusig/spectrogram.h>

GSIG_BEGIN_DECLS

typedef struct gsig_stft_params {
    size_t struct_size;
    const char *window;          /* a name, as for gsig_get_window() */
    const double *window_values; /* if not NULL, nperseg weights on the host in place of `window` */
    int64_t nperseg;             /* samples in a window; a named window shrinks to fit a shorter array */
    int64_t hop;                 /* SciPy's nperseg - noverlap; GSIG_AUTO is half of nperseg, rounded up */
    int64_t nfft;                /* the window is padded with zeros to this size; GSIG_AUTO is nperseg */
    gsig_detrend detrend;
    gsig_scaling scaling; /* SPECTRUM, or DENSITY for SciPy's "psd" */

    /* The padding that extends each end by nperseg / 2 samples, so that the first window is centred on the first
     * sample: GSIG_PAD_ZERO or _NONE, and for an array also _EDGE, _EVEN or _ODD. */
    gsig_pad boundary;
    bool padded;   /* pad the end with zeros, to fill the last window */
    bool onesided; /* complex input is always two-sided; the operator takes only true */
    int axis;      /* an array's time axis; negative counts from the last */
} gsig_stft_params;

#define GSIG_STFT_DEFAULTS                                                                                             \
    .struct_size = sizeof(gsig_stft_params), .window = "hann", .window_values = NULL, .nperseg = 256,                  \
    .hop = GSIG_AUTO, .nfft = GSIG_AUTO, .detrend = GSIG_DETREND_NONE, .scaling = GSIG_SCALING_SPECTRUM,               \
    .boundary = GSIG_PAD_ZERO, .padded = true, .onesided = true, .axis = -1
#define GSIG_STFT_PARAMS(...) ((gsig_stft_params){ GSIG_STFT_DEFAULTS, __VA_ARGS__ })

/* Samples in; one complex spectrum out for each window, timed at its centre. A one-sided spectrum has nfft / 2 + 1
 * bins, and a two-sided one nfft bins in the order of numpy.fft.fftfreq. */
GSIG_API gsig_status gsig_stft_create(gsig_context *ctx, const gsig_stft_params *params, const gsig_format *input,
                                      gsig_op **op);

/* The STFT of `x`, sampled at `rate` hertz. Frequency takes the place of the time axis, and a last axis counts the
 * windows. With no samples, both axes have length 0. */
GSIG_API gsig_status gsig_stft(const gsig_array *x, double rate, const gsig_stft_params *params, gsig_array **result,
                               gsig_array **freqs, gsig_array **times);

typedef struct gsig_istft_params {
    size_t struct_size;
    const char *window;
    const double *window_values; /* if not NULL, nperseg weights on the host; nperseg must then be given */
    int64_t nperseg;             /* GSIG_AUTO is the size that the bins imply: 2 (bins - 1) if one-sided, else bins */
    int64_t hop;                 /* up to nperseg; GSIG_AUTO is half of nperseg, rounded up */
    int64_t nfft; /* GSIG_AUTO is the size that the bins imply, or nperseg if nperseg is odd and one above that size */
    gsig_scaling scaling;
    bool onesided; /* the spectra are one-sided, so the result is real */
    bool boundary; /* the spectra were made with a boundary, so nperseg / 2 samples are dropped from each end */
    int time_axis, freq_axis;
} gsig_istft_params;

#define GSIG_ISTFT_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_istft_params), .window = "hann", .window_values = NULL, .nperseg = GSIG_AUTO,           \
    .hop = GSIG_AUTO, .nfft = GSIG_AUTO, .scaling = GSIG_SCALING_SPECTRUM, .onesided = true, .boundary = true,         \
    .time_axis = -1, .freq_axis = -2
#define GSIG_ISTFT_PARAMS(...) ((gsig_istft_params){ GSIG_ISTFT_DEFAULTS, __VA_ARGS__ })

/* The signal whose transform is nearest to `spectra`, which are floating point. The frequency axis is removed, and
 * samples take the place of the windows. As in SciPy, a sample on which the squared windows sum to 1e-10 or less is not
 * divided by that sum, and so is not recovered. */
GSIG_API gsig_status gsig_istft(const gsig_array *spectra, double rate, const gsig_istft_params *params,
                                gsig_array **result, gsig_array **times);

GSIG_END_DECLS

#endif
