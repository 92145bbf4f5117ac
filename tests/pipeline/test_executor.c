/* The executor: every frame arrives, in order, and any failure stops it. These also run under ThreadSanitizer. */
#include "signal/op/op.h"
#include "support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 5000, CHANNELS = 2, FRAME_SIZE = CHANNELS * sizeof(int16_t), TAIL = 3 };

/* An operator that changes the rate and holds something back: each frame twice, then TAIL frames of silence. */

static gsig_status double_plan(gsig_op *op, const void *params)
{
    (void)params;
    op->out.rate *= 2;
    return GSIG_OK;
}

static int64_t double_max_output(const gsig_op *op, int64_t frames)
{
    (void)op;
    return 2 * frames;
}

static gsig_status double_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const strided to = { out->data, GSIG_INT16, 3, { in->frames, 2, CHANNELS }, { 2L * CHANNELS, CHANNELS, 1 } };
    const strided from = { in->data, GSIG_INT16, 3, { in->frames, 2, CHANNELS }, { CHANNELS, 0, 1 } };
    out->frames = 2 * in->frames;
    return strided_copy(op->ctx, &to, &from);
}

static gsig_status double_drain(gsig_op *op, gsig_block *out)
{
    out->frames = op->frames_out < 2 * op->frames_in + TAIL;
    return op->ctx->backend->zero(op->ctx->queue, out->data, FRAME_SIZE);
}

static gsig_status nothing(gsig_op *op)
{
    (void)op;
    return GSIG_OK;
}

static void free_nothing(gsig_op *op)
{
    (void)op;
}

static const op_class op_double = {
    .info = { .name = "double" },
    .defaults = &(size_t){ sizeof(size_t) },
    .size = sizeof(gsig_op),
    .plan = double_plan,
    .max_output = double_max_output,
    .start = nothing,
    .reset = nothing,
    .process = double_process,
    .drain = double_drain,
    .destroy = free_nothing,
};

typedef struct rig {
    int16_t input[FRAMES][CHANNELS], output[2 * FRAMES + TAIL][CHANNELS];
    int64_t written, fail_at, progress;
    bool times_follow;
    int pipe[2];
    gsig_source *source;
    gsig_op *op;
    gsig_sink *sink;
    gsig_pipeline *pipeline;
} rig;

static gsig_status collect(void *user, const gsig_block *block)
{
    rig *r = user;
    if (r->written + block->frames > r->fail_at)
        return gsig_fail(GSIG_ERROR_IO, "the sink is full");
    r->times_follow &= block->time == (double)r->written / 16000;
    memcpy(r->output[r->written], block->data, (size_t)block->frames * FRAME_SIZE);
    r->written += block->frames;
    return GSIG_OK;
}

static void note_progress(void *user, const gsig_pipeline_stats *stats)
{
    ((rig *)user)->progress = stats->frames_in;
}

/* The input is a WAV of no stated length in a pipe, which stays open, and so stalls, unless `ends`. */
static rig *rig_create(gsig_context *ctx, gsig_pipeline_params params, bool ends)
{
    static const char header[] = "RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0\1\0\2\0\x40\x1f\0\0\0\x7d\0\0\4\0\x10\0"
                                 "data\xff\xff\xff\xff";
    rig *r = must_alloc(1, sizeof(*r));
    for (int i = 0; i < FRAMES * CHANNELS; i++)
        r->input[i / CHANNELS][i % CHANNELS] = (int16_t)(i + 1);
    r->fail_at = COUNT(r->output);
    r->times_follow = true;
    assert_int_equal(pipe(r->pipe), 0);
    assert_int_equal(write(r->pipe[1], header, sizeof(header) - 1), sizeof(header) - 1);
    assert_int_equal(write(r->pipe[1], r->input, sizeof(r->input)), sizeof(r->input));

    char path[32];
    snprintf(path, sizeof(path), "/dev/fd/%d", r->pipe[0]);
    assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = path), &r->source));
    if (ends)
        r->pipe[1] = close(r->pipe[1]) - 1;
    assert_ok(op_create(NULL, &op_double, NULL, gsig_source_format(r->source), &r->op));
    assert_ok(gsig_sink_from_callback(collect, r, &r->sink));
    params.source = r->source;
    params.op = r->op;
    params.sink = r->sink;
    params.progress = note_progress;
    params.user = r;
    assert_ok(gsig_pipeline_create(ctx, &params, &r->pipeline));
    return r;
}

static void rig_destroy(rig *r)
{
    gsig_pipeline_destroy(r->pipeline);
    gsig_sink_close(r->sink);
    gsig_op_destroy(r->op);
    gsig_source_close(r->source);
    close(r->pipe[0]);
    if (r->pipe[1] >= 0)
        close(r->pipe[1]);
    free(r);
}

