/* gpusigaudio: runs a chain on audio. The base class negotiates caps; sound.c pushes the output. */
#include "formats.h"
#include "sound.h"

#include <gst/base/gstbasetransform.h>

#include <math.h>

typedef struct GpusigAudio {
    GstBaseTransform parent;
    GpusigCore core;
    GpusigSound sound;
    gsig_format input;

    /* Guarded by the object lock, since queries read them. */
    GstClockTime latency;
} GpusigAudio;

typedef GstBaseTransformClass GpusigAudioClass;

G_DEFINE_TYPE(GpusigAudio, gpusig_audio, GST_TYPE_BASE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gpusig_audio_parent_class)

static gsig_status info_after(const gchar *chain, const gsig_format *input, GstAudioInfo *info)
{
    gsig_op *op;
    const gsig_status status = gpusig_sound_plan(chain, input, &op);
    const gsig_format *out = status ? input : gsig_op_output_format(op);
    info->rate = (gint)round(out->rate);
    info->channels = out->channels;
    gsig_op_destroy(op);
    return status;
}

/* Gives the output caps of `chain` for the fixed caps `in`. */
static gsig_status caps_after(const gchar *chain, const GstCaps *in, GstCaps **out)
{
    GstAudioInfo info;
    if (!gpusig_audio_info(&info, in))
        return gsig_fail(GSIG_ERROR_INVALID, "the caps are not those of raw audio");
    const gsig_format input = gpusig_sample_format(&info);
    const gsig_status status = info_after(chain, &input, &info);
    if (!status) {
        *out = gst_caps_copy(in);
        gst_caps_set_simple(*out, "rate", G_TYPE_INT, info.rate, NULL);
        if (info.channels != input.channels || (info.channels > 2 && GST_AUDIO_INFO_IS_UNPOSITIONED(&info)))
            gst_caps_set_simple(*out, "channels", G_TYPE_INT, info.channels, "channel-mask", GST_TYPE_BITMASK,
                                (guint64)0, NULL);
    }
    return status;
}

static gboolean names_a_stream(const GstCaps *caps)
{
    const GstStructure *s = gst_caps_is_fixed(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    return s && gst_structure_has_field(s, "format") && gst_structure_has_field(s, "rate") &&
           gst_structure_has_field(s, "channels");
}

/* Caps that the chain rejects are let through, so that the caps event can report the cause. */
static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
    GpusigAudio *self = (GpusigAudio *)base;
    g_autofree gchar *chain = gpusig_core_chain(&self->core);
    GST_OBJECT_LOCK(self);
    const gboolean any_rate = self->core.traits & GSIG_OP_CHANGES_RATE || !self->core.running;
    const gboolean any_channels = self->core.traits & GSIG_OP_CHANGES_CHANNELS || !self->core.running;
    GST_OBJECT_UNLOCK(self);

    GstCaps *other = NULL;
    if (direction != GST_PAD_SINK || !names_a_stream(caps) || caps_after(chain, caps, &other)) {
        other = gst_caps_copy(caps);
        for (guint i = 0; any_rate && i < gst_caps_get_size(other); i++)
            gst_structure_remove_field(gst_caps_get_structure(other, i), "rate");
        for (guint i = 0; any_channels && i < gst_caps_get_size(other); i++)
            gst_structure_remove_fields(gst_caps_get_structure(other, i), "channels", "channel-mask", NULL);
    }
    if (filter)
        gst_caps_take(&other, gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST));
    return other;
}

static gboolean open_chain(GpusigAudio *self)
{
    if (!gpusig_core_check(&self->core, gpusig_sound_open(&self->sound, &self->input)))
        return FALSE;
    const GstClockTime latency = (GstClockTime)round(gsig_op_latency(self->sound.op) * GST_SECOND);
    GST_OBJECT_LOCK(self);
    const gboolean changed = latency != self->latency;
    self->latency = latency;
    GST_OBJECT_UNLOCK(self);
    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    return TRUE;
}

/* Called before the new caps go downstream, so the old stream drains under the old caps. */
static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out)
{
    (void)out;
    GpusigAudio *self = (GpusigAudio *)base;
    GstAudioInfo info;
    if (!gpusig_audio_info(&info, in))
        return FALSE;
    const gsig_format old = self->input, new = self->input = gpusig_sample_format(&info);
    if (self->sound.op && old.dtype == new.dtype &&old.channels == new.channels &&old.rate == new.rate)
        return TRUE;
    gpusig_sound_drain(&self->sound);
    return open_chain(self);
}

