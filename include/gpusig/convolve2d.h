/* Convolution and correlation over two axes, by the direct method. */
#ifndef GPUSIG_CONVOLVE2D_H
#define GPUSIG_CONVOLVE2D_H

#include <gpusig/fir.h>
#include <gpusig/pad.h>

GSIG_BEGIN_DECLS

typedef struct gsig_convolve2d_params {
    size_t struct_size;
    gsig_mode mode;      /* full, same or valid */
    gsig_pad boundary;   /* any but GSIG_PAD_NONE */
    double fillvalue[2]; /* in place of GSIG_PAD_ZERO's zeros: the real and imaginary parts */
} gsig_convolve2d_params;

#define GSIG_CONVOLVE2D_DEFAULTS                                                                                       \
    .struct_size = sizeof(gsig_convolve2d_params), .mode = GSIG_MODE_FULL, .boundary = GSIG_PAD_ZERO
#define GSIG_CONVOLVE2D_PARAMS(...) ((gsig_convolve2d_params){ GSIG_CONVOLVE2D_DEFAULTS, __VA_ARGS__ })

/* scipy.signal's functions, over the last two axes of `x`; any before them are a batch. `h` has two dimensions and is
 * not empty. An empty `x` gives a result of its own shape. Integers are read as PCM. The result is complex if either
 * input is, and in double precision if either input is. `params` may be NULL.
 *
 * For GSIG_MODE_VALID one input must be at least as large as the other on both axes; with a batch, `x` must be the
 * larger. If `h` is the larger, correlate2d conjugates `x` instead, as SciPy 1.17 does. */
GSIG_API gsig_status gsig_convolve2d(const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *params,
                                     gsig_array **y);
GSIG_API gsig_status gsig_correlate2d(const gsig_array *x, const gsig_array *h, const gsig_convolve2d_params *params,
                                      gsig_array **y);

GSIG_END_DECLS

#endif
