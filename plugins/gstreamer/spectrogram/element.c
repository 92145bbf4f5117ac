/* gpusigspectrogram: audio in, a scrolling picture out. This file has its caps, events and state changes. */
#include "frames.h"

#define PICTURE_CAPS                                                                                                   \
    "video/x-raw, format = (string) { BGRx, RGBx, xRGB, xBGR }, width = (int) [ 1, 16384 ], "                          \
    "height = (int) [ 1, 16384 ], framerate = (fraction) [ 1/3600, 1000/1 ]"

typedef struct GpusigSpectrogram {
    GstElement parent;
    GpusigCore core;
    GpusigFrames frames;
    GpusigSettings in_force; /* the settings when the element started */
    gsig_format input;

    /* Guarded by the object lock. */
    GpusigSettings settings;
    GstClockTime latency;
} GpusigSpectrogram;

typedef GstElementClass GpusigSpectrogramClass;

G_DEFINE_TYPE(GpusigSpectrogram, gpusig_spectrogram, GST_TYPE_ELEMENT)

/* Returns fixed output caps, or NULL if the next element accepts none. */
static GstCaps *choose_caps(GstPad *pad)
{
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(pad, ours);
    if (gst_caps_is_empty(taken))
        return NULL;
    GstCaps *caps = gst_caps_copy_nth(taken, 0);
    GstStructure *s = gst_caps_get_structure(caps, 0);
    gst_structure_fixate_field_nearest_int(s, "width", 1280);
    gst_structure_fixate_field_nearest_int(s, "height", 720);
    gst_structure_fixate_field_nearest_fraction(s, "framerate", 30, 1);
    if (gst_structure_has_field(s, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(s, "pixel-aspect-ratio", 1, 1);
    return gst_caps_fixate(caps);
}

static void drop_pool(GpusigFrames *f)
{
    if (f->pool)
        gst_buffer_pool_set_active(f->pool, FALSE);
    gst_clear_object(&f->pool);
}

static gsig_status make_pool(GpusigFrames *f, GstCaps *caps)
{
    drop_pool(f);
    f->pool = gst_video_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(f->pool);
    gst_buffer_pool_config_set_params(config, caps, (guint)f->video.size, 0, 0);
    if (!gst_buffer_pool_set_config(f->pool, config) || !gst_buffer_pool_set_active(f->pool, TRUE))
        return gsig_fail(GSIG_ERROR_MEMORY, "no pool for the frames");
    return GSIG_OK;
}

static void update_latency(GpusigSpectrogram *self)
{
    const GpusigFrames *f = &self->frames;
    const GstClockTime latency =
        gst_util_uint64_scale_int(GST_SECOND, f->video.fps_d, f->video.fps_n) + gpusig_scroll_latency(&f->scroll);
    GST_OBJECT_LOCK(self);
    const gboolean changed = latency != self->latency;
    self->latency = latency;
    GST_OBJECT_UNLOCK(self);
    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

/* Frames that were due under the old caps are dropped, since the next element may no longer take them. */
static gsig_status adopt_caps(GpusigSpectrogram *self, GstCaps *caps)
{
    GpusigFrames *f = &self->frames;
    f->discont |= f->running;
    f->running = FALSE;
    if (!caps || !gst_video_info_from_caps(&f->video, caps))
        return gsig_fail(GSIG_ERROR_INVALID, "the next element does not take %s; try videoconvert", PICTURE_CAPS);
    gsig_status status = make_pool(f, caps);
    if (!status && (!f->scroll.op || f->scroll.width != f->video.width || f->scroll.height != f->video.height))
        status =
            gpusig_scroll_open(&f->scroll, &self->core, &self->in_force, &self->input, f->video.width, f->video.height);
    return status;
}

/* On failure, posts an error and leaves no operator. */
static gboolean negotiate(GpusigSpectrogram *self)
{
    GpusigFrames *f = &self->frames;
    g_autoptr(GstCaps) caps = choose_caps(f->pad);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(f->pad);
    if (f->scroll.op && caps && current && gst_caps_is_equal(caps, current))
        return TRUE;
    if (!gpusig_core_check(&self->core, adopt_caps(self, caps))) {
        gpusig_scroll_close(&f->scroll);
        return FALSE;
    }
    if (!gst_pad_set_caps(f->pad, caps))
        gst_pad_mark_reconfigure(f->pad);
    update_latency(self);
    return TRUE;
}

static gboolean set_input(GpusigSpectrogram *self, GstEvent *event)
{
    GstCaps *caps;
    GstAudioInfo info;
    gst_event_parse_caps(event, &caps);
    const gboolean read = gpusig_audio_info(&info, caps);
    gst_event_unref(event);
    if (!read)
        return FALSE;
    const gsig_format was = self->input, now = self->input = gpusig_sample_format(&info);
    if (was.dtype != now.dtype || was.channels != now.channels || was.rate != now.rate) {
        gpusig_frames_drain(&self->frames);
        gpusig_scroll_close(&self->frames.scroll);
    }
    gst_pad_check_reconfigure(self->frames.pad);
    return negotiate(self);
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    (void)pad;
    GpusigSpectrogram *self = (GpusigSpectrogram *)parent;
    GpusigFrames *f = &self->frames;
    const gboolean ready = f->scroll.op && (!gst_pad_check_reconfigure(f->pad) || negotiate(self));
    const GstFlowReturn flow = ready ? gpusig_frames_feed(f, buffer) : GST_FLOW_NOT_NEGOTIATED;
    gst_buffer_unref(buffer);
    return flow;
}

/* Stores the segment and returns the event to forward, which is in time even if the audio came in bytes. */
static GstEvent *take_segment(GpusigFrames *f, GstEvent *event)
{
    gst_event_copy_segment(event, &f->segment);
    if (f->segment.format == GST_FORMAT_TIME)
        return event;
    gst_segment_init(&f->segment, GST_FORMAT_TIME);
    GstEvent *timed = gst_event_new_segment(&f->segment);
    gst_event_set_seqnum(timed, gst_event_get_seqnum(event));
    gst_event_unref(event);
    return timed;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GpusigSpectrogram *self = (GpusigSpectrogram *)parent;
    GpusigFrames *f = &self->frames;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        return set_input(self, event);
    case GST_EVENT_FLUSH_STOP:
        gpusig_frames_flush(f);
        break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_EOS:
        gpusig_frames_drain(f);
        f->in.start = GST_CLOCK_TIME_NONE;
        break;
    default:
        break;
    }
    return gst_pad_event_default(pad, parent,
                                 GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT ? take_segment(f, event) : event);
}

/* QoS events stop here, so that nothing upstream drops audio. */
static gboolean src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_QOS)
        return gst_pad_event_default(pad, parent, event);
    gpusig_frames_qos(&((GpusigSpectrogram *)parent)->frames, event);
    gst_event_unref(event);
    return TRUE;
}

