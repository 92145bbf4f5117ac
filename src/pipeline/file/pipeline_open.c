#include "pipeline/file/pipeline_open.h"

#include "core/format.h"
#include "io/pcm.h"
#include "io/sink/sink.h"
#include "io/source/input.h"
#include "io/source/source.h"
#include "io/writer.h"
#include "pipeline/chain/parse.h"
#include "pipeline/file/tap.h"
#include "signal/op/convert.h"
#include "signal/op/series.h"

#include <gpusig/chain.h>

#include <string.h>
#include <strings.h>

/* What is decided about an `output` before it is opened. */
typedef struct target {
    const char *name;
    const container *container;
    gsig_sample_type type; /* AUTO if there is no `output`, or if its writer chooses */
    processing processing; /* held until the output takes ownership */
    gsig_chain_params chain;
} target;

static gsig_status check_choices(const gsig_pipeline_params *p)
{
    const bool has_chain = p->chain || p->parsed_chain;
    if (!p->source == !p->input || !p->op == !has_chain || !p->sink == !p->output)
        return FAIL(
            GSIG_ERROR_INVALID,
            "a pipeline needs a source or an input, an operator or a chain, and a sink or an output: one of each pair");
    if ((p->zero_phase && !has_chain) ||
        ((p->sample_type || p->container || p->range_low || p->range_high) && !p->output))
        return FAIL(GSIG_ERROR_INVALID, "zero_phase needs a chain; sample_type, container and a range need an output");
    if ((unsigned)p->sample_type > GSIG_SAMPLE_F64)
        return FAIL(GSIG_ERROR_INVALID, "unknown sample type (%d)", p->sample_type);
    return GSIG_OK;
}

/*
 * An output with no extension stays in the input's format, and a table stays a table under the input's extension, such
 * as .dat.
 */
static const char *choose_extension(const gsig_pipeline_params *p)
{
    const char *named = extension_of(p->output), *path = source_path(p->source);
    if (p->container || !named)
        return p->container ? p->container : source_extension(p->source);
    const char *own = path ? extension_of(path) : NULL, *kept = source_extension(p->source);
    const container *c;
    return own && kept && !strcmp(kept, "txt") && !strcasecmp(named, own) && strcasecmp(own, "lvm") != 0 &&
                   container_find(p->output, named, &c)
               ? kept
               : named;
}

static gsig_status choose_target(const gsig_pipeline_params *p, target *t, own_parts *own)
{
    t->name = strcmp(p->output, "-") ? p->output : "standard output";
    TRY(container_find(t->name, choose_extension(p), &t->container));
    TRY(headroom_plan(&own->headroom, p, t->container, t->name, t->processing.copies, &t->type));
    if (t->container->writer->audio || t->container->timed)
        TRY(source_require_rate(p->source, t->container->timed ? "this kind of output" : "an audio file"));
    return GSIG_OK;
}

/* Whether the chain must run in double precision; float32 has only 24 bits. */
static bool needs_double(gsig_sample_type from, gsig_sample_type to)
{
    return from == GSIG_SAMPLE_S32 || to == GSIG_SAMPLE_S32 || to == GSIG_SAMPLE_F64;
}

/* Rounding on the device halves the download. The stage is added after planning, as the result may be complex. */
static gsig_status round_on_device(gsig_op *chain)
{
    if (chain->out.dtype == GSIG_INT16 || dtype_is_complex(chain->out.dtype) || !dtype_is_pcm(chain->in.dtype))
        return GSIG_OK;
    gsig_op *last;
    TRY(convert_create(GSIG_INT16, 1, &chain->out, &last));
    return series_append(chain, last);
}

static gsig_status make_chain(gsig_pipeline_params *p, target *t, own_parts *own)
{
    const char *needs_rate = chain_find_trait(p->parsed_chain, GSIG_OP_NEEDS_RATE);
    const char *demodulator = chain_find_trait(p->parsed_chain, GSIG_OP_DEMODULATES);
    if (needs_rate)
        TRY(source_require_rate(p->source, needs_rate));
    if (demodulator)
        TRY(source_require_iq_choice(p->source, demodulator));

    const bool images = gsig_source_format(p->source)->media == GSIG_MEDIA_IMAGES;
    const gsig_format *taken = p->sink && !images ? sink_format(p->sink) : NULL;
    const bool wide =
        !images && needs_double(source_sample_type(p->source), taken ? pcm_sample_type(taken->dtype) : t->type);
    t->chain = GSIG_CHAIN_PARAMS(.parsed_chain = p->parsed_chain, .dtype = taken ? (int)taken->dtype : GSIG_AUTO,
                                 .wide = wide && !t->processing.copies, .zero_phase = p->zero_phase,
                                 .coefficients = p->coefficients);
    TRY(own->rates.count ? multirate_plan(&own->rates, &t->chain, &own->chain)
                         : gsig_chain_create(NULL, &t->chain, gsig_source_format(p->source), &own->chain));
    p->op = own->chain;
    if (own->headroom.remedy == CLIP_REFUSE || p->tap) /* the sink must see the peak, and a tap the unrounded result */
        return GSIG_OK;
    return t->type == GSIG_SAMPLE_S16 && p->op->out.media == GSIG_MEDIA_SAMPLES ? round_on_device(p->op) : GSIG_OK;
}

