/* Tracks a stream's output positions in exact integers, and pads both ends of the stream. */
#include "signal/resample/resampler.h"
#include "signal/fir/taps.h"
#include "signal/op/history.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_JOB ((int64_t)1 << 30) /* the most outputs in one job */

__extension__ typedef __int128 int128;

typedef struct resampler {
    gsig_op op;
    resampler_setup setup;
    double *_Atomic taps; /* a filter with a window has none here until its response is wanted */
    char *window;
    int64_t lead; /* frames of padding that the first output reads; 0 if they are zeros */
    polyphase_job job;
    const device_table *table;
    history history;
    kernel_signal padding; /* the padding past the end */
    int64_t padding_frames;
    kernel_stream tail; /* while draining */
} resampler;

static int64_t saturated(int128 n)
{
    return n < 0 ? 0 : n > INT64_MAX ? INT64_MAX : (int64_t)n;
}

/* The outputs that lie before `position`, in 1 / up frames from the first output. */
static int64_t outputs_before(const resampler *r, int128 position)
{
    return saturated((position + r->setup.filter.down - 1) / r->setup.filter.down);
}

static int64_t outputs_in_all(const resampler *r, int64_t frames)
{
    const phase_filter *f = &r->setup.filter;
    return outputs_before(r, (int128)frames * f->up + (r->setup.full && frames ? f->n_taps - f->up : 0));
}

/* The outputs of a whole stream whose first stage takes `frames`. */
static int64_t outputs_at_end(const resampler *r, int64_t frames)
{
    const resampler_setup *s = &r->setup;
    const int64_t outputs =
        s->first_stage
            ? outputs_before(r, ((int128)frames * s->earlier_up * s->filter.up + s->earlier_down - 1) / s->earlier_down)
            : outputs_in_all(r, frames);
    return saturated((int128)outputs + (frames ? s->run_on : 0));
}

static const gsig_op *first_stage(const resampler *r)
{
    return r->setup.first_stage ? r->setup.first_stage : &r->op;
}

/* SciPy puts zeros before the taps to make the delay a whole number of outputs, and a NaN spreads through those too. */
static gsig_status centre_taps(resampler *r)
{
    phase_filter *f = &r->setup.filter;
    const int64_t half = (f->n_taps - 1) / 2, zeros = f->down - half % f->down;
    f->offset = half + zeros;
    f->n_taps += zeros;
    TRY(phase_filter_check(f));
    if (f->window) {
        f->zeros = zeros;
        return GSIG_OK;
    }
    double *taps = calloc((size_t)f->n_taps, sizeof(double));
    if (!taps)
        return fail_memory();
    memcpy(taps + zeros, r->taps, (size_t)(f->n_taps - zeros) * sizeof(double));
    free(r->taps);
    r->taps = taps;
    f->taps = taps;
    return GSIG_OK;
}

/* Copies the filter's taps, or else the name of its window. */
static gsig_status keep_filter(resampler *r)
{
    phase_filter *f = &r->setup.filter;
    if (f->window) {
        f->window = r->window = strdup(f->window);
        return f->window ? GSIG_OK : fail_memory();
    }
    double *taps = NULL;
    const gsig_status status = taps_copy(f->taps, f->n_taps, "taps", &taps);
    r->taps = taps;
    f->taps = taps;
    return status;
}