static void every_frame_arrives_in_order(void **state)
{
    static const struct {
        int64_t block, depth, limit;
    } cases[] = {
        { GSIG_AUTO, 4, GSIG_UNKNOWN }, { 7, 1, GSIG_UNKNOWN }, { 7, 2, GSIG_UNKNOWN }, { 1, 4, 300 },
        { 100, 16, GSIG_UNKNOWN },      { 2500, 3, 2501 },      { 64, 4, 0 },
    };
    for (int c = 0; c < COUNT(cases); c++) {
        const int64_t frames = cases[c].limit == GSIG_UNKNOWN ? FRAMES : cases[c].limit;
        rig *r = rig_create(
            *state,
            GSIG_PIPELINE_PARAMS(.block_frames = cases[c].block, .depth = cases[c].depth, .max_frames = cases[c].limit),
            true);
        memset(r->output, 0xff, sizeof(r->output));
        assert_ok(gsig_pipeline_run(r->pipeline));

        const gsig_pipeline_stats *stats = gsig_pipeline_get_stats(r->pipeline);
        assert_true(stats->frames_in == frames && stats->frames_out == 2 * frames + TAIL);
        assert_true(r->written == stats->frames_out && r->progress == frames && r->times_follow);
        for (int64_t i = 0; i < r->written; i++)
            assert_memory_equal(r->output[i], i < 2 * frames ? r->input[i / 2] : (int16_t[CHANNELS]){ 0 }, FRAME_SIZE);
        assert_fails(gsig_pipeline_run(r->pipeline), GSIG_ERROR_INVALID, "only once");
        rig_destroy(r);
    }
}

static void a_failing_sink_stops_a_stalled_reader(void **state)
{
    for (int64_t fail_at = 0; fail_at < 2L * FRAMES; fail_at += 1111) {
        rig *r = rig_create(*state, GSIG_PIPELINE_PARAMS(.block_frames = 50), false);
        r->fail_at = fail_at;
        assert_fails(gsig_pipeline_run(r->pipeline), GSIG_ERROR_IO, "the sink is full");
        assert_int_equal(r->written, fail_at / 100 * 100);
        rig_destroy(r);
    }
}

static void *cancel(void *pipeline)
{
    usleep(2000);
    gsig_pipeline_cancel(pipeline);
    return NULL;
}

static void another_thread_can_cancel(void **state)
{
    for (int64_t block = 1; block < 10000; block *= 7) {
        pthread_t thread;
        rig *r = rig_create(*state, GSIG_PIPELINE_PARAMS(.block_frames = block), false);
        assert_int_equal(pthread_create(&thread, NULL, cancel, r->pipeline), 0);
        assert_fails(gsig_pipeline_run(r->pipeline), GSIG_ERROR_CANCELLED, "cancelled");
        pthread_join(thread, NULL);
        rig_destroy(r);
    }
}

static void parts_that_do_not_fit_are_refused(void **state)
{
    rig *r = rig_create(*state, GSIG_PIPELINE_PARAMS(), true);
    gsig_pipeline *pipeline;
    gsig_op *mono;
    assert_ok(gsig_spectrogram_create(NULL, NULL, &GSIG_FORMAT(), &mono));
    assert_fails(gsig_pipeline_create(*state, NULL, &pipeline), GSIG_ERROR_INVALID, "needs a source");
    assert_fails(gsig_pipeline_create(*state, &GSIG_PIPELINE_PARAMS(.source = r->source, .op = mono, .sink = r->sink),
                                      &pipeline),
                 GSIG_ERROR_INVALID, "2 interleaved channels of int16");
    assert_fails(
        gsig_pipeline_create(
            *state, &GSIG_PIPELINE_PARAMS(.source = r->source, .op = r->op, .sink = r->sink, .depth = 0), &pipeline),
        GSIG_ERROR_INVALID, "depth is 0");
    gsig_op_destroy(mono);
    rig_destroy(r);
}

typedef struct memory_case {
    bool pinned_in, pinned_out;
    int64_t block, depth, first, spare; /* the frames that are skipped, and the room past the output */
} memory_case;

static void *get_memory(gsig_context *ctx, bool pinned, int64_t frames)
{
    void *memory;
    if (!pinned)
        return must_alloc(frames, FRAME_SIZE);
    assert_ok(gsig_host_alloc(ctx, (size_t)frames * FRAME_SIZE, &memory));
    return memory;
}

static void put_memory(gsig_context *ctx, bool pinned, void *memory)
{
    if (pinned)
        gsig_host_free(ctx, memory);
    else
        free(memory);
}

