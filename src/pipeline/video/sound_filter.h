/* A chain over a video's sound. It has a CPU context of its own, so that it never delays a picture. */
#ifndef PIPELINE_VIDEO_SOUND_FILTER_H
#define PIPELINE_VIDEO_SOUND_FILTER_H

#include "core/common.h"

typedef struct sound_filter sound_filter;

/* Samples are interleaved doubles. `*rate` becomes the output's. Destroy the filter even if this fails. */
gsig_status sound_filter_create(const char *chain, int channels, int *rate, sound_filter **filter);
void sound_filter_destroy(sound_filter *filter);

/* Replaces `*samples` and `*frames` by the result, which lasts until the next call. NULL samples drain the chain, a
 * part at a time, until no frames come. */
gsig_status sound_filter_run(sound_filter *filter, double **samples, int *frames);

#endif
