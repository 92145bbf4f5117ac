/* gsig_stream through the public API: gaps, carried channels and its life cycle. */
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES = 20000, RATE = 1000 };

typedef struct result {
    double *data;
    int64_t frames;
} result;

static void collect(result *r, const gsig_block *out, const gsig_format *format)
{
    assert_true(r->frames + out->frames <= FRAMES);
    if (out->frames)
        assert_true(fabs(out->time - (double)r->frames / format->rate) < 1e-9);
    memcpy(r->data + r->frames * format->channels, out->data, (size_t)out->frames * gsig_format_frame_size(format));
    r->frames += out->frames;
}

/* In blocks of 0 to `most` frames, with no more room than each needs. */
static result push_all(gsig_stream *stream, const double *x, int channels, int64_t most)
{
    const gsig_format *format = gsig_stream_output_format(stream);
    result r = { .data = must_alloc(FRAMES, gsig_format_frame_size(format)) };
    gsig_block out = GSIG_BLOCK(.data = must_alloc(FRAMES + 100, gsig_format_frame_size(format)));
    uint64_t seed = 1;
    for (int64_t done = 0, frames; done < FRAMES; done += frames) {
        frames = random_below(&seed, most + 1);
        frames = MIN(frames, FRAMES - done);
        out.capacity = gsig_stream_max_output(stream, MAX(frames, 1));
        const gsig_block block = GSIG_BLOCK(.data = (void *)(x + done * channels), .frames = frames);
        for (const gsig_block *in = &block; in || gsig_stream_has_output(stream); in = NULL) {
            assert_ok(gsig_stream_push(stream, in, &out));
            collect(&r, &out, format);
        }
    }
    do {
        assert_ok(gsig_stream_drain(stream, &out));
        collect(&r, &out, format);
    } while (out.frames);
    free(out.data);
    return r;
}

static gsig_stream *open_stream(void **state, const char *chain, int channels, const gsig_role *roles)
{
    const gsig_format input = GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = channels, .rate = RATE);
    gsig_stream *stream;
    assert_ok(
        gsig_stream_create(*state, &GSIG_STREAM_PARAMS(.chain = chain, .input = &input, .roles = roles), &stream));
    return stream;
}

/* A low-pass filter settles on a constant, and a line across a gap in a constant is that constant. */
static void a_nan_stays_one_gap(void **state)
{
    double *x = must_alloc(FRAMES, sizeof(double));
    for (int i = 0; i < FRAMES; i++)
        x[i] = (i >= 3000 && i < 9000) || i == 12345 || i >= FRAMES - 7 ? NAN : 1;
    gsig_stream *stream = open_stream(state, "lowpass=100", 1, NULL);
    for (int64_t most = 30; most < FRAMES; most *= 20) {
        const result r = push_all(stream, x, 1, most);
        assert_int_equal(r.frames, FRAMES);
        for (int i = 1000; i < FRAMES; i++)
            assert_true(isnan(x[i]) ? isnan(r.data[i]) : fabs(r.data[i] - 1) < 1e-9);
        assert_int_equal(gsig_stream_gaps(stream)->first_frame, 3000);
        assert_string_equal(gsig_stream_warning(stream, 0), "input: 3 gaps of NaN or Inf, 6008 samples in all, the "
                                                            "first in channel 1 at frame 3000 (3 s): kept as NaN");
        assert_null(gsig_stream_warning(stream, 1));
        assert_ok(gsig_stream_reset(stream));
        assert_null(gsig_stream_warning(stream, 0));
        free(r.data);
    }
    gsig_stream_destroy(stream);
    free(x);
}

/* An event of one sample every 101, the last of them nearest to a row past the end; a constant signal with a gap; and a
 * label that changes once. */
static void events_and_labels_follow_a_change_of_rate(void **state)
{
    double(*x)[3] = must_alloc(FRAMES, sizeof(*x));
    int events = 0;
    for (int i = 0; i < FRAMES; i++) {
        x[i][0] = i % 101 == 100 ? ++events : 0;
        x[i][1] = i >= 5000 && i < 6000 ? NAN : 0.5;
        x[i][2] = i < 10000 ? 7 : 9;
    }
    const gsig_role roles[] = { GSIG_ROLE_EVENT, GSIG_ROLE_SIGNAL, GSIG_ROLE_LABEL };
    gsig_stream *stream = open_stream(state, "lowpass=20,resample=100", 3, roles);
    for (int64_t most = 30; most < FRAMES; most *= 20) {
        const result r = push_all(stream, *x, 3, most);
        assert_int_equal(r.frames, FRAMES / 10);
        int found = 0;
        for (int i = 0; i < r.frames; i++) {
            const double *row = r.data + (ptrdiff_t)3 * i;
            if (row[0])
                assert_true(row[0] == ++found && fabs(i - (found * 101 - 1) / 10.0) < 1);
            if (i > 300 && i < r.frames - 300)
                assert_true(i >= 500 && i < 600 ? isnan(row[1]) : fabs(row[1] - 0.5) < 1e-4);
            assert_true(row[2] == (i < 1000 ? 7 : 9));
        }
        assert_int_equal(found, events);
        assert_string_equal(gsig_stream_warning(stream, 0), "input: 1 gap of NaN or Inf, 1000 samples in all, the "
                                                            "first in channel 2 at frame 5000 (5 s): kept as NaN");
        assert_ok(gsig_stream_reset(stream));
        free(r.data);
    }
    gsig_stream_destroy(stream);
    free(x);
}

