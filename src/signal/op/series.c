/* A block goes through all the stages a slice at a time, by way of two buffers that stay in cache. On a GPU,
 * short kernels cost more than the cache saves, so a call on an array takes larger slices, or the whole array. */
#include "signal/op/series.h"
#include "signal/op/history.h"

#include <stdlib.h>
#include <string.h>

#define MIN_SLICE 4096 /* frames, however short the stream claims to be */

/* Limits on what lies between two stages in a call on an array: in bytes, and as a share of the GPU's memory. */
#define MAX_WHOLE_BYTES ((int64_t)1 << 30)
#define WHOLE_SHARE     64
#define LARGE_SLICES    4 /* slices to that limit, for an array that exceeds it */

/* In frames. Channels that are at least MIN_ALIGNED long start a multiple of PITCH_UNIT apart. */
#define PITCH_UNIT  32
#define MIN_ALIGNED 1024

typedef struct series {
    gsig_op op;
    gsig_op **stages;
    int count;

    int64_t slice;    /* frames of input */
    void *buffers[2]; /* stage i writes to buffer i % 2 */
    int64_t buffer_size;

    /* Draining one frame from a stage can give more than the caller has room for. */
    int drained; /* stages that are fully drained */
    gsig_block excess;
    int64_t excess_given;
} series;

/* The most frames that come out of stage `end` - 1 for `frames` into stage `first`. */
static int64_t most_through(const series *s, int first, int end, int64_t frames)
{
    for (int i = first; i < end; i++)
        frames = gsig_op_max_output(s->stages[i], frames);
    return frames;
}

static int64_t max_output(const gsig_op *op, int64_t frames)
{
    const series *s = (const series *)op;
    return most_through(s, 0, s->count, frames);
}

/* The bytes of buffer that `frames` out of stage `first` need on their way through the later stages. */
static double bytes_between(const series *s, int first, int64_t frames)
{
    double most = 0;
    for (int i = first; i < s->count - 1; frames = gsig_op_max_output(s->stages[++i], frames))
        most = MAX(most, (double)frames * (double)gsig_format_frame_size(&s->stages[i]->out));
    return most;
}

static int64_t halved_to_fit(const series *s, int64_t slice, int64_t budget)
{
    while (slice > 1 && bytes_between(s, 0, most_through(s, 0, 1, slice)) > (double)budget)
        slice /= 2;
    return slice;
}

static void free_buffers(series *s)
{
    void **const all[] = { &s->buffers[0], &s->buffers[1], &s->excess.data };
    for (size_t i = 0; i < COUNT(all); i++) {
        memory_free(s->op.ctx, MEMORY_DEVICE, *all[i]);
        *all[i] = NULL;
    }
}

/* `budget` is the bytes of a buffer. */
static gsig_status allocate(series *s, int64_t budget)
{
    gsig_op *op = &s->op;
    free_buffers(s);
    s->slice = op->in.length == GSIG_UNKNOWN ? budget : MIN(budget, MAX(op->in.length, MIN_SLICE));
    const int64_t efficient = MIN(s->slice, op->efficient_block);
    s->slice = MAX(halved_to_fit(s, s->slice, budget), halved_to_fit(s, efficient, MAX_EFFICIENT_BYTES));

    double size = bytes_between(s, 0, most_through(s, 0, 1, s->slice));
    s->excess = GSIG_BLOCK();
    for (int i = 0; i < s->count - 1; i++) {
        /* A stage that holds its input back gives it all in the drain, which needs slices too. */
        size = MAX(size, MAX(bytes_between(s, i, 1), MIN(bytes_between(s, i, s->slice), (double)budget)));
        s->excess.pitch = s->excess.capacity = MAX(s->excess.capacity, most_through(s, i + 1, s->count, 1));
    }
    const double excess_size = (double)s->excess.capacity * (double)gsig_format_frame_size(&op->out);
    if (MAX(size, excess_size) > 0x1p60)
        return fail_memory();
    s->buffer_size = (int64_t)size;
    for (int i = 0; i < MIN(s->count - 1, 2); i++)
        TRY(memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)size, &s->buffers[i]));
    return memory_alloc(op->ctx, MEMORY_DEVICE, (size_t)excess_size, &s->excess.data);
}

static gsig_status start(gsig_op *op)
{
    series *s = (series *)op;
    for (int i = 0; i < s->count; i++) {
        TRY(gsig_op_start(s->stages[i], op->ctx));
        op->efficient_block = MAX(op->efficient_block, s->stages[i]->efficient_block);
    }
    s->slice = INT64_MAX;
    return s->count > 1 ? allocate(s, slice_frames(op->ctx, 1)) : GSIG_OK;
}

