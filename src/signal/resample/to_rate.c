/* The operator resample: to any rate. */
#include "signal/op/series.h"
#include "signal/resample/resampler.h"

#include <gpusig/resample.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* The high quality filter is a sinc under a Kaiser window. Frequencies are fractions of the lower Nyquist frequency,
 * and the length is in frames of the lower rate: the shortest that keeps the documented bounds, with a margin for
 * float32. */
#define CUTOFF    0.9465
#define WINDOW    "kaiser(12.75)"
#define CROSSINGS 154

/* The high quality filter's memory grows with the ratio. So a rate that falls by much is first lowered by whole
 * factors, until the ratio is between LAST_RATIO and twice that. The filters of those early stages are short, as they
 * need only keep aliases, by 135 dB, out of the band that is left in the end. A lower LAST_RATIO would round the place
 * where the end of the input is mirrored more coarsely. */
#define LAST_RATIO      16
#define EARLY_FACTOR    8 /* the most that a GPU's fastest kernel takes */
#define EARLY_WINDOW    "kaiser(14.5)"
#define EARLY_CROSSINGS 10

/* At an awkward ratio there are too many phases to keep the weights of each, and computing a long filter's weights is
 * slow. So the sharp filter goes by a simple ratio, SIMPLE_UP over a whole number, to at least OVERSAMPLING times the
 * lower rate. That leaves room for a short filter to do the rest, with weights that are cubics in the phase. */
#define MAX_EXACT    ((int64_t)1 << 18) /* weights of the sharp filter, past which a ratio is awkward */
#define SIMPLE_UP    8
#define OVERSAMPLING 1.6
#define SHORT_WINDOW "kaiser(14.1)"
#define SHORT_CELLS  24 /* to a frame, which keeps the cubics' error under -140 dB */

#define MAX_RISE       65536.0
#define MAX_FALL       1e15
#define MAX_SCIPY_TERM ((int64_t)1 << 20)

/* Finds the first convergent of `ratio`'s continued fraction that equals it to rounding, or else the last with terms up
 * to `most`. Returns whether the fraction equals `ratio`. */
static bool find_fraction(long double ratio, int64_t most, int64_t *up, int64_t *down)
{
    long double rest = ratio, top[] = { 0, 1 }, bottom[] = { 1, 0 };
    for (;;) {
        const long double whole = floorl(rest);
        const long double next_top = whole * top[1] + top[0], next_bottom = whole * bottom[1] + bottom[0];
        if (next_top > most || next_bottom > most)
            return false;
        top[0] = top[1];
        bottom[0] = bottom[1];
        *up = (int64_t)(top[1] = next_top);
        *down = (int64_t)(bottom[1] = next_bottom);
        if (fabsl(next_top - ratio * next_bottom) <= 2 * DBL_EPSILON * next_top)
            return true;
        rest = 1 / (rest - whole);
    }
}

/* The setup's filter has all but its design. `cutoff` is a fraction of the taps' Nyquist frequency. */
static gsig_status build_windowed(resampler_setup setup, double cutoff, const char *window, const gsig_format *input,
                                  gsig_op **op)
{
    setup.filter.window = window;
    setup.filter.cutoff = cutoff;
    setup.pad = GSIG_PAD_EVEN;
    return resampler_create(NULL, setup, input, op);
}

/* Frames of input on each side of the sharp filter's middle. `lower` is the lower rate over the input's. */
static int64_t sharp_half(double lower)
{
    return (int64_t)ceil(CROSSINGS / lower / 2);
}

/* `setup` has the ratio, and tells of any stages before it. */
static gsig_status build_sharp(resampler_setup setup, double lower, const gsig_format *input, gsig_op **op)
{
    phase_filter *f = &setup.filter;
    f->offset = sharp_half(lower) * f->up;
    f->n_taps = 2 * f->offset + 1;
    f->unit_rows = true;
    return build_windowed(setup, CUTOFF * lower / (double)f->up, WINDOW, input, op);
}

/* A setup with only the ratio of whole numbers. */
static resampler_setup setup_for(long double ratio)
{
    resampler_setup setup = { .filter = { .up = 1, .down = 1 } };
    find_fraction(ratio, INT32_MAX, &setup.filter.up, &setup.filter.down);
    return setup;
}

static double lower_rate(const phase_filter *f)
{
    return MIN((double)f->up / (double)f->down, 1);
}

static bool is_awkward(const phase_filter *f)
{
    return 2 * sharp_half(lower_rate(f)) * f->up > MAX_EXACT;
}

/* The sharp filter and the short one. `fall` is that of the stages that the series has already. */
static gsig_status append_awkward(gsig_op *series, long double ratio, int64_t fall)
{
    const int64_t half = POLYPHASE_SHORT_TAPS / 2;
    const double lower = (double)fminl(ratio, 1);
    resampler_setup sharp = setup_for(SIMPLE_UP / floorl(SIMPLE_UP / OVERSAMPLING / lower));
    sharp.first_stage = series_stage(series, 0);
    sharp.earlier_up = 1;
    sharp.earlier_down = fall;
    sharp.run_on = half - 1; /* any more, and the short filter could make outputs that lie past the end */
    gsig_op *stage;
    TRY(build_sharp(sharp, lower, &series->out, &stage));
    TRY(series_append(series, stage));

    resampler_setup rest = setup_for(ratio * sharp.filter.down / sharp.filter.up);
    phase_filter *f = &rest.filter;
    f->offset = half * f->up;
    f->unit_rows = true;
    f->cells = SHORT_CELLS;
    f->n_taps = 2 * half * phase_filter_density(f) + 1;
    rest.first_stage = series_stage(series, 0);
    rest.earlier_up = sharp.filter.up;
    rest.earlier_down = sharp.filter.down * fall;
    TRY(build_windowed(rest, 1 / (double)phase_filter_density(f), SHORT_WINDOW, &series->out, &stage));
    return series_append(series, stage);
}

