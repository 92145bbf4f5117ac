/* The sonogram: signals whose picture is known, and the same picture however the input is cut. */
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

#define RATE 8000.0

typedef struct picture {
    float *pixels;
    int64_t width, height;
    int channels;
    gsig_sonogram_info info;
} picture;

static picture draw(gsig_context *ctx, const gsig_sonogram_params *params, const gsig_format *format, stream_plan plan)
{
    gsig_op *op;
    assert_ok(gsig_sonogram_create(ctx, params, format, &op));
    const streamed out = stream_through(ctx, op, plan);
    const picture p = { out.data, out.frames, params->height, format->channels, *gsig_sonogram_describe(op) };
    gsig_op_destroy(op);
    return p;
}

static picture draw_mono(gsig_context *ctx, const gsig_sonogram_params *params, const double *x, int64_t frames,
                         int64_t declared)
{
    float *narrow = must_alloc(frames, sizeof(*narrow));
    for (int64_t i = 0; i < frames; i++)
        narrow[i] = (float)x[i];
    const picture p = draw(ctx, params, &GSIG_FORMAT(.rate = RATE, .length = declared),
                           (stream_plan){ narrow, frames, .max_block = 9000 });
    free(narrow);
    return p;
}

static float pixel(const picture *p, int64_t x, int64_t y)
{
    return p->pixels[x * p->channels * p->height + y];
}

static int64_t brightest_row(const picture *p, int64_t x)
{
    int64_t best = 0;
    for (int64_t y = 0; y < p->height; y++)
        best = pixel(p, x, y) > pixel(p, x, best) ? y : best;
    return best;
}

static void add_tone(double *x, int64_t frames, double hz, double amplitude)
{
    for (int64_t i = 0; i < frames; i++)
        x[i] += amplitude * sin(2 * M_PI * hz * (double)i / RATE + 1);
}

static void a_tone_reads_its_level_in_its_row(void **state)
{
    enum { FRAMES = 20000 };
    static const char *const windows[] = { "hann", "boxcar", "blackmanharris", "kaiser(12)", "flattop" };
    static const int64_t sizes[] = { 64, 256, 400, 512, 1024, 2048, 4096, 8192 }, heights[] = { 7, 100, 701 };
    double *x = must_alloc(FRAMES, sizeof(*x));
    add_tone(x, FRAMES, 1500, 0.1);
    for (int i = 0; i < 24; i++) {
        const gsig_sonogram_params params =
            GSIG_SONOGRAM_PARAMS(.window = windows[i % COUNT(windows)], .nfft = sizes[i % COUNT(sizes)], .width = 5,
                                 .height = heights[i / 8], .freq_scale = (gsig_freq_scale)(i % 3));
        const picture p = draw_mono(*state, &params, x, FRAMES, FRAMES);
        const double position = gsig_freq_to_position(params.freq_scale, p.info.freq_lo, p.info.freq_hi, 1500);
        assert_int_equal(p.width, 5);
        assert_int_equal(brightest_row(&p, 2), (int64_t)(position * (double)p.height));
        assert_float_equal(pixel(&p, 2, brightest_row(&p, 2)), -20, 0.01);
        free(p.pixels);
    }
    free(x);
}