static gsig_status reset(gsig_op *op)
{
    series *s = (series *)op;
    s->drained = 0;
    s->excess.frames = s->excess_given = 0;
    for (int i = 0; i < s->count; i++)
        TRY(gsig_op_reset(s->stages[i]));
    return GSIG_OK;
}

static gsig_block buffer_for(const series *s, int stage)
{
    const int64_t capacity = s->buffer_size / (int64_t)gsig_format_frame_size(&s->stages[stage]->out);
    return GSIG_BLOCK(.data = s->buffers[stage % 2], .capacity = capacity, .pitch = capacity);
}

/* Takes `block` through the stages from `first` on, and appends what comes out to `out`. */
static gsig_status pass_on(series *s, int first, gsig_block block, gsig_block *out)
{
    for (int i = first; i < s->count; i++) {
        gsig_block next = i < s->count - 1 ? buffer_for(s, i) : block_from(out, &s->op.out, out->frames);
        TRY(op_feed(s->stages[i], &block, &next));
        block = next;
    }
    out->frames += block.frames;
    return GSIG_OK;
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    series *s = (series *)op;
    for (gsig_block rest = *in; rest.frames;) {
        gsig_block slice = rest;
        slice.frames = MIN(rest.frames, s->slice);
        TRY(pass_on(s, 0, slice, out));
        rest = block_from(&rest, &op->in, slice.frames);
    }
    return GSIG_OK;
}

/* Drains some frames from the first stage that is not yet empty, into `out` or else into the excess. */
static gsig_status drain_some(series *s, gsig_block *out)
{
    const int stage = s->drained;
    gsig_block block = buffer_for(s, stage);
    while (block.capacity > 1 && (most_through(s, stage + 1, s->count, block.capacity) > out->capacity ||
                                  bytes_between(s, stage, block.capacity) > (double)s->buffer_size))
        block.capacity /= 2;
    TRY(gsig_op_drain(s->stages[stage], &block));
    s->drained += !block.frames;
    s->excess.frames = s->excess_given = 0;
    return pass_on(s, stage + 1, block,
                   most_through(s, stage + 1, s->count, block.frames) > out->capacity ? &s->excess : out);
}

static gsig_status drain(gsig_op *op, gsig_block *out)
{
    series *s = (series *)op;
    while (!out->frames && s->excess_given == s->excess.frames && s->drained < s->count - 1)
        TRY(drain_some(s, out));
    if (out->frames)
        return GSIG_OK;
    if (s->excess_given == s->excess.frames)
        return gsig_op_drain(s->stages[s->count - 1], out);

    const gsig_block rest = block_from(&s->excess, &op->out, s->excess_given);
    out->frames = MIN(rest.frames, out->capacity);
    s->excess_given += out->frames;
    return block_copy(op->ctx, out, &rest, &op->out, out->frames);
}

static bool fits_whole(const series *s, int64_t budget)
{
    for (int i = 0; i < s->count - 1; i++) {
        const gsig_format *made = &s->stages[i]->out;
        if (made->length == GSIG_UNKNOWN || !made->length ||
            made->length > budget / (int64_t)gsig_format_frame_size(made))
            return false;
    }
    return true;
}

/* Allocates a block for all of a stage's output. */
static gsig_status allocate_whole(const gsig_op *stage, gsig_block *block)
{
    const int64_t frames = stage->out.length;
    *block = GSIG_BLOCK(.capacity = frames,
                        .pitch = frames < MIN_ALIGNED ? frames : div_up(frames, PITCH_UNIT) * PITCH_UNIT);
    return memory_alloc(stage->ctx, MEMORY_DEVICE, (size_t)block->pitch * gsig_format_frame_size(&stage->out),
                        &block->data);
}

/* Takes the whole of `in` through each stage in turn. */
static gsig_status run_stages(series *s, const gsig_block *in, const gsig_block *out)
{
    gsig_block block = *in;
    void *owned = NULL;
    gsig_status status = GSIG_OK;
    for (int i = 0; i < s->count - 1 && !status; i++) {
        gsig_block next;
        status = allocate_whole(s->stages[i], &next);
        status = status ? status : op_run_whole(s->stages[i], &block, &next);
        memory_free(s->op.ctx, MEMORY_DEVICE, owned);
        owned = next.data;
        next.frames = next.capacity;
        next.time = block.time + s->stages[i]->offset;
        block = next;
    }
    status = status ? status : op_run_whole(s->stages[s->count - 1], &block, out);
    memory_free(s->op.ctx, MEMORY_DEVICE, owned);
    return status;
}

