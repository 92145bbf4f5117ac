/* The decoded frames of an input's audio stream. */
#ifndef IO_FFMPEG_MODULE_DECODE_DECODER_H
#define IO_FFMPEG_MODULE_DECODE_DECODER_H

#include "io/ffmpeg/module/decode/demuxer.h"

typedef struct decoder {
    demuxer demuxer;
    AVStream *stream;
    int track, tracks; /* the stream's index among the audio tracks, from 0, and the count of audio tracks */
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    bool holding;    /* `packet` has not been sent to the codec yet */
    int64_t damaged; /* packets that were skipped as damaged */
    bool changed;    /* decoding ended early, because a chained Ogg changed to a format that FFmpeg will not follow */
} decoder;

/* Zero-initialise `d`, and close it even if this fails. Leaves `stream` NULL if FFmpeg does not know the input. If
 * there is no such `track`, as with GSIG_AUTO, another track is chosen. */
gsig_status decoder_open(decoder *d, input *in, int64_t track);
void decoder_close(decoder *d);

/* Decodes the next frame into `frame`. */
gsig_status decoder_next(decoder *d, bool *ended);

/* Reads the next packet into `packet`, unless one is held there or the input has ended. */
gsig_status decoder_hold_packet(decoder *d);
void decoder_drop_packet(decoder *d);

#endif
