/* Filter design, conversion and analysis, equal to the functions of scipy.signal with the same names.
 *
 * Every function runs on the host in double precision, and is thread-safe. Frequencies are in the units of `rate`; a
 * rate of 2 gives SciPy's default, where 1 is Nyquist. A complex value is two doubles. A second-order section is six:
 * b0 b1 b2 a0 a1 a2. The caller provides the outputs, which must not overlap an input, and are undefined after a
 * failure. */
#ifndef GPUSIG_DESIGN_H
#define GPUSIG_DESIGN_H

#include <gpusig/design_analysis.h>
#include <gpusig/design_convert.h>
#include <gpusig/design_fir.h>
#include <gpusig/design_iir.h>

#endif