static gboolean src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (!gst_pad_query_default(pad, parent, query))
        return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
        gpusig_add_latency(GST_OBJECT(parent), query, &((GpusigSpectrogram *)parent)->latency);
    return TRUE;
}

static gboolean start(GpusigSpectrogram *self)
{
    GST_OBJECT_LOCK(self);
    gpusig_settings_copy(&self->in_force, &self->settings);
    self->latency = 0;
    GST_OBJECT_UNLOCK(self);
    gpusig_frames_flush(&self->frames);
    return gpusig_core_start(&self->core);
}

static void stop(GpusigSpectrogram *self)
{
    gpusig_scroll_close(&self->frames.scroll);
    drop_pool(&self->frames);
    gpusig_core_stop(&self->core);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GpusigSpectrogram *self = (GpusigSpectrogram *)element;
    const gboolean starts = change == GST_STATE_CHANGE_READY_TO_PAUSED;
    if (starts && !start(self))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gpusig_spectrogram_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY || (starts && result == GST_STATE_CHANGE_FAILURE))
        stop(self);
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GpusigSpectrogram *self = (GpusigSpectrogram *)object;
    if (id < GPUSIG_PROP_OWN) {
        gpusig_core_set_property(&self->core, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(self);
    gpusig_settings_set(&self->settings, id, value);
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GpusigSpectrogram *self = (GpusigSpectrogram *)object;
    if (id < GPUSIG_PROP_OWN) {
        gpusig_core_get_property(&self->core, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(self);
    gpusig_settings_get(&self->settings, id, value);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    GpusigSpectrogram *self = (GpusigSpectrogram *)object;
    gpusig_settings_clear(&self->settings);
    gpusig_settings_clear(&self->in_force);
    gpusig_core_clear(&self->core);
    G_OBJECT_CLASS(gpusig_spectrogram_parent_class)->finalize(object);
}

static void gpusig_spectrogram_class_init(GpusigSpectrogramClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    gpusig_core_install_properties(object, NULL);
    gpusig_settings_install(object);

    gst_element_class_set_static_metadata(klass, "gpusig spectrogram", "Visualization",
                                          "Draws a scrolling spectrogram, computed on the GPU", GPUSIG_AUTHORS);
    gpusig_add_pad(klass, GST_PAD_SINK, GPUSIG_AUDIO_CAPS);
    gpusig_add_pad(klass, GST_PAD_SRC, PICTURE_CAPS);
    klass->change_state = change_state;
}

static GstPad *new_pad(GpusigSpectrogram *self, const gchar *name)
{
    return gst_pad_new_from_template(gst_element_get_pad_template(&self->parent, name), name);
}

static void gpusig_spectrogram_init(GpusigSpectrogram *self)
{
    GstPad *sink = new_pad(self, "sink"), *src = new_pad(self, "src");
    gpusig_core_init(&self->core, self);
    self->frames = (GpusigFrames){ .core = &self->core, .pad = src };
    gst_pad_set_chain_function(sink, chain);
    gst_pad_set_event_function(sink, sink_event);
    gst_pad_set_event_function(src, src_event);
    gst_pad_set_query_function(src, src_query);
    gst_element_add_pad(&self->parent, sink);
    gst_element_add_pad(&self->parent, src);
}
