/* Frames in ordinary memory. One core copies at a fifth of the speed of the bus, so several share each band. They are
 * woken once each way, and take its pieces in order. */
#include "pipeline/video/frame_loop.h"

#include <stdatomic.h>

#define PIECE_BYTES (128 << 10)

typedef struct staging {
    gsig_video *v;
    video_slot *slot;
    int way, pieces; /* to a band */
    atomic_int copied[VIDEO_MAX_BANDS];
    atomic_int arrived; /* bands that are known to be on the host */
    int queued;
    gsig_status status;
} staging;

static void copy_piece(const staging *s, int64_t item)
{
    const frame_route *route = &s->slot->routes[s->way];
    const int band = (int)(item / s->pieces), piece = (int)(item % s->pieces),
              stage = s->way == VIDEO_IN ? 0 : s->v->stages;
    const image_rows rows = { s->way == VIDEO_IN ? &route->given : &route->pinned,
                              s->way == VIDEO_IN ? &route->pinned : &route->given, video_ready(s->v, band, stage),
                              video_ready(s->v, band + 1, stage) };
    row_copy copy;
    for (int i = 0; video_plane_copy(&rows, i, &copy); i++)
        copy_rows_now(&copy, (int64_t)copy.rows * piece / s->pieces, (int64_t)copy.rows * (piece + 1) / s->pieces);
}

static void queue_complete(staging *s)
{
    for (; !s->status && s->queued < s->v->bands && s->copied[s->queued] == s->pieces; s->queued++)
        s->status = video_queue_band(s->v, s->slot, s->queued);
}

/* Worker 0 is the context's own thread. */
static void stage_in(const void *job, int64_t begin, int64_t end, int worker)
{
    staging *s = (staging *)job;
    for (int64_t item = begin; item < end; item++) {
        copy_piece(s, item);
        s->copied[item / s->pieces]++;
    }
    if (!worker)
        queue_complete(s);
}

/* A failure here is the device's, and the caller meets it again when it waits for the frame. */
static void stage_out(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    staging *s = (staging *)job;
    const gsig_context *ctx = s->v->ctx;
    for (int64_t item = begin; item < end; item++) {
        const int band = (int)(item / s->pieces);
        if (s->arrived <= band) {
            if (ctx->backend->event_sync(s->slot->events[band].ended[VIDEO_DOWNLOAD]))
                return;
            s->arrived = band + 1;
        }
        copy_piece(s, item);
    }
}

static void run(staging *s, kernel_task task, const gsig_format *format)
{
    s->pieces = (int)div_up((int64_t)image_size(format) / s->v->bands + 1, PIECE_BYTES);
    thread_pool_run(s->v->stagers, task, s, (int64_t)s->v->bands * s->pieces, 1);
}

gsig_status video_stage_in(gsig_video *v, video_slot *slot)
{
    staging s = { .v = v, .slot = slot, .way = VIDEO_IN };
    run(&s, stage_in, &v->chain->in);
    queue_complete(&s);
    return s.status;
}

void video_stage_out(gsig_video *v, video_slot *slot)
{
    run(&(staging){ .v = v, .slot = slot, .way = VIDEO_OUT }, stage_out, &v->chain->out);
}
