#include "sound.h"

#include <math.h>

#define TOLERANCE    (GST_SECOND / 32) /* of timestamps, as in audioresample */
#define DRAIN_FRAMES 8192
#define PIECE_BYTES  (4 << 20) /* of input at a time, so that a buffer of any size needs little memory */

gboolean gpusig_run_breaks_at(const GpusigRun *run, GstBuffer *buffer)
{
    const GstClockTime expected = gpusig_run_time(run), time = GST_BUFFER_PTS(buffer);
    if (GST_BUFFER_IS_DISCONT(buffer) || !GST_CLOCK_TIME_IS_VALID(time))
        return GST_BUFFER_IS_DISCONT(buffer);
    return !GST_CLOCK_TIME_IS_VALID(expected) || MAX(time, expected) - MIN(time, expected) > TOLERANCE;
}

gsig_status gpusig_sound_plan(const gchar *chain, const gsig_format *input, gsig_op **op)
{
    const gsig_dtype real = input->dtype == GSIG_COMPLEX64    ? GSIG_FLOAT32
                            : input->dtype == GSIG_COMPLEX128 ? GSIG_FLOAT64
                                                              : input->dtype;
    gsig_status status = gsig_chain_create(
        NULL, &GSIG_CHAIN_PARAMS(.text = chain, .dtype = (int)real, .wide = input->dtype == GSIG_INT32), input, op);
    if (status)
        return status;
    const gsig_format *out = gsig_op_output_format(*op);
    if (out->media != GSIG_MEDIA_SAMPLES)
        status = gsig_fail(GSIG_ERROR_INVALID, "the chain gives spectra, not sound; gpusigspectrogram draws those");
    else if (fabs(out->rate - round(out->rate)) > 1e-9 * out->rate || out->rate > G_MAXINT)
        status = gsig_fail(GSIG_ERROR_INVALID, "a rate in GStreamer is a whole number of hertz, not %.12g", out->rate);
    if (status)
        g_clear_pointer(op, gsig_op_destroy);
    return status;
}

gsig_status gpusig_sound_open(GpusigSound *s, const gsig_format *input)
{
    g_autofree gchar *chain = gpusig_core_chain(s->core);
    gpusig_sound_close(s);
    gsig_status status = gpusig_sound_plan(chain, input, &s->op);
    status = status ? status : gpusig_core_open(s->core, s->op);
    status = status
                 ? status
                 : gsig_stream_create(s->core->ctx, &GSIG_STREAM_PARAMS(.op = s->op, .nan = GSIG_NAN_KEEP), &s->stream);
    if (status)
        gpusig_sound_close(s);
    return status;
}

void gpusig_sound_close(GpusigSound *s)
{
    g_clear_pointer(&s->stream, gsig_stream_destroy);
    g_clear_pointer(&s->op, gsig_op_destroy);
    s->running = FALSE;
}

void gpusig_sound_flush(GpusigSound *s)
{
    s->running = FALSE;
    s->discont = TRUE;
    s->offset = 0;
    s->in = s->out = (GpusigRun){ .start = GST_CLOCK_TIME_NONE };
}

static gsig_status begin_run(GpusigSound *s, GstClockTime time)
{
    const gsig_format *in = gsig_op_input_format(s->op), *out = gsig_op_output_format(s->op);
    s->in = (GpusigRun){ .start = time, .rate = (gint)in->rate };
    s->out = (GpusigRun){ .start = time, .rate = (gint)round(out->rate) };
    s->running = TRUE;
    return gsig_stream_reset(s->stream);
}

static GstFlowReturn push(GpusigSound *s, GstBuffer *buffer, guint64 frames)
{
    GST_BUFFER_PTS(buffer) = gpusig_run_time(&s->out);
    GST_BUFFER_OFFSET(buffer) = s->offset;
    s->out.frames += frames;
    GST_BUFFER_OFFSET_END(buffer) = s->offset += frames;
    GST_BUFFER_DURATION(buffer) = GST_BUFFER_PTS_IS_VALID(buffer)
                                      ? gpusig_run_time(&s->out) - GST_BUFFER_PTS(buffer)
                                      : gst_util_uint64_scale_int_round(frames, GST_SECOND, s->out.rate);
    if (s->discont)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    s->discont = FALSE;
    return gst_pad_push(s->pad, buffer);
}

