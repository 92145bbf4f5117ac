/* Runs a chain on a stream of audio buffers, and preserves their timestamps and duration. */
#ifndef GPUSIG_GST_SOUND_H
#define GPUSIG_GST_SOUND_H

#include "core.h"

/* The position in an unbroken run of samples. Times are computed from frame counts, so they never drift. */
typedef struct GpusigRun {
    GstClockTime start; /* may be GST_CLOCK_TIME_NONE */
    guint64 frames;
    gint rate;
} GpusigRun;

static inline GstClockTime gpusig_run_time(const GpusigRun *run)
{
    return GST_CLOCK_TIME_IS_VALID(run->start)
               ? run->start + gst_util_uint64_scale_int_round(run->frames, GST_SECOND, run->rate)
               : GST_CLOCK_TIME_NONE;
}

/* Whether `buffer` is a discontinuity, by its flag or its timestamp. */
gboolean gpusig_run_breaks_at(const GpusigRun *run, GstBuffer *buffer);

typedef struct GpusigSound {
    GpusigCore *core;
    GstPad *pad;         /* the pad that output is pushed on */
    gsig_op *op;         /* NULL until it is opened */
    gsig_stream *stream; /* runs `op` */
    GpusigRun in, out;
    gboolean running; /* the operator has had input since its last reset */
    gboolean discont; /* flag the next output buffer as a discontinuity */
    guint64 offset;   /* output frames since the last flush */
} GpusigSound;

/* Plans the chain with no device. The output has the input's sample type, and an integer rate. */
gsig_status gpusig_sound_plan(const gchar *chain, const gsig_format *input, gsig_op **op);

/* Starts the core's chain, replacing any open operator, which should have been drained. */
gsig_status gpusig_sound_open(GpusigSound *s, const gsig_format *input);
void gpusig_sound_close(GpusigSound *s);

/* Processes a buffer and pushes the output. A discontinuity drains first. Any error has been posted. */
GstFlowReturn gpusig_sound_feed(GpusigSound *s, GstBuffer *buffer);

/* Pushes the output that is held back; the next buffer starts from a zero state. */
GstFlowReturn gpusig_sound_drain(GpusigSound *s);

/* Discards the output that is held back. */
void gpusig_sound_flush(GpusigSound *s);

#endif
