/* Analytic signals and envelopes. Each depends on the whole signal, so one NaN makes its whole channel NaN.
 *
 * Integer samples are read as PCM, and a result has its input's precision. `params` may be NULL. */
#ifndef GPUSIG_HILBERT_H
#define GPUSIG_HILBERT_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef struct gsig_hilbert_params {
    size_t struct_size;
    int64_t n; /* points, to which the axis is cropped or padded with zeros; GSIG_AUTO is its length */
    int axis;
} gsig_hilbert_params;

#define GSIG_HILBERT_DEFAULTS    .struct_size = sizeof(gsig_hilbert_params), .n = GSIG_AUTO, .axis = -1
#define GSIG_HILBERT_PARAMS(...) ((gsig_hilbert_params){ GSIG_HILBERT_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.hilbert: the real `x`, plus i times its Hilbert transform. An empty axis stays empty. */
GSIG_API gsig_status gsig_hilbert(const gsig_array *x, const gsig_hilbert_params *params, gsig_array **result);

typedef struct gsig_hilbert2_params {
    size_t struct_size;
    int64_t n[2]; /* as gsig_hilbert_params.n, for each axis */
    int axes[2];
} gsig_hilbert2_params;

#define GSIG_HILBERT2_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_hilbert2_params), .n = { GSIG_AUTO, GSIG_AUTO }, .axes = { -2, -1 }
#define GSIG_HILBERT2_PARAMS(...) ((gsig_hilbert2_params){ GSIG_HILBERT2_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.hilbert2 as of SciPy 1.17, which drops the Nyquist bin of an even length. */
GSIG_API gsig_status gsig_hilbert2(const gsig_array *x, const gsig_hilbert2_params *params, gsig_array **result);

#define GSIG_OPEN_END INT64_MIN /* as an end of a band: SciPy's None */

typedef enum gsig_residual {
    GSIG_RESIDUAL_LOWPASS, /* the frequencies below the band */
    GSIG_RESIDUAL_ALL,     /* all frequencies outside the band */
} gsig_residual;

typedef struct gsig_envelope_params {
    size_t struct_size;
    int64_t bp_in[2]; /* the band's first bin and the one after its last, from -(n / 2) to (n + 1) / 2 for n frames */
    int64_t n_out;    /* frames to resample the results to; GSIG_AUTO is n */
    bool squared;
    gsig_residual residual;
    int axis;
} gsig_envelope_params;

#define GSIG_ENVELOPE_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_envelope_params), .bp_in = { 1, GSIG_OPEN_END }, .n_out = GSIG_AUTO, .squared = false,  \
    .residual = GSIG_RESIDUAL_LOWPASS, .axis = -1
#define GSIG_ENVELOPE_PARAMS(...) ((gsig_envelope_params){ GSIG_ENVELOPE_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.envelope, with its two results in separate arrays: the envelope is real, and the residual is complex if
 * `x` is. `residual` may be NULL. As in SciPy, a band with no bin is an error, and so is the default for under three
 * frames. A band with an end at bin 0 is like any other band; SciPy 1.17 treats it as empty, or gives no residual. */
GSIG_API gsig_status gsig_envelope(const gsig_array *x, const gsig_envelope_params *params, gsig_array **envelope,
                                   gsig_array **residual);

GSIG_END_DECLS

#endif
