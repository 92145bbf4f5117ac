/* The video stream of gpusigsrc. */
#include "formats.h"
#include "pinned.h"
#include "src.h"

#include <math.h>

#define LATEST 1e9 /* seconds; a damaged timestamp must not overflow the clock */

typedef struct Pictures {
    GpusigStream stream;
    GpusigCore *core;
    gsig_video_source *source;
    const gsig_video_source_info *header;
    const gsig_picture *picture; /* read, but not yet pushed */

    gsig_video *video;
    gsig_format input; /* the format that `video` was made for */
    gchar *upright;    /* the stages that were put before its chain */
    GstVideoInfo output;
    gboolean interlaced; /* some picture so far was interlaced */
} Pictures;

static GstClockTime clock_time(double seconds)
{
    return (GstClockTime)round(CLAMP(seconds, 0, LATEST) * GST_SECOND);
}

static const gchar *usual_colorimetry(gsig_matrix matrix)
{
    return matrix == GSIG_MATRIX_BT601       ? "bt601"
           : matrix == GSIG_MATRIX_BT2020    ? "bt2020"
           : matrix == GSIG_MATRIX_SMPTE240M ? "smpte240m"
                                             : "bt709";
}

/* Colour properties that the file omits take the usual values for its matrix. */
static GstVideoColorimetry colours_of(const Pictures *p, const gsig_op *op, const GstVideoFormatInfo *kind)
{
    const gsig_format *in = gsig_op_input_format(op), *out = gsig_op_output_format(op);
    const gboolean was_rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(gst_video_format_get_info(gpusig_video_format(in->pixels)));
    GstVideoColorimetry colours;
    gst_video_colorimetry_from_string(&colours, was_rgb ? "sRGB" : usual_colorimetry(in->matrix));
    colours.matrix = GST_VIDEO_FORMAT_INFO_IS_GRAY(kind)  ? GST_VIDEO_COLOR_MATRIX_UNKNOWN
                     : GST_VIDEO_FORMAT_INFO_IS_RGB(kind) ? GST_VIDEO_COLOR_MATRIX_RGB
                                                          : gpusig_video_matrix(out->matrix);
    colours.range = out->range == GSIG_RANGE_FULL ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;

    const GstVideoColorPrimaries primaries = gst_video_color_primaries_from_iso((guint)p->header->primaries);
    const GstVideoTransferFunction transfer = gst_video_transfer_function_from_iso((guint)p->header->transfer);
    colours.primaries = primaries ? primaries : colours.primaries;
    colours.transfer = transfer ? transfer : colours.transfer;
    return colours;
}

static GstVideoMasteringDisplayInfoCoordinates coordinates(const double xy[2])
{
    return (GstVideoMasteringDisplayInfoCoordinates){ (guint16)MIN(round(50000 * xy[0]), G_MAXUINT16),
                                                      (guint16)MIN(round(50000 * xy[1]), G_MAXUINT16) };
}

static void describe_hdr(GstCaps *caps, const gsig_hdr *hdr)
{
    const GstVideoMasteringDisplayInfo display = {
        .display_primaries = { coordinates(hdr->primaries[0]), coordinates(hdr->primaries[1]),
                               coordinates(hdr->primaries[2]) },
        .white_point = coordinates(hdr->white),
        .max_display_mastering_luminance = (guint32)MIN(round(10000 * hdr->max_luminance), G_MAXUINT32),
        .min_display_mastering_luminance = (guint32)MIN(round(10000 * hdr->min_luminance), G_MAXUINT32),
    };
    const GstVideoContentLightLevel light = { .max_content_light_level = (guint16)MIN(hdr->max_cll, G_MAXUINT16),
                                              .max_frame_average_light_level =
                                                  (guint16)MIN(hdr->max_fall, G_MAXUINT16) };
    if (hdr->white[0] > 0 || hdr->max_luminance > 0)
        gst_video_mastering_display_info_add_to_caps(&display, caps);
    if (hdr->max_cll > 0 || hdr->max_fall > 0)
        gst_video_content_light_level_add_to_caps(&light, caps);
}

