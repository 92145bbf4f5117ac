/* Creates, runs and destroys a transcoding job. */
#include "pipeline/video/transcode.h"

#include "io/ffmpeg/seam.h"
#include "io/writer.h"
#include "pipeline/chain/output.h"

#include <gpusig/chain.h>

#include <inttypes.h>
#include <stdlib.h>

#define GPU_DEPTH   3 /* a frame each for upload, kernels and download */
#define NVDEC_DEPTH 4 /* every item holds one of NVDEC's 32 surfaces */
#define MAX_THREADS 128
#define MAX_TIMEOUT 86400 /* seconds */

static gsig_status check_range(const char *name, int64_t value, int64_t least, int64_t most)
{
    if (value == GSIG_AUTO || (value >= least && value <= most))
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID, "%s is %" PRId64 "; the range is %" PRId64 " to %" PRId64, name, value, least,
                most);
}

static bool looks_like_url(const char *name)
{
    const size_t scheme = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    return scheme && !strncmp(name + scheme, "://", 3);
}

/* Refuses a parameter that another would leave with no effect. */
static gsig_status check_conflicts(const gsig_transcode_params *p)
{
    const bool nvdec = p->decoder == GSIG_DECODER_NVDEC;
    if (p->container && !p->output)
        return FAIL(GSIG_ERROR_INVALID, "a container needs an output");
    if (p->quality != GSIG_AUTO && !p->output && !p->codec)
        return FAIL(GSIG_ERROR_INVALID, "a quality needs an output or a codec, since nothing is encoded without");
    if ((p->ca_file || p->timeout != GSIG_AUTO) && !looks_like_url(p->input))
        return FAIL(GSIG_ERROR_INVALID, "a CA file and a time-out are for an input that is a URL");
    if (nvdec && p->threads != GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "threads are for the software decoder; NVDEC has none");
    if (nvdec && p->depth > NVDEC_DEPTH)
        return FAIL(GSIG_ERROR_INVALID, "depth is %" PRId64 "; with NVDEC the most is %d", p->depth, NVDEC_DEPTH);
    if (p->realtime && p->depth > 1)
        return FAIL(GSIG_ERROR_INVALID, "depth is %" PRId64 ", but realtime takes one frame at a time", p->depth);
    return GSIG_OK;
}

static gsig_status check_params(const gsig_transcode_params *p)
{
    if (!p->input || !p->chain)
        return FAIL(GSIG_ERROR_INVALID, "transcoding needs an input and a chain");
    if ((unsigned)p->decoder > GSIG_DECODER_NVDEC)
        return FAIL(GSIG_ERROR_INVALID, "unknown decoder (%d)", p->decoder);
    if (p->quality != GSIG_AUTO && !(p->quality >= 0 && p->quality <= 255))
        return FAIL(GSIG_ERROR_INVALID, "quality is %g; the range is 0 to 255", p->quality);
    if (p->timeout != GSIG_AUTO && !(p->timeout > 0 && p->timeout <= MAX_TIMEOUT))
        return FAIL(GSIG_ERROR_INVALID, "timeout is %g; it is above 0, and at most %d", p->timeout, MAX_TIMEOUT);
    TRY(check_range("depth", p->depth, 1, TRANSFER_MAX_SLOTS));
    TRY(check_range("threads", p->threads, 1, MAX_THREADS));
    TRY(check_range("stream", p->stream, 0, INT32_MAX));
    return check_conflicts(p);
}

static gsig_status open_input(input *in, const char *name, bool is_url)
{
    const gsig_status status = is_url ? input_open_url(in, name) : input_open(in, name);
    if (status && !is_url && looks_like_url(name))
        return FAIL(status, "%s; to open a URL, give `allow_network`", gsig_last_error());
    return status;
}

/* The output must not replace a file that either chain reads. `sound` may be NULL. */
static gsig_status open_output(gsig_transcode *t, const gsig_transcode_params *p, const gsig_parsed_chain *sound,
                               bool is_url)
{
    gsig_parsed_chain *both;
    TRY(gsig_parsed_chain_create_empty(&both));
    gsig_status status = gsig_parsed_chain_extend(both, t->chain);
    status = status || !sound ? status : gsig_parsed_chain_extend(both, sound);
    const gsig_output_params params =
        GSIG_OUTPUT_PARAMS(.path = p->output, .overwrite = p->overwrite, .input = is_url ? NULL : p->input);
    status = status ? status : chain_open_output(both, &params, &t->input.live, &t->output);
    gsig_parsed_chain_destroy(both);
    TRY(status);
    if (output_is_terminal(t->output))
        return FAIL(GSIG_ERROR_IO, "%s: this is a terminal, not a file or a pipe", output_name(t->output));
    return GSIG_OK;
}

