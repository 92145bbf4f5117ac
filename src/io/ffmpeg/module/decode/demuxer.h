/* The demuxer, which splits an input's bytes into streams. */
#ifndef IO_FFMPEG_MODULE_DECODE_DEMUXER_H
#define IO_FFMPEG_MODULE_DECODE_DEMUXER_H

#include "io/ffmpeg/module/module.h"

/* The containers that hold their own media. Playlists, subtitles and synthesisers are left out. */
#define AUDIO_DEMUXERS                                                                                                 \
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,dv,eac3,flac,flv,loas,matroska,mlp,mov,mp3,mpc,mpc8,mpeg,"      \
    "mpegts,mxf,nistsphere,nut,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wv,xwma"
#define VIDEO_DEMUXERS AUDIO_DEMUXERS ",apng,gif,h264,hevc,ivf,jpeg_pipe,m4v,mjpeg,mpegvideo,obu,png_pipe,yuv4mpegpipe"

#define DEMUXER_TAIL (1 << 16) /* bytes, which hold the longest page of Ogg */

#define DEFAULT_TIMEOUT 30 /* seconds */

typedef struct url_state {
    char *ca_file;
    int64_t timeout, deadline; /* microseconds; `deadline` is on av_gettime_relative()'s clock, or 0 for none */
    int (*open)(AVFormatContext *file, AVIOContext **io, const char *url, int flags, AVDictionary **options);
    int64_t unopened; /* connections that failed, such as those to a playlist's segments */
    bool ended;       /* by gsig_end_live_inputs() */
    bool timed_out, closing;
} url_state;

typedef struct demuxer {
    input *input;
    AVIOContext *io; /* NULL for a URL */
    AVFormatContext *file;
    url_state url;
    uint8_t *tail;      /* a pipe's latest bytes, each at its position modulo DEMUXER_TAIL */
    gsig_status status; /* the input's status, which a callback cannot return */
} demuxer;

/* Reads the header. Zero-initialise `d`, and close it even if this fails. Leaves `file` NULL if the input is none of
 * the `allowed` formats. */
gsig_status demuxer_open(demuxer *d, input *in, const char *allowed);

/* As demuxer_open(), for the URL that is the input's name. */
gsig_status demuxer_open_url(demuxer *d, input *in, const gsig_transcode_params *params);
void demuxer_close(demuxer *d);

/* Copies the last DEMUXER_TAIL bytes of a file or pipe that has been read to its end. A shorter input is preceded by
 * zeros. */
gsig_status demuxer_read_tail(const demuxer *d, uint8_t *tail);

/* Reads ahead to find the stream parameters that the header leaves out. */
gsig_status demuxer_analyse(demuxer *d);

/* As av_read_frame(). A URL that falls silent gives AVERROR(ETIMEDOUT). */
int demuxer_read(demuxer *d, AVPacket *packet);

/* Sets up a stream's decoder, which the caller frees even on failure. A NULL `codec` selects the default decoder. */
gsig_status demuxer_make_codec(const demuxer *d, const AVStream *stream, const AVCodec *codec, AVCodecContext **made);
gsig_status demuxer_open_codec(const demuxer *d, AVCodecContext *codec);

/* Fails with the input's own failure if it has one, and else with FFmpeg's error. */
gsig_status demuxer_fail(const demuxer *d, int error, const char *what);

/* url.c, for demuxer.c */
int url_read(demuxer *d, AVPacket *packet);
void url_begin_closing(demuxer *d);

#endif
