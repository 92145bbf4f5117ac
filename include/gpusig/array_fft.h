/* numpy.fft, at any length. A result has its input's precision; integers count as float32 up to 16 bits, and wider
 * ones as float64. Along any axis but the last, the result need not be in C order. */
#ifndef GPUSIG_ARRAY_FFT_H
#define GPUSIG_ARRAY_FFT_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef enum gsig_fft_norm { GSIG_NORM_BACKWARD, GSIG_NORM_ORTHO, GSIG_NORM_FORWARD } gsig_fft_norm;

typedef struct gsig_fft_params {
    size_t struct_size;
    int64_t
        n; /* points, to which the axis is cropped or padded; GSIG_AUTO is its length, or for irfft 2 (length - 1) */
    int axis;
    gsig_fft_norm norm;
} gsig_fft_params;

#define GSIG_FFT_DEFAULTS    .struct_size = sizeof(gsig_fft_params), .n = GSIG_AUTO, .axis = -1, .norm = GSIG_NORM_BACKWARD
#define GSIG_FFT_PARAMS(...) ((gsig_fft_params){ GSIG_FFT_DEFAULTS, __VA_ARGS__ })

/* For every transform in this header, `params` may be NULL. */
GSIG_API gsig_status gsig_fft(const gsig_array *x, const gsig_fft_params *params, gsig_array **result);
GSIG_API gsig_status gsig_ifft(const gsig_array *x, const gsig_fft_params *params, gsig_array **result);
GSIG_API gsig_status gsig_rfft(const gsig_array *x, const gsig_fft_params *params, gsig_array **result);
GSIG_API gsig_status gsig_irfft(const gsig_array *x, const gsig_fft_params *params, gsig_array **result);

typedef struct gsig_fft2_params {
    size_t struct_size;
    int64_t s[2]; /* as gsig_fft_params.n, for each axis */
    int axes[2];  /* a real transform is along axes[1] */
    gsig_fft_norm norm;
} gsig_fft2_params;

#define GSIG_FFT2_DEFAULTS                                                                                             \
    .struct_size = sizeof(gsig_fft2_params), .s = { GSIG_AUTO, GSIG_AUTO }, .axes = { -2, -1 },                        \
    .norm = GSIG_NORM_BACKWARD
#define GSIG_FFT2_PARAMS(...) ((gsig_fft2_params){ GSIG_FFT2_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_fft2(const gsig_array *x, const gsig_fft2_params *params, gsig_array **result);
GSIG_API gsig_status gsig_ifft2(const gsig_array *x, const gsig_fft2_params *params, gsig_array **result);
GSIG_API gsig_status gsig_rfft2(const gsig_array *x, const gsig_fft2_params *params, gsig_array **result);
GSIG_API gsig_status gsig_irfft2(const gsig_array *x, const gsig_fft2_params *params, gsig_array **result);

/* With GSIG_ALL_AXES, the shifts apply to every axis. */
GSIG_API gsig_status gsig_fftshift(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_ifftshift(const gsig_array *x, int axis, gsig_array **result);

/* Limits the bytes in the context's cache of recently used FFT plans. The default is 64 MiB. */
GSIG_API gsig_status gsig_fft_set_cache_limit(gsig_context *ctx, size_t bytes);

GSIG_END_DECLS

#endif
