/* Choosing and opening the encoder of video. */
#ifndef IO_FFMPEG_MODULE_ENCODE_ENCODER_H
#define IO_FFMPEG_MODULE_ENCODE_ENCODER_H

#include "io/ffmpeg/module/encode/muxer.h"

/* What is settled before there is a picture. */
typedef struct encoder_choice {
    char names[96]; /* to try in turn; empty if it is left to the container */
    double quality;
    bool lossless; /* the input is, and no codec or quality was asked for */
} encoder_choice;

typedef struct encoder_job {
    const muxer *muxer;
    warning_list *warnings;
    const gsig_device_info *device;
    AVRational time_base, frame_rate;
    const AVFrame *first; /* as it was decoded, for its tags */
    bool jpeg;            /* the input goes by FFmpeg's old name for full range */
    gsig_format in, out;  /* of the chain; `out` becomes what the encoder needs */
} encoder_job;

gsig_status encoder_choose(encoder_choice *choice, const char *codec, double quality, enum AVCodecID source);

/* Leaves `*encoder` NULL if the pictures go nowhere and none was named. */
gsig_status encoder_open(const encoder_choice *choice, encoder_job *job, AVCodecContext **encoder);

#endif
