/* A plugin operator on samples: converts blocks to and from what its callbacks take, and counts the frames due. */
#include "core/format.h"
#include "pipeline/plugin/plugin.h"
#include "signal/op/history.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_WORK 2e-9 /* seconds for a sample */
#define MAX_LATENCY  INT32_MAX
#define MAX_RATIO    0x1p20 /* of the output rate to the input rate */
#define MIN_SLICE    4096   /* frames, however short the stream claims to be */

/* Chooses an allowed type: that of a filter's result for this input, else the other precision, else complex. */
static gsig_status choose_dtype(unsigned allowed, gsig_dtype given, gsig_dtype *dtype)
{
    for (int is_complex = dtype_is_complex(given); is_complex < 2; is_complex++) {
        for (int other = 0; other < 2; other++) {
            *dtype = dtype_floating(dtype_is_double(given) != other, is_complex);
            if (allowed & GSIG_BIT(*dtype))
                return GSIG_OK;
        }
    }
    return FAIL(GSIG_ERROR_INVALID, "takes real samples, not complex ones");
}

/* Output frames for `frames` of input, rounded up, but not for an error in the last bits of a rate. */
static int64_t frames_due(const gsig_op *op, int64_t frames)
{
    if (op->in.rate == op->out.rate)
        return frames;
    return (int64_t)fminl(ceill((long double)frames * op->out.rate / op->in.rate * (1 - 0x1p-50L)), 0x1p62L);
}

/* The length of the whole output. With no input there is no tail. */
static int64_t output_length(const plugin_op *p, int64_t input_length)
{
    return input_length > 0 ? frames_due(&p->op, input_length) + p->self.tail : input_length;
}

static gsig_status check_plan(plugin_op *p)
{
    const gsig_format planned = p->out;
    const int64_t latency = p->self.latency, tail = p->self.tail;
    TRY(format_import(&p->out, &planned));
    if (dtype_is_integer(p->out.dtype) || p->out.rate > MAX_RATIO * p->in.rate)
        return FAIL(GSIG_ERROR_INVALID, "its output must be floating point, at up to %.0f times the rate", MAX_RATIO);
    if (p->descriptor->per_channel && p->out.channels % p->in.channels)
        return FAIL(GSIG_ERROR_INVALID, "it is per_channel, so it cannot make %d channel(s) of %d", p->out.channels,
                    p->in.channels);
    if (latency < GSIG_UNKNOWN || latency > MAX_LATENCY)
        return FAIL(GSIG_ERROR_INVALID, "its latency is %" PRId64 "; the range is 0 to %d", latency, MAX_LATENCY);
    if (tail < 0 || tail > MAX_LATENCY)
        return FAIL(GSIG_ERROR_INVALID, "its tail is %" PRId64 "; the range is 0 to %d", tail, MAX_LATENCY);
    if ((latency || tail) && !p->descriptor->drain)
        return FAIL(GSIG_ERROR_INVALID, "it has a latency or a tail, so it needs a drain");
    return GSIG_OK;
}

static gsig_status plan(gsig_op *op, const void *given)
{
    const plugin_params *params = given;
    plugin_op *p = (plugin_op *)op;
    p->in = op->in;
    p->in.layout = params->owner->descriptor.layout;
    TRY(choose_dtype(params->owner->descriptor.dtypes, op->in.dtype, &p->in.dtype));
    TRY(plugin_plan(p, params, DEFAULT_WORK * op->in.channels));
    TRY(check_plan(p));

    op->out.rate = p->out.rate;
    op->out.channels = p->out.channels;
    op->out.dtype = dtype_floating(dtype_is_double(op->in.dtype), dtype_is_complex(p->out.dtype));
    op->out.length = p->out.length = output_length(p, op->in.length);
    op->latency = p->self.latency == GSIG_UNKNOWN ? INFINITY : (double)p->self.latency / op->in.rate;
    op->recursive = true; /* assumed, since a descriptor cannot say otherwise */
    op->mixes = op->class->traits & GSIG_OP_MIXES_CHANNELS;
    op->has_tail = p->self.tail;
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    const int64_t latency = MAX(((const plugin_op *)op)->self.latency, 0);
    return frames_due(op, frames) + frames_due(op, latency) + (op->in.rate != op->out.rate);
}

