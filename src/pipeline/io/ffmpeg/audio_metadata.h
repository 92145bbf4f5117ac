/* What a file that FFmpeg reads says of its sound, beyond the format. */
#ifndef FFMPEG_AUDIO_METADATA_H
#define FFMPEG_AUDIO_METADATA_H

#include "pipeline/io/ffmpeg/decoder.h"
#include "pipeline/io/ffmpeg_sound.h"

/* Gives the reader its tags, chapters, cover art and start, and says which sound track it reads. */
gsig_status audio_read_metadata(reader *r, const decoder *d);

#endif
