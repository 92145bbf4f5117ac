#include "formats.h"

/* The preferred GStreamer format for each gsig_pixels comes first. Padding is treated as alpha that weights nothing. */
static const struct {
    GstVideoFormat format;
    gsig_pixels pixels;
} pixel_formats[] = {
    { GST_VIDEO_FORMAT_GRAY8, GSIG_PIXELS_GRAY8 },
    { GST_VIDEO_FORMAT_GRAY16_LE, GSIG_PIXELS_GRAY16 },
    { GST_VIDEO_FORMAT_NV12, GSIG_PIXELS_NV12 },
    { GST_VIDEO_FORMAT_P010_10LE, GSIG_PIXELS_P010 },
    { GST_VIDEO_FORMAT_I420, GSIG_PIXELS_YUV420P },
    { GST_VIDEO_FORMAT_YV12, GSIG_PIXELS_YUV420P },
    { GST_VIDEO_FORMAT_Y42B, GSIG_PIXELS_YUV422P },
    { GST_VIDEO_FORMAT_Y444, GSIG_PIXELS_YUV444P },
    { GST_VIDEO_FORMAT_I420_10LE, GSIG_PIXELS_YUV420P10 },
    { GST_VIDEO_FORMAT_I422_10LE, GSIG_PIXELS_YUV422P10 },
    { GST_VIDEO_FORMAT_Y444_10LE, GSIG_PIXELS_YUV444P10 },
    { GST_VIDEO_FORMAT_RGB, GSIG_PIXELS_RGB },
    { GST_VIDEO_FORMAT_BGR, GSIG_PIXELS_BGR },
    { GST_VIDEO_FORMAT_RGBA, GSIG_PIXELS_RGBA },
    { GST_VIDEO_FORMAT_RGBx, GSIG_PIXELS_RGBA },
    { GST_VIDEO_FORMAT_BGRA, GSIG_PIXELS_BGRA },
    { GST_VIDEO_FORMAT_BGRx, GSIG_PIXELS_BGRA },
};

static const GstVideoColorMatrix matrices[] = {
    [GSIG_MATRIX_BT601] = GST_VIDEO_COLOR_MATRIX_BT601,   [GSIG_MATRIX_BT709] = GST_VIDEO_COLOR_MATRIX_BT709,
    [GSIG_MATRIX_BT2020] = GST_VIDEO_COLOR_MATRIX_BT2020, [GSIG_MATRIX_SMPTE240M] = GST_VIDEO_COLOR_MATRIX_SMPTE240M,
    [GSIG_MATRIX_FCC] = GST_VIDEO_COLOR_MATRIX_FCC,
};

static const GstVideoChromaSite sites[] = {
    [GSIG_SITING_LEFT] = GST_VIDEO_CHROMA_SITE_MPEG2,
    [GSIG_SITING_CENTER] = GST_VIDEO_CHROMA_SITE_JPEG,
    [GSIG_SITING_TOP_LEFT] = GST_VIDEO_CHROMA_SITE_COSITED,
    [GSIG_SITING_TOP] = GST_VIDEO_CHROMA_SITE_V_COSITED,
};

GstVideoColorMatrix gpusig_video_matrix(gsig_matrix matrix)
{
    return matrix < G_N_ELEMENTS(matrices) ? matrices[matrix] : GST_VIDEO_COLOR_MATRIX_UNKNOWN;
}

GstVideoChromaSite gpusig_chroma_site(gsig_siting siting)
{
    return siting < G_N_ELEMENTS(sites) ? sites[siting] : GST_VIDEO_CHROMA_SITE_UNKNOWN;
}

static gsig_siting siting_of(GstVideoChromaSite site)
{
    const gboolean top = (site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
    return site & GST_VIDEO_CHROMA_SITE_H_COSITED || site == GST_VIDEO_CHROMA_SITE_UNKNOWN
               ? top ? GSIG_SITING_TOP_LEFT : GSIG_SITING_LEFT
           : top ? GSIG_SITING_TOP
                 : GSIG_SITING_CENTER;
}

gsig_scan gpusig_buffer_scan(const GstVideoInfo *info, const GstBuffer *buffer)
{
    const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(info);
    const guint flags = buffer ? GST_BUFFER_FLAGS(buffer) : 0;
    if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED ? !(flags & GST_VIDEO_BUFFER_FLAG_INTERLACED)
                                                               : !GST_VIDEO_INFO_IS_INTERLACED(info))
        return GSIG_SCAN_PROGRESSIVE;
    return order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST || flags & GST_VIDEO_BUFFER_FLAG_TFF ? GSIG_SCAN_TOP_FIRST
                                                                                               : GSIG_SCAN_BOTTOM_FIRST;
}

