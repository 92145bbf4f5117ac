#include "pipeline/file/multirate.h"

#include "io/recording/parts.h"
#include "io/sink/sink.h"
#include "io/source/source.h"
#include "io/writer.h"
#include "pipeline/chain/stages.h"
#include "pipeline/file/executor.h"

#include <gpusig/resample.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARTS_SHOWN 4 /* parts listed in a message */

static signal_list list_parts(const gsig_source *source, const bool *parts, int part)
{
    return signals_list(source_signals(source), gsig_source_describe(source)->channels, parts, part);
}

static gsig_status fail_several(const gsig_source *source, const char *why)
{
    const int parts = gsig_source_describe(source)->parts;
    const char *by = source_groups_by(source);
    if (by)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: its rows are %d recordings, told apart by %s, and %s; write a table, or choose one as in "
                    "`by=%s=%s`, or give `by=none`",
                    source_name(source), parts, by, why, by, source_group(source));
    gsig_fail(GSIG_ERROR_INVALID,
              "%s: its signals are in %d sets that differ in rate or timing, and %s; choose one:", source_name(source),
              parts, why);
    for (int part = 0; part < MIN(parts, PARTS_SHOWN); part++) {
        const signal_list list = list_parts(source, NULL, part);
        gsig_fail(GSIG_ERROR_INVALID, "%s\n  `columns=%s` for %s at %g Hz", gsig_last_error(), list.columns, list.names,
                  list.rate);
    }
    if (parts > PARTS_SHOWN)
        gsig_fail(GSIG_ERROR_INVALID, "%s\n  and %d more; `gsig_source_decision()` lists them", gsig_last_error(),
                  parts - PARTS_SHOWN);
    return GSIG_ERROR_INVALID;
}

static gsig_status check_all_can_run(const gsig_pipeline_params *p, const container *c, const char *name)
{
    char why[MESSAGE_SIZE / 4];
    snprintf(why, sizeof(why), "%s can hold only one", name);
    if (!c->writer->takes_parts || !c->writer->takes_parts(p->source))
        return fail_several(p->source, why);
    if (!source_groups_by(p->source) && gsig_source_format(p->source)->rate != list_parts(p->source, NULL, 0).rate)
        return fail_several(p->source, SPELL("`rate` can apply to only one"));
    if (!p->parsed_chain || p->max_frames != GSIG_UNKNOWN)
        return fail_several(p->source, "an operator or max_frames suits only one");
    return GSIG_OK;
}

/* Allocates `count` routes, and opens a source for each route after the first. */
static gsig_status open_parts(rates *r, gsig_source *whole, gsig_source *first, int count)
{
    r->routes = calloc((size_t)count, sizeof(*r->routes));
    r->parts = calloc((size_t)count, sizeof(*r->parts));
    r->chains = calloc((size_t)count, sizeof(gsig_op *));
    if (!r->routes || !r->parts || !r->chains)
        return fail_memory();
    r->count = count;
    r->routes[0].source = first;
    for (int i = 0; i < count; i++) {
        if (i)
            TRY(source_open_part(whole, i, r->layout, 0, &r->routes[i].source));
        TRY(routing_find_signals(&r->routes[i], r->routes[i].source));
    }
    return GSIG_OK;
}

bool rates_may_lay_out(const gsig_pipeline_params *params)
{
    const gsig_source_params *reading = source_params(params->source);
    return params->parsed_chain && params->max_frames == GSIG_UNKNOWN && !source_position(params->source) &&
           !reading->part && reading->channel == GSIG_AUTO && reading->rate == GSIG_AUTO && !reading->signals_only &&
           !reading->iq;
}

gsig_status rates_open_anew(rates *r, gsig_source *source, frame_layout layout, int64_t longest_gap)
{
    gsig_source *first;
    TRY(source_open_part(source, 0, layout, longest_gap, &first));
    r->layout = layout;
    const gsig_status status = open_parts(r, source, first, gsig_source_describe(first)->parts);
    if (!r->count)
        gsig_source_close(first);
    return status;
}

gsig_status multirate_open(rates *r, const gsig_pipeline_params *params, const container *c, const char *name)
{
    if (source_native_writer(params->source) == c->writer && rates_may_lay_out(params) &&
        !(gsig_parsed_chain_traits(params->parsed_chain) & GSIG_OP_CHANGES_CHANNELS)) {
        const bool fills_gaps = params->nan == GSIG_NAN_INTERP || params->nan == GSIG_NAN_ZERO;
        return rates_open_anew(r, params->source, FRAMES_NATIVE, fills_gaps ? INT64_MAX : NATIVE_GAP);
    }
    const gsig_source_params *reading = source_params(params->source);
    const int count = reading->part || reading->channel != GSIG_AUTO ? 1 : gsig_source_describe(params->source)->parts;
    if (count > 1)
        TRY(check_all_can_run(params, c, name));
    return params->parsed_chain ? open_parts(r, params->source, params->source, count) : GSIG_OK;
}