/* Makes one call of the stream, and pushes its output on the pad. With no `in`, the call collects waiting output, or
 * drains if the run has ended. */
static GstFlowReturn run_block(GpusigSound *s, const gsig_block *in, int64_t *frames)
{
    const GstClockTime began = gst_util_get_timestamp();
    const gsize frame_size = gsig_format_frame_size(gsig_stream_output_format(s->stream));
    const int64_t room = gsig_stream_max_output(s->stream, in ? in->frames : 1);
    gsig_block out = GSIG_BLOCK(.capacity = MAX(room, in ? 1 : DRAIN_FRAMES));
    g_autofree gpointer data = out.data = g_try_malloc_n((gsize)out.capacity, frame_size);
    const gsig_status status = !data        ? gsig_fail(GSIG_ERROR_MEMORY, "out of memory")
                               : s->running ? gsig_stream_push(s->stream, in, &out)
                                            : gsig_stream_drain(s->stream, &out);
    *frames = out.frames;
    if (!gpusig_core_check(s->core, status))
        return GST_FLOW_ERROR;
    if (in)
        gpusig_core_count(s->core, began);
    if (!out.frames)
        return GST_FLOW_OK;
    return push(s, gst_buffer_new_wrapped(g_steal_pointer(&data), (gsize)out.frames * frame_size), (guint64)out.frames);
}

/* With no `data`, the frames are silence. */
static GstFlowReturn run_frames(GpusigSound *s, guint8 *data, int64_t frames)
{
    const gsig_format *format = gsig_op_input_format(s->op);
    const gsize frame_size = gsig_format_frame_size(format);
    const int64_t most = MIN((int64_t)(PIECE_BYTES / frame_size + 1), frames);
    const gboolean aligned = (guintptr)data % gsig_dtype_size(format->dtype) == 0;
    guint8 *copy = data && aligned ? NULL : g_malloc0_n((gsize)most, frame_size);
    GstFlowReturn flow = GST_FLOW_OK;
    for (int64_t done = 0, given; done < frames && flow == GST_FLOW_OK; done += most) {
        const gsig_block block =
            GSIG_BLOCK(.data = copy ? copy : data + (gsize)done * frame_size, .frames = MIN(frames - done, most));
        if (data && copy)
            memcpy(copy, data + (gsize)done * frame_size, (gsize)block.frames * frame_size);
        flow = run_block(s, &block, &given);
        while (flow == GST_FLOW_OK && gsig_stream_has_output(s->stream))
            flow = run_block(s, NULL, &given);
    }
    g_free(copy);
    return flow;
}

GstFlowReturn gpusig_sound_feed(GpusigSound *s, GstBuffer *buffer)
{
    const gboolean breaks = gpusig_run_breaks_at(&s->in, buffer);
    GstFlowReturn flow = breaks ? gpusig_sound_drain(s) : GST_FLOW_OK;
    s->discont |= breaks;
    const GstClockTime time =
        breaks && GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : gpusig_run_time(&s->in);
    if (flow != GST_FLOW_OK || (!s->running && !gpusig_core_check(s->core, begin_run(s, time))))
        return flow != GST_FLOW_OK ? flow : GST_FLOW_ERROR;

    const gsize frame_size = gsig_format_frame_size(gsig_op_input_format(s->op));
    GstMapInfo map;
    if (gst_buffer_get_size(buffer) % frame_size || !gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        gpusig_core_check(s->core, gsig_fail(GSIG_ERROR_DATA, "a buffer cannot be read, or is not whole frames"));
        return GST_FLOW_ERROR;
    }
    s->in.frames += map.size / frame_size;
    flow = run_frames(s, GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) ? NULL : map.data,
                      (int64_t)(map.size / frame_size));
    gst_buffer_unmap(buffer, &map);
    return flow;
}

GstFlowReturn gpusig_sound_drain(GpusigSound *s)
{
    if (!s->running)
        return GST_FLOW_OK;
    s->running = FALSE;
    GstFlowReturn flow = GST_FLOW_OK;
    for (int64_t given = 1; flow == GST_FLOW_OK && given;)
        flow = run_block(s, NULL, &given);
    const char *warning;
    for (int i = 0; (warning = gsig_stream_warning(s->stream, i)); i++)
        GST_ELEMENT_WARNING(s->core->element, STREAM, FAILED, ("%s", warning), (NULL));
    return flow;
}
