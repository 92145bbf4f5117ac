/* Opens a video: chooses its stream, and reads the format from its header. */
#include "io/ffmpeg/module/video.h"

#include "io/ffmpeg/module/hdr.h"
#include "io/ffmpeg/module/picture_tags.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_RATE 25

static bool is_video(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}

bool video_source_has_video(const video_source *s)
{
    for (unsigned i = 0; s->demuxer.file && i < s->demuxer.file->nb_streams; i++)
        if (is_video(s->demuxer.file->streams[i]))
            return true;
    return false;
}

static gsig_status check_size(const video_source *s, int64_t width, int64_t height)
{
    if (width <= GSIG_MAX_IMAGE_SIDE && height <= GSIG_MAX_IMAGE_SIDE)
        return GSIG_OK;
    return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: its pictures are %" PRId64 "x%" PRId64 "; a side is at most %d",
                     s->name, width, height, GSIG_MAX_IMAGE_SIDE);
}

gsig_status video_source_check(const video_source *s, int width, int height, enum AVPixelFormat pixels)
{
    TRY(check_size(s, width, height));
    if (width < 1 || height < 1 || pixels == AV_PIX_FMT_NONE)
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: damaged: none of its video can be decoded", s->name);
    if (!pixels_find(pixels))
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the pixel format %s is not supported", s->name,
                         av_get_pix_fmt_name(pixels));
    return GSIG_OK;
}

/* Refuses an oversized Y4M by name. FFmpeg would call its header damaged, and not say why. */
static gsig_status check_y4m_size(const video_source *s, input *in)
{
    static const char signature[] = "YUV4MPEG2 W";
    char head[48] = "", *rest;
    TRY(host->peek(in, 0, head, sizeof(head) - 1));
    if (strncmp(head, signature, strlen(signature)) != 0)
        return GSIG_OK;
    const int64_t width = strtoll(head + strlen(signature), &rest, 10);
    return check_size(s, width, strncmp(rest, " H", 2) ? 0 : strtoll(rest + 2, NULL, 10));
}

/* Stream analysis decodes pictures, so sizes are checked before it. */
static gsig_status open_file(video_source *s, const video_setup *setup)
{
    if (!setup->is_url)
        TRY(check_y4m_size(s, setup->input));
    TRY(setup->is_url ? demuxer_open_url(&s->demuxer, setup->input, setup->params)
                      : demuxer_open(&s->demuxer, setup->input, VIDEO_DEMUXERS));
    const AVFormatContext *file = s->demuxer.file;
    if (!file)
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: this is not video of a known format", s->name);
    for (unsigned i = 0; i < file->nb_streams; i++)
        if (is_video(file->streams[i]) && (setup->params->stream == GSIG_AUTO || setup->params->stream == i))
            TRY(check_size(s, file->streams[i]->codecpar->width, file->streams[i]->codecpar->height));
    return demuxer_analyse(&s->demuxer);
}

/* Ranks a video stream by ffmpeg's own rule. */
static int64_t score(const AVStream *stream)
{
    return (int64_t)stream->codecpar->width * stream->codecpar->height +
           (stream->event_flags & AVSTREAM_EVENT_FLAG_NEW_PACKETS ? 100000000 : 0) +
           (stream->disposition & AV_DISPOSITION_DEFAULT ? 5000000 : 0);
}

static gsig_status choose_stream(video_source *s, int64_t asked)
{
    const AVFormatContext *file = s->demuxer.file;
    char choices[128] = "";
    for (unsigned i = 0; i < file->nb_streams; i++) {
        AVStream *stream = file->streams[i];
        if (!is_video(stream))
            continue;
        snprintf(choices + strlen(choices), sizeof(choices) - strlen(choices), " %u", i);
        if (asked == GSIG_AUTO ? !s->stream || score(stream) > score(s->stream) : asked == i)
            s->stream = stream;
    }
    if (!*choices)
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: there is no video stream in it", s->name);
    if (!s->stream)
        return HOST_FAIL(GSIG_ERROR_INVALID, "%s: stream %" PRId64 " is not video; the choices are%s", s->name, asked,
                         choices);
    return GSIG_OK;
}

static int64_t guess_length(const video_source *s)
{
    const double frames = (double)s->demuxer.file->duration / AV_TIME_BASE * av_q2d(s->frame_rate) + 0.5;
    return s->stream->nb_frames > 0         ? s->stream->nb_frames
           : frames >= 1 && frames < 0x1p62 ? (int64_t)frames
                                            : GSIG_UNKNOWN;
}

