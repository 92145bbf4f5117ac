#include "io/ffmpeg/module/encode/encoder.h"

#include "io/ffmpeg/module/encode/quality.h"
#include "io/ffmpeg/module/pixels.h"

#include <libavutil/avstring.h>

#include <stdio.h>

/* An encoder ignores the options that are not its own. */
#define OPTIONS "x265-params=log-level\\=error:row-mt=1:cpu-used=4"

/* By default x264 holds 40 frames and libvpx 25, which a kill would lose. */
#define LIVE_OPTIONS "rc-lookahead=10:lag-in-frames=10"

static bool is_lossless(enum AVCodecID id)
{
    const AVCodecDescriptor *codec = avcodec_descriptor_get(id);
    return id == AV_CODEC_ID_WRAPPED_AVFRAME ||
           (codec && (codec->props & (AV_CODEC_PROP_LOSSLESS | AV_CODEC_PROP_LOSSY)) == AV_CODEC_PROP_LOSSLESS);
}

/* Raw video is how programs pass frames on, and does not imply that the user wants lossless output. */
gsig_status encoder_choose(encoder_choice *choice, const char *codec, double quality, enum AVCodecID source)
{
    const bool lossless = !codec && quality == GSIG_AUTO && is_lossless(source) && source != AV_CODEC_ID_RAWVIDEO;
    *choice = (encoder_choice){ .quality = quality, .lossless = lossless };
    if (!codec)
        return GSIG_OK;
    const AVCodecDescriptor *family = avcodec_descriptor_get_by_name(strcmp(codec, "h265") ? codec : "hevc");
    const AVCodec *named = avcodec_find_encoder_by_name(codec);
    const AVCodec *found = named || !family ? named : avcodec_find_encoder(family->id);
    if (!found || found->type != AVMEDIA_TYPE_VIDEO)
        return HOST_FAIL(GSIG_ERROR_INVALID, "there is no encoder of video for '%s'; 'ffmpeg -encoders' lists them",
                         codec);
    if (!named)
        snprintf(choice->names, sizeof(choice->names), "%s_nvenc,", family->name);
    av_strlcat(choice->names, found->name, sizeof(choice->names));
    return GSIG_OK;
}

static bool is_old_mpeg(const AVCodec *codec)
{
    return codec->id == AV_CODEC_ID_MPEG1VIDEO || codec->id == AV_CODEC_ID_MPEG2VIDEO || codec->id == AV_CODEC_ID_MPEG4;
}

/* H.264 and HEVC crop in whole chroma samples. */
static bool is_too_odd(const AVCodec *codec, const gsig_format *format)
{
    const AVPixFmtDescriptor *layout = pixels_layout(format->pixels);
    return (codec->id == AV_CODEC_ID_H264 || codec->id == AV_CODEC_ID_HEVC) &&
           (format->width % (1 << layout->log2_chroma_w) || format->height % (1 << layout->log2_chroma_h));
}

/* Before FFmpeg 8, the Y4M muxer wrote only half of the last chroma sample of each row. */
static bool breaks_y4m(const AVCodec *codec, const gsig_format *format)
{
    return !FFMPEG_8 && codec->id == AV_CODEC_ID_WRAPPED_AVFRAME && format->width % 2 &&
           (format->pixels == GSIG_PIXELS_YUV420P10 || format->pixels == GSIG_PIXELS_YUV422P10);
}

/* The siting that readers will take the output's chroma to have. Where the output is exact and the pixel format is the
 * input's, samples stay as they are even if their siting cannot be stated. */
static gsig_siting choose_siting(const AVCodec *codec, const gsig_format *in, const gsig_format *out)
{
    const bool common = out->siting <= GSIG_SITING_TOP_LEFT;
    if (codec->id == AV_CODEC_ID_MJPEG || codec->id == AV_CODEC_ID_MPEG1VIDEO)
        return GSIG_SITING_CENTER;
    if (is_old_mpeg(codec))
        return GSIG_SITING_LEFT;
    if (codec->id == AV_CODEC_ID_WRAPPED_AVFRAME)
        return in->pixels == out->pixels || (common && out->pixels == GSIG_PIXELS_YUV420P) ? out->siting
                                                                                           : pixels_usual_siting(out);
    if (is_lossless(codec->id))
        return out->siting;
    return common && pixels_layout(out->pixels)->log2_chroma_h ? out->siting : GSIG_SITING_LEFT;
}

static gsig_status set_picture(AVCodecContext *e, const encoder_job *job, const gsig_format *out)
{
    AVFrame *tags = av_frame_alloc();
    if (!tags || av_frame_copy_props(tags, job->first) < 0) {
        av_frame_free(&tags);
        return host_fail_memory();
    }
    pixels_retag(tags, &job->in, out);
    const bool jpeg = e->codec_id == AV_CODEC_ID_MJPEG || (e->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME && job->jpeg);
    e->width = out->width;
    e->height = out->height;
    e->pix_fmt = pixels_for_encoder(e->codec, out->pixels, jpeg && out->range == GSIG_RANGE_FULL,
                                    pixels_layout(job->out.pixels)->flags & AV_PIX_FMT_FLAG_ALPHA);
    e->sample_aspect_ratio = tags->sample_aspect_ratio;
    e->color_range = tags->color_range;
    e->colorspace = tags->colorspace;
    e->color_primaries = tags->color_primaries;
    e->color_trc = tags->color_trc;
    e->chroma_sample_location = tags->chroma_location;
    av_frame_free(&tags);
    return GSIG_OK;
}

