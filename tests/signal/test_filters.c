/* Every filter kernel between guard zones and in uneven blocks, against its defining formula. */
#include "support/support.h"

#include "kernels/signal.h"

#include <math.h>
#include <stdlib.h>

typedef struct filter_case {
    const char *name;
    double pole; /* the radius of two resonances, or 0 for taps */
    int64_t n_taps, up, down, partition;
    gsig_dtype dtype;
    gsig_layout layout;
    int channels;
    int64_t frames, max_block;
} filter_case;

static const filter_case cases[] = {
    { "damped sections", .pole = 0.9, .channels = 1, .frames = 40001 },
    { "slow sections", .pole = 0.999999, .dtype = GSIG_INT16, .channels = 2, .frames = 70001 },
    { "sections on many channels", .pole = 0.999, .channels = 31, .frames = 3000, .max_block = 2500 },
    { "sections in double", .pole = 0.999, .dtype = GSIG_COMPLEX128, .layout = GSIG_PLANAR, .channels = 3,
      .frames = 21001 },
    { "sections in small blocks", .pole = 0.99, .layout = GSIG_PLANAR, .channels = 5, .frames = 500, .max_block = 40 },
    { "one tap", .n_taps = 1, .channels = 1, .frames = 64 },
    { "one frame past a tile", .n_taps = 31, .channels = 1, .frames = 4097 },
    { "blocks below the history", .n_taps = 63, .dtype = GSIG_INT32, .channels = 3, .frames = 300, .max_block = 7 },
    { "direct in double", .n_taps = 200, .dtype = GSIG_FLOAT64, .channels = 9, .frames = 700, .max_block = 500 },
    { "short transforms", .n_taps = 255, .layout = GSIG_PLANAR, .channels = 2, .frames = 4000, .max_block = 3000 },
    { "short transforms abreast", .n_taps = 130, .dtype = GSIG_COMPLEX64, .channels = 11, .frames = 1500 },
    { "middling transforms", .n_taps = 900, .channels = 5, .frames = 4000, .max_block = 3500 },
    { "long transforms", .n_taps = 2500, .channels = 1, .frames = 13000 },
    { "partitions", .n_taps = 500, .partition = 64, .channels = 2, .frames = 1000, .max_block = 300 },
    { "a band", .n_taps = 3201, .up = 160, .down = 147, .layout = GSIG_PLANAR, .channels = 2, .frames = 40000 },
    { "a band abreast", .n_taps = 61, .up = 2, .down = 5, .channels = 10, .frames = 20000 },
    { "planes abreast", .n_taps = 61, .up = 1, .down = 3, .channels = 10, .frames = 20000 },
    { "planes in turns", .n_taps = 2100, .up = 1, .down = 8, .channels = 1, .frames = 140001 },
    { "teams", .n_taps = 700, .up = 3, .down = 7, .dtype = GSIG_FLOAT64, .channels = 2, .frames = 900,
      .max_block = 50 },
};

typedef struct coefficients {
    double sos[2][6];
    double *taps;
} coefficients;

static gsig_op *create(gsig_context *ctx, const filter_case *c, coefficients *k, uint64_t *seed)
{
    const gsig_format input =
        GSIG_FORMAT(.dtype = c->dtype, .layout = c->layout, .channels = c->channels, .length = c->frames);
    k->taps = random_samples(seed, GSIG_FLOAT64, c->n_taps + 1);
    for (int s = 0; s < 2; s++) {
        const double row[] = { 1, random_real(seed), 0.5, 1, -2 * c->pole * cos(0.3 + s), c->pole * c->pole };
        for (int i = 0; i < 6; i++)
            k->sos[s][i] = row[i];
    }
    gsig_op *op;
    if (c->pole)
        assert_ok(
            gsig_sosfilt_create(ctx, &GSIG_SOSFILT_PARAMS(.sos = (double *)k->sos, .n_sections = 2), &input, &op));
    else if (c->up)
        assert_ok(gsig_upfirdn_create(
            ctx, &GSIG_UPFIRDN_PARAMS(.taps = k->taps, .n_taps = c->n_taps, .up = c->up, .down = c->down), &input,
            &op));
    else
        assert_ok(gsig_fir_create(ctx,
                                  &GSIG_FIR_PARAMS(.taps = k->taps, .n_taps = c->n_taps, .mode = GSIG_MODE_FULL,
                                                   .partition = c->partition ? c->partition : GSIG_AUTO),
                                  &input, &op));
    return op;
}

