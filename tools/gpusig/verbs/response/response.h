/* The parts of the verb `response`. */
#ifndef VERBS_RESPONSE_RESPONSE_H
#define VERBS_RESPONSE_RESPONSE_H

#include "cli.h"

#include <math.h>

typedef struct response_point {
    double hz;
    double size, phase; /* the gain's magnitude, and its phase in radians */
    double delay;       /* seconds */
} response_point;

/* Zero-initialise it; the caller frees the points. */
typedef struct response_curve {
    response_point *points;
    int count;
} response_curve;

static inline double response_db(double size)
{
    return 20 * log10(size);
}

/* Appends a point for each frequency. */
gsig_status response_add(response_curve *curve, const gsig_op *op, const double *hz, int count);

/* Fills an empty curve from `lo` to `hi` in order, with more points wherever the response turns sharply. Those places
 * show in the phase, so `causal` is the chain without zero phase; it may be `op`. */
gsig_status response_trace(response_curve *curve, const gsig_op *op, const gsig_op *causal, double lo, double hi);

void response_sort(response_curve *curve);

/* The largest finite gain, or 1 if there is none above 0. */
double response_peak(const response_curve *curve);

typedef struct response_view {
    const gsig_op *op;
    const response_curve *curve;
    double lo, hi; /* hertz */
    gsig_freq_scale scale;
    const char *title;
    bool zero_phase, light;
} response_view;

/* None of these commits the output. The table is for reading: round frequencies, and the bottom of each notch. */
gsig_status response_write_picture(const response_view *view, bool svg, gsig_output *output);
gsig_status response_write_table(const response_view *view, gsig_output *output);
gsig_status response_write_rows(const response_curve *curve, bool csv, gsig_output *output);

#endif
