/* Least-squares polynomials over a window, in the basis of Gram's polynomials, which are orthonormal on its samples.
 * Powers of the position, which SciPy fits, lose all precision in a long window of a high order. */
#ifndef SIGNAL_SMOOTH_SAVGOL_H
#define SIGNAL_SMOOTH_SAVGOL_H

#include <gpusig/smoothing.h>

/* The fields that decide the coefficients. The functions below take params that have passed. */
gsig_status savgol_check(const gsig_savgol_params *p);

/* (polyorder + 1, window_length) weights, which take a window's samples to its polynomial's terms. */
void savgol_fitting(const gsig_savgol_params *p, double *weights);

/* polyorder + 1 weights, which take those terms to the output at a place in the window. */
void savgol_evaluating(const gsig_savgol_params *p, double pos, double *weights);

#endif
