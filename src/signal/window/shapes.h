/* The arithmetic of each window, without its names and parameters, which are in window.c. */
#ifndef SIGNAL_WINDOW_SHAPES_H
#define SIGNAL_WINDOW_SHAPES_H

#include <gpusig/status.h>

#include <stdbool.h>
#include <stdint.h>

#define WINDOW_MAX_PARAMS 32
#define TAYLOR_MAX_NBAR   64
#define KAISER_MAX_BETA   700 /* I0 overflows soon after */

typedef struct window_shape {
    int64_t length; /* of the symmetric window; at least 2 */
    double params[WINDOW_MAX_PARAMS];
    int n_params;
} window_shape;

/* Most windows are a formula for sample `i`. */
typedef double window_point_fn(const window_shape *shape, int64_t i);
window_point_fn window_barthann, window_bartlett, window_bohman, window_cosine, window_cosine_sum, window_exponential,
    window_gaussian, window_general_gaussian, window_general_hamming, window_lanczos, window_parzen, window_triang,
    window_tukey;

/* The others write their first window_half() samples together. */
typedef void window_half_fn(const window_shape *shape, double *w);
window_half_fn window_chebwin, window_dpss, window_kaiser, window_kaiser_bessel_derived, window_taylor;

/* Whether `spec` names a periodic sum over k of params[k] cos(k angle), where the angle runs from -pi to pi. */
bool window_is_cosine_sum(const char *spec, int64_t n, window_shape *shape);

/* Writes a symmetric window. A name that asks for a periodic window is refused. */
gsig_status window_for_taps(const char *spec, int64_t n, double *values);

/* Samples up to and including the middle. */
static inline int64_t window_half(const window_shape *shape)
{
    return shape->length - shape->length / 2;
}

#endif
