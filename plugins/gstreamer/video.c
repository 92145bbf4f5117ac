/* gpusigvideo: runs a chain on video. Each input frame gives its own output frame at once. */
#include "core.h"
#include "formats.h"
#include "pinned.h"

#include <gst/video/gstvideofilter.h>

#define SPARE_FRAMES 2 /* frames allocated before the first output */

typedef struct GpusigVideo {
    GstVideoFilter parent;
    GpusigCore core;

    /* Guarded by the object lock, since queries read them. */
    GstAllocator *pinned[2]; /* for the input and the output */

    gsig_video *video; /* NULL after the chain changes, until it is made again */
    gsig_format input;
} GpusigVideo;

typedef GstVideoFilterClass GpusigVideoClass;

G_DEFINE_TYPE(GpusigVideo, gpusig_video, GST_TYPE_VIDEO_FILTER)

#define PARENT GST_BASE_TRANSFORM_CLASS(gpusig_video_parent_class)

static gsig_status plan(const gchar *chain, const gsig_format *in, gsig_format *out)
{
    gsig_op *op;
    const gsig_status status = gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = chain), in, &op);
    if (!status)
        *out = *gsig_op_output_format(op);
    gsig_op_destroy(op);
    return status;
}

/* Gives the output caps of `chain` for the fixed caps `in`. */
static gsig_status caps_after(const gchar *chain, const GstCaps *in, GstCaps **out)
{
    GstVideoInfo info;
    if (!gpusig_video_info(&info, in))
        return gsig_fail(GSIG_ERROR_INVALID, "the caps are not those of raw video");
    if (info.interlace_mode > GST_VIDEO_INTERLACE_MODE_MIXED)
        return gsig_fail(GSIG_ERROR_UNSUPPORTED, "the two fields of a frame must be interleaved");
    const gsig_format from = gpusig_image_format(&info);
    gsig_format to;
    gsig_status status = plan(chain, &from, &to);
    if (!status && to.matrix == GSIG_MATRIX_YCGCO)
        status = gsig_fail(GSIG_ERROR_UNSUPPORTED, "GStreamer's caps cannot name the colour matrix ycgco");
    if (!status) {
        *out = gst_caps_copy(in);
        gpusig_describe_change(gst_caps_get_structure(*out, 0), &info, &to);
    }
    return status;
}

static GstCaps *loosened(const GstCaps *caps, guint traits)
{
    GstCaps *loose = gst_caps_copy(caps);
    for (guint i = 0; i < gst_caps_get_size(loose); i++) {
        GstStructure *s = gst_caps_get_structure(loose, i);
        if (traits & GSIG_OP_CHANGES_SIZE)
            gst_structure_remove_fields(s, "width", "height", "pixel-aspect-ratio", "chroma-site", NULL);
        if (traits & GSIG_OP_CHANGES_SCAN)
            gst_structure_remove_fields(s, "interlace-mode", "field-order", NULL);
        if (traits & GSIG_OP_CHANGES_COLOURS)
            gst_structure_remove_fields(s, "format", "colorimetry", "chroma-site", NULL);
    }
    return loose;
}

static gboolean names_a_frame(const GstCaps *caps)
{
    const GstStructure *s = gst_caps_is_fixed(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    return s && gst_structure_has_field(s, "format") && gst_structure_has_field(s, "width") &&
           gst_structure_has_field(s, "height");
}

/* Caps that the chain rejects are let through, so that the caps event can report the cause. */
static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
    GpusigVideo *self = (GpusigVideo *)base;
    g_autofree gchar *chain = gpusig_core_chain(&self->core);
    GST_OBJECT_LOCK(self);
    const guint traits = self->core.running ? self->core.traits : G_MAXUINT;
    GST_OBJECT_UNLOCK(self);

    GstCaps *other = NULL;
    if (direction != GST_PAD_SINK || !names_a_frame(caps) || caps_after(chain, caps, &other))
        other = loosened(caps, traits);
    if (filter)
        gst_caps_take(&other, gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST));
    return other;
}

