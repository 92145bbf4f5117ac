/* Creates, runs and destroys a pipeline, and checks that its source, operator and sink fit together. */
#include "core/format.h"
#include "core/image.h"
#include "io/sink/sink.h"
#include "io/source/input.h"
#include "io/source/source.h"
#include "pipeline/file/executor.h"
#include "pipeline/file/tap.h"
#include "signal/op/op.h"

#include <gpusig/chain.h>

#include <inttypes.h>
#include <stdlib.h>

static gsig_status check_numbers(const gsig_pipeline_params *params)
{
    if (params->depth < 1 || params->depth > TRANSFER_MAX_SLOTS)
        return FAIL(GSIG_ERROR_INVALID, "depth is %" PRId64 "; the range is 1 to %d", params->depth,
                    TRANSFER_MAX_SLOTS);
    if (params->block_frames != GSIG_AUTO && (params->block_frames < 1 || params->block_frames > INT32_MAX))
        return FAIL(GSIG_ERROR_INVALID, "block_frames is %" PRId64 "; the range is 1 to %d", params->block_frames,
                    INT32_MAX);
    TRY(stream_check_nan(params->nan));
    if (params->max_frames < GSIG_UNKNOWN)
        return FAIL(GSIG_ERROR_INVALID, "max_frames is %" PRId64, params->max_frames);
    return GSIG_OK;
}

static gsig_status check_images(const gsig_format *given, const gsig_format *taken, const char *mismatch)
{
    if (taken->media == GSIG_MEDIA_IMAGES && given->width == taken->width && given->height == taken->height &&
        given->pixels == taken->pixels && given->range == taken->range && given->matrix == taken->matrix)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID, "%s (%dx%d %s, %s range, %s)", mismatch, given->width, given->height,
                pixels_names[given->pixels], range_names[given->range], matrix_names[given->matrix]);
}

static gsig_status check_format(const gsig_format *given, const gsig_format *taken, const char *mismatch)
{
    if (given->media == GSIG_MEDIA_IMAGES)
        return check_images(given, taken, mismatch);
    if (given->media == taken->media && given->dtype == taken->dtype && given->channels == taken->channels &&
        given->bins == taken->bins && (given->layout == taken->layout || given->channels == 1) &&
        given->rate == taken->rate)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID, "%s (%d interleaved channels of %s at %g Hz)", mismatch, given->channels,
                gsig_dtype_name(given->dtype), given->rate);
}

static gsig_status check_apart(const gsig_source *source, const gsig_sink *sink)
{
    const gsig_block in = source_memory(source), out = sink_room(sink);
    const uintptr_t from = (uintptr_t)in.data, to = (uintptr_t)out.data;
    if (from && to && to < from + (size_t)in.frames * gsig_format_frame_size(gsig_source_format(source)) &&
        from < to + (size_t)out.capacity * gsig_format_frame_size(sink_format(sink)))
        return FAIL(GSIG_ERROR_INVALID, "the source's memory and the sink's overlap");
    return GSIG_OK;
}

static gsig_status create_stream(gsig_pipeline *p)
{
    const gsig_pipeline_params *params = &p->params;
    const int nan = params->nan == GSIG_AUTO ? STREAM_NOT_SEARCHED : params->nan;
    return stream_open(&GSIG_STREAM_PARAMS(.op = params->op, .nan = nan, .name = source_name(params->source)),
                       sink_holds_nan(params->sink), &p->stream);
}

static bool has_parts(const gsig_pipeline *p)
{
    return p->own.rates.count > 1 || p->own.rates.layout != FRAMES_ON_GRID || p->own.stitch;
}

static gsig_status check_fit(const gsig_pipeline_params *params)
{
    TRY(check_format(gsig_source_format(params->source), gsig_op_input_format(params->op),
                     "the operator was made for another format than the source's"));
    if (sink_format(params->sink))
        TRY(check_format(gsig_op_output_format(params->op), sink_format(params->sink),
                         "the sink was made for another format than the operator's"));
    return check_apart(params->source, params->sink);
}

static gsig_status assemble(gsig_pipeline *p, const routing *route)
{
    p->tap = GSIG_TAP();
    TRY(params_import(&p->tap, p->params.tap, "gsig_tap"));
    p->params.tap = p->params.tap ? &p->tap : NULL;
    TRY(pipeline_open(&p->params, &p->own));
    if (has_parts(p))
        return GSIG_OK;
    route = p->own.rates.count ? p->own.rates.routes : route;
    TRY(route && !routing_is_direct(route) ? carry_open(&p->carry, route, p->params.sink) : check_fit(&p->params));
    return create_stream(p);
}