/* Adds the unsuited signals to the latest error message. `suits` marks the parts that the chain can run on. */
static gsig_status fail_unsuited(const rates *r, bool *suits, gsig_status status)
{
    const gsig_source *source = r->routes[0].source;
    const int first = (int)((const bool *)memchr(suits, false, (size_t)r->count) - suits);
    if (source_groups_by(source))
        return FAIL(status, "%s: the rows whose %s is '%s', which are filtered alone unless `by` is none: %s",
                    source_name(source), source_groups_by(source), source_group(r->routes[first].source),
                    gsig_last_error());
    const signal_list good = list_parts(source, suits, 0);
    if (!good.count)
        return status;
    for (int i = 0; i < r->count; i++)
        suits[i] = !suits[i];
    return FAIL(status, "%s: the chain does not suit %s; give `columns=%s` to filter only the others: %s",
                source_name(source), list_parts(source, suits, 0).names, good.columns, gsig_last_error());
}

/*
 * A part with no signal keeps its rate, unless the chain changes the first part's rate: then it is resampled to match.
 */
static gsig_status plan_part(rates *r, int part, const gsig_chain_params *params)
{
    if (!r->routes[part].signalless || !part)
        return gsig_chain_create(NULL, params, &r->routes[part].input, &r->chains[part]);
    const double rate = r->chains[0] ? gsig_op_output_format(r->chains[0])->rate : r->routes->input.rate;
    gsig_parsed_chain *follower;
    TRY(gsig_parsed_chain_create_empty(&follower));
    gsig_chain_params own = *params;
    own.parsed_chain = follower;
    gsig_status status = GSIG_OK;
    if (rate != r->routes->input.rate)
        status = chain_add(follower, &op_resample, &GSIG_RESAMPLE_RATE_PARAMS(.rate = rate), -1);
    status = status ? status : gsig_chain_create(NULL, &own, &r->routes[part].input, &r->chains[part]);
    gsig_parsed_chain_destroy(follower);
    return status;
}

/* Parts that have signals come first. */
static bool has_several_signal_parts(const rates *r)
{
    return r->count > 1 && (!r->routes[1].signalless || source_groups_by(r->routes->source));
}

gsig_status multirate_plan(rates *r, const gsig_chain_params *params, gsig_op **first)
{
    bool *suits = calloc((size_t)r->count, sizeof(*suits));
    if (!suits)
        return fail_memory();
    saved_failure cause = { 0 };
    for (int i = 0; i < r->count; i++) {
        const gsig_status status = plan_part(r, i, params);
        suits[i] = !status;
        if (!cause.status)
            failure_save(&cause, status);
    }
    *first = r->chains[0];
    gsig_status failure = failure_raise(&cause);
    if (failure && r->count > 1)
        failure = fail_unsuited(r, suits, failure);
    else if (has_several_signal_parts(r) && gsig_op_output_format(*first)->channels != r->routes->input.channels)
        failure = fail_several(r->routes->source, "the chain changes the number of channels");
    else if (has_several_signal_parts(r) && (*first)->mixes && !source_groups_by(r->routes->source))
        failure = fail_several(r->routes->source, "the chain may mix channels");
    free(suits);
    return failure;
}

gsig_status multirate_plan_bare(rates *r, const gsig_chain_params *params)
{
    TRY(multirate_plan(r, params, &(gsig_op *){ NULL }));
    for (int i = 0; i < r->count; i++)
        r->parts[i].format = r->routes[i].output = r->routes[i].filtered = *gsig_op_output_format(r->chains[i]);
    return GSIG_OK;
}

gsig_status multirate_route(rates *r, const processing *done, const container *c, const char *name)
{
    if (r->routes->signalless && !done->copies)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: no channel is a signal; `gsig_source_decision()` says why; name those to filter in `columns`",
                    source_name(r->routes->source));
    for (int i = 0; i < r->count; i++) {
        TRY(routing_plan(&r->routes[i], gsig_op_output_format(r->chains[i]), done, c, name));
        TRY(routing_check_tail(&r->routes[i], r->chains[i]));
        r->parts[i] = routing_part(&r->routes[i]);
    }
    return GSIG_OK;
}

/* The run of one part, within the run of all parts. */
typedef struct group_run {
    rates *rates;
    gsig_pipeline *all;
    gsig_sink *sink;
    double samples_before, samples; /* in the earlier parts, and in all parts */
    double length;                  /* of the pipeline's source, whose reader thread writes it again at the end */
} group_run;

static const gsig_format *input_of(const rates *r, int part)
{
    return gsig_source_format(r->routes[part].source);
}

static double samples_in(const rates *r, int part)
{
    return (double)input_of(r, part)->length * input_of(r, part)->channels;
}

