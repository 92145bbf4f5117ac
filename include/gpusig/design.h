/* Filter design, conversion and analysis, equal to the functions of scipy.signal with the same names.
 *
 * All of it runs on the host in double, and is thread-safe. Frequencies are in the units of `rate`; a rate of 2 gives
 * SciPy's default, where 1 is Nyquist. A complex value is two doubles. A second-order section is six:
 * b0 b1 b2 a0 a1 a2. */
#ifndef GPUSIG_DESIGN_H
#define GPUSIG_DESIGN_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_IIR_ORDER 64 /* of a design's prototype; a band doubles it */

typedef enum gsig_band { GSIG_LOWPASS, GSIG_HIGHPASS, GSIG_BANDPASS, GSIG_BANDSTOP } gsig_band;
typedef enum gsig_iir_family { GSIG_BUTTER, GSIG_CHEBY1, GSIG_CHEBY2, GSIG_ELLIP, GSIG_BESSEL } gsig_iir_family;
typedef enum gsig_bessel_norm { GSIG_BESSEL_PHASE, GSIG_BESSEL_DELAY, GSIG_BESSEL_MAG } gsig_bessel_norm;

typedef struct gsig_iirfilter_params {
    size_t struct_size;
    gsig_iir_family family;
    gsig_band band;
    int64_t order;
    double freq, freq2; /* the edge, and a band's upper edge */
    double rate;
    double ripple;      /* decibels in the passband, for cheby1 and ellip */
    double attenuation; /* decibels in the stopband, for cheby2 and ellip */
    gsig_bessel_norm norm;
} gsig_iirfilter_params;

#define GSIG_IIRFILTER_DEFAULTS                                                                                        \
    .struct_size = sizeof(gsig_iirfilter_params), .family = GSIG_BUTTER, .band = GSIG_LOWPASS, .order = 4, .rate = 2,  \
    .ripple = 1, .attenuation = 60, .norm = GSIG_BESSEL_PHASE
#define GSIG_IIRFILTER_PARAMS(...) ((gsig_iirfilter_params){ GSIG_IIRFILTER_DEFAULTS, __VA_ARGS__ })

/* butter, cheby1, cheby2, ellip and bessel, as sections: `order` of them for a band, else (order + 1) / 2. */
GSIG_API gsig_status gsig_iirfilter(const gsig_iirfilter_params *params, double *sos, int64_t *n_sections);

/* One section that removes `freq`, with a width at -3 dB of freq / q. */
GSIG_API gsig_status gsig_iirnotch(double freq, double q, double rate, double section[6]);

typedef struct gsig_firwin_params {
    size_t struct_size;
    const double *cutoffs; /* rising */
    int64_t n_cutoffs;
    double rate;
    const char *window; /* as gsig_get_window() reads it */
    double width;       /* of the transition, which then chooses a Kaiser window; GSIG_AUTO uses `window` */
    bool pass_zero;     /* the band that starts at 0 passes */
    bool scale;         /* to a gain of exactly 1 in the first passband */
} gsig_firwin_params;

#define GSIG_FIRWIN_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_firwin_params), .n_cutoffs = 1, .rate = 2, .window = "hamming", .width = GSIG_AUTO,     \
    .pass_zero = true, .scale = true
#define GSIG_FIRWIN_PARAMS(...) ((gsig_firwin_params){ GSIG_FIRWIN_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_firwin(const gsig_firwin_params *params, int64_t n_taps, double *taps);

/* The Kaiser window for `attenuation` decibels and a transition `width`, as a fraction of Nyquist. */
GSIG_API gsig_status gsig_kaiserord(double attenuation, double width, int64_t *n_taps, double *beta);
GSIG_API gsig_status gsig_kaiser_beta(double attenuation, double *beta);
GSIG_API gsig_status gsig_kaiser_atten(int64_t n_taps, double width, double *attenuation);

GSIG_API gsig_status gsig_zpk2sos(const double *zeros, int64_t n_zeros, const double *poles, int64_t n_poles,
                                  double gain, double *sos, int64_t *n_sections);

/* The `n` - 1 complex roots of c[0] x^(n-1) + ... + c[n-1], where c[0] is not 0, as numpy.roots. Each is exactly real,
 * or is followed by its exact conjugate. */
GSIG_API gsig_status gsig_roots(const double *c, int64_t n, double *roots);

/* The state in which a step of 1 starts with no transient: 2 values a section, or max(n_b, n_a) - 1 in all. */
GSIG_API gsig_status gsig_sosfilt_zi(const double *sos, int64_t n_sections, double *zi);
GSIG_API gsig_status gsig_lfilter_zi(const double *b, int64_t n_b, const double *a, int64_t n_a, double *zi);

GSIG_END_DECLS

#endif
