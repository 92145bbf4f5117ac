/* Pushes a caller's blocks through a stream. A block with no gap in or near it goes straight to the operator. The gap
 * code works on interleaved host memory, so any other block is copied there and back. */
#include "pipeline/stream/stream.h"

#include "core/format.h"
#include "pipeline/stream/gaps/gaps.h"
#include "signal/op/op.h"

#include <gpusig/array_exchange.h>
#include <gpusig/array_reduce.h>

#define MAX_RELEASE_BYTES (4 << 20) /* of frames held for a gap, passed to the operator at a time */

/* One call's view of a stream. */
typedef struct call {
    gsig_stream *stream;
    gsig_op *op;
    bool on_gpu; /* the caller's blocks are in GPU memory */
} call;

static gsig_status scratch_block(stream_scratch *memory, const gsig_format *format, int64_t frames, gsig_block *block)
{
    const size_t size = (size_t)frames * gsig_format_frame_size(format);
    if (size > memory->size) {
        free(memory->data);
        memory->data = malloc(size);
        memory->size = memory->data ? size : 0;
    }
    *block = GSIG_BLOCK(.data = memory->data, .capacity = frames, .pitch = frames);
    return memory->size >= size ? GSIG_OK : fail_memory();
}

static gsig_status wrap(const call *c, void *data, gsig_dtype dtype, const int64_t shape[2], const int64_t strides[2],
                        gsig_array **array)
{
    return gsig_array_wrap(c->op->ctx,
                           &GSIG_WRAP_PARAMS(.data = data, .dtype = dtype, .ndim = 2, .shape = shape,
                                             .strides = strides, .stream = GSIG_NO_STREAM),
                           array);
}

typedef enum direction { GATHER, SCATTER } direction;

/* The caller's scope frees the arrays. */
static gsig_status copy_over_bus(const call *c, direction way, const gsig_block *block, const gsig_format *format,
                                 char *interleaved)
{
    const kernel_signal signal = block_signal(block, format);
    const int64_t shape[] = { block->frames, format->channels };
    gsig_array *own, *uploaded;
    TRY(wrap(c, block->data, format->dtype, shape, (int64_t[]){ signal.frame_stride, signal.channel_stride }, &own));
    if (way == GATHER)
        return gsig_array_to_host(own, interleaved);
    TRY(gsig_array_from_host(c->op->ctx, format->dtype, 2, shape, interleaved, &uploaded));
    return gsig_array_copy(own, uploaded);
}

/* Copies a block's frames to interleaved host memory, or from it. That memory is free for use on return. */
static gsig_status copy_frames(const call *c, direction way, const gsig_block *block, const gsig_format *format,
                               char *interleaved)
{
    if (c->on_gpu) {
        const gsig_scope scope = gsig_scope_begin(c->op->ctx);
        const gsig_status status = copy_over_bus(c, way, block, format, interleaved);
        gsig_scope_end(scope, NULL, 0);
        return status;
    }
    const int64_t sample = (int64_t)gsig_dtype_size(format->dtype);
    const int64_t rows = format_is_planar(format) ? block->frames : 1,
                  columns = format_is_planar(format) ? format->channels : 1;
    const size_t size = format_is_planar(format) ? (size_t)sample : (size_t)(block->frames * format->channels * sample);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++, interleaved += size) {
            char *own = (char *)block->data + (row + column * block->pitch) * sample;
            memcpy(way == GATHER ? interleaved : own, way == GATHER ? own : interleaved, size);
        }
    }
    return GSIG_OK;
}

/* A sum is finite only if all of its terms are. A sum that overflows only sends the block down the slow path. */
static gsig_status has_finite_sum(const call *c, const gsig_block *block, const int64_t shape[2], bool *finite)
{
    gsig_array *x;
    TRY(wrap(c, block->data, c->op->in.dtype, shape, shape[0] > 1 ? (int64_t[]){ block->pitch, 1 } : NULL, &x));
    TRY(gsig_sum(x, GSIG_ALL_AXES, &x));
    double sum[2] = { 0 };
    TRY(gsig_array_to_host(x, sum));
    *finite = samples_are_finite(gsig_array_dtype(x), sum, 1);
    return GSIG_OK;
}

