/* The library's internals that the FFmpeg module's audio reader may call, beyond those of seam.h. */
#ifndef IO_FFMPEG_SEAM_SOUND_H
#define IO_FFMPEG_SEAM_SOUND_H

#include "io/audio/declared.h"
#include "io/audio/metadata/metadata.h"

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
