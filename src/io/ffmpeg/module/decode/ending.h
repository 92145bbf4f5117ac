/* Checks that a file has the ending that its container requires, which FFmpeg does not check. */
#ifndef IO_FFMPEG_MODULE_DECODE_ENDING_H
#define IO_FFMPEG_MODULE_DECODE_ENDING_H

#include "io/ffmpeg/module/decode/demuxer.h"

/* For a demuxer that has reached the end. `*missing` is false where the container marks no end, and for a URL. */
gsig_status ending_check(const demuxer *d, bool *missing);

#endif
