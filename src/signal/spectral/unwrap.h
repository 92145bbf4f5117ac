/* numpy.unwrap. */
#ifndef SIGNAL_SPECTRAL_UNWRAP_H
#define SIGNAL_SPECTRAL_UNWRAP_H

#include <gpusig/array.h>

/* Takes whole turns, counted along a last axis that is not empty, out of `phase` in place. Call it in a scope. */
gsig_status unwrap(gsig_array *phase);

#endif
