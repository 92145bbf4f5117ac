/* A transcode's decoding, filtering and encoding threads: every frame comes out in order, and cancelling stops them.
 * The codecs are ones that start no threads of their own, which ThreadSanitizer could not follow. */
#include "support/support.h"

#include "io/ffmpeg/seam.h"

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 64, HEIGHT = 48, FRAMES = 50, SOUND_FRAMES = 2 * 8000 };

static char folder[] = "/tmp/gpusig-test-XXXXXX";

static uint8_t level_at(int frame, int y, int x)
{
    return (uint8_t)(frame * 5 + y * 3 + x);
}

static void write_pictures(const char *path)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fprintf(file, "YUV4MPEG2 W%d H%d F25:1 Ip A1:1 Cmono\n", WIDTH, HEIGHT);
    for (int frame = 0; frame < FRAMES; frame++) {
        fputs("FRAME\n", file);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            fputc(level_at(frame, i / WIDTH, i % WIDTH), file);
    }
    assert_int_equal(fclose(file), 0);
}

/* The file holds the input's pictures, each turned by 180 degrees. */
static void check_turned(const char *path)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    char line[256];
    assert_non_null(fgets(line, sizeof(line), file));
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_non_null(fgets(line, sizeof(line), file));
        assert_string_equal(line, "FRAME\n");
        for (int i = WIDTH * HEIGHT - 1; i >= 0; i--)
            assert_int_equal(fgetc(file), level_at(frame, i / WIDTH, i % WIDTH));
    }
    assert_int_equal(fgetc(file), EOF);
    fclose(file);
    assert_int_equal(unlink(path), 0);
}

static gsig_transcode *create(gsig_context *ctx, gsig_transcode_params params)
{
    gsig_transcode *job;
    params.threads = 1;
    assert_ok(gsig_transcode_create(ctx, &params, &job));
    return job;
}

static void transcode(gsig_context *ctx, gsig_transcode_params params)
{
    gsig_transcode *job = create(ctx, params);
    assert_ok(gsig_transcode_run(job));
    assert_int_equal(gsig_transcode_get_stats(job)->frames, FRAMES);
    assert_null(gsig_transcode_warning(job, 0));
    gsig_transcode_destroy(job);
}

static void frames_come_out_in_order(void **state)
{
    for (int depth = 1; depth <= 4; depth += 3) {
        transcode(*state, GSIG_TRANSCODE_PARAMS(.input = "in.y4m", .chain = "rotate=180", .output = "out.y4m",
                                                .depth = depth, .timed = true));
        check_turned("out.y4m");
    }
}

static void sound_is_filtered_beside_the_pictures(void **state)
{
    char *const words[] = { "ffmpeg", "-v",       "error", "-nostdin",  "-i",
                            "in.y4m", "-f",       "lavfi", "-i",        "aevalsrc=0.5:s=8000:d=2",
                            "-c:v",   "rawvideo", "-c:a",  "pcm_s16le", "in.nut",
                            NULL };
    pid_t child;
    int result;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ))
        skip();
    assert_int_equal(waitpid(child, &result, 0), child);
    assert_int_equal(result, 0);

    transcode(*state, GSIG_TRANSCODE_PARAMS(.input = "in.nut", .chain = "rotate=180", .audio_chain = "gain=-20",
                                            .output = "out.mov", .codec = "qtrle"));
    transcode(*state, GSIG_TRANSCODE_PARAMS(.input = "in.nut", .chain = "rotate=180"));

    static float sound[SOUND_FRAMES + 1];
    gsig_source *source;
    gsig_sink *sink;
    assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = "out.mov"), &source));
    assert_ok(gsig_sink_to_memory(sound, COUNT(sound), &GSIG_FORMAT(.rate = 8000), &sink));
    assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "copy", .sink = sink)));
    gsig_sink_close(sink);
    gsig_source_close(source);
    for (int i = 0; i <= SOUND_FRAMES; i++)
        assert_float_equal(sound[i], i < SOUND_FRAMES ? 0.05F : 0, 1.0F / 32768);
    assert_int_equal(unlink("in.nut") | unlink("out.mov"), 0);
}

typedef struct canceller {
    gsig_transcode *job;
    int64_t frame;
    pthread_t thread;
} canceller;

static void *cancel(void *job)
{
    gsig_transcode_cancel(job);
    return NULL;
}

static void cancel_at_frame(void *user, const gsig_transcode_stats *stats)
{
    canceller *c = user;
    if (stats->frames == c->frame)
        assert_int_equal(pthread_create(&c->thread, NULL, cancel, c->job), 0);
}

/* In real time the input lasts two seconds, so the job is still running when the other thread gets its turn. */
static void cancelling_from_another_thread_leaves_no_output(void **state)
{
    for (int frame = 1; frame <= 3; frame++) {
        canceller c = { .frame = frame };
        c.job = create(*state, GSIG_TRANSCODE_PARAMS(.input = "in.y4m", .chain = "copy", .output = "out.y4m",
                                                     .realtime = true, .progress = cancel_at_frame, .user = &c));
        assert_fails(gsig_transcode_run(c.job), GSIG_ERROR_CANCELLED, "cancelled");
        assert_int_equal(pthread_join(c.thread, NULL), 0);
        gsig_transcode_destroy(c.job);
        assert_int_equal(access("out.y4m", F_OK), -1);
    }
}

int main(void)
{
    assert_null(ffmpeg_missing()); /* loads the module while a relative path to this program still holds */
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    write_pictures("in.y4m");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_come_out_in_order),
        cmocka_unit_test(sound_is_filtered_beside_the_pictures),
        cmocka_unit_test(cancelling_from_another_thread_leaves_no_output),
    };
    const int failed = run_on_backends(tests, COUNT(tests));
    return failed || unlink("in.y4m") || rmdir(folder);
}