static gsig_status plan(gsig_op *op, const void *params)
{
    resampler *r = (resampler *)op;
    r->setup = *(const resampler_setup *)params;
    phase_filter *f = &r->setup.filter;
    TRY(keep_filter(r));
    TRY(phase_filter_check(f));
    if (r->setup.centred)
        TRY(centre_taps(r));
    r->padding_frames = r->setup.pad == GSIG_PAD_ZERO ? 0 : phase_filter_reach(f) + 1;
    r->lead = r->setup.pad == GSIG_PAD_ZERO ? 0 : MAX(phase_filter_reach(f) - 1 - f->offset / f->up, 0);

    const double ratio = (double)f->up / (double)f->down;
    op->out.dtype = dtype_of_results(op->in.dtype);
    op->out.rate = op->in.rate * (double)f->up / (double)f->down;
    op->out.length = op->in.length == GSIG_UNKNOWN ? GSIG_UNKNOWN : outputs_at_end(r, first_stage(r)->in.length);
    op->latency = fmax((double)f->offset / (double)f->up, (double)r->lead) / op->in.rate;
    op->work = (double)gsig_format_frame_size(&op->out) / sizeof(float) *
               (0.3e-9 + ratio * (1e-9 + (f->cells ? 0.12e-9 : 0.021e-9) * (double)phase_filter_reach(f)));
    return GSIG_OK;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    const resampler *r = (const resampler *)op;
    const phase_filter *f = &r->setup.filter;
    return outputs_before(r, (int128)frames * f->up + MAX(r->lead * f->up - f->offset, 0));
}

static gsig_status start(gsig_op *op)
{
    resampler *r = (resampler *)op;
    const phase_filter *f = &r->setup.filter;
    TRY(phase_tables_acquire(op->ctx, f, &op->in, &r->job, &r->table));
    if (!CONTEXT_KERNELS(op->ctx, polyphase)->band_plan) {
        const int64_t values = op->ctx->queue->processors * polyphase_scratch(r->job.taps);
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)values * gsig_dtype_size(r->job.out.dtype), &r->job.scratch));
    }
    op->efficient_block = MIN(MAX(phase_filter_reach(f), HISTORY_BLOCK), 4 * HISTORY_BLOCK);
    TRY(signal_alloc(op->ctx, op->in.dtype, op->in.channels, r->padding_frames, &r->padding));
    const int64_t size =
        MAX(phase_filter_reach(f) + 2, 2 * r->lead); /* what the end mirrors; the start, with its padding */
    return history_start(&r->history, op->ctx, op->in.dtype, op->in.channels, size);
}

static gsig_status reset(gsig_op *op)
{
    ((resampler *)op)->history.held = 0;
    return GSIG_OK;
}

/* Makes the next `count` outputs from `in`, whose frame 0 follows the input of earlier calls. */
static gsig_status emit(resampler *r, const kernel_stream *in, int64_t count, gsig_block *out)
{
    const gsig_op *op = &r->op;
    polyphase_job *job = &r->job;
    for (job->in = *in; out->frames < count; out->frames += job->count) {
        const int64_t first = op->frames_out + out->frames, period = MAX(job->band.outputs, 1);
        const int128 position = r->setup.filter.offset + (int128)first * job->down;
        job->out = signal_from(block_signal(out, &op->out), out->frames);
        job->count = MIN(count - out->frames, MAX_JOB);
        job->base = (int64_t)(position / job->up - op->frames_in);
        job->phase = (int64_t)(position % job->up);
        job->band_skip = (int)(first % period);
        job->band_base = (int64_t)((position - (int128)job->band_skip * job->down) / job->up - op->frames_in);
        TRY(context_check(op->ctx, CONTEXT_KERNELS(op->ctx, polyphase)->run(job, op->ctx->queue)));
    }
    return GSIG_OK;
}

static gsig_status pad(const resampler *r, const kernel_stream *signal, int64_t first, int64_t count, kernel_signal to)
{
    return signal_convert(
        r->op.ctx,
        &(convert_job){ .in = *signal, .out = to, .first = first, .count = count, .gain = 1, .pad = r->setup.pad });
}

