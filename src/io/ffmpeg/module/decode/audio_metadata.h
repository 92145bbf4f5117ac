/* What a file that FFmpeg reads says of its sound, beyond the format. */
#ifndef IO_FFMPEG_MODULE_DECODE_AUDIO_METADATA_H
#define IO_FFMPEG_MODULE_DECODE_AUDIO_METADATA_H

#include "io/ffmpeg/module/decode/decoder.h"
#include "io/ffmpeg/seam_sound.h"

/* Gives the reader its tags, chapters, cover art and start, and says which sound track it reads. */
gsig_status audio_read_metadata(reader *r, const decoder *d);

#endif