static void set_timing(AVCodecContext *e, const encoder_job *job)
{
    const gsig_scan scan = job->out.scan;
    const bool even_fields = e->height % (2 << av_pix_fmt_desc_get(e->pix_fmt)->log2_chroma_h) == 0;
    e->framerate = job->frame_rate;
    e->time_base = job->muxer->container->fixed_rate || is_old_mpeg(e->codec) ? av_inv_q(e->framerate) : job->time_base;
    e->field_order = !scan ? AV_FIELD_PROGRESSIVE : scan == GSIG_SCAN_TOP_FIRST ? AV_FIELD_TB : AV_FIELD_BT;
    if (scan && even_fields && (e->codec_id == AV_CODEC_ID_H264 || is_old_mpeg(e->codec)))
        e->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
}

static gsig_status start(AVCodecContext *e, const encoder_job *job)
{
    const AVCodec *codec = e->codec; /* a context forgets its codec if it fails to open */
    AVDictionary *options = NULL;
    av_dict_parse_string(&options, OPTIONS, "=", ":", 0);
    if (is_nvenc(codec))
        av_dict_set_int(&options, "gpu", job->device->index, 0);
    else if (job->muxer->live)
        av_dict_parse_string(&options, LIVE_OPTIONS, "=", ":", 0);
    e->thread_count = 0;
    const int error = muxer_open_encoder(job->muxer, e, &options);
    av_dict_free(&options);

    const char *name = job->muxer->name;
    if (error == AVERROR(ENOMEM))
        return host_fail_memory();
    if (error == MUXER_REFUSES)
        return HOST_FAIL(GSIG_ERROR_INVALID, "%s: .%s cannot hold %s", name, job->muxer->container->extension,
                         avcodec_get_name(codec->id));
    if (error < 0)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the encoder %s does not open for %dx%d %s (FFmpeg: %s)", name,
                         codec->name, e->width, e->height, av_get_pix_fmt_name(e->pix_fmt), av_err2str(error));
    return GSIG_OK;
}

/* Tries to open an encoder. Sets `odd` if an odd picture size prevented that. */
static gsig_status try_codec(const AVCodec *codec, double quality, encoder_job *job, AVCodecContext **e, bool *odd)
{
    const char *name = job->muxer->name;
    gsig_format out = job->out;
    bool lossy;
    if (!pixels_suit(codec, &out, &lossy))
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the encoder %s takes none of gpusig's pixel formats", name,
                         codec->name);
    if (is_too_odd(codec, &out)) {
        *odd = true;
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED,
                         "%s: %s cannot encode the odd size %dx%d; crop or scale it, or use `codec=vp9` or ffv1", name,
                         codec->name, out.width, out.height);
    }
    if (breaks_y4m(codec, &out))
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this FFmpeg cannot write 10-bit Y4M of odd width; write .nut",
                         name);
    out.siting = choose_siting(codec, &job->in, &out);
    if (!(*e = avcodec_alloc_context3(codec)))
        return host_fail_memory();
    TRY(set_picture(*e, job, &out));
    set_timing(*e, job);
    TRY(quality_set(*e, quality));
    TRY(start(*e, job));

    if (*odd)
        host->note(job->warnings, "%s: encoded with %s, since H.264 and HEVC cannot hold the odd size %dx%d", name,
                   codec->name, out.width, out.height);
    if (out.scan && codec->id == AV_CODEC_ID_H264 && !((*e)->flags & AV_CODEC_FLAG_INTERLACED_DCT))
        host->note(job->warnings,
                   "%s: not flagged as interlaced, since H.264 cannot split %d rows into fields; crop them", name,
                   out.height);
    if (lossy)
        host->note(job->warnings, "%s: written as %s, since %s does not take %s", name,
                   av_get_pix_fmt_name((*e)->pix_fmt), codec->name,
                   av_get_pix_fmt_name(pixels_to_av(job->out.pixels, false)));
    job->out = out;
    return GSIG_OK;
}

static void list_names(const encoder_choice *choice, const encoder_job *job, char *names, size_t size)
{
    const video_container *c = job->muxer->container;
    const bool deep = pixels_layout(job->out.pixels)->comp[0].depth > 8;
    if (*choice->names || !c->encoders)
        av_strlcpy(names, choice->names, size);
    else if (choice->lossless && c->lossless_encoders)
        snprintf(names, size, "%s,%s", c->lossless_encoders, c->encoders);
    else
        snprintf(names, size, "%s,%s", deep && c->deep_encoders ? c->deep_encoders : "", c->encoders);
}

/* NVENC would start the driver, so a job on the CPU uses NVENC only if it is named. The last failure is the result. */
gsig_status encoder_open(const encoder_choice *choice, encoder_job *job, AVCodecContext **encoder)
{
    char names[160], *rest;
    list_names(choice, job, names, sizeof(names));
    if (!*names)
        return GSIG_OK;
    const bool may_use_gpu = job->device->kind == GSIG_DEVICE_GPU || !strchr(names, ',');
    gsig_status status = HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this FFmpeg has no encoder for it", job->muxer->name);
    bool odd = false;
    for (char *name = av_strtok(names, ",", &rest); name && status; name = av_strtok(NULL, ",", &rest)) {
        const AVCodec *codec = avcodec_find_encoder_by_name(name);
        if (!codec || (is_nvenc(codec) && !may_use_gpu))
            continue;
        avcodec_free_context(encoder);
        status = try_codec(codec, choice->quality, job, encoder, &odd);
        const bool optional = is_nvenc(codec) || (choice->lossless && status == GSIG_ERROR_INVALID);
        if ((status == GSIG_ERROR_INVALID || status == GSIG_ERROR_MEMORY) && !optional)
            break;
    }
    if (!status && choice->lossless && !is_lossless((*encoder)->codec_id))
        host->note(job->warnings, "%s: the input is lossless, and %s is not; .mkv keeps every bit", job->muxer->name,
                   (*encoder)->codec->name);
    return status;
}
