/* Batches through the public API: several workers, a failing file, cancelling, resuming, and a caller's own job. */
#include "support/support.h"

#include <ftw.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILES = 200, FRAMES = 64, WORKERS = 4 };

static char home[4096], folder[32];
static const char *const inputs[] = { "in" };

static float sample_of(int file, int frame)
{
    return (float)(file * FRAMES + frame + 1);
}

static void write_input(int file, int frames)
{
    char path[32];
    snprintf(path, sizeof(path), "in/%03d.f32", file);
    FILE *to = fopen(path, "wb");
    assert_non_null(to);
    for (int i = 0; i < frames; i++)
        assert_int_equal(fwrite(&(float){ sample_of(file, i) }, sizeof(float), 1, to), 1);
    assert_int_equal(fclose(to), 0);
}

/* How many outputs exist. Each must be its whole input times `gain`. */
static int count_outputs(double gain)
{
    int count = 0;
    for (int file = 0; file < FILES; file++) {
        char path[32];
        float samples[FRAMES + 1];
        snprintf(path, sizeof(path), "out/%03d.f32", file);
        FILE *from = fopen(path, "rb");
        if (!from)
            continue;
        assert_int_equal(fread(samples, sizeof(float), FRAMES + 1, from), FRAMES);
        fclose(from);
        for (int i = 0; i < FRAMES; i++)
            assert_true(fabs(samples[i] / (gain * sample_of(file, i)) - 1) < 1e-6);
        count++;
    }
    return count;
}

static int enter_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof(folder), "/tmp/gpusig-test-XXXXXX");
    if (!getcwd(home, sizeof(home)) || !mkdtemp(folder) || chdir(folder) || mkdir("in", 0777))
        return -1;
    for (int file = 0; file < FILES; file++)
        write_input(file, FRAMES);
    return 0;
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
    (void)st, (void)type, (void)walk;
    return remove(path);
}

