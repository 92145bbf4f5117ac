/* The audio stream of gpusigsrc. */
#include "formats.h"
#include "sound.h"
#include "src.h"

#include <math.h>

#define BLOCKS_A_SECOND 20
#define MAX_BLOCK       (1 << 22) /* bytes */

typedef struct Samples {
    GpusigStream stream;
    gsig_source *source;
    gsig_format input;
    GpusigRun read;
    gboolean ended;

    /* The base class pushes one buffer at a time, so the chain's output goes to a detached pad, which queues it. */
    GpusigSound sound;
    GQueue ready;
    gint rate; /* of the queued buffers */
} Samples;

static GstPadProbeReturn keep(GstPad *pad, GstPadProbeInfo *info, gpointer queue)
{
    (void)pad;
    g_queue_push_tail(queue, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_HANDLED;
}

static GstPad *pad_into(GQueue *queue)
{
    GstPad *pad = gst_object_ref_sink(gst_pad_new("results", GST_PAD_SRC));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_set_active(pad, TRUE);
    gst_pad_push_event(pad, gst_event_new_stream_start("results"));
    gst_pad_push_event(pad, gst_event_new_segment(&segment));
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, keep, queue, NULL);
    return pad;
}

static gint rate_of(const gsig_op *op)
{
    return (gint)round(gsig_op_output_format(op)->rate);
}

/* Returns 0 (unpositioned) unless each channel has a speaker and GStreamer orders the channels in the same way. */
static guint64 channel_mask(const gsig_source_info *info, int channels)
{
#define AT(name) GST_AUDIO_CHANNEL_POSITION_##name
    static const GstAudioChannelPosition wav_order[] = {
        AT(FRONT_LEFT),      AT(FRONT_RIGHT),      AT(FRONT_CENTER),         AT(LFE1),
        AT(REAR_LEFT),       AT(REAR_RIGHT),       AT(FRONT_LEFT_OF_CENTER), AT(FRONT_RIGHT_OF_CENTER),
        AT(REAR_CENTER),     AT(SIDE_LEFT),        AT(SIDE_RIGHT),           AT(TOP_CENTER),
        AT(TOP_FRONT_LEFT),  AT(TOP_FRONT_CENTER), AT(TOP_FRONT_RIGHT),      AT(TOP_REAR_LEFT),
        AT(TOP_REAR_CENTER), AT(TOP_REAR_RIGHT),
    };
#undef AT
    guint64 mask = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(wav_order); i++) {
        const guint64 speaker = G_GUINT64_CONSTANT(1) << wav_order[i];
        if (!(info->speakers >> i & 1))
            continue;
        if (speaker < mask)
            return 0;
        mask |= speaker;
    }
    return __builtin_popcountll(mask) == channels ? mask : 0;
}

static GstCaps *describe(const Samples *s, const gsig_op *op)
{
    static const gchar *const names[] = {
        [GSIG_INT16] = "S16LE", [GSIG_INT32] = "S32LE", [GSIG_FLOAT32] = "F32LE", [GSIG_FLOAT64] = "F64LE"
    };
    const gsig_format *out = gsig_op_output_format(op);
    GstCaps *caps = gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, names[out->dtype], "layout",
                                        G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT, rate_of(op), "channels",
                                        G_TYPE_INT, out->channels, NULL);
    if (out->channels > 2)
        gst_caps_set_simple(caps, "channel-mask", GST_TYPE_BITMASK,
                            channel_mask(gsig_source_describe(s->source), out->channels), NULL);
    return caps;
}

static gsig_status open_chain(Samples *s, gboolean *changed)
{
    const gsig_status status = gpusig_sound_open(&s->sound, &s->input);
    if (status)
        return status;
    s->rate = rate_of(s->sound.op);
    *changed = gpusig_src_set_caps(s->stream.src, describe(s, s->sound.op));
    return GSIG_OK;
}

/* Switches to a chain that was set while playing, if it suits the input and the next element. The new chain opens after
 * the old chain's last buffers have left under the old caps. */
static GstFlowReturn try_chain(Samples *s, gchar *chain)
{
    gsig_op *op;
    const gboolean refused = gpusig_sound_plan(chain, &s->input, &op) ||
                             gpusig_check_downstream(s->stream.src->parent.srcpad, describe(s, op));
    gsig_op_destroy(op);
    if (refused) {
        gpusig_core_refuse(s->sound.core, chain);
        return GST_FLOW_OK;
    }
    const GstFlowReturn flow = gpusig_sound_drain(&s->sound);
    gpusig_sound_close(&s->sound);
    gpusig_core_adopt(s->sound.core, chain);
    return flow;
}

static GstFlowReturn read_block(Samples *s)
{
    const gsize frame_size = gsig_format_frame_size(&s->input);
    const gsize frames = MAX(MIN((gsize)s->read.rate / BLOCKS_A_SECOND, MAX_BLOCK / frame_size), 1);
    g_autofree gpointer data = g_malloc_n(frames, frame_size);
    gsig_block block = GSIG_BLOCK(.data = data, .capacity = (int64_t)frames);
    GstFlowReturn flow = gpusig_src_flow(s->stream.src, gsig_source_read(s->source, &block));
    if (flow != GST_FLOW_OK)
        return flow;
    s->ended = !block.frames;
    if (s->ended)
        return gpusig_sound_drain(&s->sound);

    GstBuffer *buffer = gst_buffer_new_wrapped(g_steal_pointer(&data), (gsize)block.frames * frame_size);
    GST_BUFFER_PTS(buffer) = gpusig_run_time(&s->read);
    s->read.frames += (guint64)block.frames;
    flow = gpusig_sound_feed(&s->sound, buffer);
    gst_buffer_unref(buffer);
    return flow;
}

