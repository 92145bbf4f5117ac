#include "io/ffmpeg/module/encode/subtitles.h"

#define MAX_TEXT (1 << 16) /* bytes of an encoded subtitle; MP4 counts them in 16 bits */

static const AVRational milliseconds = { 1, 1000 };

struct subtitles {
    muxer *muxer;
    track *track;
    AVCodecContext *decoder, *encoder;
    uint8_t text[MAX_TEXT];
};

/* Returns FFmpeg's error. The decoder's header has the styles that its events name. */
static int try_encoder(subtitles *s, enum AVCodecID id)
{
    const AVCodec *codec = avcodec_find_encoder(id);
    avcodec_free_context(&s->encoder);
    AVCodecContext *e = s->encoder = codec ? avcodec_alloc_context3(codec) : NULL;
    if (!e)
        return codec ? AVERROR(ENOMEM) : AVERROR_ENCODER_NOT_FOUND;
    e->time_base = milliseconds;
    e->subtitle_header_size = s->decoder->subtitle_header_size;
    if (!(e->subtitle_header = av_mallocz((size_t)e->subtitle_header_size + 1)))
        return AVERROR(ENOMEM);
    if (e->subtitle_header_size)
        memcpy(e->subtitle_header, s->decoder->subtitle_header, (size_t)e->subtitle_header_size);
    return muxer_open_encoder(s->muxer, e, NULL);
}

static gsig_status open_encoder(subtitles *s)
{
    static const enum AVCodecID ids[] = { AV_CODEC_ID_MOV_TEXT, AV_CODEC_ID_ASS, AV_CODEC_ID_WEBVTT, AV_CODEC_ID_TEXT };
    const AVCodecDescriptor *kind = avcodec_descriptor_get(s->decoder->codec_id);
    for (int i = 0; kind && kind->props & AV_CODEC_PROP_TEXT_SUB && i < COUNT(ids); i++) {
        const int error = try_encoder(s, ids[i]);
        if (error >= 0 || error == AVERROR(ENOMEM))
            return error < 0 ? host_fail_memory() : GSIG_OK;
    }
    return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: it cannot hold these subtitles", s->muxer->name);
}

gsig_status subtitles_open(const demuxer *d, const AVStream *from, muxer *m, track *t, subtitles **made)
{
    subtitles *s = *made = av_mallocz(sizeof(*s));
    if (!s)
        return host_fail_memory();
    s->muxer = m;
    s->track = t;
    TRY(demuxer_make_codec(d, from, NULL, &s->decoder));
    TRY(demuxer_open_codec(d, s->decoder));
    TRY(open_encoder(s));
    TRY(muxer_add_track(m, from, t));
    return track_set_encoder(t, s->encoder);
}

void subtitles_close(subtitles *s)
{
    if (!s)
        return;
    avcodec_free_context(&s->decoder);
    avcodec_free_context(&s->encoder);
    av_free(s);
}

static gsig_status encode(subtitles *s, AVSubtitle *subtitle)
{
    const int64_t delay = subtitle->start_display_time;
    subtitle->start_display_time = 0; /* as encoders require */
    const int size = avcodec_encode_subtitle(s->encoder, s->text, sizeof(s->text), subtitle);
    s->muxer->refused += size < 0;
    if (size <= 0)
        return GSIG_OK;
    AVPacket *packet = s->muxer->packet;
    av_packet_unref(packet);
    if (av_new_packet(packet, size) < 0)
        return host_fail_memory();
    memcpy(packet->data, s->text, (size_t)size);
    packet->pts = packet->dts = av_rescale_q(subtitle->pts, AV_TIME_BASE_Q, milliseconds) + delay;
    packet->duration = MAX(subtitle->end_display_time - delay, 0);
    packet->flags |= AV_PKT_FLAG_KEY;
    return muxer_copy(s->muxer, s->track, packet);
}

gsig_status subtitles_write(subtitles *s, AVPacket *packet)
{
    AVSubtitle subtitle;
    int decoded = 0;
    const int error = avcodec_decode_subtitle2(s->decoder, &subtitle, &decoded, packet);
    if (error == AVERROR(ENOMEM))
        return host_fail_memory();
    s->muxer->refused += error < 0;
    if (error < 0 || !decoded)
        return GSIG_OK;
    const gsig_status status = subtitle.num_rects && subtitle.pts != AV_NOPTS_VALUE ? encode(s, &subtitle) : GSIG_OK;
    avsubtitle_free(&subtitle);
    return status;
}
