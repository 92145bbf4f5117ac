/* The continuous wavelet transform, as scipy.signal had it up to 1.14. */
#ifndef GPUSIG_WAVELET_H
#define GPUSIG_WAVELET_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

/* Both wavelets write `n` values on the host; a complex value is two doubles. */
GSIG_API gsig_status gsig_ricker(int64_t n, double width, double *values);
GSIG_API gsig_status gsig_morlet2(int64_t n, double width, double omega, double *values);

typedef enum gsig_wavelet { GSIG_WAVELET_RICKER, GSIG_WAVELET_MORLET2 } gsig_wavelet;

typedef struct gsig_cwt_params {
    size_t struct_size;
    const double *widths; /* in samples. A wavelet is 10 widths long, or as long as the signal. */
    int64_t n_widths;
    gsig_wavelet wavelet;
    int axis;
    double omega; /* for Morlet: a width stands for omega / (2 pi width) cycles per sample */
} gsig_cwt_params;

#define GSIG_CWT_DEFAULTS    .struct_size = sizeof(gsig_cwt_params), .wavelet = GSIG_WAVELET_RICKER, .axis = -1, .omega = 5
#define GSIG_CWT_PARAMS(...) ((gsig_cwt_params){ GSIG_CWT_DEFAULTS, __VA_ARGS__ })

/* The result has a new first axis, for the widths. It is complex if the signal or the wavelet is. */
GSIG_API gsig_status gsig_cwt(const gsig_array *x, const gsig_cwt_params *params, gsig_array **y);

GSIG_END_DECLS

#endif