/* Output n of a lane, where `z` is the state that earlier calls left. */
static double by_formula(const filter_case *c, const coefficients *k, const double *x, int64_t n, double (*z)[2])
{
    double y = c->pole ? x[n] : 0;
    for (int s = 0; c->pole && s < 2; s++) {
        const double in = y, *row = k->sos[s];
        y = row[0] * in + z[s][0];
        z[s][0] = row[1] * in - row[4] * y + z[s][1];
        z[s][1] = row[2] * in - row[5] * y;
    }
    const int64_t up = MAX(c->up, 1), at = n * MAX(c->down, 1);
    for (int64_t tap = at % up, frame = at / up; tap < c->n_taps && frame >= 0; tap += up, frame--)
        y += frame < c->frames ? k->taps[tap] * x[frame] : 0;
    return y;
}

static double relative_error(const filter_case *c, const coefficients *k, const void *input, const streamed *y)
{
    const bool planar = c->layout == GSIG_PLANAR;
    const kernel_signal in = { NULL, c->dtype, c->channels, planar ? 1 : c->channels, planar ? c->frames : 1 };
    const kernel_signal out = { NULL, dtype_of_results(c->dtype), c->channels, in.frame_stride, planar ? y->pitch : 1 };
    const int lanes = signal_lanes(&in);
    double *x = must_alloc(c->frames, sizeof(double)), error = 0, level = 0;
    for (int lane = 0; lane < lanes; lane++) {
        double z[2][2] = { 0 };
        for (int64_t n = 0; n < c->frames; n++)
            x[n] = sample_at(input, c->dtype, lane_index(&in, lane, n));
        for (int64_t n = 0; n < y->frames; n++) {
            const double expected = by_formula(c, k, x, n, z);
            error += pow(sample_at(y->data, out.dtype, lane_index(&out, lane, n)) - expected, 2);
            level += expected * expected;
        }
    }
    free(x);
    return sqrt(error / level);
}

static void filters_match_their_formulas(void **state)
{
    for (const filter_case *c = cases; c < cases + COUNT(cases); c++) {
        uint64_t seed = 1 + (uint64_t)(c - cases);
        coefficients k;
        gsig_op *op = create(*state, c, &k, &seed);
        void *x = random_samples(&seed, c->dtype, c->frames * c->channels);
        const streamed y = stream_through(*state, op, (stream_plan){ x, c->frames, c->max_block, .seed = seed });

        assert_int_equal(y.frames,
                         c->pole ? c->frames : ((c->frames - 1) * MAX(c->up, 1) + c->n_taps - 1) / MAX(c->down, 1) + 1);
        const double error = relative_error(c, &k, x, &y);
        if (!(error <= (dtype_is_double(c->dtype) ? 1e-10 : 1e-5)))
            fail_msg("%s: the error is %g", c->name, error);
        gsig_op_destroy(op);
        free(k.taps);
        free(x);
        free(y.data);
    }
}

/* Each of these stages keeps a constant a constant. */
static void a_chain_stays_in_its_buffers(void **state)
{
    enum { FRAMES = 3000, CHANNELS = 3 };
    const gsig_chain_params params = GSIG_CHAIN_PARAMS(.text = "lowpass=2k,resample=44102,shift=0,notch=50,gain=20",
                                                       .zero_phase = true, .memory_limit = 20000);
    int16_t *x = must_alloc(FRAMES, sizeof(int16_t) * CHANNELS);
    for (int i = 0; i < FRAMES * CHANNELS; i++)
        x[i] = (int16_t)(1024 * (i % CHANNELS));
    gsig_op *chain;
    assert_ok(gsig_chain_create(
        *state, &params, &GSIG_FORMAT(.dtype = GSIG_INT16, .channels = CHANNELS, .rate = 96000, .length = FRAMES),
        &chain));
    const streamed y = stream_through(*state, chain, (stream_plan){ x, FRAMES, 700, .seed = 1 });
    assert_int_equal(y.frames, 1379);
    for (int i = 0; i < y.frames * CHANNELS * 2; i++)
        assert_true(fabs(sample_at(y.data, GSIG_COMPLEX64, i) - (i % 2 ? 0 : 10 / 32.0 * (i / 2 % CHANNELS))) <
                    1e-5); /* NOLINT(bugprone-integer-division) */
    gsig_op_destroy(chain);
    free(x);
    free(y.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_match_their_formulas),
        cmocka_unit_test(a_chain_stays_in_its_buffers),
    };
    return run_on_backends(tests, COUNT(tests));
}