/* An impulse of 1 under the peak of a Hann window of n reads (4 / n)^2; half a hop off, 1.4 dB less. */
static void every_sample_counts_whatever_length_was_declared(void **state)
{
    enum { FRAMES = 60001, WIDTH = 20 };
    static const int64_t declared[] = { FRAMES, GSIG_UNKNOWN, FRAMES / 7, 2 * (int64_t)FRAMES, 0 };
    static const int64_t places[] = { 0, 1500, 31555, FRAMES - 1 };
    double *x = must_alloc(FRAMES, sizeof(*x));
    for (int i = 0; i < COUNT(places); i++)
        x[places[i]] = 1;
    for (int d = 0; d < COUNT(declared); d++) {
        const picture p =
            draw_mono(*state, &GSIG_SONOGRAM_PARAMS(.nfft = 256, .width = WIDTH, .height = 8), x, FRAMES, declared[d]);
        assert_int_equal(p.width, WIDTH);
        assert_float_equal(p.info.duration, FRAMES / RATE, 1e-6);
        for (int i = 0; i < COUNT(places); i++) {
            /* Where the input falls short, a column is two pixels wide, and peaks in either. */
            const int64_t at = places[i] * WIDTH / FRAMES, other = declared[d] > FRAMES ? at ^ 1 : at;
            assert_float_equal(fmaxf(pixel(&p, at, 4), pixel(&p, other, 4)), 20 * log10(4 / 256.0) - 0.7, 0.71);
        }
        assert_true(pixel(&p, 5, 4) < -300 && pixel(&p, 15, 4) < -300);
        free(p.pixels);
    }
    free(x);
}

/* Uniform noise from -1 to 1 has a variance of 1/3, spread over RATE / 2 hertz. */
static void the_mean_of_noise_is_its_density(void **state)
{
    enum { FRAMES = 150000 };
    uint64_t seed = 1;
    double *x = random_samples(&seed, GSIG_FLOAT64, FRAMES);
    for (int i = 0; i < 4; i++) {
        const picture p =
            draw_mono(*state,
                      &GSIG_SONOGRAM_PARAMS(.nfft = i % 2 ? 256 : 200, .scaling = GSIG_SCALING_DENSITY,
                                            .units = GSIG_UNITS_POWER, .pool = GSIG_POOL_MEAN, .width = 5, .height = 3),
                      x, FRAMES, i / 2 ? FRAMES : GSIG_UNKNOWN);
        for (int at = 0; at < 5 * 3; at++)
            assert_float_equal(p.pixels[at] * RATE / 2 * 3, 1, 0.06);
        free(p.pixels);
    }
    free(x);
}

static void cutting_changes_nothing(void **state)
{
    static const int64_t sizes[] = { 32, 100, 256, 512, 1024, 2048, 4096 };
    static const gsig_dtype dtypes[] = { GSIG_FLOAT32, GSIG_INT16, GSIG_FLOAT64, GSIG_INT32, GSIG_COMPLEX64 };
    for (uint64_t i = 0, seed = 0; i < 35; i++) {
        const int64_t size = sizes[i % COUNT(sizes)], frames = 1 + random_below(&seed, 12 * size);
        const gsig_format format = GSIG_FORMAT(.dtype = dtypes[i % COUNT(dtypes)], .channels = 1 + (int)(i % 2),
                                               .rate = RATE, .length = i % 4 ? frames : GSIG_UNKNOWN);
        gsig_sonogram_params params =
            GSIG_SONOGRAM_PARAMS(.nfft = size, .units = GSIG_UNITS_POWER, .freq_scale = (gsig_freq_scale)(i % 3));
        params.pool = (gsig_pool)random_below(&seed, 2);
        params.width = 1 + random_below(&seed, i % 3 ? 9 : 90);
        params.height = 1 + random_below(&seed, 200);
        void *x = random_samples(&seed, format.dtype, frames * format.channels);

        const picture whole = draw(*state, &params, &format, (stream_plan){ x, frames, .max_block = 0 });
        const picture cut = draw(*state, &params, &format, (stream_plan){ x, frames, 2 * size, .seed = i });
        assert_true(whole.width == params.width && cut.width == params.width);
        for (int64_t at = 0; at < params.width * params.height * format.channels; at++)
            assert_true(whole.pixels[at] > 0 && fabsf(cut.pixels[at] / whole.pixels[at] - 1) < 1e-4F);
        free(whole.pixels);
        free(cut.pixels);
        free(x);
    }
}

