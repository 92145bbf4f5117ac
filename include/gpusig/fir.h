/* FIR filters, convolution and correlation along one axis.
 *
 * Integer samples are read as PCM. By any method, a NaN or an infinity in the input reaches just the outputs whose taps
 * cover it, as in a direct sum. */
#ifndef GPUSIG_FIR_H
#define GPUSIG_FIR_H

#include <gpusig/array.h>
#include <gpusig/op.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_TAPS 268435456

/* Which part of the full convolution of N frames with T taps to give. */
typedef enum gsig_mode {
    GSIG_MODE_FULL,   /* N + T - 1 frames */
    GSIG_MODE_SAME,   /* the middle N: a symmetric filter's delay is removed */
    GSIG_MODE_VALID,  /* the frames that need no zero padding */
    GSIG_MODE_CAUSAL, /* the first N, as lfilter gives */
} gsig_mode;

typedef enum gsig_method {
    GSIG_METHOD_AUTO,
    GSIG_METHOD_DIRECT, /* for real taps */
    GSIG_METHOD_FFT,    /* overlap-save */
} gsig_method;

typedef struct gsig_fir_params {
    size_t struct_size;
    const double *taps; /* (n_taps, tap_channels); taps[0] weights the newest sample */
    int64_t n_taps;
    int tap_channels;  /* 1 for the same taps on every channel, or as many as the input has */
    bool complex_taps; /* each tap is two doubles, and the output is complex */
    gsig_mode mode;
    gsig_method method;
    /* Taps per FFT partition. Each block costs at least one transform, so small blocks want fewer taps. By default, a
     * GPU uses partitions only for over 16384 taps on a stream of unknown length. */
    int64_t partition;
} gsig_fir_params;

#define GSIG_FIR_DEFAULTS                                                                                              \
    .struct_size = sizeof(gsig_fir_params), .tap_channels = 1, .mode = GSIG_MODE_CAUSAL, .method = GSIG_METHOD_AUTO,   \
    .partition = GSIG_AUTO
#define GSIG_FIR_PARAMS(...) ((gsig_fir_params){ GSIG_FIR_DEFAULTS, __VA_ARGS__ })

/* Whatever the method, each output comes with the block that completes it. The output has the input's precision. */
GSIG_API gsig_status gsig_fir_create(gsig_context *ctx, const gsig_fir_params *params, const gsig_format *input,
                                     gsig_op **op);

typedef struct gsig_convolve_params {
    size_t struct_size;
    gsig_mode mode;
    gsig_method method;
    int axis; /* negative counts from the last */
} gsig_convolve_params;

#define GSIG_CONVOLVE_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_convolve_params), .mode = GSIG_MODE_FULL, .method = GSIG_METHOD_AUTO, .axis = -1
#define GSIG_CONVOLVE_PARAMS(...) ((gsig_convolve_params){ GSIG_CONVOLVE_DEFAULTS, __VA_ARGS__ })

/* scipy.signal's functions along one axis. `h` has one dimension, or the shape of `x` on every other axis; either may
 * be the longer. The result is complex if either input is, and in double precision if either input is. `params` may be
 * NULL. fftconvolve and oaconvolve are both convolve with GSIG_METHOD_FFT. */
GSIG_API gsig_status gsig_convolve(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params,
                                   gsig_array **y);
GSIG_API gsig_status gsig_correlate(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params,
                                    gsig_array **y);
GSIG_API gsig_status gsig_fftconvolve(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params,
                                      gsig_array **y);
GSIG_API gsig_status gsig_oaconvolve(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params,
                                     gsig_array **y);

GSIG_END_DECLS

#endif
