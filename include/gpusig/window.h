/* Window functions, equal to scipy.signal.windows. */
#ifndef GPUSIG_WINDOW_H
#define GPUSIG_WINDOW_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

typedef enum gsig_window_symmetry {
    GSIG_WINDOW_PERIODIC,  /* for spectra: SciPy's fftbins=True */
    GSIG_WINDOW_SYMMETRIC, /* for filter design */
} gsig_window_symmetry;

/* scipy.signal.get_window: writes `n` values. `spec` is a name in any case, with its parameters in brackets or
 * after colons: "hann", "kaiser(8.6)", "general_gaussian:1.5:7". An optional parameter may be "none", for its
 * default. With `values` NULL it only checks. Thread-safe. */
GSIG_API gsig_status gsig_get_window(const char *spec, int64_t n, gsig_window_symmetry symmetry, double *values);

/* The name and parameters of the window at `index`, such as "kaiser(beta)"; NULL past the last. */
GSIG_API const char *gsig_window_usage(int index);

GSIG_END_DECLS

#endif
