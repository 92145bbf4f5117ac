/* A signal, some of its peaks, and what has been measured of them. Its arrays belong to the caller's scope. */
#ifndef SIGNAL_PEAKS_PEAK_SET_H
#define SIGNAL_PEAKS_PEAK_SET_H

#include "signal/peaks/marks.h"

#include <gpusig/peaks.h>

#define PEAK_PROPERTIES ((int)((sizeof(gsig_peak_properties) - sizeof(size_t)) / sizeof(gsig_array *)))

typedef union peak_columns {
    gsig_peak_properties named;
    struct {
        size_t struct_size;
        gsig_array *all[PEAK_PROPERTIES];
    };
} peak_columns;

typedef struct peak_set {
    const char *name; /* the public function's name */
    gsig_context *ctx;
    gsig_array *x; /* dense and aligned, in floating point */
    minmax_pyramid pyramid;
    gsig_array *peaks;
    peak_columns columns; /* dense, or NULL */
} peak_set;

/* Checks `x` and builds its min-max pyramid. On entry, `s` has only its name set. */
gsig_status peaks_begin(peak_set *s, const gsig_array *x);

/* Ends the scope and passes the status on, as scope_finish() does. `peaks` and `properties` may be NULL. */
gsig_status peaks_finish(peak_set *s, gsig_scope scope, gsig_status status, gsig_array **peaks,
                         gsig_peak_properties *properties);

/* A new array with an element for each peak. */
gsig_status peaks_column(const peak_set *s, gsig_dtype dtype, gsig_array **column);

/* The samples `offset` after the peaks, as a new float64 array. */
gsig_status peaks_samples(const peak_set *s, int offset, gsig_array **values);

/* Keeps the peaks whose mark is set, in every column. */
gsig_status peaks_keep(peak_set *s, const gsig_array *marks);

/* Of peaks that are nearer together than `distance`, these keep the highest. */
gsig_status peaks_thin(peak_set *s, int64_t distance);
gsig_status peaks_thin_on_host(peak_set *s, int64_t distance);

/* The same for peaks that are bits. *kept is NULL if the device has no such kernel or would be slow, as when the peaks
 * rise from one end to the other. */
gsig_status peaks_thin_bits(const peak_set *s, const gsig_array *bits, int64_t distance, gsig_array **kept);

gsig_status peaks_check_settings(const peak_set *s, double wlen, double rel_height);
gsig_status peaks_measure_prominences(peak_set *s, double wlen);
gsig_status peaks_measure_widths(peak_set *s, double rel_height); /* from the prominences and bases */

#endif
