/* Peaks, equal to the functions of scipy.signal with the same names. Every call waits for the context. Positions are
 * int64, and `params` may be NULL for the defaults. */
#ifndef GPUSIG_PEAKS_H
#define GPUSIG_PEAKS_H

#include <gpusig/array.h>
#include <gpusig/array_arrange.h>

#include <math.h>

GSIG_BEGIN_DECLS

typedef enum gsig_comparator {
    GSIG_GREATER,
    GSIG_GREATER_EQUAL,
    GSIG_LESS,
    GSIG_LESS_EQUAL,
    GSIG_EQUAL,
    GSIG_NOT_EQUAL,
} gsig_comparator;

typedef struct gsig_argrel_params {
    size_t struct_size;
    int64_t order; /* neighbours on each side */
    int axis;
    gsig_take_mode mode; /* for neighbours past the ends: clip or wrap */
} gsig_argrel_params;

#define GSIG_ARGREL_DEFAULTS    .struct_size = sizeof(gsig_argrel_params), .order = 1, .axis = 0, .mode = GSIG_TAKE_CLIP
#define GSIG_ARGREL_PARAMS(...) ((gsig_argrel_params){ GSIG_ARGREL_DEFAULTS, __VA_ARGS__ })

/* Finds the elements for which `comparator` holds against every neighbour. `x` is of any real type, and integers are
 * compared as doubles. The result has a row for each axis of `x`, and a column for each element found, in C order. */
GSIG_API gsig_status gsig_argrelextrema(const gsig_array *x, gsig_comparator comparator,
                                        const gsig_argrel_params *params, gsig_array **places);
GSIG_API gsig_status gsig_argrelmax(const gsig_array *x, const gsig_argrel_params *params, gsig_array **places);
GSIG_API gsig_status gsig_argrelmin(const gsig_array *x, const gsig_argrel_params *params, gsig_array **places);

/* The calls below take a real signal with one axis, and read integers as PCM. They set every array in this struct,
 * which must first be initialised from its macro: to a new array with an element for each peak, or to NULL if that
 * property was not measured or the call failed. Sizes, edges and bases are int64, and the rest float64. */
typedef struct gsig_peak_properties {
    size_t struct_size;
    gsig_array *plateau_sizes, *left_edges, *right_edges;
    gsig_array *peak_heights;
    gsig_array *left_thresholds, *right_thresholds;
    gsig_array *prominences, *left_bases, *right_bases;
    gsig_array *widths, *width_heights, *left_ips, *right_ips;
} gsig_peak_properties;

#define GSIG_PEAK_PROPERTIES_DEFAULTS .struct_size = sizeof(gsig_peak_properties)
#define GSIG_PEAK_PROPERTIES(...)     ((gsig_peak_properties){ GSIG_PEAK_PROPERTIES_DEFAULTS, __VA_ARGS__ })

/* Destroys the arrays and sets them to NULL. A scope destroys them too, but leaves the pointers: do not call this after
 * the scope has ended. */
GSIG_API void gsig_peak_properties_destroy(gsig_peak_properties *properties);

/* A limit is inclusive. It is a number, or an array as long as the signal, or is left zeroed for no limit:
 * `.height.min = gsig_float(0.5)`. */
typedef struct gsig_peak_range {
    gsig_operand min, max;
    bool measure; /* measure the property even with no limit */
} gsig_peak_range;

typedef struct gsig_find_peaks_params {
    size_t struct_size;

    /* The conditions, in the order in which they are applied. */
    gsig_peak_range plateau_size; /* equal samples at the top */
    gsig_peak_range height;
    gsig_peak_range threshold; /* the height above each of the two neighbouring samples */
    /* The minimum distance between peaks, in samples. The higher peak is kept, or the later of two equal peaks. */
    double distance;
    gsig_peak_range prominence;
    gsig_peak_range width;

    double wlen;       /* samples, centred on a peak, in which its bases are sought */
    double rel_height; /* a width is taken this many prominences below the top */
} gsig_find_peaks_params;

#define GSIG_FIND_PEAKS_DEFAULTS                                                                                       \
    .struct_size = sizeof(gsig_find_peaks_params), .distance = 1, .wlen = INFINITY, .rel_height = 0.5
#define GSIG_FIND_PEAKS_PARAMS(...) ((gsig_find_peaks_params){ GSIG_FIND_PEAKS_DEFAULTS, __VA_ARGS__ })

/* The local maxima that meet every condition; for a plateau, its middle sample. `properties`, which may be NULL,
 * receives what the conditions measured. */
GSIG_API gsig_status gsig_find_peaks(const gsig_array *x, const gsig_find_peaks_params *params, gsig_array **peaks,
                                     gsig_peak_properties *properties);

/* Prominences and bases. `peaks` are positions, of any integer type. `wlen` is as in gsig_find_peaks_params: INFINITY
 * for all of `x`. */
GSIG_API gsig_status gsig_peak_prominences(const gsig_array *x, const gsig_array *peaks, double wlen,
                                           gsig_peak_properties *properties);

typedef struct gsig_peak_widths_params {
    size_t struct_size;
    double rel_height, wlen;
    const gsig_peak_properties *prominence_data; /* prominences and bases to use; NULL measures them, within `wlen` */
} gsig_peak_widths_params;

#define GSIG_PEAK_WIDTHS_DEFAULTS    .struct_size = sizeof(gsig_peak_widths_params), .rel_height = 0.5, .wlen = INFINITY
#define GSIG_PEAK_WIDTHS_PARAMS(...) ((gsig_peak_widths_params){ GSIG_PEAK_WIDTHS_DEFAULTS, __VA_ARGS__ })

/* Widths, their heights and their interpolated ends, and the prominences and bases that they came from. */
GSIG_API gsig_status gsig_peak_widths(const gsig_array *x, const gsig_array *peaks,
                                      const gsig_peak_widths_params *params, gsig_peak_properties *properties);

GSIG_END_DECLS

#endif
