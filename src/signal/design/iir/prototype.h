/* Analog low-pass filters with their edge at 1 radian per second. */
#ifndef SIGNAL_DESIGN_IIR_PROTOTYPE_H
#define SIGNAL_DESIGN_IIR_PROTOTYPE_H

#include <gpusig/design.h>

#include "signal/design/polynomial.h"

/* Entry i stands for a conjugate pair, except that an odd order ends with one real pole, whose zero is at infinity. */
typedef struct prototype {
    int order;
    double complex poles[GSIG_MAX_IIR_ORDER / 2];
    double zeros[GSIG_MAX_IIR_ORDER / 2]; /* on the imaginary axis; INFINITY if there is none */
    double dc_gain;
} prototype;

static inline int prototype_entries(const prototype *proto)
{
    return (proto->order + 1) / 2;
}

/* The e for which a gain of 1 / sqrt(1 + e^2) is a loss of `decibels`. */
double prototype_ripple_factor(double decibels);

/* Checks `ripple` and `attenuation`, each only if its `_used` flag is set. */
gsig_status prototype_check_levels(const gsig_iirfilter_params *params, bool ripple_used, bool attenuation_used);

/* Checks the family, the order and the family's own parameters, and designs the prototype. */
gsig_status prototype_design(const gsig_iirfilter_params *params, prototype *proto);

/* Sets the poles for `proto->order`. */
void prototype_bessel(gsig_bessel_norm norm, prototype *proto);

#endif
