/* A transcoding job's three threads. */
#include "pipeline/video/transcode.h"

#include <math.h>
#include <stdio.h>

#define MAX_PAUSE 86400.0 /* seconds; a damaged timestamp must not overflow the clock */

static frame_item *frame_item_at(gsig_transcode *t, int64_t index)
{
    return &t->ring[index % t->n_items];
}

/* Records a failure and stops every thread, if it is the first. */
static void stop(gsig_transcode *t, gsig_status status, const char *message)
{
    pthread_mutex_lock(&t->lock);
    if (!t->status) {
        t->status = status;
        snprintf(t->message, sizeof(t->message), "%s", message);
    }
    pthread_cond_broadcast(&t->changed);
    pthread_mutex_unlock(&t->lock);
    input_interrupt(&t->input);
}

static void *leave(gsig_transcode *t, gsig_status status)
{
    if (status)
        stop(t, status, gsig_last_error());
    return NULL;
}

/* Whether `*count` has passed `index`, and the run has not failed. With `wait`, it waits for one or the other. */
static bool has_passed(gsig_transcode *t, const int64_t *count, int64_t index, bool wait)
{
    pthread_mutex_lock(&t->lock);
    while (wait && !t->status && *count <= index)
        pthread_cond_wait(&t->changed, &t->lock);
    const bool ready = !t->status && *count > index;
    pthread_mutex_unlock(&t->lock);
    return ready;
}

static void pass_on(gsig_transcode *t, int64_t *count)
{
    pthread_mutex_lock(&t->lock);
    ++*count;
    pthread_cond_broadcast(&t->changed);
    pthread_mutex_unlock(&t->lock);
}

static void *decode_all(void *argument)
{
    gsig_transcode *t = argument;
    bool last = false;
    for (int64_t i = 1; !last && has_passed(t, &t->written, i - t->n_items, true); i++) {
        const double began = clock_now();
        const gsig_status status = t->ffmpeg->source_read(t->source, frame_item_at(t, i));
        t->decoding += clock_now() - began;
        if (status)
            return leave(t, status);
        last = frame_item_at(t, i)->last;
        pass_on(t, &t->decoded);
    }
    return NULL;
}

static void *encode_all(void *argument)
{
    gsig_transcode *t = argument;
    bool last = false;
    for (int64_t i = 0; !last && has_passed(t, &t->filtered, i, true); i++) {
        const double began = clock_now();
        const gsig_status status = t->ffmpeg->sink_write(t->sink, frame_item_at(t, i));
        t->encoding += clock_now() - began;
        if (status)
            return leave(t, status);
        last = frame_item_at(t, i)->last;
        pass_on(t, &t->written);
    }
    return NULL;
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

/* Passes on the oldest items in flight, until `left` remain. Only this thread changes `filtered`. */
static gsig_status collect(gsig_transcode *t, int64_t left)
{
    while (t->submitted - t->filtered > left) {
        const bool has_picture = frame_item_at(t, t->filtered)->has_picture;
        if (has_picture) {
            TRY(gsig_video_wait(t->video));
            count_frame(t, frame_item_at(t, t->filtered));
        }
        pass_on(t, &t->filtered);
        if (has_picture && t->params.progress)
            t->params.progress(t->params.user, &t->stats);
    }
    return GSIG_OK;
}

static void pause_until_due(gsig_transcode *t, const frame_item *p)
{
    if (!t->submitted)
        t->origin = clock_now() - p->time;
    const double due = fmin(fmax(t->origin + p->time, 0), clock_now() + MAX_PAUSE);
    const struct timespec deadline = { .tv_sec = (time_t)due, .tv_nsec = (long)(1e9 * (due - floor(due))) };
    pthread_mutex_lock(&t->lock);
    while (!t->status && !pthread_cond_timedwait(&t->changed, &t->lock, &deadline))
        continue;
    pthread_mutex_unlock(&t->lock);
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
    TRY(t->ffmpeg->sink_lend(t->sink, &t->out, p));
    if (t->params.realtime)
        pause_until_due(t, p);
    return gsig_video_submit(t->video, &p->in, &p->out);
}

/* No frame stays in flight while the next is waited for: that would delay a live stream, and count in its time. */
static gsig_status filter_all(gsig_transcode *t)
{
    for (bool last = false; !last;) {
        while (t->submitted > t->filtered && !has_passed(t, &t->decoded, t->submitted, false))
            TRY(collect(t, t->submitted - t->filtered - 1));
        if (!has_passed(t, &t->decoded, t->submitted, true))
            break;
        frame_item *p = frame_item_at(t, t->submitted);
        last = p->last;
        if (p->has_picture)
            TRY(submit(t, p));
        t->submitted++;
        TRY(collect(t, last ? 0 : t->stats.depth - 1));
    }
    return GSIG_OK;
}

gsig_status transcode_run_threads(gsig_transcode *t)
{
    pthread_t decoder, encoder;
    pass_on(t, &t->decoded);
    gsig_status status = thread_start(&decoder, "gsig-decoder", decode_all, t);
    const bool decoding = !status;
    status = status ? status : thread_start(&encoder, "gsig-encoder", encode_all, t);
    const bool encoding = !status;

    leave(t, status ? status : filter_all(t));
    if (decoding)
        pthread_join(decoder, NULL);
    if (encoding)
        pthread_join(encoder, NULL);
    t->stats.decode = t->decoding;
    t->stats.encode = t->encoding;

    pthread_mutex_lock(&t->lock);
    status = t->status ? FAIL(t->status, "%s", t->message) : GSIG_OK;
    pthread_mutex_unlock(&t->lock);
    return status;
}

void gsig_transcode_cancel(gsig_transcode *t)
{
    stop(t, GSIG_ERROR_CANCELLED, "cancelled");
}