static gsig_status make_sink(gsig_pipeline_params *p, target *t, own_parts *own)
{
    if (own->rates.count)
        TRY(multirate_route(&own->rates, &t->processing, t->container, t->name));
    const gsig_format *format = own->rates.count ? &own->rates.parts->format : gsig_op_output_format(p->op);
    if (container_check(t->container, t->name, format, p->source))
        return GSIG_ERROR_INVALID;
    TRY(output_open(&GSIG_OUTPUT_PARAMS(.path = p->output, .overwrite = p->overwrite, .input = source_path(p->source)),
                    &t->processing, &source_input(p->source)->live, &own->output));
    const bool converts = t->container->wide || t->container->lossy; /* so the sink is told only what was asked for */
    const gsig_sink_params params =
        GSIG_SINK_PARAMS(.sample_type = converts ? p->sample_type : t->type, .container = t->container->extension,
                         .like = p->source, .range_low = p->range_low, .range_high = p->range_high);
    TRY(own->rates.count ? sink_open_parts(own->output, &params, own->rates.parts, own->rates.count, &own->sink)
                         : gsig_sink_open(own->output, &params, format, &own->sink));
    p->sink = own->sink;
    if (t->container->writer->defers || p->zero_phase)
        input_begin_backup(source_input(p->source));

    /* Filling a gap and marking it again would turn Inf into NaN. */
    if (output_processing(own->output)->copies && p->nan == GSIG_NAN_KEEP && sink_holds_nan(p->sink))
        p->nan = GSIG_NAN_PASS;
    const bool one_grid = own->rates.count == 1 && own->rates.layout == FRAMES_ON_GRID;
    if (one_grid)
        TRY(stitch_create(p, &t->chain, &own->stitch));
    if (p->tap)
        TRY(tap_plan_grid(&own->tap_grid, own->stitch ? stitch_parts(own->stitch) : &own->rates, p->source, &t->chain));
    p->tap = own->tap_grid.count ? NULL : p->tap;
    return GSIG_OK;
}

static gsig_status open_chain_and_sink(gsig_pipeline_params *p, target *t, own_parts *own)
{
    if (p->parsed_chain)
        TRY(chain_processing(p->parsed_chain, &t->processing));
    if (p->output)
        TRY(choose_target(p, t, own));
    if (t->container)
        TRY(multirate_open(&own->rates, p, t->container, t->name));
    if (p->parsed_chain)
        TRY(make_chain(p, t, own));
    return t->container ? make_sink(p, t, own) : GSIG_OK;
}

/*
 * A source in memory goes to the device unscanned, and in spectra with no recursive filter a NaN stays within its
 * windows anyway.
 */
static bool keeps_gaps_by_default(const gsig_pipeline_params *p)
{
    const bool stays_local = p->op && p->op->out.media != GSIG_MEDIA_SAMPLES && !p->op->recursive;
    return p->input || (!source_memory(p->source).data && !stays_local);
}

gsig_status pipeline_open(gsig_pipeline_params *p, own_parts *own)
{
    TRY(check_choices(p));
    if (p->chain)
        TRY(chain_parse_unless_given(p->chain, &p->parsed_chain, &own->parsed_chain));
    p->chain = NULL;
    if (p->input) {
        TRY(gsig_source_open(
            &GSIG_SOURCE_PARAMS(.path = p->input, .rate_optional = p->parsed_chain, .output = p->output),
            &own->source));
        p->source = own->source;
    }
    if (p->nan == GSIG_AUTO && keeps_gaps_by_default(p))
        p->nan = GSIG_NAN_KEEP;
    target t = { .type = GSIG_SAMPLE_AUTO };
    const gsig_status status = open_chain_and_sink(p, &t, own);
    processing_free(&t.processing);
    return status;
}

void pipeline_close(own_parts *own)
{
    gsig_sink_close(own->sink);
    gsig_output_close(own->output);
    headroom_free(&own->headroom);
    tap_free_grid(&own->tap_grid);
    stitch_destroy(own->stitch);
    multirate_free(&own->rates);
    gsig_op_destroy(own->chain);
    gsig_parsed_chain_destroy(own->parsed_chain);
    gsig_source_close(own->source);
}
