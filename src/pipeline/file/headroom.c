#include "pipeline/file/headroom.h"

#include "io/sink/sink.h"
#include "io/source/source.h"
#include "pipeline/file/executor.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

static bool is_stream(const char *output)
{
    struct stat file;
    return !strcmp(output, "-") || (!stat(output, &file) && !S_ISREG(file.st_mode));
}

/* The floating-point type that holds the source's samples; float32 has only 24 bits of precision. */
static gsig_sample_type floating_type(const gsig_source *source)
{
    const gsig_sample_type own = source_sample_type(source);
    return own == GSIG_SAMPLE_S32 || own == GSIG_SAMPLE_F64 ? GSIG_SAMPLE_F64 : GSIG_SAMPLE_F32;
}

gsig_status headroom_plan(headroom *h, const gsig_pipeline_params *p, const container *c, const char *name, bool copies,
                          gsig_sample_type *type)
{
    const gsig_sample_type own = source_sample_type(p->source);
    *type = container_choose(c, p->sample_type, own);
    h->container = c;
    const bool asked = p->sample_type || (c->headerless && c->variant);
    const bool integer = *type ? *type < GSIG_SAMPLE_F32 : own < GSIG_SAMPLE_F32 || source_bits(p->source);
    if (asked || !p->parsed_chain || !integer)
        return GSIG_OK;

    /* A filter takes noise out, so its result needs finer steps than 8 bits have. */
    const bool coarse = !copies && source_bits(p->source) == 8;
    if (coarse && c->headerless)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: 8 bits cannot hold the result, and samples with no header cannot say that they have another "
                    "type; give `sample_type=f32` or s16, or give a `container` such as cu8",
                    name);
    if (c->headerless || (c->most && c->most < GSIG_SAMPLE_F32)) {
        h->remedy = CLIP_REFUSE;
        *type = coarse ? c->most : *type;
    } else if (!copies && (coarse || is_stream(p->output) || !gsig_source_describe(p->source)->seekable)) {
        *type = floating_type(p->source);
    } else {
        h->remedy = CLIP_REWRITE;
        h->start = source_position(p->source);
        h->output = strdup(p->output);
        return h->output ? GSIG_OK : fail_memory();
    }
    return GSIG_OK;
}

/* A peak of exactly full scale is one step past the largest integer, which is rounding and not clipping. */
static gsig_status refuse(gsig_pipeline *p)
{
    const double peak = sink_peak(p->params.sink);
    if (peak <= 1) {
        p->stats.clipped = 0;
        return GSIG_OK;
    }
    gsig_fail(GSIG_ERROR_DATA,
              "%s: %" PRId64 " sample%s would clip, since the result peaks at %.4g times full scale; add gain=-%.1f to "
              "the chain%s",
              output_name(p->own.output), p->stats.clipped, p->stats.clipped == 1 ? "" : "s", peak,
              ceil(200 * log10(peak) + 0.01) / 10,
              failure_phrase(p->carry.route ? " and leave out events and labels with `columns`" : ""));
    if (p->own.headroom.container->headerless)
        return FAIL(GSIG_ERROR_DATA, "%s, or give `sample_type=f32`", gsig_last_error());
    return FAIL(GSIG_ERROR_DATA, "%s, or write .wav, which has floating point", gsig_last_error());
}

static gsig_status rewrite(gsig_pipeline *p)
{
    const headroom *h = &p->own.headroom;
    gsig_sink_close(p->own.sink);
    gsig_output_close(p->own.output);
    p->own.sink = p->params.sink = NULL;
    p->own.output = NULL;
    TRY(gsig_source_seek(p->params.source, h->start));

    gsig_pipeline_params params = p->params;
    params.op = NULL;
    params.tap = NULL; /* the tap saw these samples in the first run */
    params.input = NULL;
    params.output = h->output;
    params.container = h->container->extension;
    params.sample_type = floating_type(params.source);
    gsig_pipeline *second;
    TRY(gsig_pipeline_create(p->ctx, &params, &second));
    const gsig_status status = pipeline_run_nested(p, second);
    gsig_pipeline_destroy(second);
    if (!status)
        source_warn(params.source, "the output is floating point, since %" PRId64 " sample%s would clip as integers",
                    p->stats.clipped, p->stats.clipped == 1 ? "" : "s");
    p->stats.clipped = 0;
    return status;
}

gsig_status headroom_remedy(gsig_pipeline *p)
{
    const clip_remedy remedy = p->own.headroom.remedy;
    return remedy == CLIP_REWRITE ? rewrite(p) : remedy == CLIP_REFUSE ? refuse(p) : GSIG_OK;
}

void headroom_free(headroom *h)
{
    free(h->output);
}