/* Reports the share of all samples that is done, as frames of the pipeline's source. */
static void pass_progress(void *user, const gsig_pipeline_stats *stats)
{
    const group_run *t = user;
    gsig_pipeline *p = t->all;
    const rates *r = t->rates;
    const gsig_format *in = input_of(r, r->running), *first = gsig_source_format(p->params.source);
    const double scale = t->length / t->samples;
    const double written = (double)stats->frames_out * in->rate / r->parts[r->running].format.rate;
    gsig_pipeline_stats all = {
        .frames_in = llround((t->samples_before + (double)stats->frames_in * in->channels) * scale),
        .frames_out =
            llround((t->samples_before + written * in->channels) * scale * r->parts->format.rate / first->rate),
        .seconds = clock_now() - p->began,
    };
    if (p->params.progress)
        p->params.progress(p->params.user, &all);
}

/*
 * A part's pipeline counts that part's channels. If the parts are sets of a file's signals, the total counts the file's
 * signals.
 */
static void add_gaps(rates *r, int part, const gsig_gaps_info *gaps)
{
    const gsig_source *source = r->routes[0].source;
    const int64_t frame = llround((double)gaps->first_frame * input_of(r, 0)->rate / input_of(r, part)->rate);
    if (gaps->count && (!r->gaps.count || frame < r->gaps.first_frame)) {
        const file_signal *signals = source_signals(source);
        r->gaps.first_frame = frame;
        r->gaps.first_channel = gaps->first_channel;
        for (int i = 0; signals && i < gsig_source_describe(source)->channels; i++)
            if (signals[i].part == part && signals[i].channel == r->routes[part].all.picks[gaps->first_channel])
                r->gaps.first_channel = i;
    }
    r->gaps.nan = gaps->nan;
    r->gaps.count += gaps->count;
    r->gaps.samples += gaps->samples;
    for (int i = 0; r->layout == FRAMES_NATIVE && i < gsig_source_describe(source)->channels; i++) {
        const file_signal *s = &source_signals(source)[i];
        r->gaps.samples += s->part == part && s->verdict.role == GSIG_ROLE_SIGNAL ? s->cut : 0;
    }
}

static void add_stats(rates *r, gsig_pipeline *p, const gsig_pipeline_stats *stats)
{
    gsig_pipeline_stats *all = &p->stats;
    if (!r->running) {
        all->frames_in = stats->frames_in;
        all->frames_out = stats->frames_out;
    }
    all->read += stats->read;
    all->upload += stats->upload;
    all->compute += stats->compute;
    all->download += stats->download;
    all->write += stats->write;
    if (stats->gaps) {
        add_gaps(r, r->running, stats->gaps);
        all->gaps = &r->gaps;
    }
}

static gsig_status run_part(group_run *t)
{
    gsig_pipeline *p = t->all;
    const rates *r = t->rates;
    TRY(ring_check(&p->ring));
    if (t->sink == p->params.sink)
        sink_begin_part(t->sink, r->running);
    gsig_pipeline *part;
    TRY(pipeline_create_routed(
        p->ctx,
        &GSIG_PIPELINE_PARAMS(.source = r->routes[r->running].source, .op = r->chains[r->running], .sink = t->sink,
                              .block_frames = p->params.block_frames, .depth = p->params.depth, .nan = p->params.nan,
                              .finish = false, .tap = p->params.tap, .progress = pass_progress, .user = t),
        &r->routes[r->running], &part));
    const gsig_status status = pipeline_run_nested(p, part);
    add_stats(t->rates, p, gsig_pipeline_get_stats(part));
    gsig_pipeline_destroy(part);
    return status;
}

/* Says which signals a run refused, such as a fragment that is too short for zero phase. */
static gsig_status blame_part(const rates *r, int part, gsig_status status)
{
    bool *suits = status == GSIG_ERROR_INVALID ? calloc((size_t)r->count, sizeof(*suits)) : NULL;
    if (!suits)
        return status;
    for (int i = 0; i < r->count; i++)
        suits[i] = i != part;
    status = fail_unsuited(r, suits, status);
    free(suits);
    return status;
}

gsig_status multirate_run(rates *r, gsig_pipeline *p, gsig_sink *sink)
{
    group_run t = { .rates = r, .all = p, .sink = sink };
    t.length = (double)gsig_source_format(p->params.source)->length;
    for (int i = 0; i < r->count; i++)
        t.samples += samples_in(r, i);
    for (; r->running < r->count; r->running++) {
        TRY(blame_part(r, r->running, run_part(&t)));
        t.samples_before += samples_in(r, r->running);
        if (r->running) {
            gsig_op_destroy(r->chains[r->running]); /* frees what zero phase stored */
            r->chains[r->running] = NULL;
        }
    }
    return GSIG_OK;
}

void multirate_free(rates *r)
{
    for (int i = 0; i < r->count; i++)
        routing_free(&r->routes[i]);
    for (int i = 1; i < r->count; i++) {
        gsig_op_destroy(r->chains[i]);
        gsig_source_close(r->routes[i].source);
    }
    if (r->count && r->layout != FRAMES_ON_GRID)
        gsig_source_close(r->routes[0].source);
    free(r->routes);
    free(r->parts);
    free(r->chains);
}