static gsig_status check_finite(const call *c, const gsig_block *block, bool *finite)
{
    const gsig_format *format = &c->op->in;
    const int64_t rows = format_is_planar(format) ? format->channels : 1,
                  count = block->frames * format->channels / rows;
    if (c->on_gpu) {
        const gsig_scope scope = gsig_scope_begin(c->op->ctx);
        const gsig_status status = has_finite_sum(c, block, (int64_t[]){ rows, count }, finite);
        gsig_scope_end(scope, NULL, 0);
        return status;
    }
    const size_t pitch = (size_t)block->pitch * gsig_dtype_size(format->dtype);
    *finite = true;
    for (int64_t row = 0; *finite && row < rows; row++)
        *finite = samples_are_finite(format->dtype, (const char *)block->data + (size_t)row * pitch, count);
    return GSIG_OK;
}

static gsig_status restore(const call *c, gsig_block *out)
{
    gsig_stream *s = c->stream;
    if (!s->gaps || gaps_skip_output(s->gaps, out->frames))
        return GSIG_OK;
    gsig_block copy;
    TRY(scratch_block(&s->interleaved, &c->op->out, out->frames, &copy));
    copy.frames = out->frames;
    TRY(copy_frames(c, GATHER, out, &c->op->out, copy.data));
    TRY(stream_restore(s, &copy));
    return copy_frames(c, SCATTER, out, &c->op->out, copy.data);
}

/* A NULL `in` drains the operator. */
static gsig_status process(const call *c, const gsig_block *in, gsig_block *out)
{
    if (in)
        TRY((c->on_gpu ? gsig_op_process : gsig_op_process_host)(c->op, in, out));
    else
        TRY((c->on_gpu ? gsig_op_drain : gsig_op_drain_host)(c->op, out));
    return restore(c, out);
}

/* Fills the gaps of an interleaved host block, and gives the operator the frames that are then ready. */
static gsig_status fill_and_process(const call *c, gsig_block *block, gsig_block *out)
{
    const gsig_format *format = &c->op->in;
    TRY(gsig_gaps_fill(c->stream->gaps, block));
    if (!block->frames)
        return GSIG_OK;
    if (!c->on_gpu && !format_is_planar(format))
        return process(c, block, out);

    gsig_block copy = GSIG_BLOCK(.frames = block->frames, .pitch = block->frames, .time = block->time);
    const size_t size = (size_t)block->frames * gsig_format_frame_size(format);
    if (c->on_gpu)
        TRY(memory_alloc(c->op->ctx, MEMORY_DEVICE, size, &copy.data));
    else if (!(copy.data = malloc(size)))
        return fail_memory();
    gsig_status status = copy_frames(c, SCATTER, &copy, format, block->data);
    status = status ? status : process(c, &copy, out);
    if (c->on_gpu)
        memory_free(c->op->ctx, MEMORY_DEVICE, copy.data);
    else
        free(copy.data);
    return status;
}

static gsig_status take(const call *c, const gsig_block *in, gsig_block *out)
{
    gsig_stream *s = c->stream;
    const gsig_format *format = &c->op->in;
    if (!s->gaps || (c->on_gpu && gsig_stream_gaps(s)->nan == GSIG_NAN_PASS))
        return process(c, in, out);
    bool finite = false;
    if (gaps_hold_nothing(s->gaps))
        TRY(check_finite(c, in, &finite));

    /* A gap at the start of the next block is interpolated from this block's last frame. */
    const gsig_block needed = finite ? block_from(in, format, in->frames - 1) : *in;
    gsig_block copy;
    TRY(scratch_block(&s->interleaved, format, needed.frames, &copy));
    TRY(copy_frames(c, GATHER, &needed, format, copy.data));
    if (finite) {
        gaps_skip_input(s->gaps, in, copy.data);
        return process(c, in, out);
    }
    copy.frames = in->frames;
    copy.time = in->time;
    return fill_and_process(c, &copy, out);
}

/* Gives the operator frames that were waiting for a gap to end, until it makes some output. */
static gsig_status release(const call *c, gsig_block *out)
{
    gsig_stream *s = c->stream;
    while (!out->frames && s->gaps && gaps_ready(s->gaps)) {
        int64_t frames =
            MIN(gaps_ready(s->gaps), div_up(MAX_RELEASE_BYTES, (int64_t)gsig_format_frame_size(&c->op->in)));
        while (frames > 1 && gsig_op_max_output(c->op, frames) > out->capacity)
            frames /= 2;
        if (gsig_op_max_output(c->op, frames) > out->capacity) /* the frames can wait for a call with more room */
            return s->drained ? op_check_room(c->op, frames, out) : GSIG_OK;
        gsig_block block;
        TRY(scratch_block(&s->interleaved, &c->op->in, frames, &block));
        TRY(fill_and_process(c, &block, out));
    }
    return GSIG_OK;
}

