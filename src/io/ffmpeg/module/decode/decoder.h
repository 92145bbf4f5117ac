/* The decoded frames of an input's audio stream. */
#ifndef IO_FFMPEG_MODULE_DECODE_DECODER_H
#define IO_FFMPEG_MODULE_DECODE_DECODER_H

#include "io/ffmpeg/module/decode/demuxer.h"

typedef struct decoder {
    demuxer demuxer;
    AVStream *stream;
    int track, tracks; /* which of the sound tracks that is, from 0, and how many there are */
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    bool holding;    /* a packet that has not been sent to the codec */
    int64_t damaged; /* packets left out */
    bool changed;    /* the end is only where a chained Ogg takes a format that FFmpeg will not follow */
} decoder;

/* `d` starts zeroed, and is to be closed whatever happens. Leaves `stream` NULL if FFmpeg does not know the input.
 * A `track` that is not there, such as GSIG_AUTO, gives another. */
gsig_status decoder_open(decoder *d, input *in, int64_t track);
void decoder_close(decoder *d);

/* Decodes the next frame into `frame`. */
gsig_status decoder_next(decoder *d, bool *ended);

/* Reads the next packet into `packet`, unless one is held there or the input has ended. */
gsig_status decoder_hold_packet(decoder *d);
void decoder_drop_packet(decoder *d);

#endif
