/* The operator resample: to any rate. */
#include "signal/op/series.h"
#include "signal/resample/resampler.h"

#include <gpusig/design.h>
#include <gpusig/resample.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The high quality filter is a sinc under a Kaiser window. Frequencies are in the lower Nyquist, and its length in
 * frames of the lower rate: the shortest that keeps the documented bounds, with a margin for float32. */
#define CUTOFF    0.9465
#define WINDOW    "kaiser(12.75)"
#define CROSSINGS 154

/* That filter's memory grows with the ratio. So a rate that falls by much is first lowered by whole factors, until the
 * ratio is between LAST_RATIO and twice that. The filters of those early stages are short, as they need only keep
 * aliases, by 135 dB, out of the band that is left in the end. A lower LAST_RATIO would round the place where the end
 * of the input is mirrored more coarsely. */
#define LAST_RATIO      16
#define EARLY_FACTOR    8 /* the most that a GPU's fastest kernel takes */
#define EARLY_WINDOW    "kaiser(14.5)"
#define EARLY_CROSSINGS 10

#define MAX_RISE       65536.0
#define MAX_FALL       1e15
#define CELLS          32 /* to a frame of the lower rate, which keeps the cubics' error under -140 dB */
#define MAX_EXACT      ((int64_t)1 << 18) /* weights, past which cubics are used if they are fewer */
#define MAX_SCIPY_TERM ((int64_t)1 << 20)

/* The first convergent of its continued fraction that equals `ratio` to rounding, or else the last within `most`.
 * Returns whether it does. */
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

/* Designs the setup's filter, which has all but its taps. `cutoff` is in the Nyquist frequency of those. */
static gsig_status build_windowed(resampler_setup setup, double cutoff, const char *window, const gsig_format *input,
                                  gsig_op **op)
{
    TRY(phase_filter_check(&setup.filter));
    double *taps = malloc((size_t)setup.filter.n_taps * sizeof(double));
    if (!taps)
        return fail_memory();
    setup.filter.taps = taps;
    setup.pad = GSIG_PAD_EVEN;
    gsig_status status =
        gsig_firwin(&GSIG_FIRWIN_PARAMS(.cutoffs = &cutoff, .window = window), setup.filter.n_taps, taps);
    status = status ? status : resampler_create(NULL, setup, input, op);
    free(taps);
    return status;
}

/* The sharp filter. `setup` tells of any stages before it. */
static gsig_status build_high(long double ratio, resampler_setup setup, const gsig_format *input, gsig_op **op)
{
    int64_t up = 1, down = 1;
    find_fraction(ratio, INT32_MAX, &up, &down);
    if (up == down)
        return gsig_resample_poly_create(NULL, NULL, input, op);

    const double lower = MIN((double)up / (double)down, 1);
    const int64_t half = (int64_t)ceil(CROSSINGS / lower / 2);
    const int cells = (int)ceil(CELLS * lower);
    phase_filter *f = &setup.filter;
    *f = (phase_filter){ .up = up, .down = down, .offset = half * up, .unit_rows = true };
    f->cells = 2 * half * up > MAX_EXACT && up > (int64_t)POLYPHASE_CUBIC * cells ? cells : 0;
    f->n_taps = 2 * half * phase_filter_density(f) + 1;
    return build_windowed(setup, CUTOFF * lower / (double)phase_filter_density(f), WINDOW, input, op);
}

static gsig_status append_early_stage(gsig_op *series, int64_t factor)
{
    const int64_t half = factor * EARLY_CROSSINGS / 2;
    const phase_filter filter = { .n_taps = 2 * half + 1, .up = 1, .down = factor, .offset = half, .gain = 1 };
    gsig_op *stage;
    TRY(build_windowed((resampler_setup){ .filter = filter }, 1 / (double)factor, EARLY_WINDOW, &series->out, &stage));
    return series_append(series, stage);
}

static gsig_status build_stages(long double ratio, double rate, const gsig_format *input, gsig_op **op)
{
    resampler_setup last = { .earlier_factor = 1 };
    TRY(series_create(input, op));
    for (int64_t factor; (factor = (int64_t)fminl(1 / (ratio * last.earlier_factor * LAST_RATIO), EARLY_FACTOR)) > 1;) {
        TRY(append_early_stage(*op, factor));
        last.earlier_factor *= factor;
    }
    gsig_op *stage;
    last.first_stage = series_stage(*op, 0);
    TRY(build_high(ratio * last.earlier_factor, last, &(*op)->out, &stage));
    stage->out.rate = rate;
    return series_append(*op, stage);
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
    else if (ratio * 2 * LAST_RATIO < 1)
        TRY(build_stages(ratio, p->rate, input, op));
    else
        TRY(build_high(ratio, (resampler_setup){ 0 }, input, op));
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
