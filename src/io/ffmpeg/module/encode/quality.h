/* Constant quality, which each family of encoders sets in a way of its own. */
#ifndef IO_FFMPEG_MODULE_ENCODE_QUALITY_H
#define IO_FFMPEG_MODULE_ENCODE_QUALITY_H

#include "io/ffmpeg/module/module.h"

static inline bool is_nvenc(const AVCodec *codec)
{
    return codec->wrapper_name && !strcmp(codec->wrapper_name, "nvenc");
}

/* For an encoder that has its size and frame rate, and is not yet open. Less is better; GSIG_AUTO is a good default.
 * A quality that the encoder would ignore or clamp is refused. */
gsig_status quality_set(AVCodecContext *e, double quality);

#endif
