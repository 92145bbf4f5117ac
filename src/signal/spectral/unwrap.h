/* numpy.unwrap. */
#ifndef SIGNAL_SPECTRAL_UNWRAP_H
#define SIGNAL_SPECTRAL_UNWRAP_H

#include <gpusig/array.h>

/* Unwraps `phase` in place along its last axis, which must not be empty. Call it in a scope. */
gsig_status unwrap(gsig_array *phase);

#endif