static gboolean make_video(GpusigVideo *self)
{
    g_autofree gchar *chain = gpusig_core_chain(&self->core);
    g_clear_pointer(&self->video, gsig_video_destroy);
    return gpusig_core_check(
        &self->core,
        gsig_video_create(self->core.ctx, &GSIG_VIDEO_PARAMS(.chain = chain, .input = &self->input), &self->video));
}

static gboolean set_info(GstVideoFilter *filter, GstCaps *in, GstVideoInfo *in_info, GstCaps *out,
                         GstVideoInfo *out_info)
{
    (void)out, (void)out_info;
    gpusig_video_info(in_info, in);
    GpusigVideo *self = (GpusigVideo *)filter;
    const gsig_format old = self->input;
    self->input = gpusig_image_format(in_info);
    return (self->video && gsig_format_same_images(&old, &self->input)) || make_video(self);
}

/* Switches to a chain that was set while playing, if it suits the input caps and the next element. */
static void try_chain(GpusigVideo *self, gchar *chain)
{
    GstBaseTransform *base = GST_BASE_TRANSFORM(self);
    GstCaps *in = gst_pad_get_current_caps(base->sinkpad), *out = NULL;
    const gboolean refused = in && (caps_after(chain, in, &out) || gpusig_check_downstream(base->srcpad, out));
    gst_clear_caps(&in);
    if (refused) {
        gpusig_core_refuse(&self->core, chain);
        return;
    }
    gpusig_core_adopt(&self->core, chain);
    g_clear_pointer(&self->video, gsig_video_destroy);
    gst_base_transform_reconfigure_src(base);
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont, GstBuffer *buffer)
{
    GpusigVideo *self = (GpusigVideo *)base;
    gchar *chain = gpusig_core_take_pending(&self->core);
    if (chain)
        try_chain(self, chain);
    if (self->video && GST_BUFFER_IS_DISCONT(buffer))
        gsig_video_reset(self->video);
    return PARENT->submit_input_buffer(base, discont, buffer);
}

static gsig_status process(GpusigVideo *self, GstBuffer *in, GstBuffer *out)
{
    GstVideoFrame from, to;
    if (!gst_video_frame_map(&from, &self->parent.in_info, in, GST_MAP_READ))
        return gsig_fail(GSIG_ERROR_DATA, "a buffer cannot be read, or is too small for its caps");
    gsig_status status;
    if (gst_video_frame_map(&to, &self->parent.out_info, out,
                            (GstMapFlags)(GST_MAP_WRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))) {
        const gsig_image source = gpusig_frame_image(&from), target = gpusig_frame_image(&to);
        status = gsig_video_process(self->video, &source, &target);
        gst_video_frame_unmap(&to);
    } else {
        status = gsig_fail(GSIG_ERROR_MEMORY, "a buffer cannot be written");
    }
    gst_video_frame_unmap(&from);
    return status;
}

static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
    GpusigVideo *self = (GpusigVideo *)base;
    const gsig_scan planned = self->input.scan;
    self->input.scan = gpusig_buffer_scan(&self->parent.in_info, in);
    if ((!self->video || self->input.scan != planned) && !make_video(self))
        return GST_FLOW_ERROR;
    const gsig_scan scan = gsig_op_output_format(gsig_video_get_op(self->video))->scan;
    if (scan != self->input.scan)
        gpusig_flag_scan(out, scan);
    const GstClockTime began = gst_util_get_timestamp();
    if (!gpusig_core_check(&self->core, process(self, in, out)))
        return GST_FLOW_ERROR;
    gpusig_core_count(&self->core, began);
    return GST_FLOW_OK;
}

