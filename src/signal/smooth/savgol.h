/* Least-squares polynomials over a window, in the basis of Gram's polynomials, which are orthonormal on its samples.
 * Powers of the position, which SciPy fits, lose all precision in a long window of a high order. */
#ifndef SIGNAL_SMOOTH_SAVGOL_H
#define SIGNAL_SMOOTH_SAVGOL_H

#include <gpusig/smoothing.h>

/* Checks the fields that decide the coefficients. The functions below take only params that have passed this check. */
gsig_status savgol_check(const gsig_savgol_params *p);

/* Writes (polyorder + 1, window_length) weights, which take a window's samples to its polynomial's terms. */
void savgol_fitting(const gsig_savgol_params *p, double *weights);

/* Writes polyorder + 1 weights, which take the polynomial's terms to the output at position `pos` in the window. */
void savgol_evaluating(const gsig_savgol_params *p, double pos, double *weights);

#endif
