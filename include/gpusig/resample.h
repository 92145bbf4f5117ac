/* Changing the sample rate. Functions named after those in scipy.signal give the same results.
 *
 * Taps are real and are copied. Integer input is read as PCM; the output is in single precision unless the input is in
 * double, and complex if the input is. A NaN or an infinity reaches the same outputs as in SciPy. In an array, `axis`
 * is the time axis; a negative axis counts from the last. */
#ifndef GPUSIG_RESAMPLE_H
#define GPUSIG_RESAMPLE_H

#include <gpusig/array.h>
#include <gpusig/op.h>
#include <gpusig/pad.h>

GSIG_BEGIN_DECLS

typedef struct gsig_upfirdn_params {
    size_t struct_size;
    const double *taps;
    int64_t n_taps;
    int64_t up, down;
    int axis;
} gsig_upfirdn_params;

#define GSIG_UPFIRDN_DEFAULTS    .struct_size = sizeof(gsig_upfirdn_params), .up = 1, .down = 1, .axis = -1
#define GSIG_UPFIRDN_PARAMS(...) ((gsig_upfirdn_params){ GSIG_UPFIRDN_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_upfirdn(const gsig_array *x, const gsig_upfirdn_params *params, gsig_array **y);
GSIG_API gsig_status gsig_upfirdn_create(gsig_context *ctx, const gsig_upfirdn_params *params, const gsig_format *input,
                                         gsig_op **op);

typedef struct gsig_resample_poly_params {
    size_t struct_size;
    int64_t up, down;
    const char *window; /* a name, as for gsig_get_window() */
    const double *taps; /* a low-pass filter of unit gain, in place of one designed with the window */
    int64_t n_taps;
    gsig_pad padtype; /* GSIG_PAD_ZERO, _EDGE or _EVEN */
    int axis;
} gsig_resample_poly_params;

#define GSIG_RESAMPLE_POLY_DEFAULTS                                                                                    \
    .struct_size = sizeof(gsig_resample_poly_params), .up = 1, .down = 1, .window = "kaiser(5)",                       \
    .padtype = GSIG_PAD_ZERO, .axis = -1
#define GSIG_RESAMPLE_POLY_PARAMS(...) ((gsig_resample_poly_params){ GSIG_RESAMPLE_POLY_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_resample_poly(const gsig_array *x, const gsig_resample_poly_params *params, gsig_array **y);
GSIG_API gsig_status gsig_resample_poly_create(gsig_context *ctx, const gsig_resample_poly_params *params,
                                               const gsig_format *input, gsig_op **op);

typedef enum gsig_quality {
    GSIG_QUALITY_HIGH, /* flat within 0.01 dB to 0.9 of the lower Nyquist, 120 dB down past it; the ends are mirrored */
    GSIG_QUALITY_SCIPY, /* resample_poly with its defaults */
} gsig_quality;

typedef struct gsig_resample_rate_params {
    size_t struct_size;
    double rate; /* of the output, in hertz */
    gsig_quality quality;
    int axis;
} gsig_resample_rate_params;

#define GSIG_RESAMPLE_RATE_DEFAULTS                                                                                    \
    .struct_size = sizeof(gsig_resample_rate_params), .quality = GSIG_QUALITY_HIGH, .axis = -1
#define GSIG_RESAMPLE_RATE_PARAMS(...) ((gsig_resample_rate_params){ GSIG_RESAMPLE_RATE_DEFAULTS, __VA_ARGS__ })

/* Resamples to any rate, with the delay removed: ceil(frames x ratio) frames come out. `x` is sampled at `rate` hertz.
 * The ratio is taken as the nearest fraction with terms under 2^31, and positions are counted in integers, so they
 * never drift. The rate may rise by 65536 times and fall by 1e15; at high quality a fall of over 32 times is made in
 * stages. */
GSIG_API gsig_status gsig_resample_rate(const gsig_array *x, double rate, const gsig_resample_rate_params *params,
                                        gsig_array **y);
GSIG_API gsig_status gsig_resample_rate_create(gsig_context *ctx, const gsig_resample_rate_params *params,
                                               const gsig_format *input, gsig_op **op);

typedef struct gsig_decimate_params {
    size_t struct_size;
    int64_t factor;
    int64_t order; /* GSIG_AUTO is 8, or 20 x factor for `fir` */
    bool fir;      /* SciPy's ftype="fir" */
    bool zero_phase;
    int axis;
} gsig_decimate_params;

#define GSIG_DECIMATE_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_decimate_params), .factor = 1, .order = GSIG_AUTO, .zero_phase = true, .axis = -1
#define GSIG_DECIMATE_PARAMS(...) ((gsig_decimate_params){ GSIG_DECIMATE_DEFAULTS, __VA_ARGS__ })

/* An IIR filter with zero phase needs the whole signal, and has no streaming form. */
GSIG_API gsig_status gsig_decimate(const gsig_array *x, const gsig_decimate_params *params, gsig_array **y);
GSIG_API gsig_status gsig_decimate_create(gsig_context *ctx, const gsig_decimate_params *params,
                                          const gsig_format *input, gsig_op **op);

typedef struct gsig_resample_params {
    size_t struct_size;
    int64_t num;        /* frames in the result */
    const char *window; /* over the spectrum, named as for gsig_get_window(); NULL is none */
    int axis;
} gsig_resample_params;

#define GSIG_RESAMPLE_DEFAULTS    .struct_size = sizeof(gsig_resample_params), .axis = -1
#define GSIG_RESAMPLE_PARAMS(...) ((gsig_resample_params){ GSIG_RESAMPLE_DEFAULTS, __VA_ARGS__ })

/* Resamples through the Fourier transform of the whole signal, which is taken to be periodic. */
GSIG_API gsig_status gsig_resample(const gsig_array *x, const gsig_resample_params *params, gsig_array **y);

GSIG_END_DECLS

#endif
