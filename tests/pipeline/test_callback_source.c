/* A source whose frames come from a function. */
#include "support/support.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

enum { FRAMES = 20000, CHANNELS = 2 };

typedef enum ending { ENDS, FAILS, OVERSTATES, WAITS } ending;

/* Gives a ramp in short pieces, and then ends in one of those ways. */
typedef struct ramp {
    ending ending;
    int64_t position;
    sem_t waiting, interrupted;
} ramp;

static gsig_status read_ramp(void *user, void *data, int64_t frames, int64_t *got)
{
    ramp *r = user;
    *got = MIN(MIN(frames, 777), FRAMES - r->position);
    for (int64_t i = 0; i < *got * CHANNELS; i++)
        ((int16_t *)data)[i] = (int16_t)(r->position * CHANNELS + i - FRAMES);
    r->position += *got;
    if (*got)
        return GSIG_OK;
    if (r->ending == OVERSTATES)
        *got = frames + 1;
    if (r->ending == WAITS) {
        sem_post(&r->waiting);
        sem_wait(&r->interrupted);
    }
    return r->ending == FAILS ? gsig_fail(GSIG_ERROR_IO, "the cable is out") : GSIG_OK;
}

static void interrupt_ramp(void *user)
{
    sem_post(&((ramp *)user)->interrupted);
}

static gsig_source *open_ramp(ramp *r, ending how, int64_t length)
{
    *r = (ramp){ .ending = how };
    sem_init(&r->waiting, 0, 0);
    sem_init(&r->interrupted, 0, 0);
    const gsig_format format = GSIG_FORMAT(.dtype = GSIG_INT16, .channels = CHANNELS, .rate = 8000, .length = length);
    gsig_source *source;
    assert_ok(
        gsig_source_from_callback(&GSIG_CALLBACK_SOURCE_PARAMS(.format = &format, .name = "probe", .read = read_ramp,
                                                               .interrupt = interrupt_ramp, .user = r),
                                  &source));
    return source;
}

typedef struct output {
    char folder[32], path[64];
} output;

static output new_output(void)
{
    output o = { .folder = "/tmp/gpusig-test-XXXXXX" };
    assert_non_null(mkdtemp(o.folder));
    snprintf(o.path, sizeof(o.path), "%s/a.wav", o.folder);
    return o;
}

static void all_frames_reach_a_file_whatever_length_was_given(void **state)
{
    static const int64_t lengths[] = { GSIG_UNKNOWN, FRAMES, FRAMES / 3, 2 * (int64_t)FRAMES };
    static float y[(FRAMES + 1) * CHANNELS];
    for (int i = 0; i < COUNT(lengths); i++) {
        ramp r;
        const output o = new_output();
        gsig_source *source = open_ramp(&r, ENDS, lengths[i]), *written;
        assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "gain=20", .output = o.path,
                                                             .sample_type = GSIG_SAMPLE_F32, .block_frames = 3000)));
        assert_int_equal(gsig_source_format(source)->length, FRAMES);
        assert_fails(gsig_source_seek(source, 0), GSIG_ERROR_UNSUPPORTED, "cannot go back");

        gsig_block block = GSIG_BLOCK(.data = y, .capacity = FRAMES + 1);
        assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = o.path), &written));
        assert_ok(gsig_source_read(written, &block));
        assert_int_equal(block.frames, FRAMES);
        for (int k = 0; k < FRAMES * CHANNELS; k++)
            assert_true(fabs(y[k] - 10.0 * (k - FRAMES) / 32768) < 1e-5);
        gsig_source_close(written);
        gsig_source_close(source);
        assert_int_equal(unlink(o.path) | rmdir(o.folder), 0);
    }
}

