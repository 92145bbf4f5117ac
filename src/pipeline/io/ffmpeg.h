/* The seam between the library and its FFmpeg module. The module is a separate object, loaded on first need, because
 * FFmpeg takes 40 ms to load. It is private: the two must come from one build. */
#ifndef IO_FFMPEG_H
#define IO_FFMPEG_H

#include "pipeline/io/reader.h"

#include <string.h>

#define FFMPEG_ENTRY      "gsig_ffmpeg_module"
#define FFMPEG_STATE_SIZE 256 /* room for any of the module's readers */

/* The library's internals that the module may call. */
typedef struct ffmpeg_host {
    const char *version;
    __typeof__(gsig_fail) *fail;
    __typeof__(reader_warn) *warn;
    __typeof__(input_read_some) *read;
    __typeof__(input_peek) *peek;
    __typeof__(input_seek) *seek;
    __typeof__(input_spool) *spool;
} ffmpeg_host;

/* A reader for each kind of media. */
typedef struct ffmpeg_module {
    const reader_class *audio;
} ffmpeg_module;

/* The module's one symbol. Returns NULL to a library of another version. */
GSIG_API const ffmpeg_module *gsig_ffmpeg_module(const ffmpeg_host *library);

/* In the library: loads the module, and returns why that failed, or NULL. */
const char *ffmpeg_missing(void);

/* MP3 and AAC files have no signature but an ID3 tag or the sync bits of a frame. */
static inline bool starts_like_mpeg(const uint8_t head[3])
{
    return !memcmp(head, "ID3", 3) || (head[0] == 0xFF && head[1] >= 0xE0);
}

#endif
