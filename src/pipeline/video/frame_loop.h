/* Inside the frame loop. Rows are counted in pixels, whatever a plane's subsampling. */
#ifndef PIPELINE_VIDEO_FRAME_LOOP_H
#define PIPELINE_VIDEO_FRAME_LOOP_H

#include "core/threads/pool.h"
#include "signal/image/image_op.h"

#include <gpusig/video.h>

#define VIDEO_MAX_DEPTH 16
#define VIDEO_MAX_BANDS 64

enum { VIDEO_IN, VIDEO_OUT };
enum { VIDEO_UPLOAD, VIDEO_KERNELS, VIDEO_DOWNLOAD, VIDEO_STEPS };

/* One way of a frame's journey. Where the caller's image will do for a later one, that is the same. */
typedef struct frame_route {
    gsig_image given, pinned, device;
} frame_route;

typedef struct band_events {
    backend_event *began[VIDEO_STEPS], *ended[VIDEO_STEPS];
} band_events;

/* Where a frame in flight is kept. */
typedef struct video_slot {
    void *pinned[2], *device[2];
    band_events *events; /* for each band */

    frame_route routes[2];
    int step; /* bands that this frame takes at a time: 1, or all */
    double submitted;
} video_slot;

struct gsig_video {
    gsig_context *ctx;
    gsig_op *chain;
    int stages, depth, bands;
    bool timed, whole_on_device; /* the second: a frame that crosses no bus is not cut */

    int *ready;          /* [bands + 1][stages + 1]: the rows of each stage's input, and of the output, before a band */
    gsig_image *between; /* each stage's output but the last's */
    kernel_queue *streams[VIDEO_STEPS];
    thread_pool *stagers;

    video_slot slots[VIDEO_MAX_DEPTH];
    int64_t submitted, finished;
    gsig_video_times times;
};

static inline int video_ready(const gsig_video *v, int band, int stage)
{
    return v->ready[band * (v->stages + 1) + stage];
}

static inline bool route_is_staged(const frame_route *route)
{
    return route->given.planes[0] != route->pinned.planes[0];
}

static inline bool route_crosses(const frame_route *route)
{
    return route->pinned.planes[0] != route->device.planes[0];
}

static inline int slot_first_step(const video_slot *slot)
{
    return route_crosses(&slot->routes[VIDEO_IN]) ? VIDEO_UPLOAD : VIDEO_KERNELS;
}

static inline int slot_last_step(const video_slot *slot)
{
    return route_crosses(&slot->routes[VIDEO_OUT]) ? VIDEO_DOWNLOAD : VIDEO_KERNELS;
}

/* Waits for every stream, whatever has failed. */
void video_settle(gsig_video *v);

/* Queues all the work of the slot's `step` bands from this one on. */
gsig_status video_queue_band(gsig_video *v, video_slot *slot, int band);

/* For ordinary memory, with several threads: fills the pinned input and queues each band as it is complete; and
 * empties the pinned output as each band arrives. */
gsig_status video_stage_in(gsig_video *v, video_slot *slot);
void video_stage_out(gsig_video *v, video_slot *slot);

/* Some rows of one plane of two images, as a strided copy sees them. False past the last plane. */
bool video_plane_copy(const image_rows *rows, int plane, row_copy *copy);

#endif
