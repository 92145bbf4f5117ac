/* Fitting the chain between a decoder's pictures and an encoder's, by stages put before and after it. */
#include "pipeline/video/transcode.h"

#include "core/format.h"
#include "core/image.h"
#include "util/text_stream.h"

#include <gpusig/chain.h>

#include <stdio.h>
#include <stdlib.h>

/* What the stages that turn a stored picture upright make of it. */
static gsig_status ask_upright(const gsig_format *stored, orientation o, gsig_format *upright)
{
    char stages[UPRIGHT_SIZE], text[UPRIGHT_SIZE + sizeof("copy")];
    upright_stages(stages, stored->pixels, stored->pixels, o);
    snprintf(text, sizeof(text), "%scopy", stages);
    gsig_op *op;
    TRY(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = text), stored, &op));
    *upright = *gsig_op_output_format(op);
    gsig_op_destroy(op);
    return GSIG_OK;
}

static gsig_status plan_chain(const gsig_transcode *t, const gsig_format *stored, orientation o, gsig_op **op)
{
    gsig_format upright;
    TRY(ask_upright(stored, o, &upright));
    return gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = t->chain), &upright, op);
}

gsig_status transcode_plan_promised(gsig_transcode *t, const gsig_format *stored)
{
    gsig_video_source_info info;
    t->ffmpeg->source_describe(t->source, &info);
    return plan_chain(t, stored, (orientation){ info.rotation, info.mirrored }, &t->promised);
}

/* The stored picture's format and the chain's output format, with nothing left to AUTO. */
static gsig_status ask_chain(const gsig_transcode *t, const frame_item *p, gsig_format *in, gsig_format *out)
{
    gsig_op *op;
    TRY(format_import(in, &p->format));
    TRY(plan_chain(t, in, p->orientation, &op));
    *out = *gsig_op_output_format(op);
    gsig_op_destroy(op);
    return GSIG_OK;
}

static bool same_size(const gsig_format *a, const gsig_format *b)
{
    return a->width == b->width && a->height == b->height;
}

static bool same_colours(const gsig_format *a, const gsig_format *b)
{
    return a->pixels == b->pixels && a->range == b->range && (a->matrix == b->matrix || !pixels_are_yuv(a->pixels)) &&
           (a->siting == b->siting || !pixel_layout_of(a->pixels)->shift_x);
}

static void print_chain(FILE *text, const gsig_transcode *t, const frame_item *p, const gsig_format *given)
{
    char stages[UPRIGHT_SIZE];
    upright_stages(stages, p->in.pixels, p->format.pixels, p->orientation);
    fprintf(text, "%s%s", stages, t->chain);
    if (!same_size(given, &t->out))
        fprintf(text, ",scale=%dx%d", t->out.width, t->out.height);
    if (same_colours(given, &t->out))
        return;
    fprintf(text, ",format=%s:range=%s", gsig_pixels_name(t->out.pixels), range_names[t->out.range]);
    if (pixels_are_yuv(t->out.pixels) && (t->out.matrix != given->matrix || !pixels_are_yuv(given->pixels)))
        fprintf(text, ":matrix=%s", gsig_matrix_name(t->out.matrix));
    if (t->out.siting < GSIG_SITING_RIGHT)
        fprintf(text, ":siting=%s", siting_names[t->out.siting]);
}

/* `given` is what the chain alone would give. */
static gsig_status make_video(gsig_transcode *t, const frame_item *p, const gsig_format *given)
{
    char *chain = NULL;
    size_t size;
    FILE *text = text_stream_open(&chain, &size);
    if (!text)
        return fail_memory();
    print_chain(text, t, p, given);
    gsig_status status = fclose(text) ? fail_memory() : GSIG_OK;

    t->in = p->format;
    t->in.pixels = p->in.pixels;
    t->orientation = p->orientation;
    t->out.scan = given->scan;
    if (!status)
        status = gsig_video_create(
            t->ctx,
            &GSIG_VIDEO_PARAMS(.chain = chain, .input = &t->in, .depth = t->stats.depth, .timed = t->params.timed),
            &t->video);
    free(chain);
    return status;
}

gsig_status transcode_plan_first(gsig_transcode *t, const frame_item *first)
{
    gsig_format in, given;
    TRY(ask_chain(t, first, &in, &given));
    t->out = given;
    TRY(t->ffmpeg->sink_start(t->sink, t->output, first, &in, &t->out, &t->stats.encoder));
    return make_video(t, first, &given);
}

bool transcode_suits(const gsig_transcode *t, const frame_item *p)
{
    gsig_format given = p->format;
    given.pixels = p->in.pixels;
    return gsig_format_same_images(&t->in, &given) && t->orientation.rotation == p->orientation.rotation &&
           t->orientation.mirrored == p->orientation.mirrored;
}

gsig_status transcode_plan_again(gsig_transcode *t, const frame_item *p)
{
    gsig_format in, given;
    if (ask_chain(t, p, &in, &given))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the pictures change to %dx%d %s at %.3f s, and then: %s",
                    t->input.name, p->format.width, p->format.height, gsig_pixels_name(p->format.pixels), p->time,
                    gsig_last_error());
    if (!t->stats.encoder)
        t->out = given;
    if (!t->told_of_change && (!same_size(&given, &t->out) || given.pixels != t->out.pixels)) {
        warnings_add(&t->warnings, "%s: the pictures change to %dx%d %s at %.3f s; the output stays %dx%d %s",
                     t->input.name, in.width, in.height, gsig_pixels_name(in.pixels), p->time, t->out.width,
                     t->out.height, gsig_pixels_name(t->out.pixels));
        t->told_of_change = true;
    }
    gsig_video_destroy(t->video);
    t->video = NULL;
    return make_video(t, p, &given);
}