/* Puts the padding before the stream's start into the history, which holds all of the stream so far. */
static gsig_status pad_head(resampler *r, const kernel_stream *signal)
{
    r->history.held += r->lead;
    return pad(r, signal, -r->history.held, r->lead, signal_from(r->history.kept, -r->history.held));
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    resampler *r = (resampler *)op;
    const kernel_signal block = block_signal(in, &op->in);
    const int64_t total = op->frames_in + in->frames;
    if (total > r->lead) {
        kernel_stream stream = history_stream(&r->history, &block, in->frames);
        if (op->frames_in <= r->lead)
            TRY(pad_head(r, &stream));
        stream.begin = -r->history.held;
        const int64_t reached = outputs_before(r, (int128)total * r->job.up - r->setup.filter.offset);
        TRY(emit(r, &stream, MIN(reached, outputs_in_all(r, total)) - op->frames_out, out));
    }
    return history_push(&r->history, &block, in->frames);
}

static gsig_status pad_tail(resampler *r)
{
    const kernel_stream signal = history_stream(&r->history, NULL, 0);
    TRY(pad(r, &signal, 0, r->padding_frames, r->padding));
    if (r->op.frames_in <= r->lead)
        TRY(pad_head(r, &signal));
    r->tail = history_stream(&r->history, &r->padding, r->padding_frames);
    return GSIG_OK;
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    resampler *r = (resampler *)op;
    if (op->frames_in && !op->draining)
        TRY(pad_tail(r));
    return emit(r, &r->tail, MIN(outputs_at_end(r, first_stage(r)->frames_in) - op->frames_out, out->capacity), out);
}

/* On a GPU, the kernels for all but short filters can pad the input as they read it. */
static gsig_status whole(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    resampler *r = (resampler *)op;
    const bool pads = r->job.cells ? !r->job.scratch : r->job.band.weights && r->job.taps > POLYPHASE_SHORT_TAPS;
    if (r->setup.pad != GSIG_PAD_ZERO && !pads)
        return op_stream_whole(op, in, out);
    const kernel_stream signal = signal_alone(block_signal(in, &op->in), in->frames);
    gsig_block made = *out;
    made.frames = 0;
    r->job.pad = r->setup.pad;
    const gsig_status status = emit(r, &signal, out->capacity, &made);
    r->job.pad = GSIG_PAD_ZERO;
    return status;
}

/* Several threads may ask one operator for its response at once. */
static gsig_status design_once(resampler *r)
{
    double *taps, *none = NULL;
    if (r->taps)
        return GSIG_OK;
    TRY(phase_filter_design(&r->setup.filter, &taps));
    if (!atomic_compare_exchange_strong(&r->taps, &none, taps))
        free(taps);
    return GSIG_OK;
}

static void respond(const gsig_op *op, tone *t)
{
    resampler *r = (resampler *)op;
    const phase_filter *f = &r->setup.filter;
    t->status = t->status ? t->status : design_once(r);
    if (t->status)
        return;
    const double density = (double)phase_filter_density(f);
    t->hz = remainder(t->hz, op->in.rate);
    t->gain *= f->unit_rows ? 1 : f->gain / density;
    taps_respond(&(taps_view){ r->taps, f->n_taps, 1, false, op->in.rate * density,
                               (double)f->offset / (double)f->up * density },
                 t);
}

static void destroy(gsig_op *op)
{
    resampler *r = (resampler *)op;
    table_release(op->ctx, r->table);
    memory_free(op->ctx, MEMORY_DEVICE, r->job.scratch);
    history_destroy(&r->history);
    memory_free(op->ctx, MEMORY_DEVICE, r->padding.data);
    free(r->taps);
    free(r->window);
}

static const op_class op_resampler = {
    .info = { .name = "resample" },
    .defaults = &(resampler_setup){ .struct_size = sizeof(resampler_setup) },
    .size = sizeof(resampler),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .whole = whole,
    .respond = respond,
    .destroy = destroy,
};

gsig_status resampler_create(gsig_context *ctx, resampler_setup setup, const gsig_format *input, gsig_op **op)
{
    setup.struct_size = sizeof(setup);
    return op_create(ctx, &op_resampler, &setup, input, op);
}
