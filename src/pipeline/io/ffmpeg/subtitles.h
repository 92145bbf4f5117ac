/* One of a video's streams of text subtitles, converted to an encoding that the container holds. */
#ifndef FFMPEG_SUBTITLES_H
#define FFMPEG_SUBTITLES_H

#include "pipeline/io/ffmpeg/demuxer.h"
#include "pipeline/io/ffmpeg/muxer.h"

typedef struct subtitles subtitles;

/* Adds the track. `*made` is to be closed whatever happens. */
gsig_status subtitles_open(const demuxer *d, const AVStream *from, muxer *m, track *t, subtitles **made);
void subtitles_close(subtitles *s);

/* A packet that cannot be converted counts among those that the muxer refused. */
gsig_status subtitles_write(subtitles *s, AVPacket *packet);

#endif
