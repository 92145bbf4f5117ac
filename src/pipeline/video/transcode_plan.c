/* Fits the chain between the decoder's and the encoder's formats, by adding stages before and after it. */
#include "pipeline/video/transcode.h"

#include "core/format.h"
#include "core/image.h"
#include "pipeline/video/upright.h"

#include <stdio.h>

/* Plans the user's chain alone, for the upright form of a stored picture. */
static gsig_status plan_chain(const gsig_transcode *t, const gsig_format *stored, orientation o, gsig_op **op)
{
    gsig_parsed_chain *stages;
    gsig_op *upright = NULL;
    gsig_status status = upright_chain(stored->pixels, stored->pixels, o, &stages);
    status = status ? status : gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.parsed_chain = stages), stored, &upright);
    if (!status)
        status =
            gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.parsed_chain = t->chain), gsig_op_output_format(upright), op);
    gsig_op_destroy(upright);
    gsig_parsed_chain_destroy(stages);
    return status;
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

/* Appends the stages that take pictures from the format `given` to `wanted`. */
static gsig_status append_conversion(gsig_parsed_chain *chain, const gsig_format *given, const gsig_format *wanted)
{
    char size[32];
    snprintf(size, sizeof(size), "%dx%d", wanted->width, wanted->height);
    if (!same_size(given, wanted))
        TRY(gsig_parsed_chain_append(chain, "scale", &(gsig_setting){ "size", size }, 1));
    if (same_colours(given, wanted))
        return GSIG_OK;
    const bool recolours =
        pixels_are_yuv(wanted->pixels) && (wanted->matrix != given->matrix || !pixels_are_yuv(given->pixels));
    const gsig_setting settings[] = {
        { "pixels", gsig_pixels_name(wanted->pixels) },
        { "range", range_names[wanted->range] },
        { "matrix", recolours ? gsig_matrix_name(wanted->matrix) : "auto" },
        { "siting", wanted->siting < GSIG_SITING_RIGHT ? siting_names[wanted->siting] : "auto" },
    };
    return gsig_parsed_chain_append(chain, "format", settings, COUNT(settings));
}

/* Creates the frame loop. `given` is the output format of the user's chain alone. */
static gsig_status make_video(gsig_transcode *t, const frame_item *p, const gsig_format *given)
{
    gsig_parsed_chain *chain;
    gsig_status status = upright_chain(p->in.pixels, p->format.pixels, p->orientation, &chain);
    status = status ? status : gsig_parsed_chain_extend(chain, t->chain);
    status = status ? status : append_conversion(chain, given, &t->out);

    t->in = p->format;
    t->in.pixels = p->in.pixels;
    t->orientation = p->orientation;
    t->out.scan = given->scan;
    if (!status)
        status = gsig_video_create(t->ctx,
                                   &GSIG_VIDEO_PARAMS(.parsed_chain = chain, .input = &t->in, .depth = t->stats.depth,
                                                      .timed = t->params.timed),
                                   &t->video);
    gsig_parsed_chain_destroy(chain);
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
