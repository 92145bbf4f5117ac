/* Checks that the design functions share. Each message names the argument. */
#ifndef SIGNAL_DESIGN_CHECKS_H
#define SIGNAL_DESIGN_CHECKS_H

#include <gpusig/design.h>

#include "core/common.h"

#define DESIGN_MAX_COUNT (INT64_C(1) << 40) /* past any memory, and far from overflow */

/* Returns from the caller if the argument `pointer` is NULL. */
#define REQUIRE(pointer)                                                                                               \
    do {                                                                                                               \
        if (!(pointer))                                                                                                \
            return FAIL(GSIG_ERROR_INVALID, #pointer " is NULL");                                                      \
    } while (0)

static inline gsig_status design_check_count(const char *name, int64_t n, int64_t min, int64_t max)
{
    if (n < min)
        return FAIL(GSIG_ERROR_INVALID, "%s must be at least %lld, not %lld", name, (long long)min, (long long)n);
    if (n > max)
        return FAIL(GSIG_ERROR_INVALID, "%s must be at most %lld, not %lld", name, (long long)max, (long long)n);
    return GSIG_OK;
}

bool design_all_finite(const double *values, int64_t n);

/* Whether a section's poles lie inside the unit circle. Its a0 must be 1. */
bool design_is_stable(const double section[6]);

gsig_status design_check_positive(const char *name, double value);

/* `values` may be NULL only if `n` is 0. */
gsig_status design_check_finite(const char *name, const double *values, int64_t n);

/* Checks that `rate` is positive, and `freq` lies strictly between 0 and Nyquist. */
gsig_status design_check_edge(const char *name, double freq, double rate);

/* As design_check_edge() for each frequency, but 0 and Nyquist are allowed, and the frequencies must not decrease. */
gsig_status design_check_rising(const char *name, const double *freqs, int64_t n, double rate);

/* Checks two `edges` per band, and that `weights`, if any, are not negative. */
gsig_status design_check_bands(const double *edges, const double *weights, int64_t n_bands, double rate);

/* Fails if taps of that number and symmetry force a zero at 0 Hz or at Nyquist, and the gain asked for there is not
 * 0. */
gsig_status design_check_symmetry(int64_t n_taps, bool antisymmetric, double gain_at_zero, double gain_at_nyquist);

/* Check that the coefficients are finite, and that a0 is not 0. */
gsig_status design_check_tf(const double *b, int64_t n_b, const double *a, int64_t n_a);
gsig_status design_check_sos(const double *sos, int64_t n_sections);

/* For results: fails if any of `values` has overflowed. */
gsig_status design_check_result(const char *name, const double *values, int64_t n);

#endif