/* Builds the output caps. After any interlaced picture, they are mixed-mode: each buffer's flags give its scan. */
static GstCaps *describe(const Pictures *p, const gsig_op *op, GstVideoInfo *info)
{
    const gsig_format *out = gsig_op_output_format(op);
    gst_video_info_set_format(info, gpusig_video_format(out->pixels), (guint)out->width, (guint)out->height);
    info->fps_n = p->header->rate_numerator;
    info->fps_d = p->header->rate_denominator;
    gst_util_double_to_fraction(out->pixel_aspect, &info->par_n, &info->par_d);
    info->par_n = MAX(info->par_n, 1);
    info->colorimetry = colours_of(p, op, info->finfo);
    info->chroma_site = info->finfo->w_sub[1] ? gpusig_chroma_site(out->siting) : GST_VIDEO_CHROMA_SITE_UNKNOWN;
    info->interlace_mode =
        p->interlaced || out->scan ? GST_VIDEO_INTERLACE_MODE_MIXED : GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    GstCaps *caps = gst_video_info_to_caps(info);
    describe_hdr(caps, &p->header->hdr);
    return caps;
}

/* Ends the chain with a conversion if it gives a matrix or a siting that caps cannot name. */
static gsig_status fit_to_caps(gsig_parsed_chain *chain, const gsig_format *in)
{
    gsig_op *op;
    gsig_status status = gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.parsed_chain = chain), in, &op);
    if (status)
        return status;
    const gsig_format *out = gsig_op_output_format(op);
    const GstVideoFormatInfo *kind = gst_video_format_get_info(gpusig_video_format(out->pixels));
    const gboolean recolours = GST_VIDEO_FORMAT_INFO_IS_YUV(kind) && !gpusig_video_matrix(out->matrix);
    const gboolean resites = kind->w_sub[1] && !gpusig_chroma_site(out->siting);
    const gsig_setting settings[] = { { "pixels", gsig_pixels_name(out->pixels) },
                                      { "matrix", recolours ? "bt709" : "auto" },
                                      { "siting", resites ? "left" : "auto" } };
    if (recolours || resites)
        status = gsig_parsed_chain_append(chain, "format", settings, G_N_ELEMENTS(settings));
    gsig_op_destroy(op);
    return status;
}

/* Creates the gsig_video for the current picture, which is turned upright before the chain. */
static gsig_status make_video(const Pictures *p, const gchar *chain, gsig_video **video)
{
    const gsig_format *in = p->picture->format;
    gsig_parsed_chain *own, *whole = NULL;
    gsig_status status = gsig_chain_parse(chain, &own);
    status = status ? status : gsig_parsed_chain_create_empty(&whole);
    status = status ? status : gsig_parsed_chain_extend(whole, p->picture->upright_chain);
    status = status ? status : gsig_parsed_chain_extend(whole, own);
    status = status ? status : fit_to_caps(whole, in);
    if (!status)
        status = gsig_video_create(p->core->ctx, &GSIG_VIDEO_PARAMS(.parsed_chain = whole, .input = in), video);
    gsig_parsed_chain_destroy(whole);
    gsig_parsed_chain_destroy(own);
    return status;
}

/* Replaces the current gsig_video, and returns whether the caps change. */
static gboolean use_video(Pictures *p, gsig_video *video)
{
    gsig_video_destroy(p->video);
    p->video = video;
    p->input = *p->picture->format;
    p->interlaced |= gsig_op_output_format(gsig_video_get_op(video))->scan != GSIG_SCAN_PROGRESSIVE;
    g_free(p->upright);
    p->upright = g_strdup(p->picture->upright);
    return gpusig_src_set_caps(p->stream.src, describe(p, gsig_video_get_op(video), &p->output));
}

static gsig_status fit_picture(Pictures *p, gboolean *changed)
{
    const gsig_format *a = &p->input, *b = p->picture->format;
    if (p->video && gsig_format_same_images(a, b) && a->pixel_aspect == b->pixel_aspect &&
        g_str_equal(p->upright, p->picture->upright))
        return GSIG_OK;
    g_autofree gchar *chain = gpusig_core_chain(p->core);
    gsig_video *video = NULL;
    const gsig_status status = make_video(p, chain, &video);
    if (!status)
        *changed |= use_video(p, video);
    return status;
}

/* Switches to a chain that was set while playing, if it suits the picture and the next element. */
static gboolean try_chain(Pictures *p, gchar *chain)
{
    gsig_video *video = NULL;
    GstVideoInfo info;
    if (make_video(p, chain, &video) ||
        gpusig_check_downstream(p->stream.src->parent.srcpad, describe(p, gsig_video_get_op(video), &info))) {
        gpusig_core_refuse(p->core, chain);
        gsig_video_destroy(video);
        return FALSE;
    }
    gpusig_core_adopt(p->core, chain);
    return use_video(p, video);
}

static GstFlowReturn prepare(Pictures *p)
{
    gchar *chain = gpusig_core_take_pending(p->core);
    gboolean changed = chain && try_chain(p, chain);
    const GstFlowReturn flow = gpusig_src_flow(p->stream.src, fit_picture(p, &changed));
    return flow == GST_FLOW_OK && changed ? gpusig_src_negotiate(p->stream.src) : flow;
}

