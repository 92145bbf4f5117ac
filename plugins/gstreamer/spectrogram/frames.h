/* Turns audio buffers into timestamped frames. A frame shows the audio up to its own end, however the buffers are
 * cut. */
#ifndef GPUSIG_GST_SPECTROGRAM_FRAMES_H
#define GPUSIG_GST_SPECTROGRAM_FRAMES_H

#include "scroll.h"
#include "sound.h"

typedef struct GpusigFrames {
    GpusigCore *core;
    GstPad *pad; /* the pad that frames are pushed on */
    GpusigScroll scroll;
    GstVideoInfo video;
    GstBufferPool *pool;
    GstSegment segment; /* in time */

    GpusigRun in;
    gboolean running;       /* there are samples in this run that no frame has shown */
    guint64 index;          /* of the next frame, in this run */
    gboolean discont;       /* flag the next frame as a discontinuity */
    guint64 drawn, skipped; /* since the last flush */
    GstClockTime pushing;   /* time spent downstream during this buffer */
    GstClockTime earliest;  /* under the element's lock: a frame that ends before this running time is late */
} GpusigFrames;

/* Pushes the frames that the buffer completes. A discontinuity drains first. Any error has been posted. */
GstFlowReturn gpusig_frames_feed(GpusigFrames *f, GstBuffer *buffer);

/* Pushes the remaining frames, up to the last sample. The picture is kept. */
GstFlowReturn gpusig_frames_drain(GpusigFrames *f);

/* Discards the remaining frames, the picture and the position. */
void gpusig_frames_flush(GpusigFrames *f);

/* Records a QoS event. */
void gpusig_frames_qos(GpusigFrames *f, GstEvent *event);

#endif
