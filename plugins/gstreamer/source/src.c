/* gpusigsrc: reads a file's video or audio through a chain. */
#include "src.h"

#include "formats.h"
#include "pinned.h"

#define SPARE_FRAMES 2 /* frames allocated before the first output */

enum { PROP_LOCATION = GPUSIG_PROP_OWN, PROP_STREAM, PROP_RATE, PROP_DECODER };
enum { KIND_AUTO, KIND_VIDEO, KIND_AUDIO };

/* The library's messages name these properties, and leave out advice that needs any other parameter. The threads are
 * GStreamer's or the application's, so the table is in use only during each call. */
static const gsig_spelling properties[] = {
    { .param = "rate", .name = "the property rate", .assign = "=" },
    { .param = "decoder", .name = "the property decoder", .assign = "=" },
    { 0 },
};

typedef GstBaseSrcClass GpusigSrcClass;

G_DEFINE_TYPE(GpusigSrc, gpusig_src, GST_TYPE_BASE_SRC)

#define PARENT GST_BASE_SRC_CLASS(gpusig_src_parent_class)

gboolean gpusig_src_set_caps(GpusigSrc *self, GstCaps *caps)
{
    GST_OBJECT_LOCK(self);
    const gboolean changed = !self->caps || !gst_caps_is_equal(self->caps, caps);
    gst_caps_take(&self->caps, caps);
    GST_OBJECT_UNLOCK(self);
    return changed;
}

