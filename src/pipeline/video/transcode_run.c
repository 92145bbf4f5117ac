/* A transcoding job's three threads. */
#include "pipeline/video/transcode.h"

#include <math.h>

#define MAX_PAUSE 86400.0 /* seconds; a damaged timestamp must not overflow the clock */

static frame_item *item_at(gsig_transcode *t, int64_t index)
{
    return &t->items[index % t->n_items];
}

static gsig_status decode(void *user, int64_t index, bool *last)
{
    gsig_transcode *t = user;
    const double began = clock_now();
    const gsig_status status = t->ffmpeg->source_read(t->source, item_at(t, index));
    t->decoding += clock_now() - began;
    *last = item_at(t, index)->last;
    return status;
}

static gsig_status encode(void *user, int64_t index)
{
    gsig_transcode *t = user;
    const double began = clock_now();
    const gsig_status status = t->ffmpeg->sink_write(t->sink, item_at(t, index));
    t->encoding += clock_now() - began;
    return status;
}

static void count_frame(gsig_transcode *t, const frame_item *p)
{
    const gsig_video_times *times = gsig_video_get_times(t->video);
    gsig_transcode_stats *s = &t->stats;
    s->frames++;
    s->pageable += p->memory == PICTURE_PAGEABLE;
    s->pinned += p->memory == PICTURE_PINNED;
    s->on_device += p->memory == PICTURE_ON_DEVICE;
    s->seconds = clock_now() - t->began;
    s->latest = times->total;
    s->upload += times->upload;
    s->kernels += times->kernels;
    s->download += times->download;
}

/* Passes on the oldest items in flight, until `left` remain. */
static gsig_status collect(gsig_transcode *t, int64_t left)
{
    while (t->submitted - t->filtered > left) {
        const bool has_picture = item_at(t, t->filtered)->has_picture;
        if (has_picture) {
            TRY(gsig_video_wait(t->video));
            count_frame(t, item_at(t, t->filtered));
        }
        t->filtered++;
        ring_pass(&t->ring);
        if (has_picture && t->params.progress)
            t->params.progress(t->params.user, &t->stats);
    }
    return GSIG_OK;
}

static void pause_until_due(gsig_transcode *t, const frame_item *p)
{
    if (!t->submitted)
        t->origin = clock_now() - p->time;
    ring_sleep_until(&t->ring, fmin(fmax(t->origin + p->time, 0), clock_now() + MAX_PAUSE));
}

static gsig_status submit(gsig_transcode *t, frame_item *p)
{
    if (p->format.pixel_aspect != t->in.pixel_aspect && t->stats.encoder && !t->told_of_aspect) {
        warnings_add(&t->warnings, "%s: the pixel aspect changes to %.4g at %.3f s; the output keeps its first",
                     t->input.name, p->format.pixel_aspect, p->time);
        t->told_of_aspect = true;
    }
    if (!transcode_suits(t, p)) {
        TRY(collect(t, 0));
        TRY(transcode_plan_again(t, p));
    }
    TRY(t->ffmpeg->sink_get_buffer(t->sink, &t->out, p));
    if (t->params.realtime)
        pause_until_due(t, p);
    return gsig_video_submit(t->video, &p->in, &p->out);
}

/* No frame stays in flight while waiting for the next: that would delay a live stream, and inflate the frame's time. */
static gsig_status filter_all(void *user)
{
    gsig_transcode *t = user;
    for (bool last = false; !last;) {
        while (t->submitted > t->filtered && !ring_is_ready(&t->ring, t->submitted))
            TRY(collect(t, t->submitted - t->filtered - 1));
        if (!ring_await(&t->ring, t->submitted))
            break;
        frame_item *p = item_at(t, t->submitted);
        last = p->last;
        if (p->has_picture)
            TRY(submit(t, p));
        t->submitted++;
        TRY(collect(t, last ? 0 : t->stats.depth - 1));
    }
    return GSIG_OK;
}

static void interrupt(void *user)
{
    input_interrupt(&((gsig_transcode *)user)->input);
}

const ring_class transcode_ring = {
    .producer_name = "gsig-decoder",
    .consumer_name = "gsig-encoder",
    .produce = decode,
    .process = filter_all,
    .consume = encode,
    .interrupt = interrupt,
};
