/* A denominator as a cascade of sections. */
#ifndef SIGNAL_IIR_ALL_POLE_H
#define SIGNAL_IIR_ALL_POLE_H

#include "core/common.h"

/* As gsig_roots(), but repeated roots at 1 and -1 are exact. A root finder would scatter those of an integrator to both
 * sides of the unit circle. */
gsig_status filter_roots(const double *c, int64_t n, double *roots);

/* Sections whose product is 1 / a, where a[0] is 1. `sos` has room for n / 2 of them, and n is at least 2. */
gsig_status all_pole_sections(const double *a, int64_t n, double *sos, int64_t *n_sections);

/* Adds the state of the one filter 1 / a that continues as those sections do from `states`, to the `order` values of
 * `z`. */
gsig_status all_pole_add_state(const double *sos, int64_t n_sections, const double *states, double *z, int64_t order);

#endif