/* Columns of a fraction of a hop or of many, on canvases that slide many times. */
static void live_columns_are_the_ordinary_ones(void **state)
{
    static const int64_t sizes[] = { 32, 100, 256, 1024 }, hops[] = { 16, 25, 128 },
                         pixels[] = { 16, 40, 125, 640, 50 };
    for (uint64_t i = 0, seed = 5; i < 60; i++) {
        const int64_t pixel = pixels[i % COUNT(pixels)], width = 70 + random_below(&seed, 30), frames = width * pixel;
        const gsig_format format = GSIG_FORMAT(.dtype = i % 7 ? GSIG_FLOAT32 : GSIG_FLOAT64,
                                               .channels = 1 + (int)random_below(&seed, 2), .rate = RATE);
        gsig_sonogram_params params =
            GSIG_SONOGRAM_PARAMS(.nfft = sizes[i % COUNT(sizes)], .hop = hops[i % COUNT(hops)],
                                 .units = GSIG_UNITS_POWER, .width = width, .height = 21,
                                 .pixels_per_second = RATE / (double)pixel);
        params.pool = (gsig_pool)random_below(&seed, 2);
        params.detrend = (gsig_detrend)random_below(&seed, 2);
        void *x = random_samples(&seed, format.dtype, frames * format.channels);
        const picture whole = draw(*state, &params, &format, (stream_plan){ x, frames, .max_block = 0 });

        params.live = true;
        params.width = 1 + random_below(&seed, 20);
        const picture live = draw(*state, &params, &format,
                                  (stream_plan){ x, frames, random_below(&seed, 3) * pixel, .time = 7, .seed = i });
        assert_true(whole.width == width && live.width == width && live.info.duration == whole.info.duration);
        const int64_t same = 2 * params.hop > params.nfft ? width - 1 : width; /* the last may be out before the end */
        for (int64_t at = 0; at < same * params.height * format.channels; at++)
            assert_true(fabsf(live.pixels[at] - whole.pixels[at]) <= 1e-4F * whole.pixels[at] + 1e-9F);
        free(whole.pixels);
        free(live.pixels);
        free(x);
    }
}

static void live_columns_come_within_the_latency(void **state)
{
    enum { STEP = 10, ROOM = 400 };
    static const double paces[] = { 7, 125, 333, 4000 };
    float x[STEP] = { 0 }, y[ROOM];
    for (int i = 0; i < 2 * COUNT(paces); i++) {
        const gsig_sonogram_params params =
            GSIG_SONOGRAM_PARAMS(.nfft = 256, .height = 1, .width = 4, .detrend = (gsig_detrend)(i % 2),
                                 .pixels_per_second = paces[i / 2], .live = true);
        gsig_op *op;
        assert_ok(gsig_sonogram_create(*state, &params, &GSIG_FORMAT(.rate = RATE), &op));
        assert_true(gsig_op_latency(op) < 1 / paces[i / 2] + 400 / RATE);
        for (int64_t frames = STEP, columns = 0; frames < 4000; frames += STEP) {
            gsig_block out = GSIG_BLOCK(.data = y, .capacity = ROOM);
            assert_ok(gsig_op_process_host(op, &GSIG_BLOCK(.data = x, .frames = STEP), &out));
            columns += out.frames;
            assert_true(out.frames <= gsig_op_max_output(op, STEP));
            assert_true((double)columns / paces[i / 2] + gsig_op_latency(op) > (double)frames / RATE);
        }
        gsig_op_destroy(op);
    }
}