static int leave_folder(void **state)
{
    (void)state;
    return chdir(home) || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* What the callbacks saw. It has no lock, since the batch makes one call at a time. */
typedef struct observer {
    gsig_batch *batch;
    int cancel_after; /* files done; 0 never cancels */
    int counts[GSIG_BATCH_STOPPED + 1];
    int64_t frames;
    char failure[256];
    gsig_batch_stats stats;
} observer;

static void note_result(void *user, const gsig_batch_result *result)
{
    observer *o = user;
    o->counts[result->status]++;
    o->frames += result->frames_out;
    if (result->error)
        snprintf(o->failure, sizeof(o->failure), "%s", result->input);
    if (o->cancel_after && o->counts[GSIG_BATCH_DONE] == o->cancel_after)
        gsig_batch_cancel(o->batch);
}

static gsig_status run_batch(const char *chain, bool resume, observer *o)
{
    assert_ok(gsig_batch_create(&GSIG_BATCH_PARAMS(.inputs = inputs, .n_inputs = 1, .out_dir = "out",
                                                   .pipeline = &GSIG_PIPELINE_PARAMS(.chain = chain), .device = "cpu",
                                                   .jobs = WORKERS, .resume = resume, .report = "report.jsonl",
                                                   .result = note_result, .user = o),
                                &o->batch));
    const gsig_status status = gsig_batch_run(o->batch);
    o->stats = *gsig_batch_get_stats(o->batch);
    gsig_batch_destroy(o->batch);
    const int64_t counts[] = { o->stats.done, o->stats.skipped, o->stats.failed, o->stats.stopped };
    for (int i = 0; i < COUNT(counts); i++)
        assert_int_equal(counts[i], o->counts[i]);
    return status;
}

static int count_report_lines(const char *status)
{
    char field[32], line[512];
    snprintf(field, sizeof(field), "\"status\": \"%s\"", status);
    FILE *from = fopen("report.jsonl", "r");
    assert_non_null(from);
    int count = 0;
    while (fgets(line, sizeof(line), from))
        count += strstr(line, field) != NULL;
    fclose(from);
    return count;
}

static void a_bad_file_fails_alone(void **state)
{
    (void)state;
    write_input(7, 0);
    observer o = { 0 };
    assert_ok(run_batch("gain=20", false, &o));
    assert_int_equal(o.stats.workers, WORKERS);
    assert_int_equal(o.stats.done, FILES - 1);
    assert_int_equal(o.frames, (FILES - 1) * FRAMES);
    assert_string_equal(o.failure, "in/007.f32");
    assert_true(fabs(o.stats.progress - 1) < 1e-9);
    assert_int_equal(count_outputs(10), FILES - 1);
    assert_int_equal(count_report_lines("done"), FILES - 1);
    assert_int_equal(count_report_lines("failed"), 1);

    write_input(7, FRAMES);
    o = (observer){ 0 };
    assert_ok(run_batch("gain=20", true, &o));
    assert_int_equal(o.stats.done, 1);
    assert_int_equal(o.stats.skipped, FILES - 1);
    assert_int_equal(count_outputs(10), FILES);
}

static void a_cancelled_batch_resumes(void **state)
{
    (void)state;
    observer first = { .cancel_after = 3 }, second = { 0 }, changed = { 0 };
    assert_fails(run_batch("gain=20", false, &first), GSIG_ERROR_CANCELLED, "cancelled");
    assert_in_range(first.stats.done, 3, FILES - 1);
    assert_int_equal(first.stats.stopped, FILES - first.stats.done);
    assert_int_equal(count_report_lines("stopped"), first.stats.stopped);
    assert_int_equal(count_outputs(10), first.stats.done);

    assert_ok(run_batch("gain=20", true, &second));
    assert_int_equal(second.stats.skipped, first.stats.done);
    assert_int_equal(count_outputs(10), FILES);

    assert_ok(run_batch("gain=40", true, &changed));
    assert_int_equal(changed.stats.done, FILES);
    assert_int_equal(count_outputs(100), FILES);
}

static void a_parsed_chain_resumes_by_its_values(void **state)
{
    (void)state;
    const struct {
        const char *chain;
        int done;
    } runs[] = { { "gain=20", FILES }, { "gain=2e1", 0 }, { "gain=40", FILES } };
    for (int i = 0; i < COUNT(runs); i++) {
        gsig_parsed_chain *chain;
        gsig_batch *batch;
        assert_ok(gsig_chain_parse(runs[i].chain, &chain));
        assert_ok(
            gsig_batch_create(&GSIG_BATCH_PARAMS(.inputs = inputs, .n_inputs = 1, .out_dir = "out", .resume = true,
                                                 .pipeline = &GSIG_PIPELINE_PARAMS(.parsed_chain = chain)),
                              &batch));
        assert_ok(gsig_batch_run(batch));
        assert_int_equal(gsig_batch_get_stats(batch)->done, runs[i].done);
        gsig_batch_destroy(batch);
        gsig_parsed_chain_destroy(chain);
    }
    assert_int_equal(count_outputs(100), FILES);
}

static gsig_status link_job(void *user, const char *input, const char *output)
{
    ++*(atomic_int *)user;
    return link(input, output) ? gsig_fail(GSIG_ERROR_IO, "%s: cannot link", input) : GSIG_OK;
}

static void the_callers_own_job(void **state)
{
    (void)state;
    const char *from[] = { "in/002.f32", "in/none", "in/000.f32" }, *to[] = { "out/002.f32", "out/x", "out/002.f32" };
    atomic_int calls = 0;
    const gsig_batch_params params =
        GSIG_BATCH_PARAMS(.inputs = from, .outputs = to, .n_inputs = 3, .job = link_job, .user = &calls, .jobs = 3);
    gsig_batch *batch;
    assert_int_equal(mkdir("out", 0777), 0);
    assert_ok(gsig_batch_create(&params, &batch));
    assert_fails(gsig_batch_run(batch), GSIG_ERROR_INVALID, "1 name collision");
    assert_string_equal(gsig_batch_collision(batch, 0),
                        "in/000.f32 and in/002.f32 would both be written to out/002.f32");
    assert_null(gsig_batch_collision(batch, 1));
    gsig_batch_destroy(batch);

    to[2] = "out/000.f32";
    assert_ok(gsig_batch_create(&params, &batch));
    assert_ok(gsig_batch_run(batch));
    assert_int_equal(gsig_batch_get_stats(batch)->failed, 1);
    assert_fails(gsig_batch_run(batch), GSIG_ERROR_INVALID, "has run");
    gsig_batch_destroy(batch);
    assert_int_equal(calls, 3);
    assert_int_equal(count_outputs(1), 2);
}

static void bad_params_are_refused(void **state)
{
    (void)state;
    const gsig_pipeline_params copy = GSIG_PIPELINE_PARAMS(.chain = "copy");
    const struct {
        gsig_batch_params params;
        const char *message;
    } cases[] = {
        { GSIG_BATCH_PARAMS(.pipeline = &copy), "out_dir" },
        { GSIG_BATCH_PARAMS(.pipeline = &copy, .out_dir = "out", .n_inputs = 1), "n_inputs" },
        { GSIG_BATCH_PARAMS(.pipeline = &copy, .out_dir = "out", .jobs = 0), "range" },
        { GSIG_BATCH_PARAMS(.pipeline = &copy, .out_dir = "out", .shard = 3, .shards = 2), "3/2" },
        { GSIG_BATCH_PARAMS(.pipeline = &GSIG_PIPELINE_PARAMS(), .out_dir = "out"), "chain" },
        { GSIG_BATCH_PARAMS(.job = link_job, .resume = true), "resume" },
    };
    for (int i = 0; i < COUNT(cases); i++) {
        gsig_batch *batch;
        assert_fails(gsig_batch_create(&cases[i].params, &batch), GSIG_ERROR_INVALID, cases[i].message);
        assert_null(batch);
    }
}

static void a_file_job_cancelled_before_its_run_writes_nothing(void **state)
{
    (void)state;
    const gsig_pipeline_params pipeline =
        GSIG_PIPELINE_PARAMS(.input = "in/000.f32", .chain = "gain=20", .output = "out/000.f32", .zero_phase = true);
    assert_int_equal(mkdir("out", 0777), 0);
    for (int cancel = 1; cancel >= 0; cancel--) {
        gsig_file_job *job;
        assert_ok(gsig_file_job_create(&GSIG_FILE_JOB_PARAMS(.pipeline = &pipeline, .device = "cpu"), &job));
        if (cancel)
            gsig_file_job_cancel(job);
        assert_int_equal(gsig_file_job_run(job, NULL), cancel ? GSIG_ERROR_CANCELLED : GSIG_OK);
        if (!cancel)
            assert_non_null(strstr(gsig_file_job_warning(job, 0), "changes only IIR filters"));
        gsig_file_job_destroy(job);
        assert_int_equal(count_outputs(10), !cancel);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_bad_file_fails_alone, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(a_cancelled_batch_resumes, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(a_parsed_chain_resumes_by_its_values, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(the_callers_own_job, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(a_file_job_cancelled_before_its_run_writes_nothing, enter_folder, leave_folder),
        cmocka_unit_test(bad_params_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
