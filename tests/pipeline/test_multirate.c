/* Files with signals at several rates, through the library: what the command's tests cannot reach. */
#include "support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECORDS = 40, FAST = 100, SLOW = 10, THREADS = 8, OPEN_FILES = 100 };

static char folder[] = "/tmp/gpusig-test-XXXXXX", edf[64], mseed[64];

/* Two signals, each of which counts its own frames. */
static void write_edf(void)
{
    FILE *file = fopen(edf, "wb");
    assert_non_null(file);
    fprintf(file, "%-168s%s%-52d%-8d%-8d%-4d%-16s%-176s%-8s%-8s", "0", "01.01.0000.00.07", 768, RECORDS, 1, 2, "fast",
            "slow", "uV", "degC");
    fprintf(file, "%-8d%-8d%-8d%-8d%-8d%-8d%-8d%-168d%-8d%-72d", 0, 0, 9999, 9999, 0, 0, 9999, 9999, FAST, SLOW);
    for (int record = 0; record < RECORDS; record++)
        for (int i = 0; i < FAST + SLOW; i++)
            fwrite(&(int16_t){ (int16_t)(i < FAST ? record * FAST + i : record * SLOW + i - FAST) }, 2, 1, file);
    assert_int_equal(fclose(file), 0);
}

/* NaN if anything fails. */
static double value_at(gsig_source *source, int64_t frame)
{
    double value = NAN;
    if (source && !gsig_source_seek(source, frame))
        gsig_source_read(source, &GSIG_BLOCK(.data = &value, .capacity = 1));
    return value;
}

static void parts_are_described_and_seek(void **state)
{
    assert_ok(
        run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = edf, .chain = "copy", .output = mseed, .overwrite = true)));
    for (int i = 0; i < 4; i++) {
        const int part = i % 2, rate = part ? SLOW : FAST;
        gsig_source *source;
        assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = i < 2 ? edf : mseed, .part = part), &source));
        const gsig_source_info *info = gsig_source_describe(source);
        assert_true(info->parts == 2 && info->channels == 2 && info->measured && info->start_time == 946684807);
        assert_true(gsig_source_format(source)->rate == rate);
        const char *const names[] = { "fast", "slow", "XX.FAST..001", "XX.SLOW..002" };
        const char *const units[] = { "uV", "degC", "", "" };
        assert_string_equal(gsig_source_channel(source, 0)->name, names[i]);
        assert_string_equal(gsig_source_channel(source, 0)->unit, units[i]);
        const int frames[] = { RECORDS * rate - 1, 3, 2, 25 * rate, 0 };
        for (int j = 0; j < COUNT(frames); j++)
            assert_true(value_at(source, frames[j]) == frames[j]);
        gsig_source_close(source);
    }
    gsig_source *source;
    assert_fails(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = edf, .part = 2), &source), GSIG_ERROR_INVALID,
                 "no part 2");
}

static void one_part_is_filtered_if_it_is_named(void **state)
{
    char out[64];
    snprintf(out, sizeof(out), "%s/out.edf", folder);
    gsig_source *source;
    assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = edf, .part = 1), &source));
    assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "gain=20", .output = out)));
    gsig_source_close(source);
    for (int part = 0; part < 2; part++) {
        assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = out, .part = part), &source));
        assert_true(fabs(value_at(source, 300) - (part ? 3000 : 300)) <= part * 4000.0 / 65535 / 2);
        gsig_source_close(source);
    }
    assert_int_equal(unlink(out), 0);
}

typedef struct watcher {
    gsig_pipeline *pipeline;
    int64_t frames, cancel_at;
} watcher;

static void watch(void *user, const gsig_pipeline_stats *stats)
{
    watcher *w = user;
    w->frames = stats->frames_in < w->frames ? INT64_MAX : stats->frames_in;
    if (stats->frames_in > w->cancel_at)
        gsig_pipeline_cancel(w->pipeline);
}

static void progress_and_cancelling_cover_all_parts(void **state)
{
    const int64_t all = (int64_t)RECORDS * FAST, moments[] = { 0, all * 95 / 100, all };
    char out[64];
    snprintf(out, sizeof(out), "%s/out.bdf", folder);
    for (int i = 0; i < COUNT(moments); i++) {
        watcher w = { .cancel_at = moments[i] };
        assert_ok(gsig_pipeline_create(*state,
                                       &GSIG_PIPELINE_PARAMS(.input = edf, .chain = "lowpass=1", .output = out,
                                                             .block_frames = 16, .progress = watch, .user = &w),
                                       &w.pipeline));
        assert_int_equal(gsig_pipeline_run(w.pipeline), moments[i] < all ? GSIG_ERROR_CANCELLED : GSIG_OK);
        assert_true(moments[i] < all ? w.frames < all : w.frames == all);
        gsig_pipeline_destroy(w.pipeline);
        assert_int_equal(unlink(out), moments[i] < all ? -1 : 0);
    }
}

static void *read_many(void *wrong)
{
    gsig_source *sources[OPEN_FILES / THREADS + 1];
    for (int i = 0; i < COUNT(sources); i++)
        gsig_source_open(&GSIG_SOURCE_PARAMS(.path = i % 2 ? edf : mseed), &sources[i]);
    for (int frame = 0; frame < RECORDS * FAST; frame += 250)
        for (int i = 0; i < COUNT(sources); i++)
            *(int *)wrong += value_at(sources[i], frame) != frame;
    for (int i = 0; i < COUNT(sources); i++)
        gsig_source_close(sources[i]);
    return NULL;
}

static void many_threads_read_the_same_files(void **state)
{
    assert_ok(
        run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.input = edf, .chain = "copy", .output = mseed, .overwrite = true)));
    pthread_t threads[THREADS];
    int wrong[THREADS] = { 0 };
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_many, &wrong[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_memory_equal(wrong, (int[THREADS]){ 0 }, sizeof(wrong));
}

int main(void)
{
    assert_non_null(mkdtemp(folder));
    snprintf(edf, sizeof(edf), "%s/in.edf", folder);
    snprintf(mseed, sizeof(mseed), "%s/in.mseed", folder);
    write_edf();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_are_described_and_seek),
        cmocka_unit_test(one_part_is_filtered_if_it_is_named),
        cmocka_unit_test(progress_and_cancelling_cover_all_parts),
        cmocka_unit_test(many_threads_read_the_same_files),
    };
    const int failed = run_on_backends(tests, COUNT(tests));
    unlink(edf);
    unlink(mseed);
    rmdir(folder);
    return failed;
}
