/* gpusigsrc, as its two kinds of stream see it. */
#ifndef GPUSIG_GST_SRC_H
#define GPUSIG_GST_SRC_H

#include "core.h"

#include <gst/base/gstbasesrc.h>

typedef struct GpusigSrc GpusigSrc;
typedef struct GpusigStream GpusigStream;

/* The start of each kind's own state. All but interrupt() run on the streaming thread, or while there is none. */
struct GpusigStream {
    GpusigSrc *src;
    GstClockTime duration; /* may be GST_CLOCK_TIME_NONE */
    gboolean seekable;

    gsig_status (*seek)(GpusigStream *stream, GstClockTime time);

    /* The next buffer, cut to the segment. An error has been posted. */
    GstFlowReturn (*next)(GpusigStream *stream, const GstSegment *segment, GstBuffer **buffer);
    const char *(*warning)(GpusigStream *stream, int index);
    void (*interrupt)(GpusigStream *stream);
    void (*close)(GpusigStream *stream);
};

struct GpusigSrc {
    GstBaseSrc parent;
    GpusigCore core;

    /* Under the lock. */
    gchar *location;
    gint kind, rate, decoder;
    GpusigStream *stream;
    GstCaps *caps;

    GstAllocator *pinned; /* for video */
    gboolean played;      /* the stream has left its start */
    gboolean sought;      /* it is yet to move to the segment's position */
    int warnings;         /* of the stream's, posted so far */
};

/* Each sets the caps. A stream that is given is to be closed, even after a failure. Optional video may give none. */
gsig_status gpusig_src_open_video(GpusigSrc *self, const gsig_video_source_params *params, GpusigStream **stream);
gsig_status gpusig_src_open_audio(GpusigSrc *self, const gchar *path, gint rate, GpusigStream **stream);

/* Takes the caps of the buffers to come, and says whether they are new. */
gboolean gpusig_src_set_caps(GpusigSrc *self, GstCaps *caps);

/* Sends new caps downstream. */
GstFlowReturn gpusig_src_negotiate(GpusigSrc *self);

/* Posts a failure, unless it is that of an interruption. */
GstFlowReturn gpusig_src_flow(GpusigSrc *self, gsig_status status);

#endif