/* Switches to a chain that was set while playing, if it suits the input caps and the next element. */
static GstFlowReturn try_chain(GpusigAudio *self, gchar *chain)
{
    GstBaseTransform *base = &self->parent;
    GstCaps *in = gst_pad_get_current_caps(base->sinkpad), *out = NULL;
    const gboolean refused = in && (caps_after(chain, in, &out) || gpusig_check_downstream(base->srcpad, out));
    gst_clear_caps(&in);
    if (refused) {
        gpusig_core_refuse(&self->core, chain);
        return GST_FLOW_OK;
    }
    const GstFlowReturn flow = gpusig_sound_drain(&self->sound);
    gpusig_sound_close(&self->sound);
    gpusig_core_adopt(&self->core, chain);
    gst_base_transform_reconfigure_src(base);
    return flow;
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont, GstBuffer *buffer)
{
    GpusigAudio *self = (GpusigAudio *)base;
    gchar *chain = gpusig_core_take_pending(&self->core);
    const GstFlowReturn flow = chain ? try_chain(self, chain) : GST_FLOW_OK;
    if (flow == GST_FLOW_OK)
        return PARENT->submit_input_buffer(base, discont, buffer);
    gst_buffer_unref(buffer);
    return flow;
}

/* The base class answers a position query from its segment, which it advances only for buffers that it pushes. */
static void note_position(GpusigAudio *self)
{
    GstSegment *segment = &self->parent.segment;
    const GstClockTime time = gpusig_run_time(&self->sound.out);
    if (segment->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(time))
        segment->position = CLAMP(time, segment->start, segment->stop);
}

static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **out)
{
    GpusigAudio *self = (GpusigAudio *)base;
    GstBuffer *buffer = g_steal_pointer(&base->queued_buf);
    *out = NULL;
    if (!buffer)
        return GST_FLOW_OK;
    const GstFlowReturn flow =
        self->sound.op || open_chain(self) ? gpusig_sound_feed(&self->sound, buffer) : GST_FLOW_ERROR;
    gst_buffer_unref(buffer);
    note_position(self);
    return flow;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GpusigSound *sound = &((GpusigAudio *)base)->sound;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        if (gpusig_core_check_caps(sound->core, event, caps_after, base->srcpad))
            break;
        gst_event_unref(event);
        return FALSE;
    case GST_EVENT_FLUSH_STOP:
        gpusig_sound_flush(sound);
        break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
        gpusig_sound_drain(sound);
        gpusig_sound_flush(sound);
        break;
    case GST_EVENT_GAP:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_EOS:
        gpusig_sound_drain(sound);
        note_position((GpusigAudio *)base);
        sound->in.start = GST_CLOCK_TIME_NONE;
        break;
    default:
        break;
    }
    return PARENT->sink_event(base, event);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
    if (!PARENT->query(base, direction, query))
        return FALSE;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
        gpusig_add_latency(GST_OBJECT(base), query, &((GpusigAudio *)base)->latency);
    return TRUE;
}

/* The input is copied, so downstream's buffer pool is not offered upstream. */
static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query)
{
    (void)base, (void)decided, (void)query;
    return TRUE;
}

static gboolean start(GstBaseTransform *base)
{
    GpusigAudio *self = (GpusigAudio *)base;
    gpusig_sound_flush(&self->sound);
    return gpusig_core_start(&self->core);
}

static gboolean stop(GstBaseTransform *base)
{
    GpusigAudio *self = (GpusigAudio *)base;
    gpusig_sound_close(&self->sound);
    gpusig_core_stop(&self->core);
    return TRUE;
}

GPUSIG_CORE_ACCESSORS(GpusigAudio, gpusig_audio)

static void gpusig_audio_class_init(GpusigAudioClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    gpusig_core_install_properties(
        object, "Operators on signals, such as highpass=20,notch=50,resample=16k; 'gpusig ops' lists them");

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(element, "gpusig audio filter", "Filter/Effect/Converter/Audio",
                                          "Filters and resamples audio on the GPU", GPUSIG_AUTHORS);
    gpusig_add_pad(element, GST_PAD_SINK, GPUSIG_AUDIO_CAPS);
    gpusig_add_pad(element, GST_PAD_SRC, GPUSIG_AUDIO_CAPS);

    klass->start = start;
    klass->stop = stop;
    klass->transform_caps = transform_caps;
    klass->set_caps = set_caps;
    klass->propose_allocation = propose_allocation;
    klass->query = query;
    klass->sink_event = sink_event;
    klass->submit_input_buffer = submit_input_buffer;
    klass->generate_output = generate_output;
}

static void gpusig_audio_init(GpusigAudio *self)
{
    gpusig_core_init(&self->core, self);
    self->sound = (GpusigSound){ .core = &self->core, .pad = self->parent.srcpad };
    gst_base_transform_set_passthrough(&self->parent, FALSE);
}