/* Gives the series, and those among its stages, buffers of `budget` bytes, or their usual ones if memory is short. */
/* NOLINTNEXTLINE(misc-no-recursion): only as deep as series are nested */
static gsig_status enlarge(series *s, int64_t budget)
{
    for (int i = 0; i < s->count; i++)
        if (series_last(s->stages[i]))
            TRY(enlarge((series *)s->stages[i], budget));
    const int64_t usual = slice_frames(s->op.ctx, 1);
    return s->count > 1 && budget > usual && allocate(s, budget) ? allocate(s, usual) : GSIG_OK;
}

static gsig_status whole(gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    series *s = (series *)op;
    const gsig_device_info *device = op->ctx->device;
    const int64_t budget = device->kind == GSIG_DEVICE_GPU ? MIN(device->memory / WHOLE_SHARE, MAX_WHOLE_BYTES) : 0;
    if (fits_whole(s, budget)) {
        const gsig_status status = run_stages(s, in, out);
        if (status != GSIG_ERROR_MEMORY || s->count == 1)
            return status;
        TRY(gsig_op_reset(op));
    } else {
        TRY(enlarge(s, budget / LARGE_SLICES));
    }
    return op_stream_whole(op, in, out);
}

static int rows_needed(const gsig_op *op, int rows)
{
    const series *s = (const series *)op;
    for (int i = s->count - 1; i >= 0; i--)
        rows = gsig_op_rows_needed(s->stages[i], rows);
    return rows;
}

static void respond(const gsig_op *op, tone *t)
{
    const series *s = (const series *)op;
    for (int i = 0; i < s->count; i++)
        op_respond(s->stages[i], t);
}

static void destroy(gsig_op *op)
{
    series *s = (series *)op;
    for (int i = 0; i < s->count; i++)
        gsig_op_destroy(s->stages[i]);
    free(s->stages);
    free_buffers(s);
}

/* Derives the series' format, latency and work from those of its stages. */
static gsig_status plan(gsig_op *op, const void *params)
{
    (void)params;
    const series *s = (const series *)op;
    op->out = s->count ? s->stages[s->count - 1]->out : op->in;
    op->latency = op->offset = op->work = 0;
    for (int i = 0; i < s->count; i++) {
        op->latency += s->stages[i]->latency;
        op->offset += s->stages[i]->offset;
        op->recursive |= s->stages[i]->recursive;
        op->mixes |= s->stages[i]->mixes;
        op->has_tail |= s->stages[i]->has_tail;
        op->work += s->stages[i]->work * s->stages[i]->in.rate / op->in.rate;
    }
    return GSIG_OK;
}

static const op_class op_series = {
    .info = { .name = "chain" },
    .any_media = true,
    .defaults = &(size_t){ sizeof(size_t) },
    .size = sizeof(series),
    .plan = plan,
    .max_output = max_output,
    .start = start,
    .reset = reset,
    .process = process,
    .drain = drain,
    .whole = whole,
    .rows_needed = rows_needed,
    .respond = respond,
    .destroy = destroy,
};

gsig_status series_create(const gsig_format *input, gsig_op **op)
{
    return op_create(NULL, &op_series, NULL, input, op);
}

gsig_status series_append(gsig_op *op, gsig_op *stage)
{
    series *s = (series *)op;
    series *nested = series_last(stage) && stage->in.media == GSIG_MEDIA_IMAGES ? (series *)stage : NULL;
    const int count = nested ? nested->count : 1;
    gsig_op **stages = realloc(s->stages, (size_t)(s->count + count) * sizeof(gsig_op *));
    if (!stages) {
        gsig_op_destroy(stage);
        return fail_memory();
    }
    s->stages = stages;
    memcpy(stages + s->count, nested ? nested->stages : &stage, (size_t)count * sizeof(gsig_op *));
    s->count += count;
    if (nested) {
        nested->count = 0;
        gsig_op_destroy(stage);
    }
    return plan(op, NULL);
}

gsig_op *series_stage(const gsig_op *op, int index)
{
    const series *s = (const series *)op;
    return index < s->count ? s->stages[index] : NULL;
}

gsig_op *series_last(const gsig_op *op)
{
    const series *s = (const series *)op;
    return op->class == &op_series && s->count ? s->stages[s->count - 1] : NULL;
}

gsig_op *series_pop(gsig_op *op)
{
    series *s = (series *)op;
    s->count--;
    plan(op, NULL);
    return s->stages[s->count];
}