static gsig_status process(Pictures *p, GstBuffer *buffer)
{
    const GstClockTime began = gst_util_get_timestamp();
    GstVideoFrame frame;
    if (!gst_video_frame_map(&frame, &p->output, buffer, GST_MAP_WRITE))
        return gsig_fail(GSIG_ERROR_MEMORY, "a buffer cannot be written");
    const gsig_image target = gpusig_frame_image(&frame);
    const gsig_status status = gsig_video_process(p->video, p->picture->image, &target);
    gst_video_frame_unmap(&frame);
    if (!status)
        gpusig_core_count(p->core, began);
    return status;
}

static GstFlowReturn make_buffer(Pictures *p, GstBuffer **buffer)
{
    GstBaseSrc *base = &p->stream.src->parent;
    GstFlowReturn flow = prepare(p);
    if (flow == GST_FLOW_OK)
        flow = GST_BASE_SRC_GET_CLASS(base)->alloc(base, 0, (guint)p->output.size, buffer);
    if (flow != GST_FLOW_OK)
        return flow;
    flow = gpusig_src_flow(p->stream.src, process(p, *buffer));
    if (flow != GST_FLOW_OK)
        gst_clear_buffer(buffer);
    return flow;
}

static GstFlowReturn next(GpusigStream *stream, const GstSegment *segment, GstBuffer **buffer)
{
    Pictures *p = (Pictures *)stream;
    GstFlowReturn flow =
        gpusig_src_flow(stream->src, p->picture ? GSIG_OK : gsig_video_source_read(p->source, &p->picture));
    if (flow != GST_FLOW_OK || !p->picture)
        return flow != GST_FLOW_OK ? flow : GST_FLOW_EOS;
    const GstClockTime time = MAX(clock_time(p->picture->time), segment->start);
    const GstClockTime end = CLAMP(clock_time(p->picture->time + p->picture->duration), time, segment->stop);
    if (time >= segment->stop)
        return GST_FLOW_EOS;

    flow = make_buffer(p, buffer);
    if (flow != GST_FLOW_OK)
        return flow;
    GST_BUFFER_PTS(*buffer) = time;
    GST_BUFFER_DURATION(*buffer) = end - time;
    gpusig_flag_scan(*buffer, gsig_op_output_format(gsig_video_get_op(p->video))->scan);
    p->picture = NULL;
    return GST_FLOW_OK;
}

static gsig_status seek(GpusigStream *stream, GstClockTime time)
{
    Pictures *p = (Pictures *)stream;
    p->picture = NULL;
    const gsig_status status = gsig_video_reset(p->video);
    return status ? status : gsig_video_source_seek(p->source, (double)time / GST_SECOND);
}

static const char *warning(GpusigStream *stream, int index)
{
    return gsig_video_source_warning(((Pictures *)stream)->source, index);
}

static void interrupt(GpusigStream *stream)
{
    gsig_video_source_interrupt(((Pictures *)stream)->source);
}

static void close_pictures(GpusigStream *stream)
{
    Pictures *p = (Pictures *)stream;
    gsig_video_destroy(p->video);
    gsig_video_source_close(p->source);
    g_free(p->upright);
    g_free(p);
}

/* The caps come from the first picture, as a header may be wrong and NVDEC has pixel formats of its own. */
static gsig_status begin(Pictures *p)
{
    gboolean changed = FALSE;
    gsig_status status = gpusig_core_open(p->core, NULL);
    status = status ? status : gpusig_pinned_new(p->core->ctx, &p->stream.src->pinned);
    status = status ? status : gsig_video_source_start(p->source, p->core->ctx);
    status = status ? status : gsig_video_source_read(p->source, &p->picture);
    return status ? status : fit_picture(p, &changed);
}

gsig_status gpusig_src_open_video(GpusigSrc *self, const gsig_video_source_params *params, GpusigStream **stream)
{
    gsig_video_source *source;
    const gsig_status status = gsig_video_source_open(params, &source);
    if (!source)
        return status;
    const gsig_video_source_info *header = gsig_video_source_describe(source);
    Pictures *p = g_new(Pictures, 1);
    *p = (Pictures){ .core = &self->core, .source = source, .header = header };
    p->stream = (GpusigStream){ .src = self,
                                .duration = header->duration > 0 ? clock_time(header->duration) : GST_CLOCK_TIME_NONE,
                                .seekable = header->seekable,
                                .seek = seek,
                                .next = next,
                                .warning = warning,
                                .interrupt = interrupt,
                                .close = close_pictures };
    *stream = &p->stream;
    return begin(p);
}
