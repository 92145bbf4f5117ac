/* Registered operators from C: streams in every type and layout, the rules for descriptors, and threads.
 * On the CPU, each stream also runs on a context that claims to be a GPU, so that data goes by way of the host. */
#include "support/support.h"

#include "core/context.h"
#include "plugins/operators.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum { FRAMES = 5000, CHANNELS = 3 };

typedef struct signal {
    gsig_format format;
    void *data;
    int64_t pitch;
} signal;

static double at(const signal *s, int64_t frame, int channel)
{
    const bool planar = s->format.layout == GSIG_PLANAR;
    return sample_at(s->data, s->format.dtype,
                     planar ? channel * s->pitch + frame : frame * s->format.channels + channel);
}

typedef double expectation(const signal *x, const signal *y, int64_t frame, int channel);

static void check_stream(gsig_context *ctx, const char *text, gsig_format format, int64_t frames, expectation *expect)
{
    uint64_t seed = 1;
    const signal x = { format, random_samples(&seed, format.dtype, (int64_t)FRAMES * CHANNELS), FRAMES };
    gsig_op *op;
    assert_ok(gsig_chain_create(ctx, &GSIG_CHAIN_PARAMS(.text = text), &format, &op));
    assert_int_equal(gsig_op_output_format(op)->dtype, format.dtype == GSIG_FLOAT64 ? GSIG_FLOAT64 : GSIG_FLOAT32);
    for (int64_t block = 0; block <= 200; block += 200) { /* the second run follows a reset */
        const streamed out = stream_through(ctx, op, (stream_plan){ x.data, FRAMES, block, 0, 2 });
        const signal y = { *gsig_op_output_format(op), out.data, out.pitch };
        assert_int_equal(out.frames, frames);
        for (int64_t i = 0; i < frames; i++)
            for (int c = 0; c < y.format.channels; c++)
                assert_true(fabs(at(&y, i, c) - expect(&x, &y, i, c)) < 1e-6);
        free(out.data);
    }
    gsig_op_destroy(op);
    free(x.data);
}

static gsig_context *claim_to_be_a_gpu(void)
{
    static gsig_device_info device;
    gsig_context *ctx;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu"), &ctx));
    device = *ctx->device;
    device.kind = GSIG_DEVICE_GPU;
    ctx->device = &device;
    return ctx;
}

static void check_streams(gsig_context *ctx, const char *text, int64_t frames, expectation *expect)
{
    static const gsig_dtype dtypes[] = { GSIG_INT16, GSIG_FLOAT32, GSIG_FLOAT64 };
    gsig_context *pretender = claim_to_be_a_gpu();
    for (int i = 0; i < 2 * COUNT(dtypes); i++) {
        const gsig_format format = GSIG_FORMAT(.dtype = dtypes[i / 2], .layout = i % 2 ? GSIG_PLANAR : GSIG_INTERLEAVED,
                                               .channels = CHANNELS, .rate = 1000, .length = 100);
        check_stream(ctx, text, format, frames, expect);
        check_stream(pretender, text, format, frames, expect);
    }
    gsig_context_destroy(pretender);
}

static double smoothed(const signal *x, const signal *y, int64_t frame, int channel)
{
    return 0.75 * (frame ? at(y, frame - 1, channel) : 0) + 0.25 * at(x, frame, channel);
}

static double advanced(const signal *x, const signal *y, int64_t frame, int channel)
{
    (void)y;
    return frame + 300 < FRAMES ? at(x, frame + 300, channel) : 0;
}

static double thinned(const signal *x, const signal *y, int64_t frame, int channel)
{
    (void)channel;
    return advanced(x, y, 3 * frame, 0) + advanced(x, y, 3 * frame, 1) + advanced(x, y, 3 * frame, 2);
}

static double reversed(const signal *x, const signal *y, int64_t frame, int channel)
{
    (void)y;
    return at(x, FRAMES - 1 - frame, channel);
}

