/* The streaming spectrogram against the definition of the DFT, however the input is cut. */
#include "kernels/queue.h"
#include "support/support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#define RATE 1000.0

typedef struct spectrogram_case {
    const char *name;
    gsig_dtype dtype;
    gsig_layout layout;
    int channels; /* less one */
    gsig_detrend detrend;
    gsig_units units;
    int64_t nperseg, hop, padding, frames, block;
} spectrogram_case;

static const spectrogram_case cases[] = {
    { "256", .nperseg = 256, .hop = 64, .frames = 1700 },
    { "512", .nperseg = 512, .hop = 128, .frames = 1800 },
    { "1024", .nperseg = 1024, .hop = 256, .frames = 2600 },
    { "2048", .nperseg = 2048, .hop = 512, .frames = 3100 },
    { "4096", .nperseg = 4096, .hop = 1024, .frames = 5200 },
    { "256 in decibels, planar", .layout = GSIG_PLANAR, .channels = 2, .units = GSIG_UNITS_DB, .nperseg = 256,
      .hop = 100, .frames = 900 },
    { "512 of int32, padded", GSIG_INT32, .nperseg = 301, .hop = 77, .padding = 211, .frames = 1000, .block = 400 },
    { "1024 of stereo int16", GSIG_INT16, .channels = 1, .nperseg = 1024, .hop = 256, .frames = 2500, .block = 1500 },
    { "2048 with the mean removed", .detrend = GSIG_DETREND_CONSTANT, .nperseg = 2048, .hop = 333, .frames = 2800,
      .block = 999 },
    { "4096 padded, with a line removed", .detrend = GSIG_DETREND_LINEAR, .nperseg = 3001, .hop = 500, .padding = 1095,
      .frames = 3600 },
    { "blocks of 0 and 1", .channels = 1, .nperseg = 16, .hop = 5, .frames = 100, .block = 1 },
    { "blocks below the hop", .nperseg = 256, .hop = 64, .frames = 700, .block = 40 },
    { "a hop past the window", .channels = 2, .nperseg = 20, .hop = 53, .frames = 900, .block = 70 },
    { "a hop of 1", .nperseg = 9, .hop = 1, .frames = 200, .block = 20 },
    { "one point", .nperseg = 1, .hop = 1, .frames = 9, .block = 4 },
    { "exactly one window", .nperseg = 256, .hop = 64, .frames = 256, .block = 200 },
    { "a sample short of a window", .nperseg = 256, .hop = 64, .frames = 255 },
    { "a prime, in double", GSIG_FLOAT64, GSIG_PLANAR, 1, GSIG_DETREND_LINEAR, .nperseg = 97, .hop = 31, .frames = 600,
      .block = 150 },
    { "complex", GSIG_COMPLEX64, .channels = 1, .detrend = GSIG_DETREND_CONSTANT, .nperseg = 256, .hop = 64,
      .frames = 700, .block = 300 },
    { "complex double in decibels", GSIG_COMPLEX128, .units = GSIG_UNITS_DB, .nperseg = 50, .hop = 20, .padding = 13,
      .frames = 300, .block = 90 },
    { "400 of int16", GSIG_INT16, .channels = 2, .nperseg = 400, .hop = 160, .frames = 1500, .block = 800 },
};

static double hann(int64_t i, int64_t n)
{
    return n > 1 ? 0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)n) : 1;
}

/* One window of one channel, detrended and weighed. */
static void cut_window(const spectrogram_case *c, const void *x, int64_t first, int channel, double complex *y)
{
    const double n = (double)c->nperseg, centre = (n - 1) / 2;
    double complex mean = 0, slope = 0;
    for (int64_t i = 0; i < c->nperseg; i++) {
        const int64_t at =
            c->layout == GSIG_PLANAR ? channel * c->frames + first + i : (first + i) * (c->channels + 1) + channel;
        y[i] = dtype_is_complex(c->dtype) ? sample_at(x, c->dtype, 2 * at) + I * sample_at(x, c->dtype, 2 * at + 1)
                                          : sample_at(x, c->dtype, at);
        mean += c->detrend ? y[i] / n : 0;
        slope += c->detrend == GSIG_DETREND_LINEAR ? y[i] * ((double)i - centre) * 12 / (n * (n * n - 1)) : 0;
    }
    for (int64_t i = 0; i < c->nperseg; i++)
        y[i] = (y[i] - mean - slope * ((double)i - centre)) * hann(i, c->nperseg);
}

static double relative_error(const spectrogram_case *c, const void *x, const streamed *got, const gsig_format *format)
{
    const int64_t nfft = c->nperseg + c->padding;
    double complex *y = must_alloc(nfft, sizeof(*y)), *roots = must_alloc(nfft, sizeof(*roots));
    double energy = 0, error = 0, total = 1e-300;
    for (int64_t i = 0; i < nfft; i++) {
        roots[i] = cexp(-2 * M_PI * I * (double)i / (double)nfft);
        energy += i < c->nperseg ? pow(hann(i, c->nperseg), 2) : 0;
    }
    for (int64_t row = 0; row < got->frames * format->channels; row++) {
        cut_window(c, x, row / format->channels * c->hop, (int)(row % format->channels), y);
        for (int64_t k = 0; k < format->bins; k++) {
            double complex sum = 0;
            for (int64_t i = 0, turn = 0; i < c->nperseg; i++, turn += turn + k < nfft ? k : k - nfft)
                sum += y[i] * roots[turn];
            const double sides = dtype_is_complex(c->dtype) || !k || 2 * k == nfft ? 1 : 2;
            const double power = sides * pow(cabs(sum), 2) / (RATE * energy);
            const double value = sample_at(got->data, format->dtype, row * format->bins + k);
            error += pow((c->units == GSIG_UNITS_DB ? pow(10, value / 10) : value) - power, 2);
            total += power * power;
        }
    }
    free(y);
    free(roots);
    return sqrt(error / total);
}