/* Does one step of work toward the next output buffer. */
static GstFlowReturn work(Samples *s)
{
    if (s->ended)
        return GST_FLOW_EOS;
    if (s->sound.op) {
        gchar *chain = gpusig_core_take_pending(s->sound.core);
        return chain ? try_chain(s, chain) : read_block(s);
    }
    gboolean changed = FALSE;
    const GstFlowReturn flow = gpusig_src_flow(s->stream.src, open_chain(s, &changed));
    return changed ? gpusig_src_negotiate(s->stream.src) : flow;
}

/* How many samples start before `time`, which may have been rounded up to a nanosecond. */
static guint64 frames_before(GstClockTime time, gint rate)
{
    return time ? gst_util_uint64_scale_int_ceil(time - 1, rate, GST_SECOND) : 0;
}

/* Clips a buffer at `stop`. Input is read past the stop, so the last samples match those of the whole file. */
static GstFlowReturn cut_at(const Samples *s, GstClockTime stop, GstBuffer **buffer)
{
    const GstClockTime time = GST_BUFFER_PTS(*buffer);
    if (time + GST_BUFFER_DURATION(*buffer) <= stop)
        return GST_FLOW_OK;
    const guint64 all = GST_BUFFER_OFFSET_END(*buffer) - GST_BUFFER_OFFSET(*buffer);
    const guint64 kept = time < stop ? MIN(frames_before(stop - time, s->rate), all) : 0;
    if (!kept) {
        gst_clear_buffer(buffer);
        return GST_FLOW_EOS;
    }
    gst_buffer_set_size(*buffer, (gssize)(gst_buffer_get_size(*buffer) / all * kept));
    GST_BUFFER_DURATION(*buffer) = stop - time;
    GST_BUFFER_OFFSET_END(*buffer) = GST_BUFFER_OFFSET(*buffer) + kept;
    return GST_FLOW_OK;
}

static GstFlowReturn next(GpusigStream *stream, const GstSegment *segment, GstBuffer **buffer)
{
    Samples *s = (Samples *)stream;
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK && g_queue_is_empty(&s->ready))
        flow = work(s);
    if (flow != GST_FLOW_OK)
        return flow;
    *buffer = g_queue_pop_head(&s->ready);
    return cut_at(s, segment->stop, buffer);
}

static void drop_ready(Samples *s)
{
    while (!g_queue_is_empty(&s->ready))
        gst_buffer_unref(g_queue_pop_head(&s->ready));
}

static gsig_status seek(GpusigStream *stream, GstClockTime time)
{
    Samples *s = (Samples *)stream;
    drop_ready(s);
    gpusig_sound_flush(&s->sound);
    s->sound.offset = frames_before(time, s->rate);
    s->read.frames = MIN(frames_before(time, s->read.rate), G_MAXINT64);
    s->ended = FALSE;
    return gsig_source_seek(s->source, (int64_t)s->read.frames);
}

static const char *warning(GpusigStream *stream, int index)
{
    return gsig_source_warning(((Samples *)stream)->source, index);
}

static void interrupt(GpusigStream *stream)
{
    gsig_source_interrupt(((Samples *)stream)->source);
}

static void close_samples(GpusigStream *stream)
{
    Samples *s = (Samples *)stream;
    drop_ready(s);
    gpusig_sound_close(&s->sound);
    gst_object_unref(s->sound.pad);
    gsig_source_close(s->source);
    g_free(s);
}

static gsig_status begin(Samples *s, const gchar *path)
{
    const gsig_format *in = &s->input;
    if (!gsig_source_describe(s->source)->has_rate)
        return gsig_fail(GSIG_ERROR_INVALID, "%s: it holds no sample rate; set rate", path);
    if (in->rate != round(in->rate) || in->rate > G_MAXINT)
        return gsig_fail(GSIG_ERROR_UNSUPPORTED, "%s: GStreamer has no rate of %.12g Hz; set rate", path, in->rate);

    s->read.rate = (gint)in->rate;
    if (in->length != GSIG_UNKNOWN)
        s->stream.duration = gst_util_uint64_scale_int_round((guint64)in->length, GST_SECOND, s->read.rate);
    gpusig_sound_flush(&s->sound);
    gboolean changed;
    return open_chain(s, &changed);
}

gsig_status gpusig_src_open_audio(GpusigSrc *self, const gchar *path, gint rate, GpusigStream **stream)
{
    g_autofree gchar *chain = gpusig_core_chain(&self->core);
    const gboolean filters = !g_str_equal(chain, "copy"); /* filters would spoil events, clocks and labels */
    gsig_source *source;
    const gsig_status status = gsig_source_open(&GSIG_SOURCE_PARAMS(.path = path, .rate = rate ? rate : GSIG_AUTO,
                                                                    .rate_optional = true, .signals_only = filters),
                                                &source);
    if (status)
        return status;
    Samples *s = g_new(Samples, 1);
    *s = (Samples){ .source = source, .input = *gsig_source_format(source) };
    s->sound = (GpusigSound){ .core = &self->core, .pad = pad_into(&s->ready) };
    s->stream = (GpusigStream){ .src = self,
                                .duration = GST_CLOCK_TIME_NONE,
                                .seekable = gsig_source_describe(source)->seekable,
                                .seek = seek,
                                .next = next,
                                .warning = warning,
                                .interrupt = interrupt,
                                .close = close_samples };
    *stream = &s->stream;
    return begin(s, path);
}