/* One call on the signals alone. With no `in` it releases held frames, and after the end it drains the operator. */
static gsig_status run_signals(const call *c, const gsig_block *in, gsig_block *out)
{
    gsig_stream *s = c->stream;
    if (in)
        return take(c, in, out);
    if (s->drained && s->gaps)
        TRY(gsig_gaps_end(s->gaps));
    TRY(release(c, out));
    return s->drained && !out->frames ? process(c, NULL, out) : GSIG_OK;
}

/* run_signals() for blocks that also have channels to carry. */
static gsig_status run_carrying(const call *c, const gsig_block *in, gsig_block *out)
{
    gsig_stream *s = c->stream;
    gsig_block signals, filtered;
    if (in) {
        TRY(scratch_block(&s->signals, &c->op->in, in->frames, &signals));
        TRY(carrier_split(s->carrier, in, signals.data));
        signals.frames = in->frames;
        signals.time = in->time;
    }
    for (bool more = in || !carrier_ready(s->carrier); more;) {
        TRY(scratch_block(&s->filtered, &c->op->out, out->capacity, &filtered));
        TRY(run_signals(c, in ? &signals : NULL, &filtered));
        TRY(s->drained && !filtered.frames ? carrier_end(s->carrier) : carrier_add(s->carrier, &filtered));
        more = !in && filtered.frames && !carrier_ready(s->carrier);
    }
    TRY(carrier_merge(s->carrier, out));
    out->time += c->op->origin + c->op->offset;
    return GSIG_OK;
}

static gsig_status locate(const gsig_context *ctx, const void *memory, bool *on_gpu)
{
    memory_place place = PLACE_PAGEABLE;
    if (memory && ctx->device->kind == GSIG_DEVICE_GPU)
        TRY(ctx->backend->locate(ctx->device->index, memory, &place));
    *on_gpu = place == PLACE_DEVICE;
    return GSIG_OK;
}

/* Checks a call's blocks, and finds where they are. `in` is NULL, or has frames. */
static gsig_status begin_call(gsig_stream *s, const gsig_block *in, gsig_block *out, call *c)
{
    *c = (call){ .stream = s, .op = s->op };
    TRY(block_check_empty(out, gsig_stream_output_format(s)));
    out->frames = 0;
    if (s->failed)
        return FAIL(GSIG_ERROR_INVALID, "%s: the stream failed before, and needs a reset", s->name);
    TRY(locate(s->op->ctx, in ? in->data : out->data, &c->on_gpu));
    bool out_on_gpu = c->on_gpu;
    if (in && out->capacity)
        TRY(locate(s->op->ctx, out->data, &out_on_gpu));
    if (out_on_gpu != c->on_gpu)
        return FAIL(GSIG_ERROR_INVALID, "%s: one block is on the GPU, and the other on the host", s->name);
    if (c->on_gpu && s->roles)
        return FAIL(GSIG_ERROR_INVALID, "%s: blocks with `roles` must be in host memory", s->name);

    /* This thread reads the block itself, and on the CPU queued work may still be writing it. */
    if (in && s->op->ctx->device->kind == GSIG_DEVICE_CPU)
        TRY(gsig_context_sync(s->op->ctx));
    return in ? op_check_room(s->op, in->frames, out) : GSIG_OK;
}

static gsig_status run(const call *c, const gsig_block *in, gsig_block *out)
{
    const gsig_status status = (c->stream->roles ? run_carrying : run_signals)(c, in, out);
    c->stream->failed = status;
    return status;
}

gsig_status gsig_stream_push(gsig_stream *s, const gsig_block *in, gsig_block *out)
{
    if (in)
        TRY(block_check_full(in, s->roles ? &s->routing.all.format : &s->op->in));
    if (s->drained)
        return FAIL(GSIG_ERROR_INVALID, "%s: the stream was drained, and needs a reset", s->name);
    in = in && in->frames ? in : NULL;
    call c;
    TRY(begin_call(s, in, out, &c));
    return run(&c, in, out);
}

gsig_status gsig_stream_drain(gsig_stream *s, gsig_block *out)
{
    call c;
    TRY(begin_call(s, NULL, out, &c));
    if (!out->capacity)
        return FAIL(GSIG_ERROR_INVALID, "%s: draining needs room for at least one frame", s->name);
    s->drained = true;
    return run(&c, NULL, out);
}

bool gsig_stream_has_output(gsig_stream *s)
{
    return !s->failed && ((s->gaps && gaps_ready(s->gaps)) || (s->roles && carrier_ready(s->carrier)));
}

int64_t gsig_stream_max_output(const gsig_stream *s, int64_t frames)
{
    return gsig_op_max_output(s->op, frames);
}