static gsig_status double_in_memory(gsig_context *ctx, const memory_case *c, const void *in, void *out, int64_t room)
{
    const gsig_format format = GSIG_FORMAT(.dtype = GSIG_INT16, .channels = CHANNELS, .length = FRAMES);
    gsig_pipeline_params params = GSIG_PIPELINE_PARAMS(.block_frames = c->block, .depth = c->depth);
    assert_ok(gsig_source_from_memory(in, &format, &params.source));
    assert_ok(gsig_source_seek(params.source, c->first));
    assert_ok(op_create(NULL, &op_double, NULL, &format, &params.op));
    assert_ok(gsig_sink_to_memory(out, room, gsig_op_output_format(params.op), &params.sink));

    gsig_pipeline *pipeline;
    const size_t before = ctx->pools[MEMORY_PINNED].used_size;
    gsig_status status = gsig_pipeline_create(ctx, &params, &pipeline);
    if (c->pinned_in && c->pinned_out)
        assert_int_equal(ctx->pools[MEMORY_PINNED].used_size, before);
    status = status ? status : gsig_pipeline_run(pipeline);
    gsig_pipeline_destroy(pipeline);
    gsig_sink_close(params.sink);
    gsig_op_destroy(params.op);
    gsig_source_close(params.source);
    return status;
}

static void memory_serves_as_either_end(void **state)
{
    static const memory_case cases[] = {
        { true, true, GSIG_AUTO, 4, 0, 0 }, { true, true, 7, 1, 0, 0 },        { true, true, 100, 4, 33, 70000 },
        { true, false, 64, 2, 0, 0 },       { false, true, 64, 3, 1, 60000 },  { false, false, 999, 16, FRAMES, 0 },
        { true, true, 64, 4, 0, -1 },       { false, false, 64, 4, 0, -1000 },
    };
    for (const memory_case *c = cases; c < cases + COUNT(cases); c++) {
        const int64_t frames = 2 * (FRAMES - c->first), room = frames + TAIL + c->spare;
        uint32_t *in = get_memory(*state, c->pinned_in, FRAMES), *out = get_memory(*state, c->pinned_out, room + 1);
        for (int i = 0; i < FRAMES; i++)
            in[i] = 65537U * (uint32_t)i + 1;
        memset(out, 0xff, (size_t)(room + 1) * FRAME_SIZE);

        assert_fails(double_in_memory(*state, c, in, out, room), c->spare < 0 ? GSIG_ERROR_INVALID : GSIG_OK,
                     c->spare < 0 ? "memory is full" : "");
        for (int64_t i = 0; c->spare >= 0 && i < frames + TAIL; i++)
            assert_int_equal(out[i], i < frames ? in[c->first + i / 2] : 0);
        assert_int_equal(out[room], UINT32_MAX);
        assert_fails(double_in_memory(*state, c, in, in + FRAMES - 1, 1), GSIG_ERROR_INVALID, "overlap");
        put_memory(*state, c->pinned_in, in);
        put_memory(*state, c->pinned_out, out);
    }
}

/* A float is as wide as a frame of the rig's, so the operator doubles those too. */
static void gaps_are_filled_and_put_back(void **state)
{
    static float in[FRAMES], out[2 * FRAMES + TAIL];
    for (int i = 0; i < FRAMES; i++)
        in[i] = i % 7 == 3 || (i > 1000 && i < 3000) ? NAN : (float)i;
    const gsig_format format = GSIG_FORMAT(.length = FRAMES);
    for (int c = 0; c < 4; c++) {
        gsig_pipeline *pipeline;
        gsig_pipeline_params params =
            GSIG_PIPELINE_PARAMS(.block_frames = c / 2 ? 11 : 800, .nan = c % 2 ? GSIG_NAN_KEEP : GSIG_NAN_INTERP);
        assert_ok(gsig_source_from_memory(in, &format, &params.source));
        assert_ok(op_create(NULL, &op_double, NULL, &format, &params.op));
        assert_ok(gsig_sink_to_memory(out, COUNT(out), gsig_op_output_format(params.op), &params.sink));
        assert_ok(gsig_pipeline_create(*state, &params, &pipeline));
        assert_ok(gsig_pipeline_run(pipeline));

        assert_int_equal(gsig_pipeline_get_stats(pipeline)->gaps->first_frame, 3);
        for (int i = 0; i < FRAMES; i++)
            for (int j = 2 * i; j < 2 * i + 2; j++)
                assert_true(c % 2 && isnan(in[i]) ? isnan(out[j]) : out[j] == (float)i);
        assert_true(isnan(in[3]));
        gsig_pipeline_destroy(pipeline);
        gsig_sink_close(params.sink);
        gsig_op_destroy(params.op);
        gsig_source_close(params.source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_frame_arrives_in_order), cmocka_unit_test(a_failing_sink_stops_a_stalled_reader),
        cmocka_unit_test(another_thread_can_cancel),    cmocka_unit_test(memory_serves_as_either_end),
        cmocka_unit_test(gaps_are_filled_and_put_back), cmocka_unit_test(parts_that_do_not_fit_are_refused),
    };
    return run_on_backends(tests, COUNT(tests));
}
