/* IIR filter design. The conventions are in design.h. */
#ifndef GPUSIG_DESIGN_IIR_H
#define GPUSIG_DESIGN_IIR_H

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

/* The gsig_iirfilter() design as `n` complex zeros and as many poles: 2 * order for a band, else `order`. */
GSIG_API gsig_status gsig_iirfilter_zpk(const gsig_iirfilter_params *params, double *zeros, double *poles, int64_t *n,
                                        double *gain);

/* The gsig_iirfilter() design as two polynomials of `n` coefficients, one more than there are poles. Fails if rounding
 * them makes the filter unstable, as it does for a high order with a narrow band. */
GSIG_API gsig_status gsig_iirfilter_tf(const gsig_iirfilter_params *params, double *b, double *a, int64_t *n);

/* buttord, cheb1ord, cheb2ord and ellipord. Sets `order`, `freq` and `freq2` for the lowest order of that family and
 * band that loses at most `ripple` at the edges in `pass`, and at least `attenuation` at those in `stop`. `pass` and
 * `stop` each hold one edge, or two ascending edges for a band. The order may be above GSIG_MAX_IIR_ORDER. */
GSIG_API gsig_status gsig_iirord(gsig_iirfilter_params *params, const double *pass, const double *stop);

/* One section that removes `freq`, or passes only `freq`, with a width at -3 dB of freq / q. */
GSIG_API gsig_status gsig_iirnotch(double freq, double q, double rate, double section[6]);
GSIG_API gsig_status gsig_iirpeak(double freq, double q, double rate, double section[6]);

typedef struct gsig_iircomb_params {
    size_t struct_size;
    double freq; /* the spacing of the teeth, which must divide `rate` */
    double q;    /* above 1; a tooth is freq / q wide at -3 dB */
    double rate;
    bool peak;      /* the teeth are peaks, not notches */
    bool pass_zero; /* the teeth lie halfway between the multiples of `freq` if notches, and on them if peaks */
} gsig_iircomb_params;

#define GSIG_IIRCOMB_DEFAULTS    .struct_size = sizeof(gsig_iircomb_params), .q = 30, .rate = 2
#define GSIG_IIRCOMB_PARAMS(...) ((gsig_iircomb_params){ GSIG_IIRCOMB_DEFAULTS, __VA_ARGS__ })

/* Writes `n` coefficients to each of `b` and `a`; `n` must be round(rate / freq) + 1. */
GSIG_API gsig_status gsig_iircomb(const gsig_iircomb_params *params, int64_t n, double *b, double *a);

GSIG_END_DECLS

#endif