static void state_lasts_across_blocks_until_a_reset(void **state)
{
    check_streams(*state, "smooth_on_cpu=0.75", FRAMES, smoothed);
}

static void what_was_held_back_is_drained(void **state)
{
    check_streams(*state, "advance=300", FRAMES, advanced);
}

static void rate_and_channels_change_between_other_stages(void **state)
{
    check_streams(*state, "gain=6,advance=300,thin,gain=-6", (FRAMES + 2) / 3, thinned);
}

static gsig_status reverse_plan(gsig_op_instance *self)
{
    self->latency = GSIG_UNKNOWN;
    return GSIG_OK;
}

typedef struct reverse {
    float frames[FRAMES][CHANNELS];
    int64_t count;
} reverse;

static gsig_status reverse_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    reverse *r = self->state;
    assert_int_equal(out->frames, 0);
    memcpy(r->frames[r->count], in->data, (size_t)in->frames * sizeof(*r->frames));
    r->count += in->frames;
    return GSIG_OK;
}

static gsig_status reverse_drain(gsig_op_instance *self, gsig_block *out)
{
    reverse *r = self->state;
    for (int64_t i = 0; i < out->frames; i++)
        memcpy((float *)out->data + i * CHANNELS, r->frames[--r->count], sizeof(*r->frames));
    return GSIG_OK;
}

static gsig_status reverse_reset(gsig_op_instance *self)
{
    ((reverse *)self->state)->count = 0;
    return GSIG_OK;
}

static void an_operator_may_wait_for_the_whole_signal(void **state)
{
    check_streams(*state, "reverse,gain=0", FRAMES, reversed);
}

static void check_bands(gsig_context *ctx, int64_t bands)
{
    enum { WIDTH = 37, HEIGHT = 50, REACH = 5 };
    static uint8_t x[HEIGHT][WIDTH], y[HEIGHT / 2][WIDTH];
    const gsig_format format = GSIG_IMAGE_FORMAT(.width = WIDTH, .height = HEIGHT, .pixels = GSIG_PIXELS_GRAY8);
    gsig_image in = GSIG_IMAGE(), out = GSIG_IMAGE();
    gsig_video *video;
    assert_ok(gsig_video_create(
        ctx, &GSIG_VIDEO_PARAMS(.chain = "mean_rows_on_cpu=5,bottom", .input = &format, .bands = bands), &video));
    assert_ok(gsig_image_wrap(&in, &format, x));
    assert_ok(gsig_image_wrap(&out, gsig_op_output_format(gsig_video_get_op(video)), y));
    uint64_t seed = 3;
    for (int frame = 0; frame < 3; frame++) {
        for (int i = 0; i < HEIGHT * WIDTH; i++)
            x[i / WIDTH][i % WIDTH] = (uint8_t)random_below(&seed, 250);
        assert_ok(gsig_video_process(video, &in, &out));
        for (int i = 0; i < HEIGHT / 2 * WIDTH; i++) {
            const int row = HEIGHT / 2 + i / WIDTH, column = i % WIDTH;
            assert_int_equal(y[i / WIDTH][column],
                             (x[row - REACH][column] + x[MIN(row + REACH, HEIGHT - 1)][column]) / 2 + frame);
        }
    }
    gsig_video_destroy(video);
}

static void bands_give_each_row_its_halo(void **state)
{
    gsig_context *pretender = claim_to_be_a_gpu();
    for (int64_t bands = 1; bands <= 7; bands += 3) {
        check_bands(*state, bands);
        check_bands(pretender, bands);
    }
    gsig_context_destroy(pretender);
}

static void the_device_follows_the_callbacks(void **state)
{
    gsig_op *op;
    assert_ok(gsig_op_create(NULL, "smooth_on_cpu", NULL, 0, &GSIG_FORMAT(), &op));
    assert_true(gsig_op_work(op, 1000) == 0);
    gsig_op_destroy(op);

    assert_ok(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = "gain=1,smooth_on_gpu"), &GSIG_FORMAT(), &op));
    assert_true(isinf(gsig_op_work(op, 0)) && isinf(gsig_op_work(op, GSIG_UNKNOWN)));
    if (gsig_context_device(*state)->kind == GSIG_DEVICE_CPU)
        assert_fails(gsig_op_start(op, *state), GSIG_ERROR_NO_DEVICE, "smooth_on_gpu runs only on a GPU");
    else
        assert_ok(gsig_op_start(op, *state));
    gsig_op_destroy(op);
}

