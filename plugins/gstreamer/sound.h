/* A chain on a stream of audio buffers, which keeps their time and duration. */
#ifndef GPUSIG_GST_SOUND_H
#define GPUSIG_GST_SOUND_H

#include "core.h"

/* Where a run of samples with no break in it has got to. Times come from counts, so they never drift. */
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

/* Whether a buffer does not follow on, by its flag or its time. */
gboolean gpusig_run_breaks_at(const GpusigRun *run, GstBuffer *buffer);

typedef struct GpusigSound {
    GpusigCore *core;
    GstPad *pad;         /* which results are pushed on */
    gsig_op *op;         /* NULL until it is opened */
    gsig_stream *stream; /* runs `op` */
    GpusigRun in, out;
    gboolean running; /* the operator has had input since its last reset */
    gboolean discont; /* for the next buffer out */
    guint64 offset;   /* frames given since the last flush */
} GpusigSound;

/* With no device. The output has the input's sample type, and a whole rate. */
gsig_status gpusig_sound_plan(const gchar *chain, const gsig_format *input, gsig_op **op);

/* Starts the core's chain in place of any other, which should have been drained. */
gsig_status gpusig_sound_open(GpusigSound *s, const gsig_format *input);
void gpusig_sound_close(GpusigSound *s);

/* Pushes what the buffer completes. A break in the input drains first. An error has been posted. */
GstFlowReturn gpusig_sound_feed(GpusigSound *s, GstBuffer *buffer);

/* Pushes what is held back; the next buffer starts from rest. */
GstFlowReturn gpusig_sound_drain(GpusigSound *s);

/* Drops it instead. */
void gpusig_sound_flush(GpusigSound *s);

#endif
