/* Median, Savitzky-Golay and Wiener filters, and the removal of trends.
 *
 * Integer samples are read as PCM, and a result has its input's precision and shape. The filters are centred: as
 * operators they hold back half a window until they are drained. A window that holds a NaN gives NaN. `params` may be
 * NULL. */
#ifndef GPUSIG_SMOOTHING_H
#define GPUSIG_SMOOTHING_H

#include <gpusig/pad.h>
#include <gpusig/spectrogram.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_NEIGHBOURS 1048575 /* the most samples in any of these filters' windows */
#define GSIG_MAX_POLYORDER  32

typedef struct gsig_medfilt_params {
    size_t struct_size;
    int64_t kernel_size; /* odd */
    int axis;            /* for gsig_medfilt() */
} gsig_medfilt_params;

#define GSIG_MEDFILT_DEFAULTS    .struct_size = sizeof(gsig_medfilt_params), .kernel_size = 3, .axis = -1
#define GSIG_MEDFILT_PARAMS(...) ((gsig_medfilt_params){ GSIG_MEDFILT_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.medfilt of real samples along one axis, with zeros past the ends. */
GSIG_API gsig_status gsig_medfilt_create(gsig_context *ctx, const gsig_medfilt_params *params, const gsig_format *input,
                                         gsig_op **op);
GSIG_API gsig_status gsig_medfilt(const gsig_array *x, const gsig_medfilt_params *params, gsig_array **y);

typedef struct gsig_medfilt_nd_params {
    size_t struct_size;
    const int64_t *kernel_size; /* an odd size for each axis of the array; NULL is 3 on all */
} gsig_medfilt_nd_params;

#define GSIG_MEDFILT_ND_DEFAULTS    .struct_size = sizeof(gsig_medfilt_nd_params)
#define GSIG_MEDFILT_ND_PARAMS(...) ((gsig_medfilt_nd_params){ GSIG_MEDFILT_ND_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.medfilt and medfilt2d, over any axes. Here and in gsig_wiener_nd(), a window that spans three axes or
 * more takes a copy of `x` for each of its rows. */
GSIG_API gsig_status gsig_medfilt_nd(const gsig_array *x, const gsig_medfilt_nd_params *params, gsig_array **y);

typedef struct gsig_wiener_params {
    size_t struct_size;
    int64_t size; /* of the window: SciPy's mysize */
    double noise; /* the noise power; GSIG_AUTO is the mean of the local variances over the whole array */
    int axis;     /* for gsig_wiener() */
} gsig_wiener_params;

#define GSIG_WIENER_DEFAULTS    .struct_size = sizeof(gsig_wiener_params), .size = 3, .noise = GSIG_AUTO, .axis = -1
#define GSIG_WIENER_PARAMS(...) ((gsig_wiener_params){ GSIG_WIENER_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.wiener of real samples along one axis, with zeros past the ends. The operator must be given the noise.
 * Where the noise and the local variance are both zero the sample is kept; SciPy gives NaN. */
GSIG_API gsig_status gsig_wiener_create(gsig_context *ctx, const gsig_wiener_params *params, const gsig_format *input,
                                        gsig_op **op);
GSIG_API gsig_status gsig_wiener(const gsig_array *x, const gsig_wiener_params *params, gsig_array **y);

typedef struct gsig_wiener_nd_params {
    size_t struct_size;
    const int64_t *size; /* a size for each axis of the array; NULL is 3 on all */
    double noise;
} gsig_wiener_nd_params;

#define GSIG_WIENER_ND_DEFAULTS    .struct_size = sizeof(gsig_wiener_nd_params), .noise = GSIG_AUTO
#define GSIG_WIENER_ND_PARAMS(...) ((gsig_wiener_nd_params){ GSIG_WIENER_ND_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.wiener over any axes. */
GSIG_API gsig_status gsig_wiener_nd(const gsig_array *x, const gsig_wiener_nd_params *params, gsig_array **y);

typedef struct gsig_savgol_params {
    size_t struct_size;
    int64_t window_length;
    int64_t polyorder; /* less than window_length */
    int64_t deriv;
    double delta; /* the sample spacing, for a derivative; for the operator, NaN is 1 / rate */

    /* GSIG_PAD_NONE is SciPy's "interp": the polynomials of the first and last windows give the ends, and a signal must
     * be empty or at least a window long. The others are _EVEN, _EDGE and _ZERO, and for an array also _WRAP. */
    gsig_pad mode;
    double cval; /* in place of GSIG_PAD_ZERO's zeros */
    int axis;    /* for gsig_savgol_filter() */
} gsig_savgol_params;

#define GSIG_SAVGOL_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_savgol_params), .window_length = 5, .polyorder = 2, .deriv = 0, .delta = 1,             \
    .mode = GSIG_PAD_NONE, .cval = 0, .axis = -1
#define GSIG_SAVGOL_PARAMS(...) ((gsig_savgol_params){ GSIG_SAVGOL_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.savgol_coeffs: writes window_length taps for a convolution; reversed, they are SciPy's use="dot". `pos`
 * is the position in the window, from 0, at which the polynomial is evaluated, or GSIG_AUTO for the middle. */
GSIG_API gsig_status gsig_savgol_coeffs(const gsig_savgol_params *params, double pos, double *taps);

/* scipy.signal.savgol_filter, of real or complex samples. The operator gives nothing before it has a whole window. */
GSIG_API gsig_status gsig_savgol_create(gsig_context *ctx, const gsig_savgol_params *params, const gsig_format *input,
                                        gsig_op **op);
GSIG_API gsig_status gsig_savgol_filter(const gsig_array *x, const gsig_savgol_params *params, gsig_array **y);

typedef struct gsig_detrend_params {
    size_t struct_size;
    gsig_detrend type;
    const int64_t *bp; /* where new pieces begin, from 0 to the length, in any order; only a linear trend has pieces */
    int64_t n_bp;
    int axis;
} gsig_detrend_params;

#define GSIG_DETREND_DEFAULTS    .struct_size = sizeof(gsig_detrend_params), .type = GSIG_DETREND_LINEAR, .axis = -1
#define GSIG_DETREND_PARAMS(...) ((gsig_detrend_params){ GSIG_DETREND_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.detrend, of real or complex samples, into a new array. GSIG_DETREND_NONE removes nothing. */
GSIG_API gsig_status gsig_array_detrend(const gsig_array *x, const gsig_detrend_params *params, gsig_array **y);

GSIG_END_DECLS

#endif