static void a_failure_reaches_the_caller_and_leaves_no_file(void **state)
{
    for (ending how = FAILS; how <= OVERSTATES; how++) {
        ramp r;
        const output o = new_output();
        gsig_source *source = open_ramp(&r, how, GSIG_UNKNOWN);
        assert_fails(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "copy", .output = o.path)),
                     how == FAILS ? GSIG_ERROR_IO : GSIG_ERROR_INVALID,
                     how == FAILS ? "probe: the cable is out" : "probe: read() gave");
        gsig_source_close(source);
        assert_int_equal(rmdir(o.folder), 0);
    }
}

static gsig_status read_ones_with_a_gap(void *user, void *data, int64_t frames, int64_t *got)
{
    int64_t *position = user;
    *got = MIN(frames, FRAMES - *position);
    for (int64_t i = 0; i < *got; i++)
        ((float *)data)[i] = (*position)++ == FRAMES / 2 ? NAN : 1;
    return GSIG_OK;
}

static void a_nan_stays_one_gap(void **state)
{
    static float y[FRAMES];
    int64_t position = 0;
    const output o = new_output();
    const gsig_format format = GSIG_FORMAT(.rate = 8000);
    gsig_source *source, *written;
    assert_ok(gsig_source_from_callback(
        &GSIG_CALLBACK_SOURCE_PARAMS(.format = &format, .read = read_ones_with_a_gap, .user = &position), &source));
    assert_ok(run_pipeline(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "lowpass=1k", .output = o.path)));

    assert_ok(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = o.path), &written));
    assert_ok(gsig_source_read(written, &GSIG_BLOCK(.data = y, .capacity = FRAMES)));
    for (int i = 1000; i < FRAMES; i++)
        assert_true(i == FRAMES / 2 ? isnan(y[i]) : fabsf(y[i] - 1) < 1e-5F);
    gsig_source_close(written);
    gsig_source_close(source);
    assert_int_equal(unlink(o.path) | rmdir(o.folder), 0);
}

typedef struct canceller {
    ramp ramp;
    gsig_pipeline *pipeline;
} canceller;

static void *cancel_once_waiting(void *user)
{
    canceller *c = user;
    sem_wait(&c->ramp.waiting);
    gsig_pipeline_cancel(c->pipeline);
    return NULL;
}

static void cancelling_wakes_a_read_that_waits(void **state)
{
    canceller c;
    pthread_t thread;
    const output o = new_output();
    gsig_source *source = open_ramp(&c.ramp, WAITS, GSIG_UNKNOWN);
    assert_ok(gsig_pipeline_create(*state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "copy", .output = o.path),
                                   &c.pipeline));
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_waiting, &c), 0);
    assert_int_equal(gsig_pipeline_run(c.pipeline), GSIG_ERROR_CANCELLED);
    pthread_join(thread, NULL);
    gsig_pipeline_destroy(c.pipeline);
    gsig_source_close(source);
    assert_int_equal(rmdir(o.folder), 0);
}

static void params_are_checked(void **state)
{
    (void)state;
    gsig_source *source;
    assert_fails(gsig_source_from_callback(NULL, &source), GSIG_ERROR_INVALID, "needs a read function");
    assert_fails(gsig_source_from_callback(&GSIG_CALLBACK_SOURCE_PARAMS(.read = read_ramp), &source),
                 GSIG_ERROR_INVALID, "the format is NULL");
    const gsig_format planar = GSIG_FORMAT(.channels = 2, .layout = GSIG_PLANAR);
    assert_fails(gsig_source_from_callback(&GSIG_CALLBACK_SOURCE_PARAMS(.format = &planar, .read = read_ramp), &source),
                 GSIG_ERROR_INVALID, "interleaved");
    assert_null(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_frames_reach_a_file_whatever_length_was_given),
        cmocka_unit_test(a_failure_reaches_the_caller_and_leaves_no_file),
        cmocka_unit_test(a_nan_stays_one_gap),
        cmocka_unit_test(cancelling_wakes_a_read_that_waits),
        cmocka_unit_test(params_are_checked),
    };
    return run_on_backends(tests, COUNT(tests));
}
