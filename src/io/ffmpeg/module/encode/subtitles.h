/* One of a video's streams of text subtitles, converted to an encoding that the container holds. */
#ifndef IO_FFMPEG_MODULE_ENCODE_SUBTITLES_H
#define IO_FFMPEG_MODULE_ENCODE_SUBTITLES_H

#include "io/ffmpeg/module/decode/demuxer.h"
#include "io/ffmpeg/module/encode/muxer.h"

typedef struct subtitles subtitles;

/* Adds the track. Close `*made` even if this fails. */
gsig_status subtitles_open(const demuxer *d, const AVStream *from, muxer *m, track *t, subtitles **made);
void subtitles_close(subtitles *s);

/* A packet that cannot be converted counts among those that the muxer refused. */
gsig_status subtitles_write(subtitles *s, AVPacket *packet);

#endif
