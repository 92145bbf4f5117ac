/* The front end of every operator. */
#include "signal/op/op.h"
#include "core/format.h"
#include "signal/image/image_op.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const media_names[] = {
    [GSIG_MEDIA_SAMPLES] = "samples", [GSIG_MEDIA_SPECTRA] = "spectra", [GSIG_MEDIA_IMAGES] = "images"
};

static gsig_status plan(const op_class *class, void *params, const gsig_format *input, gsig_op **out)
{
    gsig_format in;
    TRY(format_import(&in, input));
    if (class == &op_copy && in.media == GSIG_MEDIA_IMAGES)
        class = &op_image_copy;
    if (in.media != class->info.input && !class->any_media)
        return FAIL(GSIG_ERROR_INVALID, "takes %s, not %s", media_names[class->info.input], media_names[in.media]);
    for (int i = 0; i < class->n_options; i++)
        TRY(option_check(&class->options[i], params));
    if (class->build)
        return class->build(params, &in, out);

    gsig_op *op = *out = calloc(1, class->size);
    if (!op)
        return fail_memory();
    *op = (gsig_op){ .class = class, .in = in, .out = in };
    op->out.media = class->any_media ? in.media : class->info.output;
    TRY(class->plan(op, params));
    return class->by_field && in.scan ? image_split_fields(out, params) : GSIG_OK;
}

/* Puts the class's name before the error message, unless the message already starts with that name. */
static gsig_status prefix_error(const op_class *class, gsig_status status)
{
    const char *name = class->info.name, *message = gsig_last_error();
    const size_t length = strlen(name);
    return !strncmp(message, name, length) && message[length] == ':' ? status : FAIL(status, "%s: %s", name, message);
}

gsig_status op_plan(const op_class *class, void *params, const gsig_format *input, gsig_op **out)
{
    *out = NULL;
    const gsig_status status = plan(class, params, input, out);
    if (!status)
        return GSIG_OK;
    gsig_op_destroy(*out);
    *out = NULL;
    return prefix_error(class, status);
}

gsig_status op_create(gsig_context *ctx, const op_class *class, const void *given, const gsig_format *input,
                      gsig_op **out)
{
    const size_t size = *(const size_t *)class->defaults;
    void *params = malloc(size);
    *out = NULL;
    if (!params)
        return fail_memory();
    memcpy(params, class->defaults, size);
    gsig_status status = params_import(params, given, class->info.name);
    status = status ? status : op_plan(class, params, input, out);
    free(params);
    if (!status && ctx && (status = gsig_op_start(*out, ctx))) {
        gsig_op_destroy(*out);
        *out = NULL;
    }
    return status;
}

gsig_status gsig_op_start(gsig_op *op, gsig_context *ctx)
{
    if (!ctx || (op->ctx && op->ctx != ctx))
        return FAIL(GSIG_ERROR_INVALID, "%s: the context is NULL, or differs from the operator's context",
                    op->class->info.name);
    if (op->ctx)
        return op->started ? GSIG_OK
                           : FAIL(GSIG_ERROR_INVALID, "%s: the operator failed to start before", op->class->info.name);
    op->ctx = ctx;
    if (op->class->start)
        TRY(op->class->start(op));
    op->started = true;
    return gsig_op_reset(op);
}

void gsig_op_destroy(gsig_op *op)
{
    if (!op)
        return;
    if (op->class->destroy)
        op->class->destroy(op);
    op_free_transfer(op);
    free(op->description);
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
    return frames <= 0 ? 0 : op->class->max_output ? op->class->max_output(op, frames) : frames;
}

double gsig_op_latency(const gsig_op *op)
{
    return op->latency;
}

double gsig_op_work(const gsig_op *op, int64_t frames)
{
    return isinf(op->work) ? op->work : frames < 0 ? GSIG_UNKNOWN : op->work * (double)frames;
}

gsig_status op_check_started(const gsig_op *op)
{
    if (!op->started)
        return FAIL(GSIG_ERROR_INVALID, "%s: the operator has not been started on a context", op->class->info.name);
    return GSIG_OK;
}

gsig_status op_check_room(const gsig_op *op, int64_t frames, const gsig_block *out)
{
    const int64_t most = gsig_op_max_output(op, frames);
    if (out->capacity < most)
        return FAIL(GSIG_ERROR_INVALID, "%s: %" PRId64 " frames can give %" PRId64 ", and the output holds %" PRId64,
                    op->class->info.name, frames, most, out->capacity);
    return GSIG_OK;
}

static gsig_status begin_output(const gsig_op *op, gsig_block *out)
{
    TRY(block_check_empty(out, &op->out));
    out->frames = 0;
    TRY(op_check_started(op));
    return op->broken
               ? FAIL(GSIG_ERROR_INVALID, "%s: the operator failed before, and needs a reset", op->class->info.name)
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
        return FAIL(GSIG_ERROR_INVALID, "%s: the operator was drained, and needs a reset", name);
    TRY(op_check_room(op, in->frames, out));
    if (!op->frames_in && !(fabs(in->time * op->in.rate) < 0x1p62))
        return FAIL(GSIG_ERROR_INVALID, "%s: a block's time cannot be %g", name, in->time);
    TRY(block_check_apart(op, in, out));
    return op_feed(op, in, out);
}

gsig_status op_feed(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    out->frames = 0;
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
    TRY(op_check_started(op));
    op->origin = 0;
    op->frames_in = op->frames_out = 0;
    op->draining = false;
    const gsig_status status = op->class->reset ? op->class->reset(op) : GSIG_OK;
    op->broken = status != GSIG_OK;
    return status;
}

void op_respond(const gsig_op *op, tone *t)
{
    if (op->class->respond)
        op->class->respond(op, t);
    else
        t->barred = op->class->info.name;
}

gsig_status gsig_op_response(const gsig_op *op, const double *hz, int64_t n, double *gain, double *delay)
{
    if (n < 0 || (n && !hz))
        return FAIL(GSIG_ERROR_INVALID, "the frequencies are NULL, or their count is negative");
    for (int64_t i = 0; i < n; i++) {
        tone t = { .hz = hz[i], .gain = 1 };
        if (!isfinite(t.hz))
            return FAIL(GSIG_ERROR_INVALID, "frequency %" PRId64 " is not finite", i);
        op_respond(op, &t);
        TRY(t.status);
        if (t.barred)
            return FAIL(GSIG_ERROR_INVALID, "%s is not a linear filter, so it has no frequency response", t.barred);
        if (gain)
            memcpy(gain + 2 * i, &t.gain, sizeof(t.gain));
        if (delay)
            delay[i] = t.delay;
    }
    return GSIG_OK;
}

gsig_status op_check_frequency(double hz, double rate)
{
    if (hz >= rate / 2)
        return FAIL(GSIG_ERROR_INVALID, "%.15g Hz is not below the Nyquist frequency, %.15g Hz at a rate of %.15g Hz",
                    hz, rate / 2, rate);
    return hz > 0 ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "the frequency must be above 0 Hz");
}