gsig_status gsig_pipeline_create(gsig_context *ctx, const gsig_pipeline_params *params, gsig_pipeline **pipeline)
{
    return pipeline_create_routed(ctx, params, NULL, pipeline);
}

gsig_status pipeline_create_routed(gsig_context *ctx, const gsig_pipeline_params *given, const routing *route,
                                   gsig_pipeline **pipeline)
{
    gsig_pipeline_params params = GSIG_PIPELINE_PARAMS();
    *pipeline = NULL;
    TRY(params_import(&params, given, "gsig_pipeline_params"));
    TRY(check_numbers(&params));

    gsig_pipeline *p = calloc(1, sizeof(*p));
    if (!p)
        return fail_memory();
    p->params = params;
    ring_init(&p->ring, &executor_ring, p);

    gsig_status status = assemble(p, route);
    if (!status && ctx)
        status = gsig_pipeline_start(p, ctx);
    if (status)
        gsig_pipeline_destroy(p);
    else
        *pipeline = p;
    return status;
}

gsig_status gsig_pipeline_start(gsig_pipeline *p, gsig_context *ctx)
{
    if (p->ctx)
        return FAIL(GSIG_ERROR_INVALID, "a pipeline starts only once");
    TRY(gsig_op_start(p->params.op, ctx));
    p->ctx = ctx;
    if (!has_parts(p))
        TRY(slots_create(p));
    p->started = true;
    return GSIG_OK;
}

/* Some writers round their samples only once they have them all. */
static gsig_status finish_sink(gsig_pipeline *p)
{
    const int64_t before = gsig_sink_clipped(p->params.sink);
    /* gsig_pipeline_cancel() interrupts the source, which a second run into floating point shares with the first. */
    TRY(sink_finish_unless(p->params.sink, &source_input(p->params.source)->interrupted));
    p->stats.clipped += gsig_sink_clipped(p->params.sink) - before;
    return GSIG_OK;
}

/* Gaps are found among the signals, but the caller counts the source's channels. */
static void renumber_first_gap(gsig_pipeline *p)
{
    gsig_gaps_info *gaps = &p->own.rates.gaps;
    *gaps = *p->stats.gaps;
    gaps->first_channel = routing_source_channel(p->carry.route, gaps->first_channel);
    p->stats.gaps = gaps;
}

gsig_status gsig_pipeline_run(gsig_pipeline *p)
{
    if (!p->started)
        return FAIL(GSIG_ERROR_INVALID, "the pipeline has not been started on a context");
    if (p->ran)
        return FAIL(GSIG_ERROR_INVALID, "a pipeline runs only once");
    p->ran = true;

    p->began = clock_now();
    gsig_status status = p->own.stitch  ? stitch_run(p->own.stitch, p)
                         : has_parts(p) ? multirate_run(&p->own.rates, p, p->params.sink)
                                        : tap_run_executor(p);
    if (!status && p->own.tap_grid.count)
        status = tap_run_grid(&p->own.tap_grid, p);
    if (!status && p->carry.route)
        status = carry_finish(&p->carry);
    if (p->carry.route && p->stats.gaps && p->stats.gaps->count)
        renumber_first_gap(p);
    if (!status && p->own.chain)
        status = gsig_chain_clipped(p->own.chain, &p->stats.clipped);
    p->stats.clipped += gsig_sink_clipped(p->params.sink);
    if (!status && p->stats.clipped)
        status = headroom_remedy(p);
    if (!status && p->params.sink && (p->params.finish || p->own.sink))
        status = finish_sink(p);
    p->stats.seconds = clock_now() - p->began;
    return status && p->stats.frames_out ? output_keep_partial(p->own.output, status) : status;
}

gsig_status pipeline_run_nested(gsig_pipeline *outer, gsig_pipeline *inner)
{
    ring_nest(&outer->ring, &inner->ring);
    const gsig_status status = gsig_pipeline_run(inner);
    ring_nest(&outer->ring, NULL);
    return status;
}

void gsig_pipeline_cancel(gsig_pipeline *p)
{
    ring_cancel(&p->ring);
}

const gsig_op *gsig_pipeline_get_op(const gsig_pipeline *p)
{
    return p->params.op;
}

const gsig_pipeline_stats *gsig_pipeline_get_stats(const gsig_pipeline *p)
{
    return &p->stats;
}

void gsig_pipeline_destroy(gsig_pipeline *p)
{
    if (!p)
        return;
    transfer_close(&p->transfer);
    carry_close(&p->carry);
    gsig_stream_destroy(p->stream);
    pipeline_close(&p->own);
    ring_destroy(&p->ring);
    free(p);
}
