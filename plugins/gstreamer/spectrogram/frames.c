#include "frames.h"

#include <math.h>

/* The time from the start of the run to frame `index`, rounded down, in units of 1 / `per_second` seconds. */
static guint64 frame_start(const GpusigFrames *f, guint64 index, guint64 per_second)
{
    return gst_util_uint64_scale(index, per_second * (guint64)f->video.fps_d, (guint64)f->video.fps_n);
}

static void set_earliest(GpusigFrames *f, GstClockTime time)
{
    GST_OBJECT_LOCK(f->core->element);
    f->earliest = time;
    GST_OBJECT_UNLOCK(f->core->element);
}

void gpusig_frames_qos(GpusigFrames *f, GstEvent *event)
{
    GstClockTimeDiff lateness;
    GstClockTime time;
    gst_event_parse_qos(event, NULL, NULL, &lateness, &time);
    set_earliest(f, GST_CLOCK_TIME_IS_VALID(time) ? time + (GstClockTime)lateness : time);
}

/* Returns whether a frame is too late to draw, and if so posts a QoS message. */
static gboolean skip_if_late(GpusigFrames *f, GstClockTime timestamp, GstClockTime end)
{
    GstElement *element = f->core->element;
    GST_OBJECT_LOCK(element);
    const GstClockTime earliest = f->earliest;
    GST_OBJECT_UNLOCK(element);
    const GstClockTime running_time = gst_segment_to_running_time(&f->segment, GST_FORMAT_TIME, timestamp);
    if (!GST_CLOCK_TIME_IS_VALID(earliest) || !GST_CLOCK_TIME_IS_VALID(running_time) ||
        running_time + (end - timestamp) > earliest)
        return FALSE;
    GstMessage *message = gst_message_new_qos(GST_OBJECT(element), FALSE, running_time,
                                              gst_segment_to_stream_time(&f->segment, GST_FORMAT_TIME, timestamp),
                                              timestamp, end - timestamp);
    gst_message_set_qos_stats(message, GST_FORMAT_BUFFERS, f->drawn, ++f->skipped);
    gst_element_post_message(element, message);
    f->discont = TRUE;
    return TRUE;
}

/* On failure, posts an error and returns NULL. */
static GstBuffer *render(GpusigFrames *f)
{
    GstBuffer *buffer = NULL;
    GstVideoFrame frame;
    if (gst_buffer_pool_acquire_buffer(f->pool, &buffer, NULL) != GST_FLOW_OK ||
        !gst_video_frame_map(&frame, &f->video, buffer, GST_MAP_WRITE)) {
        gst_clear_buffer(&buffer);
        gpusig_core_check(f->core, gsig_fail(GSIG_ERROR_MEMORY, "no memory for a frame"));
        return NULL;
    }
    gpusig_scroll_render(&f->scroll, &frame);
    gst_video_frame_unmap(&frame);
    return buffer;
}

/* Pushes the current picture as the next frame, which lasts until `end`. */
static GstFlowReturn push(GpusigFrames *f, GstClockTime end)
{
    const GstClockTime time = f->in.start + frame_start(f, f->index++, GST_SECOND);
    if (skip_if_late(f, time, end))
        return GST_FLOW_OK;
    GstBuffer *buffer = render(f);
    if (!buffer)
        return GST_FLOW_ERROR;
    GST_BUFFER_PTS(buffer) = time;
    GST_BUFFER_DURATION(buffer) = end - time;
    if (f->discont)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    f->discont = FALSE;
    f->drawn++;

    const GstClockTime began = gst_util_get_timestamp();
    const GstFlowReturn flow = gst_pad_push(f->pad, buffer);
    f->pushing += gst_util_get_timestamp() - began;
    /* Downstream has just asked to renegotiate, which the next buffer handles. */
    return flow == GST_FLOW_NOT_NEGOTIATED && gst_pad_needs_reconfigure(f->pad) ? GST_FLOW_OK : flow;
}

