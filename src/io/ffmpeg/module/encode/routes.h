/* The route of each of a video file's streams: copied, converted for the container, or left out with a warning. */
#ifndef IO_FFMPEG_MODULE_ENCODE_ROUTES_H
#define IO_FFMPEG_MODULE_ENCODE_ROUTES_H

#include "io/ffmpeg/module/encode/sound.h"
#include "io/ffmpeg/module/encode/subtitles.h"
#include "io/ffmpeg/module/video.h"

typedef struct route {
    track track;
    sound *sound; /* set if the audio is encoded again; likewise `subtitles` */
    subtitles *subtitles;
} route;

typedef struct routes {
    muxer *muxer;
    route *all; /* by the input's stream index */
    int count;
} routes;

/* Adds the tracks in the input's order, and tells the source which packets are wanted. The video's track is left for
 * the caller to describe and write. Zero-initialise `r`, and close it even if this fails. */
gsig_status routes_open(routes *r, const video_setup *setup, video_source *source, muxer *m);
void routes_close(routes *r);

gsig_status routes_write(routes *r, AVPacket *packet);
gsig_status routes_finish(routes *r);

#endif
