#include "timings.h"

#include <math.h>

void gpusig_timings_add(GpusigTimings *t, GstClockTime time)
{
    const gsize bucket = (gsize)ceil(GPUSIG_TIMING_STEPS * log2(fmax((double)time / GST_USECOND, 1)));
    t->buckets[MIN(bucket, G_N_ELEMENTS(t->buckets) - 1)]++;
    t->count++;
    t->max = MAX(t->max, time);
}

GstClockTime gpusig_timings_percentile(const GpusigTimings *t, guint percent)
{
    gsize bucket = 0;
    for (guint64 seen = t->buckets[0]; 100 * seen < percent * t->count; seen += t->buckets[bucket])
        bucket++;
    const GstClockTime top = (GstClockTime)(GST_USECOND * exp2((double)bucket / GPUSIG_TIMING_STEPS));
    return MIN(top, t->max);
}
