/* Filter design, conversion and analysis, equal to the functions of scipy.signal with the same names.
 *
 * All of it runs on the host in double, and is thread-safe. Frequencies are in the units of `rate`; a rate of 2 gives
 * SciPy's default, where 1 is Nyquist. A complex value is two doubles. A second-order section is six:
 * b0 b1 b2 a0 a1 a2. Outputs are the caller's, must not overlap an input, and hold nothing of use after a failure. */
#ifndef GPUSIG_DESIGN_H
#define GPUSIG_DESIGN_H

#include <gpusig/design_analysis.h>
#include <gpusig/design_convert.h>
#include <gpusig/design_fir.h>
#include <gpusig/design_iir.h>

#endif
