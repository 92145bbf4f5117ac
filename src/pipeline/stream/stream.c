/* Creates a stream, chooses its NaN policy, and reports its gaps and clipping. */
#include "pipeline/stream/stream.h"

#include "core/format.h"
#include "io/reader.h"
#include "pipeline/stream/gaps/gaps.h"
#include "pipeline/stream/warnings.h"
#include "signal/op/convert.h"
#include "signal/op/series.h"

#include <gpusig/chain.h>

static bool only_converts(const gsig_op *op)
{
    if (!series_last(op))
        return convert_is(op);
    for (int i = 0; series_stage(op, i); i++)
        if (!convert_is(series_stage(op, i)))
            return false;
    return true;
}

gsig_status stream_check_nan(int nan)
{
    if (nan < GSIG_AUTO || nan > GSIG_NAN_PASS)
        return FAIL(GSIG_ERROR_INVALID, "unknown policy for NaN (%d)", nan);
    return GSIG_OK;
}

static int choose_policy(const gsig_op *op, int asked, bool holds_nan)
{
    if (op->in.media != GSIG_MEDIA_SAMPLES || dtype_is_pcm(op->in.dtype) || (asked == GSIG_AUTO && only_converts(op)))
        return STREAM_NOT_SEARCHED;
    if (asked != GSIG_AUTO && asked != GSIG_NAN_KEEP)
        return asked;
    if (op->out.media != GSIG_MEDIA_SAMPLES) /* with no recursive filter, a NaN stays within its windows */
        return op->recursive ? GSIG_NAN_INTERP : GSIG_NAN_PASS;
    return holds_nan && !dtype_is_pcm(op->out.dtype) ? GSIG_NAN_KEEP : GSIG_NAN_INTERP;
}

static gsig_status create_gaps(gsig_stream *s, int nan)
{
    if (nan == STREAM_NOT_SEARCHED)
        return GSIG_OK;
    gsig_format in = s->op->in, out = s->op->out;
    in.layout = out.layout = GSIG_INTERLEAVED;
    return gsig_gaps_create(&GSIG_GAPS_PARAMS(.nan = (gsig_nan_policy)nan, .name = s->name, .input = &in,
                                              .output = &out, .mixed = s->op->mixes),
                            &s->gaps);
}

/* Leaves the stream with no roles if every channel is a signal. */
static gsig_status find_signals(gsig_stream *s, const gsig_stream_params *params)
{
    gsig_format all;
    TRY(format_import(&all, params->input));
    bool carries = false;
    for (int c = 0; c < all.channels; c++) {
        if ((unsigned)params->roles[c] > GSIG_ROLE_LABEL)
            return FAIL(GSIG_ERROR_INVALID, "channel %d has an unknown role (%d)", c + 1, params->roles[c]);
        carries |= params->roles[c] != GSIG_ROLE_SIGNAL;
    }
    if (!carries)
        return GSIG_OK;
    if (all.media != GSIG_MEDIA_SAMPLES || all.layout != GSIG_INTERLEAVED || dtype_is_complex(all.dtype))
        return FAIL(GSIG_ERROR_INVALID, "channels with `roles` must be real, interleaved samples");
    if (!(s->roles = calloc((size_t)all.channels, sizeof(*s->roles))))
        return fail_memory();
    for (int c = 0; c < all.channels; c++)
        s->roles[c] = (reader_channel){ .info = { .name = "", .unit = "", .role = params->roles[c] }, .picked = true };
    TRY(routing_from_roles(&s->routing, &all, s->roles));
    return s->routing.input.channels ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "none of the `roles` is that of a signal");
}

static gsig_status restart_carrier(gsig_stream *s)
{
    carrier_destroy(s->carrier);
    const carrier_params params = { .routing = &s->routing, .name = s->name, .length = GSIG_UNKNOWN, .live = true };
    const gsig_status status = carrier_create(&params, &s->carrier);
    s->failed = status;
    return status;
}

static gsig_status plan_carrier(gsig_stream *s)
{
    const gsig_format *signals = &s->routing.input, *in = &s->op->in;
    if (in->channels != signals->channels || in->dtype != signals->dtype || in->rate != signals->rate ||
        format_is_planar(in))
        return FAIL(GSIG_ERROR_INVALID, "the operator was made for another format than that of the %d signal(s)",
                    signals->channels);
    if (s->op->out.media != GSIG_MEDIA_SAMPLES)
        return FAIL(GSIG_ERROR_INVALID, "spectra have no place for channels that are not signals");
    TRY(routing_carry_rest(&s->routing, &s->op->out));
    TRY(routing_check_tail(&s->routing, s->op));
    return restart_carrier(s);
}