void video_source_orient(video_source *s, const AVFrame *frame)
{
    int32_t m[9];
    size_t size;
    const uint8_t *data = stream_side_data(s->stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    const AVFrameSideData *own = data || !frame ? NULL : av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if (own ? own->size < sizeof(m) : !data || size < sizeof(m))
        return;
    memcpy(m, own ? own->data : data, sizeof(m));
    const bool mirrored = (double)m[0] * m[4] < (double)m[1] * m[3];
    const double quarters = atan2(m[1], mirrored ? -(double)m[0] : m[0]) / M_PI_2;
    s->orientation = (orientation){ (int)(lround(quarters) + 4) % 4 * 90, mirrored };
    if (fabs(quarters - round(quarters)) > 0.01)
        host->note(s->warnings, "%s: its rotation of %.0f degrees is rounded to a quarter turn", s->name,
                   90 * quarters);
}

/* H.264, MPEG-2 and VC-1 flag each frame, and may mix progressive and interlaced frames whatever the container says. */
static gsig_scan find_stated_scan(const AVCodecParameters *given)
{
    const enum AVFieldOrder order = given->field_order;
    if (order <= AV_FIELD_PROGRESSIVE || given->codec_id == AV_CODEC_ID_H264 ||
        given->codec_id == AV_CODEC_ID_MPEG2VIDEO || given->codec_id == AV_CODEC_ID_VC1)
        return GSIG_SCAN_PROGRESSIVE;
    return order == AV_FIELD_TT || order == AV_FIELD_TB ? GSIG_SCAN_TOP_FIRST : GSIG_SCAN_BOTTOM_FIRST;
}

static gsig_status describe(video_source *s)
{
    const AVCodecParameters *given = s->stream->codecpar;
    TRY(video_source_check(s, given->width, given->height, given->format));
    s->frame_rate = av_guess_frame_rate(s->demuxer.file, s->stream, NULL);
    if (s->frame_rate.num < 1 || s->frame_rate.den < 1)
        s->frame_rate = (AVRational){ DEFAULT_RATE, 1 };

    const AVRational aspect = av_guess_sample_aspect_ratio(s->demuxer.file, s->stream, NULL);
    s->format = GSIG_IMAGE_FORMAT(.width = given->width, .height = given->height, .rate = av_q2d(s->frame_rate),
                                  .length = guess_length(s), .pixel_aspect = aspect.num ? av_q2d(aspect) : 1);
    pixels_import(&s->format, pixels_find(given->format), given->color_range, given->color_space,
                  given->chroma_location);
    s->format.scan = s->stated_scan = find_stated_scan(given);
    video_source_orient(s, NULL);
    hdr_find(&s->hdr, s->stream, NULL);
    return GSIG_OK;
}

gsig_status video_source_open(const video_setup *setup, video_source **source, gsig_format *format)
{
    video_source *s = *source = av_mallocz(sizeof(*s));
    if (!s)
        return host_fail_memory();
    s->name = setup->input->name;
    s->warnings = setup->warnings;
    s->on_gpu = setup->params->decoder == GSIG_DECODER_NVDEC;
    TRY(open_file(s, setup));
    TRY(choose_stream(s, setup->params->stream));
    picture_tags_read(s->demuxer.file, s->stream, &s->hdr);

    const AVCodec *codec = NULL;
    if (s->on_gpu)
        TRY(nvdec_find(s->name, s->stream->codecpar->codec_id, &codec));
    TRY(demuxer_make_codec(&s->demuxer, s->stream, codec, &s->codec));
    s->codec->thread_count = setup->params->threads == GSIG_AUTO ? 0 : (int)setup->params->threads;
    TRY(describe(s));
    *format = s->format;

    s->packet = av_packet_alloc();
    s->wanted = av_calloc(s->demuxer.file->nb_streams, sizeof(*s->wanted));
    return s->packet && s->wanted ? packets_open(&s->packets, &s->demuxer, s->stream, s->warnings) : host_fail_memory();
}

void video_source_close(video_source *s)
{
    if (!s)
        return;
    avcodec_free_context(&s->codec);
    nvdec_close(&s->nvdec);
    pool_close(&s->pool);
    av_packet_free(&s->packet);
    packets_close(&s->packets);
    demuxer_close(&s->demuxer);
    av_free(s->wanted);
    av_free(s);
}