void gpusig_flag_scan(GstBuffer *buffer, gsig_scan scan)
{
    GST_BUFFER_FLAG_UNSET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF);
    if (scan)
        GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    if (scan == GSIG_SCAN_TOP_FIRST)
        GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
}

static gsig_pixels pixels_of(GstVideoFormat format)
{
    gsize i = 0;
    while (i < G_N_ELEMENTS(pixel_formats) - 1 && pixel_formats[i].format != format)
        i++;
    return pixel_formats[i].pixels;
}

GstVideoFormat gpusig_video_format(gsig_pixels pixels)
{
    for (gsize i = 0; i < G_N_ELEMENTS(pixel_formats); i++)
        if (pixel_formats[i].pixels == pixels)
            return pixel_formats[i].format;
    return GST_VIDEO_FORMAT_UNKNOWN;
}

gboolean gpusig_video_info(GstVideoInfo *info, const GstCaps *caps)
{
    if (!gst_video_info_from_caps(info, caps))
        return FALSE;
    const gchar *text = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
    GstVideoColorimetry said;
    if (text && gst_video_colorimetry_from_string(&said, text) && said.range != GST_VIDEO_COLOR_RANGE_UNKNOWN)
        info->colorimetry.range = said.range;
    const gchar *site = gst_structure_get_string(gst_caps_get_structure(caps, 0), "chroma-site");
    if (site)
        info->chroma_site = gst_video_chroma_site_from_string(site);
    return TRUE;
}

gsig_format gpusig_image_format(const GstVideoInfo *info)
{
    gsig_format format = GSIG_IMAGE_FORMAT(.pixels = pixels_of(GST_VIDEO_INFO_FORMAT(info)), .width = info->width,
                                           .height = info->height);
    if (info->fps_n > 0)
        format.rate = (double)info->fps_n / info->fps_d;
    if (info->par_n > 0)
        format.pixel_aspect = (double)info->par_n / info->par_d;
    if (info->colorimetry.range != GST_VIDEO_COLOR_RANGE_UNKNOWN && !GST_VIDEO_INFO_IS_RGB(info))
        format.range = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? GSIG_RANGE_FULL : GSIG_RANGE_LIMITED;
    for (gsig_matrix matrix = GSIG_MATRIX_BT601; matrix < G_N_ELEMENTS(matrices); matrix++)
        if (info->colorimetry.matrix == matrices[matrix] && GST_VIDEO_INFO_IS_YUV(info))
            format.matrix = matrix;
    format.siting = siting_of(info->chroma_site);
    format.scan = gpusig_buffer_scan(info, NULL);
    if (!GST_VIDEO_INFO_HAS_ALPHA(info) || info->flags & GST_VIDEO_FLAG_PREMULTIPLIED_ALPHA)
        format.alpha = GSIG_ALPHA_IGNORED;
    return format;
}

gboolean gpusig_audio_info(GstAudioInfo *info, const GstCaps *caps)
{
    g_autoptr(GstCaps) masked = gst_caps_copy(caps);
    if (!gst_structure_has_field(gst_caps_get_structure(caps, 0), "channel-mask"))
        gst_caps_set_simple(masked, "channel-mask", GST_TYPE_BITMASK, (guint64)0, NULL);
    return gst_audio_info_from_caps(info, masked);
}

gsig_format gpusig_sample_format(const GstAudioInfo *info)
{
    const gboolean wide = GST_AUDIO_INFO_WIDTH(info) == (GST_AUDIO_INFO_IS_FLOAT(info) ? 64 : 32);
    const gsig_dtype dtypes[2][2] = { { GSIG_INT16, GSIG_INT32 }, { GSIG_FLOAT32, GSIG_FLOAT64 } };
    return GSIG_FORMAT(.dtype = dtypes[GST_AUDIO_INFO_IS_FLOAT(info)][wide], .channels = info->channels,
                       .rate = info->rate);
}

