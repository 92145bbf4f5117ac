/* Choosing a container for video, and asking what it can hold. */
#include "io/ffmpeg/module/encode/muxer.h"

#include <libavutil/avstring.h>

#define H264 "h264_nvenc,libx264,libopenh264"
#define HEVC "hevc_nvenc,libx265"

/* clang-format off */
static const video_container containers[] = {
    { .extension = "y4m",  .muxer = "yuv4mpegpipe", .encoders = "wrapped_avframe", .fixed_rate = true },
    { .extension = "mp4",  .muxer = "mp4",      .encoders = H264 ",libvpx-vp9,mpeg4", .deep_encoders = HEVC,
      .seeks = true },
    { .extension = "mov",  .muxer = "mov",      .encoders = H264 ",mpeg4", .deep_encoders = HEVC,
      .lossless_encoders = "ffv1", .seeks = true },
    { .extension = "mkv",  .muxer = "matroska", .encoders = H264 ",libvpx-vp9,ffv1", .deep_encoders = HEVC,
      .lossless_encoders = "ffv1" },
    { .extension = "webm", .muxer = "webm",     .encoders = "libvpx-vp9,libvpx" },
    { .extension = "ts",   .muxer = "mpegts",   .encoders = H264 ",mpeg2video", .deep_encoders = HEVC,
      .codecs = "h264,hevc,mpeg2video,mpeg4,aac,aac_latm,ac3,dts,eac3,mp2,mp3,opus,truehd,dvb_subtitle,dvb_teletext" },
    { .extension = "nut",  .muxer = "nut",      .encoders = "rawvideo" },
};
static const video_container nowhere = { .extension = "null", .muxer = "null" };
/* clang-format on */

static gsig_status find(muxer *m, const char *extension)
{
    char known[64] = "";
    for (const video_container *c = containers; c < containers + COUNT(containers); c++) {
        if (!av_strcasecmp(extension, c->extension)) {
            m->container = c;
            return GSIG_OK;
        }
        av_strlcatf(known, sizeof(known), " .%s", c->extension);
    }
    return HOST_FAIL(GSIG_ERROR_INVALID, "%s: cannot write video as .%s; the choices are%s", m->name, extension, known);
}

static AVFormatContext *new_file(const video_container *c)
{
    AVFormatContext *file = NULL;
    if (avformat_alloc_output_context2(&file, NULL, c->muxer, NULL) >= 0)
        file->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL; /* for deep Y4M, and FLAC in MP4 */
    return file;
}

gsig_status muxer_open(muxer *m, const char *name, const char *extension)
{
    m->name = av_strdup(name ? name : "null");
    m->packet = av_packet_alloc();
    if (!m->name || !m->packet)
        return host_fail_memory();
    m->container = &nowhere;
    if (extension)
        TRY(find(m, extension));
    m->file = new_file(m->container);
    return m->file ? GSIG_OK
                   : HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this FFmpeg cannot write %s", name, m->container->muxer);
}

/* Whether the container accepts the codec. Only writing a header shows that: avformat_query_codec() is often wrong, or
 * does not know. */
static bool takes(AVFormatContext *trial, const AVCodecParameters *codec)
{
    AVStream *stream = avformat_new_stream(trial, NULL);
    if (!stream || avcodec_parameters_copy(stream->codecpar, codec) < 0 || avio_open_dyn_buf(&trial->pb) < 0)
        return false;
    stream->codecpar->codec_tag = 0;
    stream->time_base = (AVRational){ 1, 1000 };
    const bool taken = avformat_write_header(trial, NULL) >= 0;
    uint8_t *header;
    avio_close_dyn_buf(trial->pb, &header);
    av_free(header);
    trial->pb = NULL;
    return taken;
}

bool muxer_holds(const muxer *m, const AVCodecParameters *codec)
{
    if (m->container->codecs)
        return av_match_name(avcodec_get_name(codec->codec_id), m->container->codecs);
    if (codec->codec_type == AVMEDIA_TYPE_ATTACHMENT)
        return !strcmp(m->container->muxer, "matroska");
    AVFormatContext *trial = new_file(m->container);
    const bool holds = trial && takes(trial, codec);
    avformat_free_context(trial);
    return holds;
}

int muxer_open_encoder(const muxer *m, AVCodecContext *encoder, AVDictionary **options)
{
    if (m->file->oformat->flags & AVFMT_GLOBALHEADER)
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    AVCodecParameters *codec = avcodec_parameters_alloc();
    int error = codec ? avcodec_open2(encoder, NULL, options) : AVERROR(ENOMEM);
    if (error >= 0)
        error = avcodec_parameters_from_context(codec, encoder);
    if (error >= 0 && !muxer_holds(m, codec))
        error = MUXER_REFUSES;
    avcodec_parameters_free(&codec);
    return error;
}