GstFlowReturn gpusig_src_negotiate(GpusigSrc *self)
{
    if (gst_base_src_negotiate(&self->parent))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(self->parent.srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

GstFlowReturn gpusig_src_flow(GpusigSrc *self, gsig_status status)
{
    if (status == GSIG_ERROR_CANCELLED)
        return GST_FLOW_FLUSHING;
    return gpusig_core_check(&self->core, status) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstCaps *get_caps(GstBaseSrc *base, GstCaps *filter)
{
    GpusigSrc *self = (GpusigSrc *)base;
    GST_OBJECT_LOCK(self);
    GstCaps *caps = self->caps ? gst_caps_ref(self->caps) : NULL;
    GST_OBJECT_UNLOCK(self);
    caps = caps ? caps : gst_pad_get_pad_template_caps(base->srcpad);
    if (filter)
        gst_caps_take(&caps, gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST));
    return caps;
}

/* Audio needs no pool: it comes in buffers that the chain allocates. */
static gboolean decide_allocation(GstBaseSrc *base, GstQuery *query)
{
    GstAllocator *pinned = ((GpusigSrc *)base)->pinned;
    if (pinned)
        return gpusig_pinned_offer(pinned, query, SPARE_FRAMES) && PARENT->decide_allocation(base, query);
    while (gst_query_get_n_allocation_pools(query))
        gst_query_remove_nth_allocation_pool(query, 0);
    return TRUE;
}

static void post_warnings(GpusigSrc *self)
{
    for (const char *warning; (warning = self->stream->warning(self->stream, self->warnings)); self->warnings++) {
        g_autofree gchar *text = g_utf8_make_valid(warning, -1);
        GST_ELEMENT_WARNING(self, STREAM, DECODE, ("%s", text), (NULL));
    }
}

static GstFlowReturn create(GstBaseSrc *base, guint64 offset, guint size, GstBuffer **buffer)
{
    (void)offset, (void)size;
    GpusigSrc *self = (GpusigSrc *)base;
    GpusigStream *stream = self->stream;
    const gsig_spelling *callers = gsig_use_spellings(properties);
    GstFlowReturn flow = gpusig_src_flow(self, self->sought ? stream->seek(stream, base->segment.position) : GSIG_OK);
    self->sought = FALSE;
    self->played = TRUE;
    if (flow == GST_FLOW_OK)
        flow = stream->next(stream, &base->segment, buffer);
    gsig_use_spellings(callers);
    post_warnings(self);
    return flow;
}

static gboolean is_seekable(GstBaseSrc *base)
{
    GpusigSrc *self = (GpusigSrc *)base;
    GST_OBJECT_LOCK(self);
    const gboolean seekable = self->stream && self->stream->seekable;
    GST_OBJECT_UNLOCK(self);
    return seekable;
}

/* The streaming thread does the seek, so that the caller does not wait for decoding. */
static gboolean do_seek(GstBaseSrc *base, GstSegment *segment)
{
    GpusigSrc *self = (GpusigSrc *)base;
    const gboolean moves = self->played || segment->position;
    if (segment->rate < 0 || (moves && !is_seekable(base)))
        return FALSE;
    segment->time = segment->start;
    self->sought = moves;
    return TRUE;
}

/* The base class would flush first, and only then find that a seek is refused. */
static gboolean is_refused(GstBaseSrc *base, GstEvent *event)
{
    gdouble rate;
    GstFormat format;
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return FALSE;
    gst_event_parse_seek(event, &rate, &format, NULL, NULL, NULL, NULL, NULL);
    return rate < 0 || format != GST_FORMAT_TIME || (GST_BASE_SRC_IS_STARTED(base) && !is_seekable(base));
}

static gboolean pad_event(GstBaseSrc *base, GstEvent *event)
{
    return !is_refused(base, event) && PARENT->event(base, event);
}

static gboolean send_event(GstElement *element, GstEvent *event)
{
    if (!is_refused(GST_BASE_SRC(element), event))
        return GST_ELEMENT_CLASS(PARENT)->send_event(element, event);
    gst_event_unref(event);
    return FALSE;
}

/* An interruption is permanent, so it is used only on pipes: only they can block forever, and they never seek. */
static gboolean unlock(GstBaseSrc *base)
{
    GpusigSrc *self = (GpusigSrc *)base;
    GST_OBJECT_LOCK(self);
    if (self->stream && !self->stream->seekable)
        self->stream->interrupt(self->stream);
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean is_pipe(const gchar *path)
{
    return g_str_equal(path, "-") ||
           (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
}

static gsig_status open_stream(GpusigSrc *self, GpusigStream **stream)
{
    GST_OBJECT_LOCK(self);
    g_autofree gchar *path = g_strdup(self->location);
    const gint kind = self->kind, rate = self->rate;
    const gsig_video_source_params params =
        GSIG_VIDEO_SOURCE_PARAMS(.path = path, .decoder = (gsig_decoder)self->decoder, .optional = kind == KIND_AUTO);
    GST_OBJECT_UNLOCK(self);

    if (!path || !*path)
        return gsig_fail(GSIG_ERROR_INVALID, "there is no file to read; set location");
    if (kind == KIND_AUTO && is_pipe(path))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: a pipe is read only once; set stream to video or audio", path);
    const gsig_status status = kind == KIND_AUDIO ? GSIG_OK : gpusig_src_open_video(self, &params, stream);
    return status || *stream ? status : gpusig_src_open_audio(self, path, rate, stream);
}

static gboolean stop(GstBaseSrc *base)
{
    GpusigSrc *self = (GpusigSrc *)base;
    GST_OBJECT_LOCK(self);
    GpusigStream *stream = g_steal_pointer(&self->stream);
    gst_clear_caps(&self->caps);
    GST_OBJECT_UNLOCK(self);
    if (stream)
        stream->close(stream);
    gst_clear_object(&self->pinned);
    gpusig_core_stop(&self->core);
    return TRUE;
}

static gboolean start(GstBaseSrc *base)
{
    GpusigSrc *self = (GpusigSrc *)base;
    GpusigStream *stream = NULL;
    self->played = self->sought = FALSE;
    self->warnings = 0;
    if (!gpusig_core_start(&self->core))
        return FALSE;
    const gsig_spelling *callers = gsig_use_spellings(properties);
    const gboolean opened = gpusig_core_check(&self->core, open_stream(self, &stream));
    gsig_use_spellings(callers);
    GST_OBJECT_LOCK(self);
    self->stream = stream;
    base->segment.duration = opened && stream ? stream->duration : GST_CLOCK_TIME_NONE;
    GST_OBJECT_UNLOCK(self);
    return opened || !stop(base);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GpusigSrc *self = (GpusigSrc *)object;
    if (id < GPUSIG_PROP_OWN) {
        gpusig_core_set_property(&self->core, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(self);
    if (id == PROP_LOCATION) {
        g_free(self->location);
        self->location = g_value_dup_string(value);
    } else if (id == PROP_RATE) {
        self->rate = g_value_get_int(value);
    } else {
        *(id == PROP_STREAM ? &self->kind : &self->decoder) = g_value_get_enum(value);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GpusigSrc *self = (GpusigSrc *)object;
    if (id < GPUSIG_PROP_OWN) {
        gpusig_core_get_property(&self->core, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(self);
    if (id == PROP_LOCATION)
        g_value_set_string(value, self->location);
    else if (id == PROP_RATE)
        g_value_set_int(value, self->rate);
    else
        g_value_set_enum(value, id == PROP_STREAM ? self->kind : self->decoder);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    GpusigSrc *self = (GpusigSrc *)object;
    g_free(self->location);
    gpusig_core_clear(&self->core);
    G_OBJECT_CLASS(PARENT)->finalize(object);
}

static void install_properties(GObjectClass *object)
{
    static const GEnumValue kinds[] = {
        { KIND_AUTO, "Video if there is any, else audio", "auto" },
        { KIND_VIDEO, "Video", "video" },
        { KIND_AUDIO, "Audio, or any other signal", "audio" },
        { 0 },
    };
    static const GEnumValue decoders[] = {
        { GSIG_DECODER_SOFTWARE, "On the CPU", "software" },
        { GSIG_DECODER_NVDEC, "On the GPU; it never falls back", "nvdec" },
        { 0 },
    };
    const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;
    gpusig_core_install_properties(
        object, "Operators for the stream, such as blur=2 or highpass=20,resample=16k; 'gpusig ops' lists them");
    g_object_class_install_property(
        object, PROP_LOCATION,
        g_param_spec_string("location", "Location", "The file to read; - is standard input", NULL, flags));
    g_object_class_install_property(object, PROP_STREAM,
                                    g_param_spec_enum("stream", "Stream", "Which of the file's streams to give",
                                                      g_enum_register_static("GpusigSrcStream", kinds), 0, flags));
    g_object_class_install_property(
        object, PROP_RATE,
        g_param_spec_int("rate", "Rate", "Samples a second, in place of the file's, as NPY needs; 0 keeps that", 0,
                         G_MAXINT, 0, flags));
    g_object_class_install_property(object, PROP_DECODER,
                                    g_param_spec_enum("decoder", "Decoder", "Where video is decoded",
                                                      g_enum_register_static("GpusigSrcDecoder", decoders), 0, flags));
}

static void gpusig_src_class_init(GpusigSrcClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    install_properties(object);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(element, "gpusig file source", "Source/File/Audio/Video",
                                          "Decodes a file's video or audio, and filters it on the GPU", GPUSIG_AUTHORS);
    gpusig_add_pad(element, GST_PAD_SRC, GPUSIG_VIDEO_CAPS "; " GPUSIG_AUDIO_CAPS);
    element->send_event = send_event;

    klass->start = start;
    klass->stop = stop;
    klass->get_caps = get_caps;
    klass->decide_allocation = decide_allocation;
    klass->is_seekable = is_seekable;
    klass->do_seek = do_seek;
    klass->event = pad_event;
    klass->unlock = unlock;
    klass->create = create;
}

static void gpusig_src_init(GpusigSrc *self)
{
    gpusig_core_init(&self->core, self);
    gst_base_src_set_format(&self->parent, GST_FORMAT_TIME);
}
