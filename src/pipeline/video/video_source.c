/* A video's pictures, one at a time. Decodes one picture ahead, since the next picture's time gives the duration. */
#include "io/ffmpeg/seam.h"
#include "pipeline/chain/parse.h"
#include "pipeline/video/upright.h"
#include "util/text_stream.h"

#include <gpusig/video_source.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 1e-6 /* seconds by which a caller may have rounded a picture's time */
#define NEARBY    0.25 /* seconds ahead to decode rather than seek; also the first step back */

/* The stages that turn the latest picture upright. */
typedef struct upright_stages {
    gsig_pixels given, wanted;
    orientation orientation;
    gsig_parsed_chain *chain;
    char *text; /* NULL until the stages are made */
} upright_stages;

struct gsig_video_source {
    gsig_transcode_params params; /* for the FFmpeg module */
    const video_module *ffmpeg;
    input input;
    video_source *source;
    warning_list warnings;
    gsig_format promised;
    gsig_video_source_info info;

    gsig_context *ctx; /* NULL until the source is started */
    double origin;     /* the first picture's time on the file's clock */
    frame_item now, next;
    bool unread; /* `now` has not been returned yet */
    bool jumps;  /* false once the file's timestamps prove useless for seeking */
    gsig_format format;
    upright_stages upright;
    gsig_picture picture;

    saved_failure failure;
};

static gsig_status check_usable(const gsig_video_source *s)
{
    TRY(input_check(&s->input));
    if (!s->ctx)
        return FAIL(GSIG_ERROR_INVALID, "%s: the source has not been started on a context", s->input.name);
    return failure_raise(&s->failure);
}

static gsig_status open_stream(gsig_video_source *s)
{
    const video_setup setup = { .params = &s->params, .input = &s->input, .warnings = &s->warnings };
    s->input.position = 0;
    return s->ffmpeg->source_open(&setup, &s->source, &s->promised);
}

static void close_stream(gsig_video_source *s)
{
    s->ffmpeg->frame_item_free(&s->now);
    s->ffmpeg->frame_item_free(&s->next);
    s->ffmpeg->source_close(s->source);
    s->source = NULL;
}

static gsig_status open_source(gsig_video_source *s, const char *path)
{
    TRY(input_open(&s->input, path));
    TRY(open_stream(s));
    input_settle(&s->input);
    s->info = (gsig_video_source_info){ .format = &s->promised, .seekable = !input_is_pipe(&s->input) };
    s->ffmpeg->source_describe(s->source, &s->info);
    return GSIG_OK;
}

