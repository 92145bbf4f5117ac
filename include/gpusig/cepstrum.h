/* Cepstra and minimum phase, of real signals. They take the logarithm of a spectrum, so a bin that is R times weaker
 * than the strongest brings R times the type's rounding error, and a bin that is zero gives NaN. `params` may be
 * NULL. */
#ifndef GPUSIG_CEPSTRUM_H
#define GPUSIG_CEPSTRUM_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

typedef struct gsig_cepstrum_params {
    size_t struct_size;
    int64_t n; /* points, to which the axis is cropped or padded; GSIG_AUTO is its length */
    int axis;
} gsig_cepstrum_params;

#define GSIG_CEPSTRUM_DEFAULTS    .struct_size = sizeof(gsig_cepstrum_params), .n = GSIG_AUTO, .axis = -1
#define GSIG_CEPSTRUM_PARAMS(...) ((gsig_cepstrum_params){ GSIG_CEPSTRUM_DEFAULTS, __VA_ARGS__ })

/* ifft(log|fft(x)|) */
GSIG_API gsig_status gsig_real_cepstrum(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y);

/* ifft(log(fft(x))), with the phase unwrapped and its slope taken out by a circular delay of a whole number of samples.
 * `delay` receives those delays, as int64 in the shape of the other axes, and may be NULL. The sign of x's sum is
 * lost. */
GSIG_API gsig_status gsig_complex_cepstrum(const gsig_array *x, const gsig_cepstrum_params *params, gsig_array **y,
                                           gsig_array **delay);
GSIG_API gsig_status gsig_inverse_complex_cepstrum(const gsig_array *cepstrum, const gsig_array *delay,
                                                   const gsig_cepstrum_params *params, gsig_array **y);

/* cuSignal's minimum_phase: the sequence with x's magnitude spectrum whose cepstrum is causal. */
GSIG_API gsig_status gsig_minimum_phase_sequence(const gsig_array *x, const gsig_cepstrum_params *params,
                                                 gsig_array **y);

typedef struct gsig_minimum_phase_params {
    size_t struct_size;
    bool hilbert;  /* use the Hilbert method, for equiripple filters, in place of the homomorphic method */
    bool half;     /* half the taps and the square root of the magnitude; needed for `hilbert` */
    int64_t n_fft; /* GSIG_AUTO is the smallest power of 2 that is at least 200 (taps - 1) */
} gsig_minimum_phase_params;

#define GSIG_MINIMUM_PHASE_DEFAULTS    .struct_size = sizeof(gsig_minimum_phase_params), .half = true, .n_fft = GSIG_AUTO
#define GSIG_MINIMUM_PHASE_PARAMS(...) ((gsig_minimum_phase_params){ GSIG_MINIMUM_PHASE_DEFAULTS, __VA_ARGS__ })

/* scipy.signal.minimum_phase of linear-phase filters along the last axis, computed in double precision. */
GSIG_API gsig_status gsig_minimum_phase(const gsig_array *taps, const gsig_minimum_phase_params *params,
                                        gsig_array **y);

GSIG_END_DECLS

#endif
