/* A ratio of polynomials as second-order sections, which run in one pass and mostly in the signal's own precision. */
#ifndef SIGNAL_IIR_FACTOR_H
#define SIGNAL_IIR_FACTOR_H

#include "kernels/filter/iir.h"

#include <gpusig/status.h>

typedef struct factored {
    double sos[IIR_MAX_SECTIONS * 6];
    int64_t n_sections;
} factored;

/* Finds sections whose response is that of b / a, to well within the rounding of samples of type `dtype`. There are
 * none if the coefficients are not those of a stable filter with poles, of an order up to IIR_MAX_STATES, or if
 * factoring them would cost accuracy. The sections' state is not that of the direct form. Fails only for lack of
 * memory. */
gsig_status factor_filter(const double *b, int64_t n_b, const double *a, int64_t n_a, gsig_dtype dtype, factored *f);

#endif
