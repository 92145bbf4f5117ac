#include "pipeline/video/sound_filter.h"

#include <gpusig/chain.h>

#include <math.h>
#include <stdlib.h>

#define DRAIN_FRAMES 4096
#define MAX_RATE     768000

struct sound_filter {
    gsig_context *ctx;
    gsig_op *chain;
    gsig_block out;
};

gsig_status sound_filter_create(const char *chain, int channels, int *rate, sound_filter **filter)
{
    sound_filter *f = *filter = calloc(1, sizeof(*f));
    if (!f)
        return fail_memory();
    f->out = GSIG_BLOCK();
    TRY(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 1), &f->ctx));
    TRY(gsig_chain_create(f->ctx, &GSIG_CHAIN_PARAMS(.text = chain),
                          &GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = channels, .rate = *rate), &f->chain));

    const gsig_format *out = gsig_op_output_format(f->chain);
    if (out->media != GSIG_MEDIA_SAMPLES || out->dtype != GSIG_FLOAT64 || out->channels != channels)
        return FAIL(GSIG_ERROR_INVALID, "a video's sound is real samples, which '%s' does not give", chain);
    if (out->rate != floor(out->rate) || out->rate > MAX_RATE)
        return FAIL(GSIG_ERROR_INVALID, "a video's sound has a whole number of hertz up to %d, not %.12g", MAX_RATE,
                    out->rate);
    *rate = (int)out->rate;
    return GSIG_OK;
}

void sound_filter_destroy(sound_filter *f)
{
    if (!f)
        return;
    gsig_op_destroy(f->chain);
    gsig_context_destroy(f->ctx);
    free(f->out.data);
    free(f);
}

static gsig_status make_room(sound_filter *f, int64_t frames)
{
    if (frames <= f->out.capacity)
        return GSIG_OK;
    free(f->out.data);
    f->out.data = malloc((size_t)frames * gsig_format_frame_size(gsig_op_output_format(f->chain)));
    f->out.capacity = f->out.data ? frames : 0;
    return f->out.data ? GSIG_OK : fail_memory();
}

gsig_status sound_filter_run(sound_filter *f, double **samples, int *frames)
{
    const gsig_block in = GSIG_BLOCK(.data = *samples, .frames = *frames);
    TRY(make_room(f, MAX(in.data ? gsig_op_max_output(f->chain, in.frames) : 0, DRAIN_FRAMES)));
    TRY(in.data ? gsig_op_process_host(f->chain, &in, &f->out) : gsig_op_drain_host(f->chain, &f->out));
    *samples = f->out.data;
    *frames = (int)f->out.frames;
    return GSIG_OK;
}
