/* From streams' packets to an output's bytes. */
#ifndef IO_FFMPEG_MODULE_ENCODE_MUXER_H
#define IO_FFMPEG_MODULE_ENCODE_MUXER_H

#include "io/ffmpeg/module/module.h"

#define TRACK_MEMORY 256 /* frames; more than an encoder holds back */

typedef struct video_container {
    const char *extension, *muxer;
    const char *encoders, *deep_encoders; /* to try in turn; the second list goes first for more than 8 bits */
    const char *lossless_encoders;        /* in their place, for an input that is lossless */
    const char *codecs;                   /* that it holds, if the muxer would take any */
    bool seeks;                           /* it cannot be written as a stream */
    bool fixed_rate;                      /* it has no timestamps */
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
    gsig_status status; /* of the output: a callback cannot return it */
} muxer;

/* One of the output's streams. */
typedef struct track {
    AVStream *stream;     /* NULL if it is left out */
    AVRational time_base; /* of what it is given */
    int64_t last_dts;
    const gsig_hdr *hdr; /* to repeat in each key frame, or NULL */

    /* Of the latest frames, since encoders do not pass durations on. */
    int64_t frames, times[TRACK_MEMORY], durations[TRACK_MEMORY];
} track;

/* A NULL `extension` discards all. `m` starts zeroed, and is to be closed whatever happens. */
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

/* Adds a stream with the tags of `from`, and describes its encoding by a copy of that of `from` or by an encoder. */
gsig_status muxer_add_track(muxer *m, const AVStream *from, track *t);
gsig_status track_copy_codec(track *t, const AVStream *from);
gsig_status track_set_encoder(track *t, const AVCodecContext *encoder);

/* Writes the header, with the tags and chapters of `from`. */
gsig_status muxer_start(muxer *m, gsig_output *output, const AVFormatContext *from);

/* Takes the packet's contents. */
gsig_status muxer_copy(muxer *m, track *t, AVPacket *packet);

/* Encodes a frame, or with NULL the end, and writes what comes of it. */
gsig_status muxer_encode(muxer *m, track *t, AVCodecContext *encoder, const AVFrame *frame);
gsig_status muxer_finish(muxer *m);

#endif