static void check_case(gsig_context *ctx, const spectrogram_case *c, uint64_t seed)
{
    gsig_op *op;
    void *x = random_samples(&seed, c->dtype, c->frames * (c->channels + 1));
    assert_ok(gsig_spectrogram_create(
        ctx,
        &GSIG_SPECTROGRAM_PARAMS(.nperseg = c->nperseg, .hop = c->hop, .nfft = c->nperseg + c->padding,
                                 .detrend = c->detrend, .units = c->units),
        &GSIG_FORMAT(.dtype = c->dtype, .layout = c->layout, .channels = c->channels + 1, .rate = RATE), &op));
    const gsig_format *format = gsig_op_output_format(op);
    const stream_plan plan = { x, c->frames, c->block, .time = 7, .seed = seed };
    const streamed got = stream_through(ctx, op, plan), again = stream_through(ctx, op, plan);

    assert_int_equal(got.frames, c->frames < c->nperseg ? 0 : (c->frames - c->nperseg) / c->hop + 1);
    assert_true(fabs(got.time - 7 - (double)c->nperseg / 2 / RATE) < 1e-12);
    assert_memory_equal(got.data, again.data, (size_t)got.frames * gsig_format_frame_size(format));
    const double error = relative_error(c, x, &got, format);
    if (!(error < (dtype_is_double(c->dtype) ? 1e-12 : 2e-6)))
        fail_msg("%s: the error is %g", c->name, error);
    gsig_op_destroy(op);
    free(got.data);
    free(again.data);
    free(x);
}

static void spectra_match_the_definition(void **state)
{
    for (int i = 0; i < COUNT(cases); i++)
        check_case(*state, &cases[i], (uint64_t)i);
}

static void it_is_described_with_no_device(void **state)
{
    gsig_op *op;
    const gsig_setting settings[] = { { "nperseg", "400" }, { "hop", "160" }, { "nfft", "512" }, { "units", "db" } };
    assert_ok(gsig_op_create(NULL, "spectrogram", settings, COUNT(settings),
                             &GSIG_FORMAT(.dtype = GSIG_INT16, .channels = 2, .rate = 16000, .length = 16000), &op));
    const gsig_format *out = gsig_op_output_format(op);
    assert_true(out->media == GSIG_MEDIA_SPECTRA && out->dtype == GSIG_FLOAT32 && out->channels == 2);
    assert_true(out->rate == 100 && out->bins == 257 && out->length == 98);
    assert_int_equal(gsig_op_max_output(op, 161), 2);
    assert_true(gsig_op_latency(op) == 200 / 16000.0);

    gsig_block block = GSIG_BLOCK();
    assert_fails(gsig_op_process(op, &block, &block), GSIG_ERROR_INVALID, "not been started");
    assert_ok(gsig_op_start(op, *state));
    assert_fails(gsig_op_process(op, &GSIG_BLOCK(.data = &block, .frames = 161), &block), GSIG_ERROR_INVALID,
                 "can give 2");
    assert_ok(gsig_op_drain(op, &block));
    assert_fails(gsig_op_process(op, &GSIG_BLOCK(), &block), GSIG_ERROR_INVALID, "needs a reset");
    gsig_op_destroy(op);
}

static void bad_options_are_named(void **state)
{
    static const struct {
        gsig_setting setting;
        const char *words;
    } wrong[] = {
        { { "nperseg", "0" }, "nperseg is 0; the range is 1 to 4194304" },
        { { "nfft", "4194305" }, "nfft is 4194305" },
        { { "nfft", "32" }, "nfft (32) is less than nperseg (64)" },
        { { "hop", "1.5" }, "whole number" },
        { { "detrend", "cubic" }, "none, constant or linear, not 'cubic'" },
        { { "window", "nosuch" }, "nosuch" },
        { { "npersge", "8" }, "did you mean 'nperseg'?" },
    };
    gsig_op *op;
    for (int i = 0; i < COUNT(wrong); i++) {
        const gsig_setting settings[] = { { "nperseg", "64" }, wrong[i].setting };
        assert_fails(gsig_op_create(*state, "spectrogram", settings, 2, &GSIG_FORMAT(), &op), GSIG_ERROR_INVALID,
                     wrong[i].words);
        assert_null(op);
    }
    assert_fails(gsig_op_create(*state, "spectogram", NULL, 0, &GSIG_FORMAT(), &op), GSIG_ERROR_INVALID,
                 "did you mean 'spectrogram'?");
    assert_fails(gsig_spectrogram_create(*state, &GSIG_SPECTROGRAM_PARAMS(.hop = 0), &GSIG_FORMAT(), &op),
                 GSIG_ERROR_INVALID, "hop is 0");
    assert_fails(gsig_spectrogram_create(*state, NULL, &GSIG_FORMAT(.rate = 0), &op), GSIG_ERROR_INVALID, "rate");
    assert_fails(gsig_spectrogram_create(*state, NULL, &GSIG_FORMAT(.media = GSIG_MEDIA_SPECTRA), &op),
                 GSIG_ERROR_INVALID, "takes samples");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spectra_match_the_definition),
        cmocka_unit_test(it_is_described_with_no_device),
        cmocka_unit_test(bad_options_are_named),
    };
    return run_on_backends(tests, COUNT(tests));
}
