/* One of a video's audio streams: decoded, filtered if there is a chain for sound, and encoded again. */
#ifndef IO_FFMPEG_MODULE_ENCODE_SOUND_H
#define IO_FFMPEG_MODULE_ENCODE_SOUND_H

#include "io/ffmpeg/module/decode/demuxer.h"
#include "io/ffmpeg/module/encode/muxer.h"

typedef struct sound sound;

/* Adds the track. Close `*made` even if this fails. */
gsig_status sound_open(const video_setup *setup, const demuxer *d, const AVStream *from, muxer *m, track *t,
                       sound **made);
void sound_close(sound *s);

/* A NULL packet ends the stream. */
gsig_status sound_write(sound *s, const AVPacket *packet);

#endif
