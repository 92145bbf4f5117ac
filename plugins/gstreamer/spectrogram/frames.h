/* Audio buffers to timed frames. A frame shows the sound up to its own end, however the buffers are cut. */
#ifndef GPUSIG_GST_SPECTROGRAM_FRAMES_H
#define GPUSIG_GST_SPECTROGRAM_FRAMES_H

#include "scroll.h"
#include "sound.h"

typedef struct GpusigFrames {
    GpusigCore *core;
    GstPad *pad; /* which they are pushed on */
    GpusigScroll scroll;
    GstVideoInfo video;
    GstBufferPool *pool;
    GstSegment segment; /* in time */

    GpusigRun in;
    gboolean running;       /* there are samples in this run that no frame has shown */
    guint64 index;          /* of the next frame, in this run */
    gboolean discont;       /* for the next frame out */
    guint64 drawn, skipped; /* since the last flush */
    GstClockTime pushing;   /* spent downstream during this buffer */
    GstClockTime earliest;  /* under the element's lock: a frame that ends before this running time is late */
} GpusigFrames;

/* Pushes the frames that the buffer completes. A break in the input drains first. An error has been posted. */
GstFlowReturn gpusig_frames_feed(GpusigFrames *f, GstBuffer *buffer);

/* Pushes the rest, up to the last sample. The picture stays. */
GstFlowReturn gpusig_frames_drain(GpusigFrames *f);

/* Drops them instead, with the picture and the time. */
void gpusig_frames_flush(GpusigFrames *f);

/* Notes a QoS event. */
void gpusig_frames_qos(GpusigFrames *f, GstEvent *event);

#endif
