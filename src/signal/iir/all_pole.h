/* A denominator as a cascade of sections. */
#ifndef SIGNAL_IIR_ALL_POLE_H
#define SIGNAL_IIR_ALL_POLE_H

#include "core/common.h"

/* As gsig_roots(), but repeated roots at 1 and -1 are exact. A root finder would scatter those of an integrator to both
 * sides of the unit circle. */
gsig_status filter_roots(const double *c, int64_t n, double *roots);

/* Sections whose product is 1 / a, where a[0] is 1. `sos` has room for n / 2 sections, and n is at least 2. */
gsig_status all_pole_sections(const double *a, int64_t n, double *sos, int64_t *n_sections);

/* Adds to the `order` values of `z` the state with which the single filter 1 / a continues as the sections do from
 * `states`. */
gsig_status all_pole_add_state(const double *sos, int64_t n_sections, const double *states, double *z, int64_t order);

#endif
