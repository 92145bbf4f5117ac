/* Linear Kalman filters, many at a time. The caller owns their state: the estimates `x`, (filters, n), and their
 * covariances `p`, (filters, n, n), which are contiguous and change in place. All arrays are float32, or all
 * float64. */
#ifndef GPUSIG_KALMAN_H
#define GPUSIG_KALMAN_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

#define GSIG_KALMAN_MAX_SIZE 256 /* the most elements in a state, a measurement or a control */

/* Each matrix is either shared by all the filters, or has a leading axis of filters. */
typedef struct gsig_kalman_params {
    size_t struct_size;
    const gsig_array *transition, *process_noise;      /* F and Q, (n, n), to predict */
    const gsig_array *observation, *measurement_noise; /* H, (m, n), and R, (m, m), to update */
    const gsig_array *control;                         /* B, (n, k), if there is a `u` */
    double alpha; /* P is predicted as alpha^2 F P F' + Q, so above 1 the past fades */
} gsig_kalman_params;

#define GSIG_KALMAN_DEFAULTS    .struct_size = sizeof(gsig_kalman_params), .alpha = 1
#define GSIG_KALMAN_PARAMS(...) ((gsig_kalman_params){ GSIG_KALMAN_DEFAULTS, __VA_ARGS__ })

/* x becomes F x + B u. `u` broadcasts to (filters, k), or is NULL. */
GSIG_API gsig_status gsig_kalman_predict(gsig_array *x, gsig_array *p, const gsig_array *u,
                                         const gsig_kalman_params *params);

/* Updates the filters with the measurements `z`, which broadcast to (filters, m). A measurement that holds a NaN is
 * missing, and changes nothing. A filter whose H P H' + R is singular becomes NaN. */
GSIG_API gsig_status gsig_kalman_update(gsig_array *x, gsig_array *p, const gsig_array *z,
                                        const gsig_kalman_params *params);

/* A prediction and then an update for each step of `z`, (steps, filters, m). `u` broadcasts to (steps, filters, k), or
 * is NULL. `states`, which may be NULL, gets x after each step: (steps, filters, n). */
GSIG_API gsig_status gsig_kalman_filter(gsig_array *x, gsig_array *p, const gsig_array *z, const gsig_array *u,
                                        const gsig_kalman_params *params, gsig_array **states);

GSIG_END_DECLS

#endif
