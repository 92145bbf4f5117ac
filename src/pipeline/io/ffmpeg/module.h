/* Inside the FFmpeg module. Only calls that FFmpeg 5.1 to 8 all have are used. */
#ifndef FFMPEG_MODULE_H
#define FFMPEG_MODULE_H

#include "pipeline/io/ffmpeg.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

extern const ffmpeg_host *host;
extern const reader_class audio_reader;

/* FAIL(), by way of the library. */
#define HOST_FAIL(status, ...) (host->fail(status, __VA_ARGS__), status)

/* The decoded frames of one stream of an input, whatever its media. */
typedef struct decoder {
    reader *reader;
    AVIOContext *io;
    AVFormatContext *demuxer;
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    gsig_status status; /* of the input: a callback cannot return it */
    bool holding;       /* a packet that has not been sent to the codec */
    int64_t damaged;    /* packets left out */
} decoder;

/* `d` starts zeroed, and is to be closed whatever happens. Leaves `stream` NULL if FFmpeg does not know the input. */
gsig_status decoder_open(decoder *d, reader *r, enum AVMediaType type);
void decoder_close(decoder *d);

/* Decodes the next frame into `frame`. */
gsig_status decoder_next(decoder *d, bool *ended);

/* Reads the next packet into `packet`, unless one is held there or the input has ended. */
gsig_status decoder_hold_packet(decoder *d);
void decoder_drop_packet(decoder *d);

#endif