/* A frame waits for its columns, and for a sample after it: so the last of a run is always left for the drain. */
static GstFlowReturn push_complete(GpusigFrames *f)
{
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK &&
           gpusig_scroll_to(&f->scroll, (gdouble)(f->index + 1) * f->video.fps_d / f->video.fps_n) &&
           f->in.frames > frame_start(f, f->index + 1, (guint64)f->in.rate))
        flow = push(f, f->in.start + frame_start(f, f->index + 1, GST_SECOND));
    return flow;
}

static GstFlowReturn feed_samples(GpusigFrames *f, const guint8 *data, gint64 frames)
{
    GstFlowReturn flow = GST_FLOW_OK;
    for (gint64 done = 0; done < frames && flow == GST_FLOW_OK; done += f->scroll.piece) {
        const gint64 count = MIN(frames - done, f->scroll.piece);
        const guint8 *piece = data ? data + (gsize)done * f->scroll.frame_size : NULL;
        f->in.frames += (guint64)count;
        flow = gpusig_core_check(f->core, gpusig_scroll_feed(&f->scroll, piece, count)) ? push_complete(f)
                                                                                        : GST_FLOW_ERROR;
    }
    return flow;
}

/* A buffer with no timestamp continues the last run, or else starts at the segment's start. */
static gsig_status begin_run(GpusigFrames *f, GstBuffer *buffer)
{
    const GstClockTime time = GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : gpusig_run_time(&f->in);
    f->in = (GpusigRun){ .start = GST_CLOCK_TIME_IS_VALID(time) ? time : f->segment.start,
                         .rate = (gint)gsig_op_input_format(f->scroll.op)->rate };
    f->index = 0;
    f->running = TRUE;
    return gpusig_scroll_restart(&f->scroll);
}

GstFlowReturn gpusig_frames_feed(GpusigFrames *f, GstBuffer *buffer)
{
    const gboolean breaks = gpusig_run_breaks_at(&f->in, buffer);
    GstFlowReturn flow = breaks ? gpusig_frames_drain(f) : GST_FLOW_OK;
    f->discont |= breaks;
    const gsize size = gst_buffer_get_size(buffer);
    if (flow != GST_FLOW_OK || !size)
        return flow;
    if (!f->running && !gpusig_core_check(f->core, begin_run(f, buffer)))
        return GST_FLOW_ERROR;

    const GstClockTime began = gst_util_get_timestamp();
    GstMapInfo map;
    if (size % f->scroll.frame_size || !gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        gpusig_core_check(f->core, gsig_fail(GSIG_ERROR_DATA, "a buffer cannot be read, or is not whole frames"));
        return GST_FLOW_ERROR;
    }
    f->pushing = 0;
    flow = feed_samples(f, GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) ? NULL : map.data,
                        (gint64)(size / f->scroll.frame_size));
    gst_buffer_unmap(buffer, &map);
    gpusig_core_count(f->core, began + f->pushing);
    return flow;
}

GstFlowReturn gpusig_frames_drain(GpusigFrames *f)
{
    const gboolean holds = f->running && f->in.frames;
    f->running = FALSE;
    GstFlowReturn flow = GST_FLOW_OK;
    for (gboolean more = holds; more && flow == GST_FLOW_OK;)
        flow = gpusig_core_check(f->core, gpusig_scroll_drain(&f->scroll, &more)) ? push_complete(f) : GST_FLOW_ERROR;
    if (!holds || flow != GST_FLOW_OK)
        return flow;
    gpusig_scroll_to(&f->scroll, INFINITY);
    return push(f, gpusig_run_time(&f->in));
}

void gpusig_frames_flush(GpusigFrames *f)
{
    f->running = FALSE;
    f->discont = TRUE;
    f->drawn = f->skipped = 0;
    f->in = (GpusigRun){ .start = GST_CLOCK_TIME_NONE };
    gst_segment_init(&f->segment, GST_FORMAT_TIME);
    gpusig_scroll_blank(&f->scroll);
    set_earliest(f, GST_CLOCK_TIME_NONE);
}
