#include "io/ffmpeg/module/pixels.h"

#include <math.h>

static const pixel_kind kinds[] = {
    { .av = AV_PIX_FMT_GRAY8, .pixels = GSIG_PIXELS_GRAY8 },
    { .av = AV_PIX_FMT_GRAY16, .pixels = GSIG_PIXELS_GRAY16 },
    { .av = AV_PIX_FMT_YUV420P, .pixels = GSIG_PIXELS_YUV420P },
    { .av = AV_PIX_FMT_YUV422P, .pixels = GSIG_PIXELS_YUV422P },
    { .av = AV_PIX_FMT_YUV444P, .pixels = GSIG_PIXELS_YUV444P },
    { .av = AV_PIX_FMT_YUV420P10, .pixels = GSIG_PIXELS_YUV420P10 },
    { .av = AV_PIX_FMT_YUV422P10, .pixels = GSIG_PIXELS_YUV422P10 },
    { .av = AV_PIX_FMT_YUV444P10, .pixels = GSIG_PIXELS_YUV444P10 },
    { .av = AV_PIX_FMT_NV12, .pixels = GSIG_PIXELS_NV12 },
    { .av = AV_PIX_FMT_P010, .pixels = GSIG_PIXELS_P010 },
    { .av = AV_PIX_FMT_RGB24, .pixels = GSIG_PIXELS_RGB },
    { .av = AV_PIX_FMT_BGR24, .pixels = GSIG_PIXELS_BGR },
    { .av = AV_PIX_FMT_RGBA, .pixels = GSIG_PIXELS_RGBA },
    { .av = AV_PIX_FMT_BGRA, .pixels = GSIG_PIXELS_BGRA },
    { .av = AV_PIX_FMT_YUVJ420P, .pixels = GSIG_PIXELS_YUV420P, .jpeg = true },
    { .av = AV_PIX_FMT_YUVJ422P, .pixels = GSIG_PIXELS_YUV422P, .jpeg = true },
    { .av = AV_PIX_FMT_YUVJ444P, .pixels = GSIG_PIXELS_YUV444P, .jpeg = true },
    { .av = AV_PIX_FMT_RGB0, .pixels = GSIG_PIXELS_RGBA, .padded = true },
    { .av = AV_PIX_FMT_BGR0, .pixels = GSIG_PIXELS_BGRA, .padded = true },
};

static const enum AVColorSpace matrices[] = {
    [GSIG_MATRIX_AUTO] = AVCOL_SPC_UNSPECIFIED,
    [GSIG_MATRIX_BT601] = AVCOL_SPC_SMPTE170M,
    [GSIG_MATRIX_BT709] = AVCOL_SPC_BT709,
    [GSIG_MATRIX_BT2020] = AVCOL_SPC_BT2020_NCL,
    [GSIG_MATRIX_SMPTE240M] = AVCOL_SPC_SMPTE240M,
    [GSIG_MATRIX_FCC] = AVCOL_SPC_FCC,
    [GSIG_MATRIX_YCGCO] = AVCOL_SPC_YCGCO,
    [GSIG_MATRIX_BT2020_CL] = AVCOL_SPC_BT2020_CL,
    [GSIG_MATRIX_SMPTE2085] = AVCOL_SPC_SMPTE2085,
    [GSIG_MATRIX_CHROMA_NCL] = AVCOL_SPC_CHROMA_DERIVED_NCL,
    [GSIG_MATRIX_CHROMA_CL] = AVCOL_SPC_CHROMA_DERIVED_CL,
    [GSIG_MATRIX_ICTCP] = AVCOL_SPC_ICTCP,
    [GSIG_MATRIX_OTHER] = AVCOL_SPC_RESERVED,
};

