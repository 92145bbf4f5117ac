/* Choosing and opening the video encoder. */
#ifndef IO_FFMPEG_MODULE_ENCODE_ENCODER_H
#define IO_FFMPEG_MODULE_ENCODE_ENCODER_H

#include "io/ffmpeg/module/encode/muxer.h"

/* The choices that are made before there is a picture. */
typedef struct encoder_choice {
    char names[96]; /* encoders to try in turn; empty to use the container's list */
    double quality;
    bool lossless; /* the input is lossless, and no codec or quality was asked for */
} encoder_choice;

typedef struct encoder_job {
    const muxer *muxer;
    warning_list *warnings;
    const gsig_device_info *device;
    AVRational time_base, frame_rate;
    const AVFrame *first; /* the first picture as it was decoded, for its tags */
    bool jpeg;            /* the input uses FFmpeg's old full-range (YUVJ) pixel format */
    gsig_format in, out;  /* the chain's formats; `out` becomes what the encoder needs */
} encoder_job;

gsig_status encoder_choose(encoder_choice *choice, const char *codec, double quality, enum AVCodecID source);

/* Leaves `*encoder` NULL if the pictures are discarded and no encoder was named. */
gsig_status encoder_open(const encoder_choice *choice, encoder_job *job, AVCodecContext **encoder);

#endif
