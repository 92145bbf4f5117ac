/* The z-transform along a spiral, and the spectrum of a band, as in scipy.signal. */
#ifndef GPUSIG_CZT_H
#define GPUSIG_CZT_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef struct gsig_czt_params {
    size_t struct_size;
    int64_t m;   /* points; GSIG_AUTO is as many as the axis has */
    double w[2]; /* the complex ratio from one point to the next; 0 is exp(-2 pi i / m) */
    double a[2]; /* the first point */
    int axis;
} gsig_czt_params;

#define GSIG_CZT_DEFAULTS    .struct_size = sizeof(gsig_czt_params), .m = GSIG_AUTO, .a = { 1, 0 }, .axis = -1
#define GSIG_CZT_PARAMS(...) ((gsig_czt_params){ GSIG_CZT_DEFAULTS, __VA_ARGS__ })

/* Off the unit circle the transform loses up to as many digits as |w|^(k^2 / 2) has, where k is the larger of m and the
 * axis's length. Losing every digit is an error. `params` may be NULL. */
GSIG_API gsig_status gsig_czt(const gsig_array *x, const gsig_czt_params *params, gsig_array **y);

typedef struct gsig_zoom_fft_params {
    size_t struct_size;
    double low, high; /* hertz */
    int64_t m;
    double rate;
    bool endpoint; /* the last point is at `high`, and not a step before it */
    int axis;
} gsig_zoom_fft_params;

#define GSIG_ZOOM_FFT_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_zoom_fft_params), .high = 1, .m = GSIG_AUTO, .rate = 2, .axis = -1
#define GSIG_ZOOM_FFT_PARAMS(...) ((gsig_zoom_fft_params){ GSIG_ZOOM_FFT_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_zoom_fft(const gsig_array *x, const gsig_zoom_fft_params *params, gsig_array **y);

GSIG_END_DECLS

#endif
