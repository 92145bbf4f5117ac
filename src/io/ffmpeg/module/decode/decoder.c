#include "io/ffmpeg/module/decode/decoder.h"

/* Chooses the track asked for, or the default track, or else the first. */
static void choose_stream(decoder *d, int64_t track)
{
    for (unsigned i = 0; i < d->demuxer.file->nb_streams; i++) {
        AVStream *stream = d->demuxer.file->streams[i];
        stream->discard = AVDISCARD_ALL;
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO)
            continue;
        if (!d->stream ||
            (track != GSIG_AUTO ? d->tracks == track
                                : stream->disposition & ~d->stream->disposition & AV_DISPOSITION_DEFAULT)) {
            d->stream = stream;
            d->track = d->tracks;
        }
        d->tracks++;
    }
    if (d->stream)
        d->stream->discard = AVDISCARD_DEFAULT;
}

gsig_status decoder_open(decoder *d, input *in, int64_t track)
{
    TRY(demuxer_open(&d->demuxer, in, AUDIO_DEMUXERS));
    if (!d->demuxer.file)
        return GSIG_OK;
    TRY(demuxer_analyse(&d->demuxer));
    choose_stream(d, track);
    if (!d->stream)
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: there is no audio stream in it", in->name);

    d->packet = av_packet_alloc();
    d->frame = av_frame_alloc();
    if (!d->packet || !d->frame)
        return host_fail_memory();
    TRY(demuxer_make_codec(&d->demuxer, d->stream, NULL, &d->codec));
    return demuxer_open_codec(&d->demuxer, d->codec);
}

void decoder_close(decoder *d)
{
    avcodec_free_context(&d->codec);
    demuxer_close(&d->demuxer);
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
        const int error = av_read_frame(d->demuxer.file, d->packet);
        TRY(d->demuxer.status);
        d->changed |= error == AVERROR_PATCHWELCOME && !strcmp(d->demuxer.file->iformat->name, "ogg");
        if (d->changed || error == AVERROR_EOF || (error < 0 && avio_feof(d->demuxer.io)))
            break;
        if (error < 0 && error != AVERROR(EAGAIN))
            return demuxer_fail(&d->demuxer, error, "damaged in mid-stream");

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
            return demuxer_fail(&d->demuxer, error, "out of memory");
        d->damaged += error < 0 && !draining;
    }
}
