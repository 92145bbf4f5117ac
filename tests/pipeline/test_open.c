/* A pipeline that makes its own parts from names and text. The command's tests cover their variety. */
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FRAMES = 3000, GAP = 100 };

static void from_memory_through_files_to_memory(void **state)
{
    static float in[FRAMES];
    static double out[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        in[i] = i == GAP ? NAN : (float)i / FRAMES;
    char folder[] = "/tmp/gpusig-test-XXXXXX", wav[64], npy[64];
    assert_non_null(mkdtemp(folder));
    snprintf(wav, sizeof(wav), "%s/a.wav", folder);
    snprintf(npy, sizeof(npy), "%s/b.npy", folder);
    gsig_source *source;
    gsig_sink *sink;
    assert_ok(gsig_source_from_memory(in, &GSIG_FORMAT(.rate = 8000, .length = FRAMES), &source));
    assert_ok(gsig_sink_to_memory(out, FRAMES, &GSIG_FORMAT(.dtype = GSIG_FLOAT64), &sink));

    assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "copy", .output = wav)));
    assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = wav, .chain = "gain=20", .output = npy)));
    assert_fails(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = wav, .chain = "copy", .output = npy)),
                 GSIG_ERROR_IO, "exists");
    assert_fails(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = npy, .chain = "notch=50", .sink = sink)),
                 GSIG_ERROR_INVALID, "no sample rate");
    assert_fails(
        run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = npy, .source = source, .chain = "copy", .sink = sink)),
        GSIG_ERROR_INVALID, "one of each");
    assert_fails(run_pipeline(NULL, &GSIG_PIPELINE_PARAMS(.input = npy, .chain = "copy", .sink = sink)),
                 GSIG_ERROR_INVALID, "not been started");
    assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = npy, .chain = "gain=20", .sink = sink)));
    for (int i = 0; i < FRAMES; i++)
        assert_true(i == GAP ? isnan(out[i]) : fabs(out[i] - 100.0 * in[i]) < 1e-5);

    gsig_sink_close(sink);
    gsig_source_close(source);
    assert_int_equal(unlink(wav) | unlink(npy) | rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(from_memory_through_files_to_memory) };
    return run_on_backends(tests, COUNT(tests));
}
