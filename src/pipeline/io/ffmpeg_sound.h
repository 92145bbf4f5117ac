/* The library's internals that the FFmpeg module's reader of sound may call, beyond those of ffmpeg.h. */
#ifndef IO_FFMPEG_SOUND_H
#define IO_FFMPEG_SOUND_H

#include "pipeline/io/audio/declared.h"
#include "pipeline/io/audio/metadata.h"

typedef struct sound_host {
    __typeof__(reader_decide) *decide;
    __typeof__(reader_annotate) *annotate;
    __typeof__(metadata_tag) *tag;
    __typeof__(metadata_picture) *picture;
    __typeof__(metadata_collect) *collect;
    __typeof__(metadata_interpret) *interpret;
    __typeof__(declared_check) *check_length;
} sound_host;

#endif
