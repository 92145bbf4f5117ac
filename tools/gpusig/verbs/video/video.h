/* The parts of the verb `video`. */
#ifndef VERBS_VIDEO_VIDEO_H
#define VERBS_VIDEO_VIDEO_H

#include "cli.h"

#define LATENCY_BINS 4096 /* each half a percent wide, from a microsecond to 12 minutes */

/* Frames' processing times, in seconds. Zero-initialise it, then set the budget. */
typedef struct latencies {
    double budget;
    double first, max;   /* the first frame is kept out of the other statistics */
    int64_t count, over; /* `over` counts frames over the budget, including the first */
    int64_t bins[LATENCY_BINS];
} latencies;

void latencies_add(latencies *l, double seconds);

/* For --stats: a job of `seconds` in all, of which `startup` went to the device and the codecs. */
void video_print_stats(const char *name, const gsig_transcode *job, const latencies *l, const gsig_context *ctx,
                       double seconds, double startup);

#endif