static void a_clock_in_int32_keeps_every_bit(void **state)
{
    const gsig_format input = GSIG_FORMAT(.dtype = GSIG_INT32, .channels = 2, .rate = RATE);
    const gsig_role roles[] = { GSIG_ROLE_SIGNAL, GSIG_ROLE_CLOCK };
    gsig_stream *stream;
    assert_ok(gsig_stream_create(*state, &GSIG_STREAM_PARAMS(.chain = "lowpass=100", .input = &input, .roles = roles),
                                 &stream));
    assert_int_equal(gsig_stream_output_format(stream)->dtype, GSIG_FLOAT64);
    int32_t x[4] = { 0, 1700000001, 0, 1700000002 };
    double y[4];
    gsig_block out = GSIG_BLOCK(.data = y, .capacity = 2);
    assert_ok(gsig_stream_push(stream, &GSIG_BLOCK(.data = x, .frames = 2), &out));
    assert_int_equal(out.frames, 2);
    assert_true(y[1] * 0x1p31 == x[1] && y[3] * 0x1p31 == x[3]);
    gsig_stream_destroy(stream);
}

/* Pushes a block that queued work is still making, and checks the output against the input. */
static void push_array(gsig_context *ctx, gsig_stream *stream, const float *x, int64_t frames, bool settled)
{
    gsig_array *host, *in, *out;
    assert_ok(gsig_array_from_host(ctx, GSIG_FLOAT32, 2, (int64_t[]){ frames, 2 }, x, &host));
    assert_ok(gsig_array_moveaxis(host, 0, 1, &in));
    assert_ok(gsig_array_contiguous(in, &in));
    assert_ok(gsig_array_empty(ctx, GSIG_FLOAT32, 2, (int64_t[]){ 2, frames }, &out));
    gsig_block made = GSIG_BLOCK(.data = gsig_array_data(out), .capacity = frames, .pitch = frames);
    assert_ok(
        gsig_stream_push(stream, &GSIG_BLOCK(.data = gsig_array_data(in), .frames = frames, .pitch = frames), &made));
    assert_int_equal(made.frames, frames);

    float *y = must_alloc(2 * frames, sizeof(float));
    assert_ok(gsig_array_to_host(out, y));
    for (int64_t i = settled ? 0 : 2000; i < 2 * frames; i++) {
        const float got = y[i % 2 * frames + i / 2];
        assert_true(isnan(x[i]) ? isnan(got) : fabsf(got - x[i]) < 1e-4F);
    }
    free(y);
}

static void planar_blocks_on_the_device_keep_their_gaps(void **state)
{
    enum { LENGTH = 200000 };
    const gsig_format input = GSIG_FORMAT(.channels = 2, .rate = RATE, .layout = GSIG_PLANAR);
    const gsig_scope scope = gsig_scope_begin(*state);
    gsig_stream *stream;
    assert_ok(gsig_stream_create(*state, &GSIG_STREAM_PARAMS(.chain = "lowpass=100", .input = &input), &stream));
    float *x = must_alloc(LENGTH, 2 * sizeof(float));
    for (int block = 0; block < 4; block++) {
        for (int i = 0; i < 2 * LENGTH; i++)
            x[i] = block == 2 && (i == 1 || i == 2 * LENGTH - 10) ? NAN : (float)(1 + i % 2);
        push_array(*state, stream, x, LENGTH, block);
    }
    assert_int_equal(gsig_stream_gaps(stream)->count, 2);
    gsig_stream_destroy(stream);
    gsig_scope_end(scope, NULL, 0);
    free(x);
}

static void mistakes_are_refused(void **state)
{
    const gsig_format input = GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = 2, .rate = RATE);
    gsig_stream *stream;
    assert_fails(gsig_stream_create(*state, &GSIG_STREAM_PARAMS(.input = &input), &stream), GSIG_ERROR_INVALID,
                 "a chain or");
    gsig_stream_params params = GSIG_STREAM_PARAMS(.chain = "lowpass=100", .input = &input);
    assert_fails(gsig_stream_create(NULL, &params, &stream), GSIG_ERROR_INVALID, "context");
    params.roles = (gsig_role[]){ GSIG_ROLE_EVENT, GSIG_ROLE_LABEL };
    assert_fails(gsig_stream_create(*state, &params, &stream), GSIG_ERROR_INVALID, "that of a signal");
    assert_null(stream);

    params.roles = NULL;
    params.nan = GSIG_NAN_ERROR;
    assert_ok(gsig_stream_create(*state, &params, &stream));
    double x[4] = { 0, 0, 0, INFINITY }, y[4];
    const gsig_block in = GSIG_BLOCK(.data = x, .frames = 2);
    gsig_block out = GSIG_BLOCK(.data = y, .capacity = 1);
    assert_fails(gsig_stream_push(stream, &in, &out), GSIG_ERROR_INVALID, "the output holds 1");
    out.capacity = 2;
    assert_fails(gsig_stream_push(stream, &in, &out), GSIG_ERROR_DATA, "channel 2 is NaN or infinite at frame 1");
    assert_fails(gsig_stream_drain(stream, &out), GSIG_ERROR_INVALID, "needs a reset");
    assert_ok(gsig_stream_reset(stream));
    assert_ok(gsig_stream_drain(stream, &out));
    assert_fails(gsig_stream_push(stream, &in, &out), GSIG_ERROR_INVALID, "drained");
    gsig_stream_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nan_stays_one_gap),
        cmocka_unit_test(events_and_labels_follow_a_change_of_rate),
        cmocka_unit_test(a_clock_in_int32_keeps_every_bit),
        cmocka_unit_test(planar_blocks_on_the_device_keep_their_gaps),
        cmocka_unit_test(mistakes_are_refused),
    };
    return run_on_backends(tests, COUNT(tests));
}