static GstVideoFormat format_after(const GstVideoInfo *info, gsig_pixels pixels)
{
    const GstVideoFormat before = GST_VIDEO_INFO_FORMAT(info);
    const gboolean padded = before == GST_VIDEO_FORMAT_RGBx || before == GST_VIDEO_FORMAT_BGRx;
    if (padded && (pixels == GSIG_PIXELS_RGBA || pixels == GSIG_PIXELS_BGRA))
        return pixels == GSIG_PIXELS_RGBA ? GST_VIDEO_FORMAT_RGBx : GST_VIDEO_FORMAT_BGRx;
    return pixels == pixels_of(before) ? before : gpusig_video_format(pixels);
}

/* Sets chroma-site, which the next element would otherwise guess from the new height. */
static void describe_siting(GstStructure *s, const GstVideoFormatInfo *kind, const gsig_format *from,
                            const gsig_format *to)
{
    const GstVideoChromaSite site = gpusig_chroma_site(to->siting);
    if (to->pixels == from->pixels && to->height == from->height && to->siting == from->siting)
        return;
    g_autofree gchar *text = gst_video_chroma_site_to_string(site ? site : GST_VIDEO_CHROMA_SITE_JPEG);
    if (kind->w_sub[1] && text)
        gst_structure_set(s, "chroma-site", G_TYPE_STRING, text, NULL);
    else
        gst_structure_remove_field(s, "chroma-site");
}

/* A chain that rotates the picture can change its field order; the buffers' flags then carry the order. */
static void describe_scan(GstStructure *s, const gsig_format *from, const gsig_format *to)
{
    if (to->scan != from->scan)
        gst_structure_remove_field(s, "field-order");
    if (from->scan && !to->scan)
        gst_structure_set(s, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
}

void gpusig_describe_change(GstStructure *s, const GstVideoInfo *info, const gsig_format *to)
{
    const gsig_format from = gpusig_image_format(info);
    const GstVideoFormatInfo *kind = gst_video_format_get_info(format_after(info, to->pixels));
    gst_structure_set(s, "format", G_TYPE_STRING, kind->name, "width", G_TYPE_INT, to->width, "height", G_TYPE_INT,
                      to->height, NULL);
    if (to->pixel_aspect != from.pixel_aspect) {
        gint numerator, denominator;
        gst_util_double_to_fraction(to->pixel_aspect, &numerator, &denominator);
        gst_structure_set(s, "pixel-aspect-ratio", GST_TYPE_FRACTION, MAX(numerator, 1), denominator, NULL);
    }
    describe_siting(s, kind, &from, to);
    describe_scan(s, &from, to);

    /* Without a colorimetry, the next element would guess one from the new size. */
    GstVideoColorimetry colours = info->colorimetry;
    if (to->pixels != from.pixels || (from.range && to->range != from.range) ||
        (from.matrix && to->matrix != from.matrix)) {
        colours.range = to->range == GSIG_RANGE_FULL ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
        colours.matrix =
            GST_VIDEO_FORMAT_INFO_IS_RGB(kind) ? GST_VIDEO_COLOR_MATRIX_RGB : gpusig_video_matrix(to->matrix);
    } else if (to->height == from.height) {
        return;
    }
    g_autofree gchar *text = gst_video_colorimetry_to_string(&colours);
    if (text)
        gst_structure_set(s, "colorimetry", G_TYPE_STRING, text, NULL);
}

gsig_image gpusig_frame_image(const GstVideoFrame *frame)
{
    const GstVideoFormat format = GST_VIDEO_FRAME_FORMAT(frame);
    gsig_image image =
        GSIG_IMAGE(.width = frame->info.width, .height = frame->info.height, .pixels = pixels_of(format));
    for (guint i = 0; i < GST_VIDEO_FRAME_N_PLANES(frame); i++) {
        const guint plane = format == GST_VIDEO_FORMAT_YV12 && i ? 3 - i : i;
        image.planes[i] = GST_VIDEO_FRAME_PLANE_DATA(frame, plane);
        image.strides[i] = GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);
    }
    return image;
}