static bool needs_buffer(const plugin_op *p, const gsig_format *stream, const gsig_format *own)
{
    return plugin_is_off_device(p) || stream->dtype != own->dtype ||
           (stream->layout != own->layout && own->channels > 1);
}

static gsig_status start(gsig_op *op)
{
    plugin_op *p = (plugin_op *)op;
    TRY(plugin_start(p));
    const size_t in_size = gsig_format_frame_size(&p->in), out_size = gsig_format_frame_size(&p->out);
    p->slice = slice_frames(op->ctx, MAX(in_size, out_size * (size_t)frames_due(op, 1)));
    if (op->in.length != GSIG_UNKNOWN)
        p->slice = MIN(p->slice, MAX(op->in.length, MIN_SLICE));
    p->room = max_output(op, p->slice);
    if ((double)p->room * (double)out_size > 0x1p60)
        return fail_memory();
    if (needs_buffer(p, &op->in, &p->in))
        TRY(plugin_alloc_buffer(p, 0, (size_t)p->slice * in_size));
    return needs_buffer(p, &op->out, &p->out) ? plugin_alloc_buffer(p, 1, (size_t)p->room * out_size) : GSIG_OK;
}

/* Calls process, or drain if `in` is NULL, for up to `due` frames, and appends those that it makes to `out`. */
static gsig_status make_frames(plugin_op *p, const gsig_block *in, int64_t due, gsig_block *out)
{
    const gsig_op *op = &p->op;
    const gsig_op_descriptor *d = p->descriptor;
    const gsig_block rest = block_from(out, &op->out, out->frames);
    gsig_block made = p->buffers[1] ? GSIG_BLOCK(.data = p->buffers[1], .pitch = due) : rest;
    made.frames = made.capacity = due;
    made.time = op->origin + (double)(op->frames_out + out->frames) / op->out.rate;

    void *previous;
    gsig_process_fn *process = p->self.on_gpu ? d->process_gpu : d->process_cpu;
    TRY(plugin_enter(p, &previous));
    TRY(plugin_leave(p, previous, in ? process(&p->self, in, &made) : d->drain(&p->self, &made)));
    if (made.frames < 0 || made.frames > due || (!in && !made.frames))
        return FAIL(GSIG_ERROR_INVALID, "%s: it gave %" PRId64 " frames where %" PRId64 " were due", d->name,
                    made.frames, due);
    out->frames += made.frames;
    if (!p->buffers[1])
        return GSIG_OK;
    return signal_copy(op->ctx, block_signal(&rest, &op->out), block_signal(&made, &p->out), made.frames);
}

static gsig_status process_slice(plugin_op *p, gsig_block in, gsig_block *out)
{
    const gsig_op *op = &p->op;
    if (p->buffers[0]) {
        const gsig_block converted = GSIG_BLOCK(.data = p->buffers[0], .frames = in.frames, .pitch = in.frames);
        TRY(signal_copy(op->ctx, block_signal(&converted, &p->in), block_signal(&in, &op->in), in.frames));
        in = converted;
    }
    in.time = op->origin + (double)p->self.position / op->in.rate;

    const bool waits = p->self.latency == GSIG_UNKNOWN;
    const int64_t total = frames_due(op, p->self.position + in.frames) - op->frames_out;
    TRY(make_frames(p, &in, waits ? 0 : total - out->frames, out));
    p->self.position += in.frames;
    if (!waits && total - out->frames > frames_due(op, p->self.latency))
        return FAIL(GSIG_ERROR_INVALID, "%s: it holds back %" PRId64 " frames, which is more than its latency",
                    p->descriptor->name, total - out->frames);
    return GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    plugin_op *p = (plugin_op *)op;
    for (gsig_block rest = *in; rest.frames;) {
        gsig_block slice = rest;
        slice.frames = p->buffers[0] || p->buffers[1] ? MIN(rest.frames, p->slice) : rest.frames;
        TRY(process_slice(p, slice, out));
        rest = block_from(&rest, &op->in, slice.frames);
    }
    return GSIG_OK;
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    plugin_op *p = (plugin_op *)op;
    const int64_t due = MIN(output_length(p, op->frames_in) - op->frames_out, MIN(out->capacity, p->room));
    return due ? make_frames(p, NULL, due, out) : GSIG_OK;
}

const op_class plugin_samples_class = {
    .size = sizeof(plugin_op),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = plugin_reset,
    .process = process,
    .drain = drain,
    .destroy = plugin_destroy,
};
