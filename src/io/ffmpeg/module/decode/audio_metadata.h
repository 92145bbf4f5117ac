/* The metadata of an audio file that FFmpeg reads. */
#ifndef IO_FFMPEG_MODULE_DECODE_AUDIO_METADATA_H
#define IO_FFMPEG_MODULE_DECODE_AUDIO_METADATA_H

#include "io/ffmpeg/module/decode/decoder.h"
#include "io/ffmpeg/seam_sound.h"

/* Gives the reader its tags, chapters, cover art and start time, and records which audio track is read. */
gsig_status audio_read_metadata(reader *r, const decoder *d);

#endif
