/* Mel filter banks, mel spectrograms and MFCC, equal to librosa's and torchaudio's for the same settings.
 * Left out: librosa's numeric `norm` and its DCT types 1 and 3, torchaudio's `pad`, and any other padding mode. */
#ifndef GPUSIG_MEL_H
#define GPUSIG_MEL_H

#include <gpusig/pad.h>
#include <gpusig/spectrogram.h>

#include <math.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_MELS 4096

typedef enum gsig_mel_scale {
    GSIG_MEL_SCALE_SLANEY, /* linear up to 1 kHz, and logarithmic above */
    GSIG_MEL_SCALE_HTK,    /* 2595 log10(1 + hz / 700) */
} gsig_mel_scale;

typedef enum gsig_mel_norm {
    GSIG_MEL_NORM_SLANEY, /* each triangle has an area of 1, over hertz */
    GSIG_MEL_NORM_NONE,   /* each triangle has a peak of 1 */
} gsig_mel_norm;

/* What the transform is divided by: torchaudio's `normalized`. */
typedef enum gsig_mel_normalized {
    GSIG_MEL_NORMALIZED_NONE,
    GSIG_MEL_NORMALIZED_WINDOW,       /* the square root of the window's sum of squares */
    GSIG_MEL_NORMALIZED_FRAME_LENGTH, /* the square root of nfft */
} gsig_mel_normalized;

/* A logarithm is of max(value + offset, amin) / max(ref, amin). */
typedef enum gsig_mel_units {
    GSIG_MEL_LINEAR,
    GSIG_MEL_DB, /* 10 log10, whatever `power` is */
    GSIG_MEL_LOG,
    GSIG_MEL_LOG10,
} gsig_mel_units;

/* The defaults are librosa's, except that the hop follows the window and that there is no top_db. Every call takes NULL
 * for the defaults. */
typedef struct gsig_mel_params {
    size_t struct_size;
    int64_t n_mels;
    int64_t nfft;                /* samples in a frame */
    int64_t hop;                 /* samples from one frame to the next; GSIG_AUTO is nperseg / 4 */
    int64_t nperseg;             /* win_length: the window lies in the middle of the frame; GSIG_AUTO is nfft */
    const char *window;          /* a name, as for gsig_get_window() */
    const double *window_values; /* if not NULL, nperseg weights on the host in place of `window` */
    double fmin, fmax;           /* hertz at the outer edges of the bank; GSIG_AUTO for fmax is half the rate */
    gsig_mel_scale scale;
    gsig_mel_norm norm;
    bool center;  /* extends each end by nfft / 2 samples, so that frame j is centred on sample j * hop */
    gsig_pad pad; /* the padding for `center`: GSIG_PAD_ZERO, GSIG_PAD_EDGE or GSIG_PAD_EVEN, which is "reflect" */
    gsig_mel_normalized normalized;
    gsig_mel_units units;
    double power; /* the exponent on each bin's magnitude: 2 for power, 1 for magnitude */
    double amin, offset;

    /* The peak is that of the whole result, all channels together, so only the calls on arrays take a ref of GSIG_AUTO
     * or a finite top_db. */
    double ref;    /* GSIG_AUTO is the peak */
    double top_db; /* values further under the peak, in decibels, are raised to that level; needs a logarithm */

    /* For MFCC alone. */
    int64_t n_mfcc; /* at most n_mels */
    /* As in librosa: coefficient i, from 0, is multiplied by 1 + lifter / 2 sin(pi (i + 1) / lifter); 0 is none. */
    double lifter;
    bool ortho; /* an orthonormal DCT-II; else unscaled, as in SciPy */

    int axis; /* the time axis, for the calls on arrays; negative counts from the last */
} gsig_mel_params;

#define GSIG_MEL_DEFAULTS                                                                                              \
    .struct_size = sizeof(gsig_mel_params), .n_mels = 128, .nfft = 2048, .hop = GSIG_AUTO, .nperseg = GSIG_AUTO,       \
    .window = "hann", .window_values = NULL, .fmin = 0, .fmax = GSIG_AUTO, .scale = GSIG_MEL_SCALE_SLANEY,             \
    .norm = GSIG_MEL_NORM_SLANEY, .center = true, .pad = GSIG_PAD_ZERO, .normalized = GSIG_MEL_NORMALIZED_NONE,        \
    .units = GSIG_MEL_LINEAR, .power = 2, .amin = 1e-10, .offset = 0, .ref = 1, .top_db = INFINITY, .n_mfcc = 20,      \
    .lifter = 0, .ortho = true, .axis = -1
#define GSIG_MEL_PARAMS(...)  ((gsig_mel_params){ GSIG_MEL_DEFAULTS, __VA_ARGS__ })
#define GSIG_MFCC_PARAMS(...) GSIG_MEL_PARAMS(.units = GSIG_MEL_DB, __VA_ARGS__)

GSIG_API double gsig_hz_to_mel(gsig_mel_scale scale, double hz);
GSIG_API double gsig_mel_to_hz(gsig_mel_scale scale, double mel);

/* librosa.filters.mel: writes n_mels rows of nfft / 2 + 1 weights. A band that falls between two bins is all zeros.
 * Thread-safe. */
GSIG_API gsig_status gsig_mel_filters(double rate, const gsig_mel_params *params, double *weights);

/* Operators that take real samples and give a spectrum of n_mels or n_mfcc values for each frame, timed at its centre.
 * Frames that reach past the end come in the drain, and no samples give no frames. float64 gives float64, any other
 * type float32. MFCC needs logarithmic units. */
GSIG_API gsig_status gsig_melspectrogram_create(gsig_context *ctx, const gsig_mel_params *params,
                                                const gsig_format *input, gsig_op **op);
GSIG_API gsig_status gsig_mfcc_create(gsig_context *ctx, const gsig_mel_params *params, const gsig_format *input,
                                      gsig_op **op);

/* The mel spectrogram or MFCC of the whole array `x`, sampled at `rate` hertz. The bands or coefficients take the place
 * of the time axis, and a last axis counts the frames. In memory, a frame's values are adjacent. */
GSIG_API gsig_status gsig_melspectrogram(const gsig_array *x, double rate, const gsig_mel_params *params,
                                         gsig_array **result);
GSIG_API gsig_status gsig_mfcc(const gsig_array *x, double rate, const gsig_mel_params *params, gsig_array **result);

GSIG_END_DECLS

#endif