/* The last three sitings have no FFmpeg value, and get the nearest that has. */
static const enum AVChromaLocation sitings[] = {
    [GSIG_SITING_AUTO] = AVCHROMA_LOC_UNSPECIFIED, [GSIG_SITING_LEFT] = AVCHROMA_LOC_LEFT,
    [GSIG_SITING_CENTER] = AVCHROMA_LOC_CENTER,    [GSIG_SITING_TOP_LEFT] = AVCHROMA_LOC_TOPLEFT,
    [GSIG_SITING_TOP] = AVCHROMA_LOC_TOP,          [GSIG_SITING_BOTTOM_LEFT] = AVCHROMA_LOC_BOTTOMLEFT,
    [GSIG_SITING_BOTTOM] = AVCHROMA_LOC_BOTTOM,    [GSIG_SITING_RIGHT] = AVCHROMA_LOC_CENTER,
    [GSIG_SITING_TOP_RIGHT] = AVCHROMA_LOC_TOP,    [GSIG_SITING_BOTTOM_RIGHT] = AVCHROMA_LOC_BOTTOM,
};

static bool is_rgb(gsig_pixels pixels)
{
    return pixels_layout(pixels)->flags & AV_PIX_FMT_FLAG_RGB;
}

const pixel_kind *pixels_find(enum AVPixelFormat av)
{
    for (int i = 0; i < COUNT(kinds); i++)
        if (kinds[i].av == av)
            return &kinds[i];
    return NULL;
}

enum AVPixelFormat pixels_to_av(gsig_pixels pixels, bool jpeg)
{
    enum AVPixelFormat av = AV_PIX_FMT_NONE;
    for (int i = 0; i < COUNT(kinds); i++)
        if (kinds[i].pixels == pixels && (av == AV_PIX_FMT_NONE || (jpeg && kinds[i].jpeg)))
            av = kinds[i].av;
    return av;
}

static gsig_matrix find_matrix(enum AVColorSpace matrix)
{
    for (int i = 0; i < GSIG_MATRIX_OTHER; i++)
        if (matrices[i] == matrix)
            return (gsig_matrix)i;
    return matrix == AVCOL_SPC_BT470BG ? GSIG_MATRIX_BT601
           : matrix > AVCOL_SPC_ICTCP  ? GSIG_MATRIX_OTHER
                                       : GSIG_MATRIX_AUTO;
}

gsig_siting pixels_usual_siting(const gsig_format *format)
{
    return pixels_are_yuv(format->pixels) && format->range == GSIG_RANGE_FULL ? GSIG_SITING_CENTER : GSIG_SITING_LEFT;
}

static gsig_siting find_siting(enum AVChromaLocation siting, const gsig_format *format)
{
    for (int i = GSIG_SITING_LEFT; i < GSIG_SITING_RIGHT; i++)
        if (sitings[i] == siting)
            return (gsig_siting)i;
    return pixels_usual_siting(format);
}

void pixels_import(gsig_format *format, const pixel_kind *kind, enum AVColorRange range, enum AVColorSpace matrix,
                   enum AVChromaLocation siting)
{
    format->pixels = !kind->padded                      ? kind->pixels
                     : kind->pixels == GSIG_PIXELS_RGBA ? GSIG_PIXELS_RGB
                                                        : GSIG_PIXELS_BGR;
    format->range = kind->jpeg || range == AVCOL_RANGE_JPEG || is_rgb(kind->pixels) ? GSIG_RANGE_FULL
                    : range == AVCOL_RANGE_MPEG || pixels_are_yuv(kind->pixels)     ? GSIG_RANGE_LIMITED
                                                                                    : GSIG_RANGE_FULL;
    format->matrix = find_matrix(matrix);
    format->siting = find_siting(siting, format);
    format->alpha = kind->padded ? GSIG_ALPHA_IGNORED : GSIG_ALPHA_STRAIGHT;
}

