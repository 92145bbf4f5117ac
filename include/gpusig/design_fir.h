/* Linear-phase FIR filter design. The conventions are in design.h. */
#ifndef GPUSIG_DESIGN_FIR_H
#define GPUSIG_DESIGN_FIR_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

typedef struct gsig_firwin_params {
    size_t struct_size;
    const double *cutoffs; /* ascending */
    int64_t n_cutoffs;
    double rate;
    const char *window; /* as gsig_get_window() reads it */
    double width;       /* the transition width, which selects a Kaiser window; GSIG_AUTO uses `window` */
    bool pass_zero;     /* the band that starts at 0 is a passband */
    bool scale;         /* to a gain of exactly 1 in the first passband */
} gsig_firwin_params;

#define GSIG_FIRWIN_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_firwin_params), .n_cutoffs = 1, .rate = 2, .window = "hamming", .width = GSIG_AUTO,     \
    .pass_zero = true, .scale = true
#define GSIG_FIRWIN_PARAMS(...) ((gsig_firwin_params){ GSIG_FIRWIN_DEFAULTS, __VA_ARGS__ })

/* A filter with alternating passbands and stopbands, by the window method. */
GSIG_API gsig_status gsig_firwin(const gsig_firwin_params *params, int64_t n_taps, double *taps);

typedef struct gsig_firwin2_params {
    size_t struct_size;
    const double *freqs; /* ascending from 0 to Nyquist; an inner frequency may appear twice, for a step */
    const double *gains; /* one for each frequency, joined by straight lines */
    int64_t n_points;
    double rate;
    int64_t n_grid;     /* SciPy's nfreqs, above n_taps; GSIG_AUTO is 1 more than a power of 2 */
    const char *window; /* as gsig_get_window() reads it; "boxcar" for none */
    bool antisymmetric;
} gsig_firwin2_params;

#define GSIG_FIRWIN2_DEFAULTS                                                                                          \
    .struct_size = sizeof(gsig_firwin2_params), .rate = 2, .n_grid = GSIG_AUTO, .window = "hamming"
#define GSIG_FIRWIN2_PARAMS(...) ((gsig_firwin2_params){ GSIG_FIRWIN2_DEFAULTS, __VA_ARGS__ })

/* A filter with an arbitrary magnitude response, by the window method. */
GSIG_API gsig_status gsig_firwin2(const gsig_firwin2_params *params, int64_t n_taps, double *taps);

#define GSIG_MAX_OPTIMAL_TAPS 8192 /* the limit for gsig_firls() and gsig_remez() */

typedef struct gsig_firls_params {
    size_t struct_size;
    const double *edges;   /* two per band, ascending, from 0 up to Nyquist */
    const double *gains;   /* two per band: one at each edge */
    const double *weights; /* one per band; NULL for all 1 */
    int64_t n_bands;
    double rate;
} gsig_firls_params;

#define GSIG_FIRLS_DEFAULTS    .struct_size = sizeof(gsig_firls_params), .rate = 2
#define GSIG_FIRLS_PARAMS(...) ((gsig_firls_params){ GSIG_FIRLS_DEFAULTS, __VA_ARGS__ })

/* The filter with the least squared error over the bands. `n_taps` must be odd. */
GSIG_API gsig_status gsig_firls(const gsig_firls_params *params, int64_t n_taps, double *taps);

typedef enum gsig_remez_type { GSIG_REMEZ_BANDPASS, GSIG_REMEZ_DIFFERENTIATOR, GSIG_REMEZ_HILBERT } gsig_remez_type;

typedef struct gsig_remez_params {
    size_t struct_size;
    const double *edges;   /* two per band, ascending, from 0 up to Nyquist */
    const double *gains;   /* one per band; a differentiator's gain is this times frequency / rate */
    const double *weights; /* one per band; NULL for all 1 */
    int64_t n_bands;
    double rate;          /* the default is 2, as everywhere here, though SciPy's remez has 1 */
    int64_t grid_density; /* frequencies tried for each free coefficient */
    gsig_remez_type type;
} gsig_remez_params;

#define GSIG_REMEZ_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_remez_params), .rate = 2, .grid_density = 16, .type = GSIG_REMEZ_BANDPASS
#define GSIG_REMEZ_PARAMS(...) ((gsig_remez_params){ GSIG_REMEZ_DEFAULTS, __VA_ARGS__ })

/* The equiripple filter: the least peak error over the bands. Fails rather than return taps that are not the
 * optimum. */
GSIG_API gsig_status gsig_remez(const gsig_remez_params *params, int64_t n_taps, double *taps);

/* The Kaiser window for `attenuation` decibels and a transition `width`, as a fraction of Nyquist. */
GSIG_API gsig_status gsig_kaiserord(double attenuation, double width, int64_t *n_taps, double *beta);
GSIG_API gsig_status gsig_kaiser_beta(double attenuation, double *beta);
GSIG_API gsig_status gsig_kaiser_atten(int64_t n_taps, double width, double *attenuation);

GSIG_END_DECLS

#endif
