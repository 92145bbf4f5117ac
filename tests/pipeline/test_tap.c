/* What a pipeline's tap sees. The tests of filter --plot cover files with parts and with events. */
#include "support/support.h"

#include <math.h>
#include <string.h>

enum { FRAMES = 5000, GAP = 1234 };

typedef struct stream_copy {
    float samples[2 * FRAMES];
    int64_t frames;
} stream_copy;

typedef struct watcher {
    stream_copy in, out;
    double out_rate;
    int begun, ended;
} watcher;

static gsig_status append(stream_copy *copy, const gsig_block *block)
{
    if (copy->frames + block->frames > FRAMES)
        return gsig_fail(GSIG_ERROR_DATA, "the tap is full");
    memcpy(copy->samples + 2 * copy->frames, block->data, (size_t)block->frames * 2 * sizeof(float));
    copy->frames += block->frames;
    return GSIG_OK;
}

static gsig_status watch_input(void *user, const gsig_block *block)
{
    return append(&((watcher *)user)->in, block);
}

static gsig_status watch_output(void *user, const gsig_block *block)
{
    return append(&((watcher *)user)->out, block);
}

static gsig_status begin(void *user, const gsig_tap_part *part)
{
    watcher *w = user;
    w->begun += part->index == 0 && part->input->channels == 2 && part->channels[1] == 1;
    w->out_rate = part->output->rate;
    return GSIG_OK;
}

static gsig_status end(void *user)
{
    ((watcher *)user)->ended++;
    return GSIG_OK;
}

static float in[2 * FRAMES], out[4 * FRAMES];

static gsig_status run(gsig_context *ctx, const char *chain, double rate, const gsig_tap *tap)
{
    for (int i = 0; i < 2 * FRAMES; i++)
        in[i] = i == 2 * GAP ? NAN : sinf((float)i / 50);
    gsig_source *source;
    gsig_sink *sink;
    assert_ok(gsig_source_from_memory(in, &GSIG_FORMAT(.rate = 8000, .channels = 2, .length = FRAMES), &source));
    assert_ok(gsig_sink_to_memory(out, (int64_t)2 * FRAMES, &GSIG_FORMAT(.rate = rate, .channels = 2), &sink));
    const gsig_status status =
        run_pipeline(ctx, &GSIG_PIPELINE_PARAMS(.source = source, .chain = chain, .sink = sink, .block_frames = 700,
                                                .nan = GSIG_NAN_KEEP, .tap = tap));
    gsig_sink_close(sink);
    gsig_source_close(source);
    return status;
}

static void it_sees_the_input_and_the_output(void **state)
{
    static watcher w;
    w = (watcher){ 0 };
    assert_ok(run(*state, "lowpass=1k,resample=4k", 4000,
                  &GSIG_TAP(.begin = begin, .input = watch_input, .output = watch_output, .end = end, .user = &w)));
    assert_true(w.begun == 1 && w.ended == 1 && w.out_rate == 4000);
    assert_true(w.in.frames == FRAMES && w.out.frames == FRAMES / 2);
    assert_memory_equal(w.in.samples, in, sizeof(in));
    assert_memory_equal(w.out.samples, out, FRAMES * sizeof(float));
    assert_true(isnan(w.out.samples[GAP]) && isfinite(w.out.samples[GAP + 1]));
}

static void its_failure_ends_the_run(void **state)
{
    static watcher w;
    w = (watcher){ 0 };
    assert_fails(run(*state, "resample=16k", 16000, &GSIG_TAP(.output = watch_output, .end = end, .user = &w)),
                 GSIG_ERROR_DATA, "the tap is full");
    assert_int_equal(w.ended, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(it_sees_the_input_and_the_output),
                                        cmocka_unit_test(its_failure_ends_the_run) };
    return run_on_backends(tests, COUNT(tests));
}
