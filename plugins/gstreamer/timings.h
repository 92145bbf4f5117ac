/* Percentiles of any number of times, in constant memory. They read at most 1.6% high. */
#ifndef GPUSIG_GST_TIMINGS_H
#define GPUSIG_GST_TIMINGS_H

#include <gst/gst.h>

#define GPUSIG_TIMING_STEPS   44 /* buckets per octave */
#define GPUSIG_TIMING_OCTAVES 26 /* from a microsecond up */

typedef struct GpusigTimings {
    guint64 count, max;
    guint64 buckets[GPUSIG_TIMING_STEPS * GPUSIG_TIMING_OCTAVES];
} GpusigTimings;

void gpusig_timings_add(GpusigTimings *t, GstClockTime time);
GstClockTime gpusig_timings_percentile(const GpusigTimings *t, guint percent);

#endif