static gsig_status plan(gsig_stream *s, const gsig_stream_params *params, bool holds_nan)
{
    if (!params->chain == !params->op)
        return FAIL(GSIG_ERROR_INVALID, "a stream needs either a chain or an operator");
    if (!(s->name = strdup(params->name ? params->name : "input")))
        return fail_memory();
    if (params->roles)
        TRY(find_signals(s, params));
    const bool wide = s->roles && s->routing.input.dtype == GSIG_INT32; /* float32 would round the carried values */
    gsig_op *op = params->op;
    if (!op)
        TRY(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = params->chain, .wide = wide),
                              s->roles ? &s->routing.input : params->input, &op));
    s->op = op;
    s->owns_op = !params->op;
    if (s->roles)
        TRY(plan_carrier(s));
    return create_gaps(s, choose_policy(s->op, params->nan, holds_nan));
}

static gsig_status keep_unless_failed(gsig_stream **stream, gsig_status status)
{
    if (status) {
        gsig_stream_destroy(*stream);
        *stream = NULL;
    }
    return status;
}

gsig_status stream_open(const gsig_stream_params *params, bool holds_nan, gsig_stream **stream)
{
    *stream = calloc(1, sizeof(**stream));
    return keep_unless_failed(stream, *stream ? plan(*stream, params, holds_nan) : fail_memory());
}

gsig_status gsig_stream_create(gsig_context *ctx, const gsig_stream_params *given, gsig_stream **stream)
{
    gsig_stream_params params = GSIG_STREAM_PARAMS();
    *stream = NULL;
    TRY(params_import(&params, given, "gsig_stream_params"));
    TRY(stream_check_nan(params.nan));
    TRY(stream_open(&params, true, stream));
    return keep_unless_failed(stream, gsig_op_start((*stream)->op, ctx));
}

void gsig_stream_destroy(gsig_stream *s)
{
    if (!s)
        return;
    gsig_gaps_destroy(s->gaps);
    if (s->owns_op)
        gsig_op_destroy(s->op);
    carrier_destroy(s->carrier);
    routing_free(&s->routing);
    free(s->roles);
    free(s->interleaved.data);
    free(s->signals.data);
    free(s->filtered.data);
    free(s->name);
    free(s);
}

gsig_status gsig_stream_reset(gsig_stream *s)
{
    s->drained = s->failed = false;
    if (s->roles)
        TRY(restart_carrier(s));
    if (s->gaps)
        gaps_reset(s->gaps);
    return gsig_op_reset(s->op);
}

gsig_status stream_read(gsig_stream *s, stream_reader read, void *user, gsig_block *block)
{
    if (!s->gaps)
        return read(user, block);
    for (bool ended = false; !block->frames && !ended;) {
        if (!gaps_ready(s->gaps)) {
            TRY(read(user, block));
            ended = !block->frames;
        }
        if (ended)
            TRY(gsig_gaps_end(s->gaps));
        TRY(gsig_gaps_fill(s->gaps, block));
    }
    return GSIG_OK;
}

gsig_status stream_restore(gsig_stream *s, gsig_block *block)
{
    return s->gaps ? gsig_gaps_restore(s->gaps, block) : GSIG_OK;
}

const gsig_format *gsig_stream_output_format(const gsig_stream *s)
{
    return s->roles ? &s->routing.output : &s->op->out;
}

const gsig_gaps_info *gsig_stream_gaps(const gsig_stream *s)
{
    return s->gaps ? gsig_gaps_describe(s->gaps) : NULL;
}

const char *gsig_stream_warning(gsig_stream *s, int index)
{
    const gsig_gaps_info *found = gsig_stream_gaps(s);
    if (found && found->count && !index--) {
        gsig_gaps_info gaps = *found;
        if (s->roles)
            gaps.first_channel = s->routing.signals[gaps.first_channel];
        return gaps_warning(s->gap_warning, s->name, &gaps, s->op->in.rate);
    }
    int64_t clipped;
    if (index || gsig_chain_clipped(s->op, &clipped) || !clipped)
        return NULL;
    return clipping_warning(s->clip_warning, s->name, clipped, "; add gain=-DB to the chain");
}
