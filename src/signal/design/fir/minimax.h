/* The sum of cosines with the least peak error on a grid. */
#ifndef SIGNAL_DESIGN_FIR_MINIMAX_H
#define SIGNAL_DESIGN_FIR_MINIMAX_H

#include <gpusig/status.h>

typedef struct minimax_point {
    double x; /* the cosine of the frequency; it decreases along the grid */
    double target, weight;
} minimax_point;

/* Finds c[k], for k below `n_terms`, that minimise the peak of weight * |target - sum of c[k] cos(k w)|.
 * There must be more points than terms, and every weight must be above 0. */
gsig_status minimax_fit(const minimax_point *grid, int64_t n_points, int64_t n_terms, double *c);

#endif