/* It comes a column at a time, and the last sample is in the last. */
static void a_live_tail_may_be_longer_than_the_canvas(void **state)
{
    static const int64_t lengths[] = { 0, 1, 9, 1001 };
    for (int i = 0; i < COUNT(lengths); i++) {
        float x[1001] = { 0 };
        x[MAX(lengths[i] - 1, 0)] = 1;
        const picture p = draw(*state,
                               &GSIG_SONOGRAM_PARAMS(.nfft = 512, .hop = 2, .width = 2, .height = 4,
                                                     .pixels_per_second = RATE / 4, .live = true),
                               &GSIG_FORMAT(.rate = RATE), (stream_plan){ x, lengths[i], .max_block = 1 });
        assert_int_equal(p.width, (lengths[i] + 3) / 4);
        if (p.width)
            assert_float_equal(pixel(&p, p.width - 1, 2), 20 * log10(4 / 512.0), 0.01);
        free(p.pixels);
    }
}

static void a_time_zoom_needs_only_the_frames_it_names(void **state)
{
    enum { FRAMES = 24000 };
    uint64_t seed = 2;
    float *x = random_samples(&seed, GSIG_FLOAT32, FRAMES);
    const gsig_sonogram_params params =
        GSIG_SONOGRAM_PARAMS(.nfft = 256, .start = 1.25, .duration = 0.5, .width = 30, .height = 20);
    const gsig_format format = GSIG_FORMAT(.rate = RATE, .length = FRAMES);
    const picture all = draw(*state, &params, &format, (stream_plan){ x, FRAMES, .max_block = 0 });
    assert_true(all.info.start == 1.25 && all.info.duration == 0.5 && all.info.frames < 4000 + 512);

    const int64_t first = all.info.first_frame;
    const picture sought =
        draw(*state, &params, &format, (stream_plan){ x + first, all.info.frames, .time = (double)first / RATE });
    for (int at = 0; at < 30 * 20; at++)
        assert_float_equal(sought.pixels[at], all.pixels[at], 1e-3);
    free(all.pixels);
    free(sought.pixels);
    free(x);
}

static void a_frequency_zoom_parts_50_and_60_hertz(void **state)
{
    enum { FRAMES = 16000 };
    double *x = must_alloc(FRAMES, sizeof(*x));
    add_tone(x, FRAMES, 50, 0.1);
    add_tone(x, FRAMES, 60, 0.1);
    const picture p =
        draw_mono(*state, &GSIG_SONOGRAM_PARAMS(.freq_hi = 200, .width = 9, .height = 200), x, FRAMES, FRAMES);
    assert_true(pixel(&p, 4, 50) > -22 && pixel(&p, 4, 60) > -22 && pixel(&p, 4, 55) < -30);
    free(p.pixels);
    free(x);
}

static void complex_input_is_two_sided(void **state)
{
    enum { FRAMES = 2000 };
    float x[FRAMES][2];
    for (int i = 0; i < FRAMES; i++) {
        x[i][0] = (float)cos(2 * M_PI * -1000 * i / RATE);
        x[i][1] = (float)sin(2 * M_PI * -1000 * i / RATE);
    }
    const picture p =
        draw(*state, &GSIG_SONOGRAM_PARAMS(.nfft = 64, .width = 3, .height = 20),
             &GSIG_FORMAT(.dtype = GSIG_COMPLEX64, .rate = RATE), (stream_plan){ x, FRAMES, .max_block = 0 });
    assert_true(p.info.freq_lo == -4000 && p.info.freq_hi == 4000);
    assert_int_equal(brightest_row(&p, 1), 7);
    assert_float_equal(pixel(&p, 1, 7), 0, 0.01);
    free(p.pixels);
}

static void a_nan_stays_in_its_column(void **state)
{
    enum { FRAMES = 20000 };
    uint64_t seed = 3;
    double *x = random_samples(&seed, GSIG_FLOAT64, FRAMES);
    x[11000] = NAN;
    const picture p =
        draw_mono(*state, &GSIG_SONOGRAM_PARAMS(.nfft = 256, .width = 10, .height = 6), x, FRAMES, FRAMES);
    for (int at = 0; at < 10 * 6; at++)
        assert_int_equal(isnan(p.pixels[at]) != 0, at / 6 == 5);
    free(p.pixels);
    free(x);
}