static gsig_status assemble(gsig_transcode *t, const gsig_transcode_params *p, const gsig_parsed_chain *sound)
{
    video_setup setup = { .params = p,
                          .input = &t->input,
                          .is_url = p->allow_network && looks_like_url(p->input),
                          .warnings = &t->warnings };
    if (p->output) {
        const char *extension = extension_of(p->output);
        setup.output_name = strcmp(p->output, "-") ? p->output : "standard output";
        setup.container = p->container ? p->container : extension ? extension : "y4m";
    }
    TRY(open_input(&t->input, p->input, setup.is_url));
    t->input.live.output = p->output;

    gsig_format format;
    TRY(t->ffmpeg->source_open(&setup, &t->source, &format));
    input_settle(&t->input);
    t->input.live.output = NULL;
    TRY(transcode_plan_promised(t, &format));
    TRY(t->ffmpeg->sink_open(&setup, t->source, &t->sink));
    return p->output ? open_output(t, p, sound, setup.is_url) : GSIG_OK;
}

gsig_status gsig_transcode_create(gsig_context *ctx, const gsig_transcode_params *given, gsig_transcode **transcode)
{
    gsig_transcode_params params = GSIG_TRANSCODE_PARAMS();
    *transcode = NULL;
    TRY(params_import(&params, given, "gsig_transcode_params"));
    TRY(check_params(&params));
    if (ffmpeg_missing())
        return FAIL(GSIG_ERROR_UNSUPPORTED, "video files need gpusig's FFmpeg module: %s", ffmpeg_missing());

    gsig_transcode *t = calloc(1, sizeof(*t));
    if (!t)
        return fail_memory();
    t->params = params;
    t->ffmpeg = ffmpeg_video();
    ring_init(&t->ring, &transcode_ring, t);

    gsig_parsed_chain *sound = NULL;
    gsig_status status = gsig_chain_parse(params.chain, &t->chain);
    status = status || !params.audio_chain ? status : gsig_chain_parse(params.audio_chain, &sound);
    status = status ? status : assemble(t, &params, sound);
    gsig_parsed_chain_destroy(sound);
    if (!status && ctx)
        status = gsig_transcode_start(t, ctx);
    if (status)
        gsig_transcode_destroy(t);
    else
        *transcode = t;
    return status;
}

static int64_t choose_depth(const gsig_transcode_params *p, const gsig_context *ctx)
{
    if (p->depth != GSIG_AUTO)
        return p->depth;
    return gsig_context_device(ctx)->kind == GSIG_DEVICE_GPU && !p->realtime ? GPU_DEPTH : 1;
}

gsig_status gsig_transcode_start(gsig_transcode *t, gsig_context *ctx)
{
    if (!ctx || t->ctx)
        return FAIL(GSIG_ERROR_INVALID, "transcoding starts only once, and on a context");
    t->ctx = ctx;
    t->stats.depth = choose_depth(&t->params, ctx);
    t->n_items = (int)t->stats.depth + SPARE_ITEMS;
    TRY(t->ffmpeg->source_start(t->source, ctx, t->n_items, &t->stats.decoder));
    TRY(t->ffmpeg->source_read(t->source, &t->items[0]));
    TRY(transcode_plan_first(t, &t->items[0]));
    t->started = true;
    return GSIG_OK;
}

gsig_status gsig_transcode_run(gsig_transcode *t)
{
    if (!t->started)
        return FAIL(GSIG_ERROR_INVALID, "transcoding has not been started on a context");
    if (t->ran)
        return FAIL(GSIG_ERROR_INVALID, "transcoding runs only once");
    t->ran = true;

    t->began = clock_now();
    gsig_status status = ring_run(&t->ring, t->n_items, 1);
    t->stats.decode = t->decoding;
    t->stats.encode = t->encoding;
    if (!status && t->output) {
        output_watch(t->output, &t->input.interrupted);
        status = gsig_output_commit(t->output);
    }
    t->stats.seconds = clock_now() - t->began;
    return status && t->stats.frames ? output_keep_partial(t->output, status) : status;
}

void gsig_transcode_cancel(gsig_transcode *t)
{
    ring_cancel(&t->ring);
}

const gsig_op *gsig_transcode_get_op(const gsig_transcode *t)
{
    return t->promised;
}

const gsig_transcode_stats *gsig_transcode_get_stats(const gsig_transcode *t)
{
    return &t->stats;
}

const char *gsig_transcode_warning(gsig_transcode *t, int index)
{
    return warnings_at(&t->warnings, index);
}

void gsig_transcode_destroy(gsig_transcode *t)
{
    if (!t)
        return;
    gsig_video_destroy(t->video); /* first, as the frame loop may still be using items */
    for (int i = 0; i < t->n_items; i++)
        t->ffmpeg->frame_item_free(&t->items[i]);
    t->ffmpeg->sink_close(t->sink);
    t->ffmpeg->source_close(t->source);
    gsig_output_close(t->output);
    input_close(&t->input);
    gsig_op_destroy(t->promised);
    warnings_free(&t->warnings);
    gsig_parsed_chain_destroy(t->chain);
    ring_destroy(&t->ring);
    free(t);
}
