/* The state of a gsig_video, which setup.c builds and frame_loop.c runs. Rows are counted in pixels, whatever a plane's
 * subsampling. */
#ifndef PIPELINE_VIDEO_FRAME_LOOP_H
#define PIPELINE_VIDEO_FRAME_LOOP_H

#include "core/transfer.h"
#include "signal/image/image_op.h"

#include <gpusig/video.h>

/* Buffers for one direction. `pinned` and `device` alias `given` when no copy is needed. */
typedef struct frame_buffers {
    gsig_image given, pinned, device;
} frame_buffers;

/* A frame in flight. It uses the transfer slot of the same index. */
typedef struct video_frame {
    const gsig_video *video;
    frame_buffers sides[2];
    int step;         /* scheduled bands that this frame takes at a time: 1, or all */
    double submitted; /* seconds, on the steady clock */
} video_frame;

struct gsig_video {
    gsig_context *ctx;
    gsig_op *chain;
    int stages, depth, bands;
    bool whole_on_device; /* a frame that crosses no bus is not cut into bands */

    int *ready; /* [bands + 1][stages + 1]: the rows of each stage's input, and of the output, done before each band */
    gsig_image *between; /* the output of each stage but the last */
    transfer transfer;

    video_frame frames[TRANSFER_MAX_SLOTS];
    int64_t submitted, finished; /* frames */
    gsig_video_times times;
};

#endif