static void short_and_empty_spans_are_defined(void **state)
{
    static const struct {
        int64_t frames;
        double start, pixels_per_second;
        int64_t width;
    } cases[] = {
        { 0, 0, GSIG_AUTO, 0 },   { 1, 0, GSIG_AUTO, 800 }, { 100, 0, GSIG_AUTO, 800 }, { 1023, 0, GSIG_AUTO, 800 },
        { 100, 1, GSIG_AUTO, 0 }, { 1000, 0, 80, 10 },      { 1000, 0, 16000, 800 },
    };
    uint64_t seed = 4;
    double *x = random_samples(&seed, GSIG_FLOAT64, 1023);
    for (int i = 0; i < COUNT(cases); i++) {
        const picture p = draw_mono(*state,
                                    &GSIG_SONOGRAM_PARAMS(.width = 800, .height = 10, .start = cases[i].start,
                                                          .pixels_per_second = cases[i].pixels_per_second),
                                    x, cases[i].frames, cases[i].frames);
        assert_int_equal(p.width, cases[i].width);
        for (int64_t at = 0; at < p.width * p.height; at++)
            assert_true(p.pixels[at] > -100 && p.pixels[at] < 6);
        free(p.pixels);
    }
    free(x);
}

static void empty_ranges_and_limits_are_refused(void **state)
{
    const struct {
        gsig_sonogram_params params;
        const char *words;
    } wrong[] = {
        { GSIG_SONOGRAM_PARAMS(.duration = 0), "holds no sample" },
        { GSIG_SONOGRAM_PARAMS(.freq_lo = 100, .freq_hi = 100), "from 100 to 100 Hz is empty" },
        { GSIG_SONOGRAM_PARAMS(.freq_lo = 5000), "from 0 to 4000 Hz" },
        { GSIG_SONOGRAM_PARAMS(.freq_lo = -1, .freq_scale = GSIG_FREQ_LOG), "outside the spectrum" },
        { GSIG_SONOGRAM_PARAMS(.width = 0), "width is 0" },
        { GSIG_SONOGRAM_PARAMS(.width = 32000, .height = 32000), "the most is 67108864" },
        { GSIG_SONOGRAM_PARAMS(.start = NAN), "start is" },
        { GSIG_SONOGRAM_PARAMS(.live = true), "needs pixels_per_second" },
        { GSIG_SONOGRAM_PARAMS(.live = true, .pixels_per_second = 9, .start = 1), "no start or duration" },
        { GSIG_SONOGRAM_PARAMS(.live = true, .pixels_per_second = 1e-9), "too many windows" },
    };
    gsig_op *op;
    for (int i = 0; i < COUNT(wrong); i++)
        assert_fails(gsig_sonogram_create(*state, &wrong[i].params, &GSIG_FORMAT(.rate = RATE), &op),
                     GSIG_ERROR_INVALID, wrong[i].words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tone_reads_its_level_in_its_row),
        cmocka_unit_test(every_sample_counts_whatever_length_was_declared),
        cmocka_unit_test(the_mean_of_noise_is_its_density),
        cmocka_unit_test(cutting_changes_nothing),
        cmocka_unit_test(live_columns_are_the_ordinary_ones),
        cmocka_unit_test(live_columns_come_within_the_latency),
        cmocka_unit_test(a_live_tail_may_be_longer_than_the_canvas),
        cmocka_unit_test(a_time_zoom_needs_only_the_frames_it_names),
        cmocka_unit_test(a_frequency_zoom_parts_50_and_60_hertz),
        cmocka_unit_test(complex_input_is_two_sided),
        cmocka_unit_test(a_nan_stays_in_its_column),
        cmocka_unit_test(short_and_empty_spans_are_defined),
        cmocka_unit_test(empty_ranges_and_limits_are_refused),
    };
    return run_on_backends(tests, COUNT(tests));
}
