/* One of a video's audio streams: decoded, filtered if there is a chain for sound, and encoded again. */
#ifndef FFMPEG_SOUND_H
#define FFMPEG_SOUND_H

#include "pipeline/io/ffmpeg/demuxer.h"
#include "pipeline/io/ffmpeg/muxer.h"

typedef struct sound sound;

/* Adds the track. The sound is to be closed whatever happens. */
gsig_status sound_open(const video_setup *setup, const demuxer *d, const AVStream *from, muxer *m, track *t,
                       sound **made);
void sound_close(sound *s);

/* NULL is the end. */
gsig_status sound_write(sound *s, const AVPacket *packet);

#endif
