/* The interface between gpusigsrc and its audio and video streams. */
#ifndef GPUSIG_GST_SRC_H
#define GPUSIG_GST_SRC_H

#include "core.h"

#include <gst/base/gstbasesrc.h>

typedef struct GpusigSrc GpusigSrc;
typedef struct GpusigStream GpusigStream;

/* The first member of each stream type's state. All methods but interrupt() run on the streaming thread, or while that
 * thread is stopped. */
struct GpusigStream {
    GpusigSrc *src;
    GstClockTime duration; /* may be GST_CLOCK_TIME_NONE */
    gboolean seekable;

    gsig_status (*seek)(GpusigStream *stream, GstClockTime time);

    /* Gives the next buffer, clipped to the segment. Any error has been posted. */
    GstFlowReturn (*next)(GpusigStream *stream, const GstSegment *segment, GstBuffer **buffer);
    const char *(*warning)(GpusigStream *stream, int index);
    void (*interrupt)(GpusigStream *stream);
    void (*close)(GpusigStream *stream);
};

struct GpusigSrc {
    GstBaseSrc parent;
    GpusigCore core;

    /* Guarded by the object lock. */
    gchar *location;
    gint kind, rate, decoder;
    GpusigStream *stream;
    GstCaps *caps;

    GstAllocator *pinned; /* for video */
    gboolean played;      /* the stream has left its start */
    gboolean sought;      /* the stream has yet to seek to the segment's position */
    int warnings;         /* how many of the stream's warnings have been posted */
};

/* These open a stream and set the caps. The caller closes `*stream` if it is set, even after a failure. Optional video
 * may leave it NULL. */
gsig_status gpusig_src_open_video(GpusigSrc *self, const gsig_video_source_params *params, GpusigStream **stream);
gsig_status gpusig_src_open_audio(GpusigSrc *self, const gchar *path, gint rate, GpusigStream **stream);

/* Takes ownership of the caps for the next buffers, and returns whether they changed. */
gboolean gpusig_src_set_caps(GpusigSrc *self, GstCaps *caps);

/* Sends new caps downstream. */
GstFlowReturn gpusig_src_negotiate(GpusigSrc *self);

/* Converts a status to a flow return. Posts the error, unless an interruption caused it. */
GstFlowReturn gpusig_src_flow(GpusigSrc *self, gsig_status status);

#endif
