/* From an input's bytes to one stream's frames. FFmpeg is never told a name and may open nothing itself, so no URL,
 * pattern or playlist leads it to another file. */
#include "pipeline/io/ffmpeg/module.h"

#include <libavutil/avstring.h>

#define BUFFER_SIZE (1 << 16)

/* The containers that hold their own media. Playlists, pictures, subtitles and synthesisers are left out. */
static const char demuxers[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,dv,eac3,flac,flv,loas,matroska,mlp,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,"
    "wav,wv,xwma";

static int io_read(void *user, uint8_t *data, int size)
{
    decoder *d = user;
    size_t got = 0;
    if (!d->status)
        d->status = host->read(&d->reader->input, data, (size_t)size, &got);
    return d->status ? AVERROR_EXIT : got ? (int)got : AVERROR_EOF;
}

static int64_t io_seek(void *user, int64_t offset, int whence)
{
    input *in = &((decoder *)user)->reader->input;
    return whence & AVSEEK_SIZE ? in->size : host->seek(in, offset, whence & ~AVSEEK_FORCE);
}

static int refuse_open(AVFormatContext *demuxer, AVIOContext **io, const char *url, int flags, AVDictionary **options)
{
    (void)demuxer, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static gsig_status fail_av(const decoder *d, int error, const char *what)
{
    TRY(d->status);
    return HOST_FAIL(error == AVERROR(ENOMEM) ? GSIG_ERROR_MEMORY : GSIG_ERROR_DATA, "%s: %s (FFmpeg: %s)",
                     d->reader->input.name, what, av_err2str(error));
}

/* These may keep an index or tags after the samples, or their demuxers seek for other reasons. */
static bool needs_file(const uint8_t head[8])
{
    static const char *const signatures[] = { "caff", "wvpk", "MAC ", "TTA1", "tBaK", "MPCK", "DSD " };
    for (int i = 0; i < COUNT(signatures); i++)
        if (!memcmp(head, signatures[i], 4))
            return true;
    return !memcmp(head + 4, "ftyp", 4);
}

static gsig_status open_io(decoder *d, const uint8_t head[8])
{
    input *in = &d->reader->input;
    if (needs_file(head))
        TRY(host->spool(in));

    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    d->io = buffer ? avio_alloc_context(buffer, BUFFER_SIZE, 0, d, io_read, NULL, input_is_pipe(in) ? NULL : io_seek)
                   : NULL;
    if (!d->io)
        av_free(buffer);
    d->packet = av_packet_alloc();
    d->frame = av_frame_alloc();
    return d->io && d->packet && d->frame ? GSIG_OK : fail_av(d, AVERROR(ENOMEM), "out of memory");
}

/* Leaves `format` NULL if there is none that is allowed. */
static gsig_status probe(decoder *d, const AVInputFormat **format)
{
    uint8_t head[8];
    TRY(host->peek(&d->reader->input, 0, head, sizeof(head)));
    TRY(open_io(d, head));

    /* Noise often scores a little as MP3, and a very short MP3 no more. */
    const int score = av_probe_input_buffer2(d->io, format, "", NULL, 0, 0);
    const int least = starts_like_mpeg(head) ? 1 : AVPROBE_SCORE_RETRY;
    if (score < least || av_match_list((*format)->name, demuxers, ',') <= 0)
        *format = NULL;
    return d->status;
}

static gsig_status open_demuxer(decoder *d, const AVInputFormat *format)
{
    d->demuxer = avformat_alloc_context();
    if (!d->demuxer || !(d->demuxer->protocol_whitelist = av_strdup("none")))
        return fail_av(d, AVERROR(ENOMEM), "out of memory");
    d->demuxer->pb = d->io;
    d->demuxer->io_open = refuse_open;

    int error = avformat_open_input(&d->demuxer, "", format, NULL);
    if (error >= 0)
        error = avformat_find_stream_info(d->demuxer, NULL);
    return error < 0 ? fail_av(d, error, "the header is damaged, incomplete or unsupported") : d->status;
}

/* The stream marked as the default, or else the first. Cover art is not video. */
static void choose_stream(decoder *d, enum AVMediaType type)
{
    for (unsigned i = 0; i < d->demuxer->nb_streams; i++) {
        AVStream *stream = d->demuxer->streams[i];
        stream->discard = AVDISCARD_ALL;
        if (stream->codecpar->codec_type == type && !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
            (!d->stream || stream->disposition & ~d->stream->disposition & AV_DISPOSITION_DEFAULT))
            d->stream = stream;
    }
    if (d->stream)
        d->stream->discard = AVDISCARD_DEFAULT;
}

static gsig_status open_codec(decoder *d)
{
    const enum AVCodecID id = d->stream->codecpar->codec_id;
    const AVCodec *codec = avcodec_find_decoder(id);
    if (!codec)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: there is no decoder for its encoding (%s)", d->reader->input.name,
                         id ? avcodec_get_name(id) : "unknown");

    d->codec = avcodec_alloc_context3(codec);
    int error = d->codec ? avcodec_parameters_to_context(d->codec, d->stream->codecpar) : AVERROR(ENOMEM);
    if (error >= 0) {
        d->codec->pkt_timebase = d->stream->time_base;
        error = avcodec_open2(d->codec, codec, NULL);
    }
    return error < 0 ? fail_av(d, error, "its encoding's parameters are damaged or unsupported") : GSIG_OK;
}

gsig_status decoder_open(decoder *d, reader *r, enum AVMediaType type)
{
    const AVInputFormat *format = NULL;
    d->reader = r;
    TRY(probe(d, &format));
    if (!format)
        return GSIG_OK;
    TRY(open_demuxer(d, format));
    choose_stream(d, type);
    if (!d->stream)
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: there is no %s stream in it", r->input.name,
                         av_get_media_type_string(type));
    return open_codec(d);
}

void decoder_close(decoder *d)
{
    avcodec_free_context(&d->codec);
    avformat_close_input(&d->demuxer);
    if (d->io)
        av_freep(&d->io->buffer);
    avio_context_free(&d->io);
    av_packet_free(&d->packet);
    av_frame_free(&d->frame);
}

void decoder_drop_packet(decoder *d)
{
    av_packet_unref(d->packet);
    d->holding = false;
}

gsig_status decoder_hold_packet(decoder *d)
{
    while (!d->holding) {
        const int error = av_read_frame(d->demuxer, d->packet);
        TRY(d->status);
        if (error == AVERROR_EOF || (error < 0 && avio_feof(d->io)))
            break;
        if (error < 0 && error != AVERROR(EAGAIN))
            return fail_av(d, error, "damaged in mid-stream");

        /* To a codec, an empty packet is the end. */
        d->holding = error >= 0 && d->packet->stream_index == d->stream->index && d->packet->size;
        if (!d->holding)
            decoder_drop_packet(d);
    }
    return GSIG_OK;
}

gsig_status decoder_next(decoder *d, bool *ended)
{
    for (bool draining = false;;) {
        int error = avcodec_receive_frame(d->codec, d->frame);
        *ended = error == AVERROR_EOF || (error < 0 && draining);
        if (error >= 0 || *ended)
            return GSIG_OK;
        if (error == AVERROR(EAGAIN)) {
            TRY(decoder_hold_packet(d));
            draining = !d->holding;
            error = avcodec_send_packet(d->codec, draining ? NULL : d->packet);
            decoder_drop_packet(d);
        }
        if (error == AVERROR(ENOMEM))
            return fail_av(d, error, "out of memory");
        d->damaged += error < 0 && !draining;
    }
}