/* Gives `change` more frames than are due. */
typedef struct miscount {
    int64_t change, latency;
    double rate;
} miscount;

static gsig_status miscount_plan(gsig_op_instance *self)
{
    const miscount *m = self->state;
    self->latency = m->latency;
    self->out->rate *= m->rate;
    return GSIG_OK;
}

static gsig_status miscount_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    (void)in;
    out->frames += ((const miscount *)self->state)->change;
    return GSIG_OK;
}

static void assert_chain_fails(gsig_context *ctx, const char *text, gsig_dtype dtype, gsig_status expected,
                               const char *words)
{
    float x[20] = { 0 }, y[20];
    gsig_op *op;
    gsig_status status = gsig_chain_create(ctx, &GSIG_CHAIN_PARAMS(.text = text), &GSIG_FORMAT(.dtype = dtype), &op);
    if (!status)
        status = gsig_op_process_host(op, &GSIG_BLOCK(.data = x, .frames = 10), &GSIG_BLOCK(.data = y, .capacity = 10));
    assert_fails(status, expected, words);
    gsig_op_destroy(op);
}

static void mistakes_and_failures_reach_the_caller(void **state)
{
    static const struct {
        const char *text, *words;
    } invalid[] = {
        { "miscount=1", "miscount: it gave 11 frames where 10 were due" },
        { "miscount=-1", "miscount: it holds back 1 frames, which is more than its latency" },
        { "miscount=latency=1", "needs a drain" },
        { "miscount=rate=2", "GSIG_OP_CHANGES_RATE" },
        { "advance", "frames is not set" },
        { "advance=-1", "the range is 0 to 1000000" },
        { "affine=sign=up", "plus or minus" },
    };
    for (int i = 0; i < COUNT(invalid); i++)
        assert_chain_fails(*state, invalid[i].text, GSIG_FLOAT32, GSIG_ERROR_INVALID, invalid[i].words);
    assert_chain_fails(*state, "smooth", GSIG_COMPLEX64, GSIG_ERROR_INVALID, "smooth: takes real samples");
    assert_chain_fails(*state, "affine=fail_at=5", GSIG_FLOAT32, GSIG_ERROR_DATA, "affine: it was told to fail");
    assert_chain_fails(*state, "affine=/no/file", GSIG_FLOAT32, GSIG_ERROR_IO, "affine: /no/file has no factor");
}

static void a_description_means_the_same_chain(void **state)
{
    (void)state;
    gsig_op *op, *again;
    assert_ok(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = "affine=offset=1k,advance=2"), &GSIG_FORMAT(), &op));
    assert_string_equal(gsig_chain_describe(op), "affine=sign=plus:twice=false:offset=1000:fail_at=auto,advance=2");
    assert_ok(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = gsig_chain_describe(op)), &GSIG_FORMAT(), &again));
    gsig_op_destroy(again);
    gsig_op_destroy(op);
}

#define DESCRIPTOR(...)  GSIG_OP_DESCRIPTOR(.name = "bad", .process_cpu = miscount_cpu, .state_size = 8, __VA_ARGS__)
#define WITH_OPTION(...) DESCRIPTOR(.options = (const gsig_op_option[]){ { .name = "x", __VA_ARGS__ }, { 0 } })