static gsig_status append_early_stage(gsig_op *series, int64_t factor)
{
    const int64_t half = factor * EARLY_CROSSINGS / 2;
    const phase_filter filter = { .n_taps = 2 * half + 1, .up = 1, .down = factor, .offset = half, .gain = 1 };
    gsig_op *stage;
    TRY(build_windowed((resampler_setup){ .filter = filter }, 1 / (double)factor, EARLY_WINDOW, &series->out, &stage));
    return series_append(series, stage);
}

static gsig_status append_last_stages(gsig_op *series, long double ratio, int64_t fall)
{
    resampler_setup last = setup_for(ratio);
    if (is_awkward(&last.filter))
        return append_awkward(series, ratio, fall);
    gsig_op *stage;
    last.first_stage = series_stage(series, 0);
    last.earlier_up = 1;
    last.earlier_down = fall;
    TRY(build_sharp(last, lower_rate(&last.filter), &series->out, &stage));
    return series_append(series, stage);
}

static gsig_status build_stages(long double ratio, double rate, const gsig_format *input, gsig_op **op)
{
    int64_t fall = 1;
    TRY(series_create(input, op));
    for (int64_t factor; (factor = (int64_t)fminl(1 / (ratio * fall * LAST_RATIO), EARLY_FACTOR)) > 1; fall *= factor)
        TRY(append_early_stage(*op, factor));
    TRY(append_last_stages(*op, ratio * fall, fall));
    series_last(*op)->out.rate = rate;
    return GSIG_OK;
}

static gsig_status build_high(long double ratio, double rate, const gsig_format *input, gsig_op **op)
{
    const resampler_setup alone = setup_for(ratio);
    if (ratio * 2 * LAST_RATIO < 1 || is_awkward(&alone.filter))
        return build_stages(ratio, rate, input, op);
    return alone.filter.up == alone.filter.down ? gsig_resample_poly_create(NULL, NULL, input, op)
                                                : build_sharp(alone, lower_rate(&alone.filter), input, op);
}

static gsig_status build_scipy(long double ratio, double rate, const gsig_format *input, gsig_op **op)
{
    int64_t up = 1, down = 1;
    if (!find_fraction(ratio, MAX_SCIPY_TERM, &up, &down))
        return FAIL(GSIG_ERROR_INVALID,
                    "quality=scipy needs a ratio of whole numbers up to %" PRId64
                    ", which %.15g Hz to %.15g Hz is not; quality=high takes any",
                    MAX_SCIPY_TERM, input->rate, rate);
    return gsig_resample_poly_create(NULL, &GSIG_RESAMPLE_POLY_PARAMS(.up = up, .down = down), input, op);
}

static gsig_status build(void *params, const gsig_format *input, gsig_op **op)
{
    const gsig_resample_rate_params *p = params;
    const long double ratio = (long double)p->rate / input->rate;
    if (ratio > MAX_RISE || ratio * MAX_FALL < 1)
        return FAIL(GSIG_ERROR_INVALID, "%.15g Hz to %.15g Hz is more than the limit, a factor of %g", input->rate,
                    p->rate, ratio > 1 ? MAX_RISE : MAX_FALL);
    if (p->quality == GSIG_QUALITY_SCIPY)
        TRY(build_scipy(ratio, p->rate, input, op));
    else
        TRY(build_high(ratio, p->rate, input, op));
    (*op)->out.rate = p->rate;
    return GSIG_OK;
}

static const option options[] = {
    OPTION(gsig_resample_rate_params, rate, .type = GSIG_OPTION_HZ, .required = true, .min = 1e-9, .max = 1e15,
           .help = "The new sample rate"),
    OPTION(gsig_resample_rate_params, quality, .type = GSIG_OPTION_CHOICE,
           .choices = (const char *const[]){ "high", "scipy", NULL },
           .help = "high is flat to 0.9 of the lower Nyquist and rejects aliases by 120 dB; scipy is resample_poly"),
};

static void effects(const void *params, op_effects *e)
{
    (void)params;
    e->flat = true;
}

const op_class op_resample = {
    .info = { .name = "resample", .summary = "Change the sample rate, by any ratio and with no delay" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_RESAMPLE_RATE_PARAMS(.rate = NAN),
    .traits = GSIG_OP_CHANGES_RATE,
    .effects = effects,
    .build = build,
};

gsig_status gsig_resample_rate_create(gsig_context *ctx, const gsig_resample_rate_params *params,
                                      const gsig_format *input, gsig_op **op)
{
    return op_create(ctx, &op_resample, params, input, op);
}

gsig_status gsig_resample_rate(const gsig_array *x, double rate, const gsig_resample_rate_params *params,
                               gsig_array **y)
{
    gsig_resample_rate_params p = GSIG_RESAMPLE_RATE_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_resample_rate_params"));
    return op_apply_class(&op_resample, &p, x, p.axis, rate, y);
}
