/* IIR filters, equal to the functions of scipy.signal with the same names.
 *
 * Coefficients are real and are copied. Poles outside the unit circle are an error. Integer input is read as PCM; the
 * output is in single precision unless the input is in double, and complex if the input is. As in SciPy, a NaN in the
 * input lasts to the end of its channel.
 *
 * A state is on the host, as doubles in C order, with two for each value if the signal is complex. */
#ifndef GPUSIG_IIR_H
#define GPUSIG_IIR_H

#include <gpusig/array.h>
#include <gpusig/op.h>
#include <gpusig/pad.h>

GSIG_BEGIN_DECLS

typedef struct gsig_sosfilt_params {
    size_t struct_size;
    const double *sos; /* b0 b1 b2 a0 a1 a2 for each section */
    int64_t n_sections;
    int axis;         /* the time axis of an array; negative counts from the last */
    const double *zi; /* (n_sections, then the signal's shape with 2 in place of time); NULL is all zeros */
    double *zf;       /* receives the final state, which makes an array call wait; may be `zi` or NULL */
} gsig_sosfilt_params;

#define GSIG_SOSFILT_DEFAULTS    .struct_size = sizeof(gsig_sosfilt_params), .axis = -1
#define GSIG_SOSFILT_PARAMS(...) ((gsig_sosfilt_params){ GSIG_SOSFILT_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_sosfilt(const gsig_array *x, const gsig_sosfilt_params *params, gsig_array **y);

/* The result is as good as the polynomials' conditioning allows, which worsens fast with the order; sections are both
 * more accurate and faster. */
typedef struct gsig_lfilter_params {
    size_t struct_size;
    const double *b, *a;
    int64_t n_b, n_a;
    int axis;
    const double *zi; /* the signal's shape with max(n_b, n_a) - 1 in place of time; NULL is all zeros */
    double *zf;
} gsig_lfilter_params;

#define GSIG_LFILTER_DEFAULTS    .struct_size = sizeof(gsig_lfilter_params), .axis = -1
#define GSIG_LFILTER_PARAMS(...) ((gsig_lfilter_params){ GSIG_LFILTER_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_lfilter(const gsig_array *x, const gsig_lfilter_params *params, gsig_array **y);

/* sosfilt and lfilter as streaming operators. They start from a zero state and reset to it: `zi` and `zf` must be
 * NULL. */
GSIG_API gsig_status gsig_sosfilt_create(gsig_context *ctx, const gsig_sosfilt_params *params, const gsig_format *input,
                                         gsig_op **op);
GSIG_API gsig_status gsig_lfilter_create(gsig_context *ctx, const gsig_lfilter_params *params, const gsig_format *input,
                                         gsig_op **op);

/* Set or get an IIR operator's state, laid out for a signal with the shape of a block: (frames, channels), or
 * (channels, frames) if planar. Both calls wait for the operator's work. */
GSIG_API gsig_status gsig_iir_set_state(gsig_op *op, const double *zi);
GSIG_API gsig_status gsig_iir_get_state(gsig_op *op, double *zf);

typedef struct gsig_filtfilt_params {
    size_t struct_size;
    int axis;
    gsig_pad padtype; /* GSIG_PAD_ZERO, _EDGE, _EVEN or _ODD */
    int64_t padlen; /* frames at each end, fewer than the signal has; GSIG_AUTO is SciPy's default; 0 is padtype=None */
} gsig_filtfilt_params;

#define GSIG_FILTFILT_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_filtfilt_params), .axis = -1, .padtype = GSIG_PAD_ODD, .padlen = GSIG_AUTO
#define GSIG_FILTFILT_PARAMS(...) ((gsig_filtfilt_params){ GSIG_FILTFILT_DEFAULTS, __VA_ARGS__ })

/* Zero-phase filtering: forward and then backward. `params` may be NULL for the defaults. */
GSIG_API gsig_status gsig_sosfiltfilt(const gsig_array *x, const double *sos, int64_t n_sections,
                                      const gsig_filtfilt_params *params, gsig_array **y);
GSIG_API gsig_status gsig_filtfilt(const gsig_array *x, const double *b, int64_t n_b, const double *a, int64_t n_a,
                                   const gsig_filtfilt_params *params, gsig_array **y);

GSIG_END_DECLS

#endif