void pixels_retag(AVFrame *frame, const gsig_format *in, const gsig_format *out)
{
    const bool yuv = pixels_are_yuv(out->pixels);
    const bool other_kind = yuv != pixels_are_yuv(in->pixels) || is_rgb(out->pixels) != is_rgb(in->pixels);
    const bool guess_changes =
        frame->colorspace == AVCOL_SPC_UNSPECIFIED && (in->height > SD_ROWS) != (out->height > SD_ROWS);
    if (other_kind || out->range != in->range)
        frame->color_range = out->range == GSIG_RANGE_FULL ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    if (yuv && (other_kind || guess_changes || out->matrix != in->matrix))
        frame->colorspace = matrices[out->matrix];
    else if (other_kind)
        frame->colorspace = is_rgb(out->pixels) ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
    if (pixels_layout(out->pixels)->log2_chroma_w &&
        (!pixels_layout(in->pixels)->log2_chroma_w || find_siting(frame->chroma_location, out) != out->siting))
        frame->chroma_location = sitings[out->siting];
    else if (other_kind)
        frame->chroma_location = AVCHROMA_LOC_UNSPECIFIED;
    if (fabs(out->pixel_aspect / in->pixel_aspect - 1) > 1e-9)
        frame->sample_aspect_ratio = av_d2q(out->pixel_aspect, UINT16_MAX);
}

static bool lists(const AVCodec *codec, enum AVPixelFormat av)
{
    const enum AVPixelFormat *list = CODEC_PIXEL_FORMATS(codec);
    while (list && *list != AV_PIX_FMT_NONE && *list != av)
        list++;
    return !list || *list == av;
}

enum AVPixelFormat pixels_for_encoder(const AVCodec *codec, gsig_pixels pixels, bool jpeg, bool alpha)
{
    for (int i = 0; !alpha && i < COUNT(kinds); i++)
        if (kinds[i].pixels == pixels && kinds[i].padded && lists(codec, kinds[i].av))
            return kinds[i].av;
    return pixels_to_av(pixels, jpeg);
}

static bool takes(const AVCodec *codec, const pixel_kind *kind)
{
    if (kind->padded || kind->jpeg != (codec->id == AV_CODEC_ID_MJPEG))
        return false;
    if (codec->capabilities & AV_CODEC_CAP_HARDWARE && is_rgb(kind->pixels))
        return false;                             /* the encoder would convert RGB itself, ignoring the colour tags */
    if (codec->id == AV_CODEC_ID_WRAPPED_AVFRAME) /* for Y4M, which has a plane for each component */
        return av_pix_fmt_count_planes(kind->av) == av_pix_fmt_desc_get(kind->av)->nb_components;
    return lists(codec, kind->av);
}

bool pixels_suit(const AVCodec *codec, gsig_format *format, bool *lossy)
{
    const enum AVPixelFormat given = pixels_to_av(format->pixels, false);
    const bool alpha = av_pix_fmt_desc_get(given)->flags & AV_PIX_FMT_FLAG_ALPHA;
    enum AVPixelFormat best = AV_PIX_FMT_NONE;
    for (int i = 0; i < COUNT(kinds); i++)
        if (takes(codec, &kinds[i]))
            best = av_find_best_pix_fmt_of_2(best, kinds[i].av, given, alpha, NULL);
    const pixel_kind *kind = pixels_find(best);
    if (!kind)
        return false;

    *lossy =
        av_get_pix_fmt_loss(best, given, alpha) & (FF_LOSS_RESOLUTION | FF_LOSS_DEPTH | FF_LOSS_ALPHA | FF_LOSS_CHROMA);
    if (pixels_are_yuv(kind->pixels) && !pixels_are_yuv(format->pixels)) {
        format->range = GSIG_RANGE_LIMITED;
        format->matrix = format->height > SD_ROWS ? GSIG_MATRIX_BT709 : GSIG_MATRIX_BT601;
    }
    if (kind->jpeg || is_rgb(kind->pixels))
        format->range = GSIG_RANGE_FULL;
    if (kind->jpeg)
        format->matrix = GSIG_MATRIX_BT601;
    format->pixels = kind->pixels;
    return true;
}

gsig_image pixels_image(const AVFrame *frame, gsig_pixels pixels)
{
    gsig_image image = GSIG_IMAGE(.width = frame->width, .height = frame->height, .pixels = pixels);
    for (int i = 0; i < av_pix_fmt_count_planes(pixels_to_av(pixels, false)); i++) {
        image.planes[i] = frame->data[i];
        image.strides[i] = frame->linesize[i];
    }
    return image;
}
