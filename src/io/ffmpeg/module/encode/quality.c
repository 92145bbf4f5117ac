#include "io/ffmpeg/module/encode/quality.h"

#include <libavutil/opt.h>

#include <math.h>

/* For encoders whose own default is a low bit rate, whatever the size. */
#define NVENC_QUALITY 23
#define MPEG_QUALITY  3
#define VP8_QUALITY   10

#define VP8_BIT_RATE 1000000000 /* a bit rate that no picture reaches */

static bool has_option(AVCodecContext *e, const char *name)
{
    return av_opt_find(e, name, NULL, 0, AV_OPT_SEARCH_CHILDREN);
}

static gsig_status check_range(const AVCodecContext *e, double quality, int least, int most)
{
    if (quality >= least && quality <= most)
        return GSIG_OK;
    return HOST_FAIL(GSIG_ERROR_INVALID, "a quality of %g is out of range for %s, which takes %d to %d", quality,
                     e->codec->name, least, most);
}

/* Sets the quality of MPEG-1, 2 and 4, H.263, MJPEG and their relatives. */
static gsig_status set_quantiser(AVCodecContext *e, double quality)
{
    TRY(check_range(e, quality, 1, e->qmax));
    e->flags |= AV_CODEC_FLAG_QSCALE;
    e->global_quality = (int)(FF_QP2LAMBDA * quality);
    e->qmin = 1;
    return GSIG_OK;
}

/* VP8 always aims at a bit rate, so the quantiser is pinned and the rate put out of reach. */
static gsig_status set_vp8(AVCodecContext *e, double quality)
{
    TRY(check_range(e, quality, 0, 63));
    e->qmin = e->qmax = (int)lround(quality);
    e->bit_rate = VP8_BIT_RATE;
    return GSIG_OK;
}

static gsig_status set_option(AVCodecContext *e, const char *name, double quality)
{
    if (e->codec_id == AV_CODEC_ID_H264 || e->codec_id == AV_CODEC_ID_HEVC)
        TRY(check_range(e, quality, 0, 51));
    e->bit_rate = 0;
    const int error = av_opt_set_double(e, name, quality, AV_OPT_SEARCH_CHILDREN);
    if (error == AVERROR_OPTION_NOT_FOUND)
        return HOST_FAIL(GSIG_ERROR_INVALID, "the encoder %s has no setting for quality", e->codec->name);
    return error < 0 ? HOST_FAIL(GSIG_ERROR_INVALID, "a quality of %g is out of range for %s", quality, e->codec->name)
                     : GSIG_OK;
}

gsig_status quality_set(AVCodecContext *e, double quality)
{
    const bool usual = quality == GSIG_AUTO;
    if (is_nvenc(e->codec))
        return set_option(e, "cq", usual ? NVENC_QUALITY : MAX(quality, 1)); /* NVENC takes 0 as no constant quality */
    if (has_option(e, "mpv_flags") || e->codec_id == AV_CODEC_ID_MPEG4)
        return set_quantiser(e, usual ? MPEG_QUALITY : quality);
    if (e->codec_id == AV_CODEC_ID_VP8)
        return set_vp8(e, usual ? VP8_QUALITY : quality);
    return usual ? GSIG_OK : set_option(e, has_option(e, "crf") ? "crf" : "qp", quality);
}