static void descriptors_are_checked(void **state)
{
    (void)state;
    const struct {
        gsig_op_descriptor descriptor;
        const char *words;
    } cases[] = {
        { DESCRIPTOR(.name = NULL), "an operator's name is" },
        { DESCRIPTOR(.name = "a,b"), "not 'a,b'" },
        { DESCRIPTOR(.name = "lowpass"), "the name 'lowpass' is in use by a built-in operator" },
        { DESCRIPTOR(.name = "smooth"), "the name 'smooth' is in use" },
        { DESCRIPTOR(.process_cpu = NULL), "bad: it needs process_cpu" },
        { DESCRIPTOR(.dtypes = GSIG_BIT(GSIG_INT16)), "floating-point" },
        { WITH_OPTION(.offset = 8), "outside the 8 bytes" },
        { WITH_OPTION(.value = "3", .max = 2), "a default is wrong: x is 3" },
        { WITH_OPTION(.min = 1), "above its max" },
        { WITH_OPTION(.type = GSIG_OPTION_CHOICE), "x has no choices" },
        { WITH_OPTION(.is_file = true), "must be text" },
        { WITH_OPTION(.min = -1, .allows_auto = true), "cannot allow auto" },
        { DESCRIPTOR(.options = (const gsig_op_option[]){ { .name = "x" }, { .name = "x" }, { 0 } }), "two options" },
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_fails(gsig_op_register(&cases[i].descriptor), GSIG_ERROR_INVALID, cases[i].words);
    assert_fails(gsig_op_register(&DESCRIPTOR(.struct_size = sizeof(gsig_op_descriptor) + 8)), GSIG_ERROR_UNSUPPORTED,
                 "newer gpusig");
    assert_null(gsig_op_info_find("bad"));
}

enum { THREADS = 4, NAMES = 50 };
static char names[NAMES][16];

static void *register_names(void *won)
{
    for (int i = 0; i < NAMES; i++) {
        *(int *)won += !gsig_op_register(&DESCRIPTOR(.name = names[i]));
        if (gsig_chain_check(names[i]))
            *(int *)won = -NAMES * THREADS;
    }
    return NULL;
}

static void threads_register_each_name_once(void **state)
{
    if (gsig_context_device(*state)->kind != GSIG_DEVICE_CPU)
        return; /* the names are taken by now */
    pthread_t threads[THREADS];
    int won[THREADS] = { 0 }, total = 0;
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof(names[i]), "%c_raced%d", 'z' - i % 26, i);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, register_names, &won[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        total += won[i];
    }
    assert_int_equal(total, NAMES);
    for (int i = 1; gsig_op_info_at(i); i++)
        assert_true(strcmp(gsig_op_info_at(i - 1)->name, gsig_op_info_at(i)->name) < 0);
}

int main(void)
{
    static const gsig_op_option miscount_options[] = {
        GSIG_OP_OPTION(miscount, change, .value = "0"),
        GSIG_OP_OPTION(miscount, latency, .value = "0"),
        GSIG_OP_OPTION(miscount, rate, .type = GSIG_OPTION_REAL, .value = "1"),
        { 0 },
    };
    if (gsig_plugin_entry.init() ||
        gsig_op_register(&DESCRIPTOR(.name = "miscount", .options = miscount_options, .state_size = sizeof(miscount),
                                     .plan = miscount_plan)) ||
        gsig_op_register(&DESCRIPTOR(.name = "reverse", .state_size = sizeof(reverse), .plan = reverse_plan,
                                     .process_cpu = reverse_cpu, .reset = reverse_reset, .drain = reverse_drain)))
        return puts(gsig_last_error()), 1;

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(state_lasts_across_blocks_until_a_reset),
        cmocka_unit_test(what_was_held_back_is_drained),
        cmocka_unit_test(rate_and_channels_change_between_other_stages),
        cmocka_unit_test(an_operator_may_wait_for_the_whole_signal),
        cmocka_unit_test(bands_give_each_row_its_halo),
        cmocka_unit_test(the_device_follows_the_callbacks),
        cmocka_unit_test(mistakes_and_failures_reach_the_caller),
        cmocka_unit_test(a_description_means_the_same_chain),
        cmocka_unit_test(descriptors_are_checked),
        cmocka_unit_test(threads_register_each_name_once),
    };
    return run_on_backends(tests, COUNT(tests));
}
