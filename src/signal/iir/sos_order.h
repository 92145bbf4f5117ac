/* Reorders a cascade's sections for accuracy. Only for use where the caller never sees the state, so that any order is
 * equivalent. */
#ifndef SIGNAL_IIR_SOS_ORDER_H
#define SIGNAL_IIR_SOS_ORDER_H

#include "core/common.h"

/* Reorders rows of b0 b1 b2 a0 a1 a2 if, in the given order, rounding errors between them would grow more than float32
 * can bear. In SciPy's order they can: the first half of a wide band-stop of order 16 has a gain of 1e20. */
gsig_status sos_order(double *sos, int64_t n_sections);

/* Points `*sos` to `copy`, reordered, unless there are more than the IIR_MAX_SECTIONS that `copy` holds. */
gsig_status sos_order_copy(const double **sos, int64_t n_sections, double *copy);

#endif
