/* A scrolling picture: samples go into a live sonogram, whose columns wait until they are due to be shown. */
#ifndef GPUSIG_GST_SPECTROGRAM_SCROLL_H
#define GPUSIG_GST_SPECTROGRAM_SCROLL_H

#include "formats.h"
#include "settings.h"

#define GPUSIG_LEVELS 224 /* colours, as in the command's pictures; one more is for NaN */

typedef struct GpusigScroll {
    gsig_op *op;                      /* NULL until it is opened */
    gsize frame_size, channel_offset; /* bytes of an input frame, and before the first channel that is drawn */
    gint64 piece;                     /* the most frames that can be fed at once */
    guint8 *samples;
    GArray *waiting; /* columns of levels */
    guint64 shown;   /* columns since the last restart */

    gfloat lowest, per_level; /* a colour is (level - lowest) * per_level */
    guint8 rgb[GPUSIG_LEVELS + 1][3];
    gint width, height;
    guint8 *colours; /* (height, width); each row is a ring */
    gint oldest;
} GpusigScroll;

/* Opens a blank picture, replacing any earlier picture. */
gsig_status gpusig_scroll_open(GpusigScroll *s, GpusigCore *core, const GpusigSettings *settings,
                               const gsig_format *input, gint width, gint height);
void gpusig_scroll_close(GpusigScroll *s);

/* Discards the buffered audio, and keeps the picture. */
gsig_status gpusig_scroll_restart(GpusigScroll *s);
void gpusig_scroll_blank(GpusigScroll *s);

/* If `data` is NULL, feeds silence. */
gsig_status gpusig_scroll_feed(GpusigScroll *s, const guint8 *data, gint64 frames);

/* Ends the audio. Call it until `*more` is false. */
gsig_status gpusig_scroll_drain(GpusigScroll *s, gboolean *more);

/* Scrolls in the waiting columns that end within `seconds` of the restart. Returns whether all of them were ready. */
gboolean gpusig_scroll_to(GpusigScroll *s, gdouble seconds);

/* Draws the picture into `frame`, which has the picture's size and four bytes a pixel. */
void gpusig_scroll_render(const GpusigScroll *s, GstVideoFrame *frame);

/* The longest delay from the end of a column's time to its arrival. */
GstClockTime gpusig_scroll_latency(const GpusigScroll *s);

#endif
