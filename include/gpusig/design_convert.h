/* Conversions of real filters between zeros and poles, polynomials, and second-order sections. The conventions are in
 * design.h. */
#ifndef GPUSIG_DESIGN_CONVERT_H
#define GPUSIG_DESIGN_CONVERT_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

/* The `n` - 1 complex roots of c[0] x^(n-1) + ... + c[n-1], where c[0] is not 0, as numpy.roots. Each root is exactly
 * real, or is followed by its exact conjugate. */
GSIG_API gsig_status gsig_roots(const double *c, int64_t n, double *roots);

/* Both functions take roots in any order, each real or with its conjugate among the others. gsig_zpk2tf() writes
 * n_zeros + 1 and n_poles + 1 coefficients. gsig_zpk2sos() writes (max(n_zeros, n_poles, 1) + 1) / 2 sections, paired
 * and ordered as by SciPy's default. */
GSIG_API gsig_status gsig_zpk2tf(const double *zeros, int64_t n_zeros, const double *poles, int64_t n_poles,
                                 double gain, double *b, double *a);
GSIG_API gsig_status gsig_zpk2sos(const double *zeros, int64_t n_zeros, const double *poles, int64_t n_poles,
                                  double gain, double *sos, int64_t *n_sections);

/* Writes n_a - 1 poles, and n_b - 1 zeros less one for each 0 that `b` starts with. */
GSIG_API gsig_status gsig_tf2zpk(const double *b, int64_t n_b, const double *a, int64_t n_a, double *zeros,
                                 int64_t *n_zeros, double *poles, double *gain);

/* Writes max(n_b, n_a, 2) / 2 sections. Unlike SciPy, it keeps the delay of a `b` that starts with 0. */
GSIG_API gsig_status gsig_tf2sos(const double *b, int64_t n_b, const double *a, int64_t n_a, double *sos,
                                 int64_t *n_sections);

/* Writes 2 * n_sections + 1 coefficients to each of `b` and `a`. */
GSIG_API gsig_status gsig_sos2tf(const double *sos, int64_t n_sections, double *b, double *a);

/* Writes 2 * n_sections poles, and as many zeros less one for each 0 that a section starts with. */
GSIG_API gsig_status gsig_sos2zpk(const double *sos, int64_t n_sections, double *zeros, int64_t *n_zeros, double *poles,
                                  double *gain);

GSIG_END_DECLS

#endif
