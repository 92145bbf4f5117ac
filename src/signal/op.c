/* The front end of every operator. */
#include "signal/op.h"
#include "core/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const media_names[] = { [GSIG_MEDIA_SAMPLES] = "samples", [GSIG_MEDIA_SPECTRA] = "spectra" };

static gsig_status plan(gsig_op *op, void *params, const void *given, const gsig_format *input)
{
    const op_class *class = op->class;
    TRY(format_import(&op->in, input));
    if (op->in.media != class->info.input)
        return FAIL(GSIG_ERROR_INVALID, "takes %s, not %s", media_names[class->info.input], media_names[op->in.media]);

    memcpy(params, class->defaults, *(const size_t *)class->defaults);
    TRY(params_import(params, given, "params"));
    for (int i = 0; i < class->n_options; i++)
        TRY(option_check(&class->options[i], params));

    op->out = op->in;
    op->out.media = class->info.output;
    return class->plan(op, params);
}

gsig_status op_create(gsig_context *ctx, const op_class *class, const void *given, const gsig_format *input,
                      gsig_op **out)
{
    *out = NULL;
    gsig_op *op = calloc(1, class->size);
    if (!op)
        return fail_memory();
    op->class = class;

    void *params = malloc(*(const size_t *)class->defaults);
    gsig_status status = params ? plan(op, params, given, input) : fail_memory();
    free(params);
    if (status)
        gsig_fail(status, "%s: %s", class->info.name, gsig_last_error());
    else if (ctx)
        status = gsig_op_start(op, ctx);

    if (status)
        gsig_op_destroy(op);
    else
        *out = op;
    return status;
}

gsig_status gsig_op_start(gsig_op *op, gsig_context *ctx)
{
    if (!ctx || (op->ctx && op->ctx != ctx))
        return FAIL(GSIG_ERROR_INVALID, "%s: the context is NULL, or not the one it started on", op->class->info.name);
    if (op->ctx)
        return op->started ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "%s: it failed to start before", op->class->info.name);
    TRY(context_enter(ctx));
    op->ctx = ctx;
    TRY(op->class->start(op));
    op->started = true;
    return gsig_op_reset(op);
}

void gsig_op_destroy(gsig_op *op)
{
    if (!op)
        return;
    if (op->ctx)
        context_enter(op->ctx);
    op->class->destroy(op);
    free(op);
}

const gsig_format *gsig_op_input_format(const gsig_op *op)
{
    return &op->in;
}

const gsig_format *gsig_op_output_format(const gsig_op *op)
{
    return &op->out;
}

int64_t gsig_op_max_output(const gsig_op *op, int64_t frames)
{
    return frames > 0 ? op->class->max_output(op, frames) : 0;
}

double gsig_op_latency(const gsig_op *op)
{
    return op->latency;
}

double gsig_op_work(const gsig_op *op, int64_t frames)
{
    return frames < 0 ? GSIG_UNKNOWN : op->work * (double)frames;
}

static gsig_status enter(const gsig_op *op)
{
    if (!op->started)
        return FAIL(GSIG_ERROR_INVALID, "%s: it has not been started on a context", op->class->info.name);
    return context_enter(op->ctx);
}

static gsig_status begin_output(const gsig_op *op, gsig_block *out)
{
    TRY(block_check_empty(out, &op->out));
    out->frames = 0;
    TRY(enter(op));
    return op->broken ? FAIL(GSIG_ERROR_INVALID, "%s: it failed before, and needs a reset", op->class->info.name)
                      : GSIG_OK;
}

static gsig_status end_output(gsig_op *op, gsig_block *out, gsig_status status)
{
    op->broken = status != GSIG_OK;
    out->frames = status ? 0 : out->frames;
    out->time = op->origin + op->offset + (double)op->frames_out / op->out.rate;
    op->frames_out += out->frames;
    return status;
}

gsig_status gsig_op_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const char *name = op->class->info.name;
    TRY(block_check_full(in, &op->in));
    TRY(begin_output(op, out));
    if (op->draining)
        return FAIL(GSIG_ERROR_INVALID, "%s: it was drained, and needs a reset", name);
    if (out->capacity < gsig_op_max_output(op, in->frames))
        return FAIL(GSIG_ERROR_INVALID, "%s: %" PRId64 " frames can give %" PRId64 ", and the output holds %" PRId64,
                    name, in->frames, gsig_op_max_output(op, in->frames), out->capacity);
    if (!op->frames_in && !(fabs(in->time * op->in.rate) < 0x1p62))
        return FAIL(GSIG_ERROR_INVALID, "%s: a block's time cannot be %g", name, in->time);

    if (!op->frames_in)
        op->origin = in->time;
    const gsig_status status = in->frames ? op->class->process(op, in, out) : GSIG_OK;
    op->frames_in += in->frames;
    return end_output(op, out, status);
}

gsig_status gsig_op_drain(gsig_op *op, gsig_block *out)
{
    TRY(begin_output(op, out));
    if (op->class->drain && !out->capacity)
        return FAIL(GSIG_ERROR_INVALID, "%s: draining needs room for at least one frame", op->class->info.name);
    const gsig_status status = op->class->drain ? op->class->drain(op, out) : GSIG_OK;
    op->draining = true;
    return end_output(op, out, status);
}

gsig_status gsig_op_reset(gsig_op *op)
{
    TRY(enter(op));
    op->origin = 0;
    op->frames_in = op->frames_out = 0;
    op->draining = false;
    const gsig_status status = op->class->reset(op);
    op->broken = status != GSIG_OK;
    return status;
}

kernel_signal block_signal(const gsig_block *block, const gsig_format *format)
{
    const bool planar = format->layout == GSIG_PLANAR;
    return (kernel_signal){ .data = block->data,
                            .dtype = format->dtype,
                            .channels = format->channels,
                            .frame_stride = planar ? 1 : format->channels,
                            .channel_stride = planar ? block->pitch : 1 };
}
