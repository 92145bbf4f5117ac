/* Frequency response, group delay and steady-state initial conditions. The conventions are in design.h. */
#ifndef GPUSIG_DESIGN_ANALYSIS_H
#define GPUSIG_DESIGN_ANALYSIS_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

/* The complex response at each of `n` frequencies, of any sign and size. A frequency that falls on a pole is an
 * error. */
GSIG_API gsig_status gsig_freqz(const double *b, int64_t n_b, const double *a, int64_t n_a, const double *freqs,
                                int64_t n, double rate, double *response);
GSIG_API gsig_status gsig_sosfreqz(const double *sos, int64_t n_sections, const double *freqs, int64_t n, double rate,
                                   double *response);

/* The group delay in samples; 0 at a frequency that falls on a zero or a pole. The delays of sections add. */
GSIG_API gsig_status gsig_group_delay(const double *b, int64_t n_b, const double *a, int64_t n_a, const double *freqs,
                                      int64_t n, double rate, double *delays);

/* The state in which a step of 1 starts with no transient: 2 values a section, or max(n_b, n_a) - 1 in all. */
GSIG_API gsig_status gsig_sosfilt_zi(const double *sos, int64_t n_sections, double *zi);
GSIG_API gsig_status gsig_lfilter_zi(const double *b, int64_t n_b, const double *a, int64_t n_a, double *zi);

GSIG_END_DECLS

#endif
