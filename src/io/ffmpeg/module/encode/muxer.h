/* The muxer, which writes streams' packets to an output. */
#ifndef IO_FFMPEG_MODULE_ENCODE_MUXER_H
#define IO_FFMPEG_MODULE_ENCODE_MUXER_H

#include "io/ffmpeg/module/module.h"

#define TRACK_MEMORY 256 /* frames; more than an encoder holds back */

typedef struct video_container {
    const char *extension, *muxer;
    const char *encoders, *deep_encoders; /* to try in turn; deep_encoders go first for more than 8 bits */
    const char *lossless_encoders;        /* tried instead for an input that is lossless */
    const char *codecs;                   /* the codecs that the container holds, if its muxer would accept any codec */
    bool seeks;                           /* cannot be written as a stream */
    bool fixed_rate;                      /* has no timestamps */
} video_container;

typedef struct muxer {
    char *name;
    const video_container *container;
    AVFormatContext *file;
    AVPacket *packet;
    gsig_output *output;
    bool live; /* the input cannot be read again, so little is held back */
    int64_t position, size;
    int64_t refused;    /* copied packets that were too damaged to write */
    gsig_status status; /* the output's status, which a callback cannot return */
} muxer;

/* One of the output's streams. */
typedef struct track {
    AVStream *stream;     /* NULL if the stream is left out */
    AVRational time_base; /* of the packets or frames that the track is given */
    int64_t last_dts;
    const gsig_hdr *hdr; /* to repeat in each key frame, or NULL */

    /* The times and durations of the latest frames, since encoders do not pass durations on. */
    int64_t frames, times[TRACK_MEMORY], durations[TRACK_MEMORY];
} track;

/* A NULL `extension` discards all packets. Zero-initialise `m`, and close it even if this fails. */
gsig_status muxer_open(muxer *m, const char *name, const char *extension);
void muxer_close(muxer *m);

static inline bool muxer_discards(const muxer *m)
{
    return m->file->oformat->flags & AVFMT_NOFILE;
}

bool muxer_holds(const muxer *m, const AVCodecParameters *codec);

/* Opens an encoder as the container needs it. Returns FFmpeg's error, or MUXER_REFUSES. */
#define MUXER_REFUSES AVERROR_MUXER_NOT_FOUND
int muxer_open_encoder(const muxer *m, AVCodecContext *encoder, AVDictionary **options);

/* muxer_add_track() adds a stream with the tags of `from`. Then describe its encoding, by copying that of `from` or
 * from an encoder. */
gsig_status muxer_add_track(muxer *m, const AVStream *from, track *t);
gsig_status track_copy_codec(track *t, const AVStream *from);
gsig_status track_set_encoder(track *t, const AVCodecContext *encoder);

/* Writes the header, with the tags and chapters of `from`. */
gsig_status muxer_start(muxer *m, gsig_output *output, const AVFormatContext *from);

/* Writes a packet as it is, and takes ownership of its contents. */
gsig_status muxer_copy(muxer *m, track *t, AVPacket *packet);

/* Encodes a frame, or flushes the encoder if `frame` is NULL, and writes the resulting packets. */
gsig_status muxer_encode(muxer *m, track *t, AVCodecContext *encoder, const AVFrame *frame);
gsig_status muxer_finish(muxer *m);

#endif
