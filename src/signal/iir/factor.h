/* A ratio of polynomials as second-order sections, which run in one pass and mostly in the signal's own precision. */
#ifndef SIGNAL_IIR_FACTOR_H
#define SIGNAL_IIR_FACTOR_H

#include "core/context.h"
#include "kernels/filter/iir.h"

typedef struct factored {
    double sos[IIR_MAX_SECTIONS * 6];
    int64_t n_sections;

    /* If `takes_state`, the matrices between the `order` values of the direct form's state and the sections' state. */
    bool takes_state;
    int order;
    double to_sections[IIR_MAX_STATES][IIR_MAX_STATES], to_direct[IIR_MAX_STATES][IIR_MAX_STATES];
} factored;

/* Finds sections whose response is that of b / a, to well within the rounding of samples of type `dtype`. There are
 * none if the coefficients are not those of a stable filter with poles, of an order up to IIR_MAX_STATES, or if
 * factoring them would cost accuracy. The context caches the result. Fails only for lack of memory. */
gsig_status factor_filter(gsig_context *ctx, const double *b, int64_t n_b, const double *a, int64_t n_a,
                          gsig_dtype dtype, factored *f);

/* For factor_filter(): sets `takes_state` and the matrices, which start as zeros. */
void factor_state(factored *f, int order);

/* Convert states in SciPy's shapes: (outer, order, inner) for lfilter and (sections, outer, 2, inner) for sosfilt,
 * where outer x inner is `lanes`. */
void factor_state_to_sections(const factored *f, const double *direct, double *sections, int64_t lanes, int64_t inner);
void factor_state_to_direct(const factored *f, const double *sections, double *direct, int64_t lanes, int64_t inner);

#endif