static gsig_status check_params(const gsig_video_source_params *p)
{
    if (!p->path || !*p->path)
        return FAIL(GSIG_ERROR_INVALID, "the input has no name");
    if (p->stream < GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no stream %" PRId64, p->path, p->stream);
    if ((unsigned)p->decoder > GSIG_DECODER_NVDEC)
        return FAIL(GSIG_ERROR_INVALID, "unknown decoder (%d)", p->decoder);
    return GSIG_OK;
}

gsig_status gsig_video_source_open(const gsig_video_source_params *params, gsig_video_source **source)
{
    gsig_video_source_params p = GSIG_VIDEO_SOURCE_PARAMS();
    *source = NULL;
    TRY(params_import(&p, params, "gsig_video_source_params"));
    TRY(check_params(&p));
    if (ffmpeg_missing())
        return p.optional
                   ? GSIG_OK
                   : FAIL(GSIG_ERROR_UNSUPPORTED, "video files need gpusig's FFmpeg module: %s", ffmpeg_missing());

    gsig_video_source *s = calloc(1, sizeof(*s));
    if (!s)
        return fail_memory();
    s->params = GSIG_TRANSCODE_PARAMS(.stream = p.stream, .decoder = p.decoder);
    s->ffmpeg = ffmpeg_video();
    s->jumps = true;
    const gsig_status status = open_source(s, p.path);
    const bool absent = status == GSIG_ERROR_DATA && s->source && !s->ffmpeg->source_has_video(s->source);
    if (status)
        gsig_video_source_close(s);
    else
        *source = s;
    return absent && p.optional ? GSIG_OK : status;
}

void gsig_video_source_close(gsig_video_source *s)
{
    if (!s)
        return;
    close_stream(s);
    input_close(&s->input);
    warnings_free(&s->warnings);
    gsig_parsed_chain_destroy(s->upright.chain);
    free(s->upright.text);
    free(s);
}

/* Drops `now`, and reads `next` from the decoder's current position. */
static gsig_status prime(gsig_video_source *s)
{
    s->unread = false;
    s->ffmpeg->frame_item_free(&s->now);
    return s->ffmpeg->source_read(s->source, &s->next);
}

static gsig_status start_decoder(gsig_video_source *s)
{
    const char *decoder;
    TRY(s->ffmpeg->source_start(s->source, s->ctx, 2, &decoder));
    TRY(prime(s));
    s->origin = s->next.time;
    s->ffmpeg->source_describe(s->source, &s->info);
    return GSIG_OK;
}

gsig_status gsig_video_source_start(gsig_video_source *s, gsig_context *ctx)
{
    if (s->ctx || !ctx)
        return FAIL(GSIG_ERROR_INVALID, "%s: a source starts once, on a context", s->input.name);
    s->ctx = ctx;
    return failure_save(&s->failure, start_decoder(s));
}

static gsig_status advance(gsig_video_source *s)
{
    s->ffmpeg->frame_item_free(&s->now);
    if (!s->next.has_picture)
        return GSIG_OK;
    s->now = s->next;
    s->next = (frame_item){ 0 };
    TRY(s->ffmpeg->source_read(s->source, &s->next));
    if (s->next.has_picture && s->next.time > s->now.time)
        s->now.duration = s->next.time - s->now.time;
    return GSIG_OK;
}

static gsig_status update_upright(upright_stages *u, gsig_pixels given, gsig_pixels wanted, orientation o)
{
    if (u->text && u->given == given && u->wanted == wanted && u->orientation.rotation == o.rotation &&
        u->orientation.mirrored == o.mirrored)
        return GSIG_OK;
    gsig_parsed_chain_destroy(u->chain);
    free(u->text);
    *u = (upright_stages){ .given = given, .wanted = wanted, .orientation = o };
    TRY(upright_chain(given, wanted, o, &u->chain));
    size_t size;
    FILE *text = text_stream_open(&u->text, &size);
    for (int i = 0; text && i < u->chain->count; i++) {
        chain_print_stage(text, u->chain->stages[i]->class, u->chain->stages[i]->params);
        fputc(',', text);
    }
    return !text || fclose(text) ? fail_memory() : GSIG_OK;
}

gsig_status gsig_video_source_read(gsig_video_source *s, const gsig_picture **picture)
{
    *picture = NULL;
    TRY(check_usable(s));
    if (!s->unread)
        TRY(failure_save(&s->failure, advance(s)));
    s->unread = false;
    if (!s->now.has_picture)
        return GSIG_OK;

    s->format = s->now.format;
    s->format.pixels = s->now.in.pixels;
    const bool padded = s->format.pixels != s->now.format.pixels && !pixels_are_yuv(s->format.pixels);
    const gsig_pixels wanted = padded ? s->now.format.pixels : s->format.pixels;
    TRY(failure_save(&s->failure, update_upright(&s->upright, s->format.pixels, wanted, s->now.orientation)));
    s->picture = (gsig_picture){ .format = &s->format,
                                 .image = &s->now.in,
                                 .time = s->now.time - s->origin,
                                 .duration = s->now.duration,
                                 .interlaced = s->format.scan != GSIG_SCAN_PROGRESSIVE,
                                 .padded = padded,
                                 .upright = s->upright.text,
                                 .upright_chain = s->upright.chain };
    *picture = &s->picture;
    return GSIG_OK;
}

/* From here on, times are on the file's clock. Whether decoding forward would reach the picture at `goal`. */
static bool is_before(const gsig_video_source *s, double goal)
{
    const frame_item *held = s->now.has_picture ? &s->now : &s->next;
    return held->has_picture && held->time <= goal;
}

/* An index may go by decoding order, or be absent, so a seek can land late. It is then retried from further back. */
static gsig_status jump_before(gsig_video_source *s, double goal)
{
    double time = s->info.duration > 0 ? fmin(goal, s->origin + s->info.duration) : goal, step = NEARBY;
    for (bool last = false; s->jumps && !last;) {
        last = time <= s->origin + TOLERANCE;
        TRY(s->ffmpeg->source_seek(s->source, time, &s->jumps));
        if (s->jumps)
            TRY(prime(s));
        if (is_before(s, goal))
            break;
        time = fmax(time - step, s->origin);
        step *= 2;
    }
    if (is_before(s, goal))
        return GSIG_OK;
    close_stream(s);
    TRY(open_stream(s));
    return start_decoder(s);
}

static gsig_status move_to(gsig_video_source *s, double goal)
{
    const bool nearby = is_before(s, goal) && !is_before(s, goal - NEARBY);
    if (s->info.seekable && !nearby)
        TRY(jump_before(s, goal));
    if (!s->now.has_picture)
        TRY(advance(s));
    while (s->now.has_picture && s->now.time + s->now.duration <= goal)
        TRY(advance(s));
    s->unread = true;
    return GSIG_OK;
}

gsig_status gsig_video_source_seek(gsig_video_source *s, double time)
{
    TRY(check_usable(s));
    if (!(time >= 0 && isfinite(time)))
        return FAIL(GSIG_ERROR_INVALID, "%s: cannot seek to %g s", s->input.name, time);
    const double goal = s->origin + time + TOLERANCE;
    if (!s->info.seekable && !is_before(s, goal))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a pipe cannot go back to %.3f s", s->input.name, time);
    return failure_save(&s->failure, move_to(s, goal));
}

void gsig_video_source_interrupt(gsig_video_source *s)
{
    input_interrupt(&s->input);
}

const gsig_video_source_info *gsig_video_source_describe(const gsig_video_source *s)
{
    return &s->info;
}

const char *gsig_video_source_warning(gsig_video_source *s, int index)
{
    return warnings_at(&s->warnings, index);
}
