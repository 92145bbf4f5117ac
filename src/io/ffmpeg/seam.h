/* The interface between the library and its FFmpeg module. The module is a separate object, loaded on first need,
 * because FFmpeg takes 40 ms to load. The interface is private: library and module must come from one build. */
#ifndef IO_FFMPEG_SEAM_H
#define IO_FFMPEG_SEAM_H

#include "io/ffmpeg/seam_video.h"
#include "io/reader.h"
#include "io/sink/output.h"

#include <gpusig/stream.h>

#include <string.h>

#define FFMPEG_ENTRY      "gsig_ffmpeg_module"
#define FFMPEG_STATE_SIZE 512 /* room for any of the module's readers */

/* The library's internals that the module may call. */
typedef struct ffmpeg_host {
    const char *version;
    __typeof__(gsig_fail_errno) *fail;
    __typeof__(reader_warn) *warn;
    __typeof__(input_read_some) *read;
    __typeof__(input_peek) *peek;
    __typeof__(input_seek) *seek;
    __typeof__(input_spool) *spool;
    __typeof__(input_check) *check;
    __typeof__(live_is_over) *is_over;
    __typeof__(warnings_add) *note;
    __typeof__(output_write_at) *write_at;
    __typeof__(output_is_seekable) *is_seekable;
    __typeof__(output_is_partial) *is_partial;
    __typeof__(output_make_seekable) *make_seekable;
    __typeof__(gsig_context_create) *context_create;
    __typeof__(gsig_context_destroy) *context_destroy;
    __typeof__(gsig_stream_create) *stream_create;
    __typeof__(gsig_stream_destroy) *stream_destroy;
    __typeof__(gsig_stream_output_format) *stream_output_format;
    __typeof__(gsig_stream_max_output) *stream_max_output;
    __typeof__(gsig_stream_push) *stream_push;
    __typeof__(gsig_stream_has_output) *stream_has_output;
    __typeof__(gsig_stream_drain) *stream_drain;
    __typeof__(gsig_stream_warning) *stream_warning;
    const struct sound_host *sound; /* see seam_sound.h */
} ffmpeg_host;

typedef struct ffmpeg_module {
    const reader_class *audio;
    const video_module *video;
} ffmpeg_module;

/* The module's one symbol. Returns NULL to a library of another version. */
GSIG_API const ffmpeg_module *gsig_ffmpeg_module(const ffmpeg_host *library);

/* In the library: loads the module, and returns why that failed, or NULL. */
const char *ffmpeg_missing(void);

/* In the library: NULL if the module is missing. */
const video_module *ffmpeg_video(void);

/* MP3 and AAC files have no signature but an ID3 tag or the sync bits of a frame. */
static inline bool starts_like_mpeg(const uint8_t head[3])
{
    return !memcmp(head, "ID3", 3) || (head[0] == 0xFF && head[1] >= 0xE0);
}

#endif