/* Metadata about positions in a frame stays valid if the chain neither resizes nor rotates. */
static gboolean transform_meta(GstBaseTransform *base, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
    const GstVideoFilter *filter = GST_VIDEO_FILTER(base);
    gboolean holds = !(((GpusigVideo *)base)->core.traits & GSIG_OP_CHANGES_SCAN) &&
                     filter->in_info.width == filter->out_info.width &&
                     filter->in_info.height == filter->out_info.height;
    for (const gchar *const *tag = gst_meta_api_type_get_tags(meta->info->api); tag && *tag; tag++)
        holds &= g_str_equal(*tag, GST_META_TAG_VIDEO_STR) || g_str_equal(*tag, GST_META_TAG_VIDEO_SIZE_STR) ||
                 g_str_equal(*tag, GST_META_TAG_VIDEO_ORIENTATION_STR);
    return holds || PARENT->transform_meta(base, out, meta, in);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GpusigVideo *self = (GpusigVideo *)base;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS &&
        !gpusig_core_check_caps(&self->core, event, caps_after, base->srcpad)) {
        gst_event_unref(event);
        return FALSE;
    }
    if (self->video &&
        (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP || GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START))
        gsig_video_reset(self->video);
    return PARENT->sink_event(base, event);
}

static gboolean offer_pool(GpusigVideo *self, GstPadDirection pad, GstQuery *query, guint min_buffers)
{
    GST_OBJECT_LOCK(self);
    GstAllocator *pinned = self->pinned[pad == GST_PAD_SRC];
    pinned = pinned ? gst_object_ref(pinned) : NULL;
    GST_OBJECT_UNLOCK(self);
    const gboolean offered = pinned && gpusig_pinned_offer(pinned, query, min_buffers);
    gst_clear_object(&pinned);
    return offered;
}

static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query)
{
    (void)decided;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return offer_pool((GpusigVideo *)base, GST_PAD_SINK, query, 0);
}

static gboolean decide_allocation(GstBaseTransform *base, GstQuery *query)
{
    return offer_pool((GpusigVideo *)base, GST_PAD_SRC, query, SPARE_FRAMES) && PARENT->decide_allocation(base, query);
}

static void set_pinned(GpusigVideo *self, gsize index, GstAllocator *pinned)
{
    GST_OBJECT_LOCK(self);
    GstAllocator *old = self->pinned[index];
    self->pinned[index] = pinned;
    GST_OBJECT_UNLOCK(self);
    gst_clear_object(&old);
}

static gboolean stop(GstBaseTransform *base)
{
    GpusigVideo *self = (GpusigVideo *)base;
    for (gsize i = 0; i < G_N_ELEMENTS(self->pinned); i++)
        set_pinned(self, i, NULL);
    g_clear_pointer(&self->video, gsig_video_destroy);
    gpusig_core_stop(&self->core);
    return TRUE;
}

static gboolean start(GstBaseTransform *base)
{
    GpusigVideo *self = (GpusigVideo *)base;
    if (!gpusig_core_start(&self->core))
        return FALSE;
    gsig_status status = gpusig_core_open(&self->core, NULL);
    for (gsize i = 0; !status && i < G_N_ELEMENTS(self->pinned); i++) {
        GstAllocator *pinned = NULL;
        status = gpusig_pinned_new(self->core.ctx, &pinned);
        set_pinned(self, i, pinned);
    }
    if (gpusig_core_check(&self->core, status))
        return TRUE;
    stop(base);
    return FALSE;
}

GPUSIG_CORE_ACCESSORS(GpusigVideo, gpusig_video)

static void gpusig_video_class_init(GpusigVideoClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    gpusig_core_install_properties(
        object, "Operators on images, such as median,blur=2,scale=1280x720; 'gpusig ops' lists them");

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(element, "gpusig video filter", "Filter/Effect/Converter/Video/Scaler",
                                          "Filters, scales and converts video on the GPU", GPUSIG_AUTHORS);
    gpusig_add_pad(element, GST_PAD_SINK, GPUSIG_VIDEO_CAPS);
    gpusig_add_pad(element, GST_PAD_SRC, GPUSIG_VIDEO_CAPS);

    GstBaseTransformClass *base = GST_BASE_TRANSFORM_CLASS(klass);
    base->start = start;
    base->stop = stop;
    base->transform_caps = transform_caps;
    base->propose_allocation = propose_allocation;
    base->decide_allocation = decide_allocation;
    base->sink_event = sink_event;
    base->submit_input_buffer = submit_input_buffer;
    base->transform = transform;
    base->transform_meta = transform_meta;
    base->transform_ip = NULL;
    klass->set_info = set_info;
}

static void gpusig_video_init(GpusigVideo *self)
{
    gpusig_core_init(&self->core, self);
}
