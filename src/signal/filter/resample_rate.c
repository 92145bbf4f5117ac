/* The operator resample: to any rate. */
#include "signal/filter/resampler.h"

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

#define MAX_RATIO      65536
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

static gsig_status build_high(int64_t up, int64_t down, const gsig_format *input, gsig_op **op)
{
    const double lower = MIN((double)up / (double)down, 1);
    const int64_t half = (int64_t)ceil(CROSSINGS / lower / 2);
    const int cells = (int)ceil(CELLS * lower);
    phase_filter f = { .up = up, .down = down, .offset = half * up, .unit_rows = true };
    f.cells = 2 * half * up > MAX_EXACT && up > (int64_t)POLYPHASE_CUBIC * cells ? cells : 0;
    f.n_taps = 2 * half * phase_filter_density(&f) + 1;
    TRY(phase_filter_check(&f));

    const double cutoff = CUTOFF * lower / (double)phase_filter_density(&f);
    double *taps = malloc((size_t)f.n_taps * sizeof(double));
    f.taps = taps;
    gsig_status status =
        taps ? gsig_firwin(&GSIG_FIRWIN_PARAMS(.cutoffs = &cutoff, .window = WINDOW), f.n_taps, taps) : fail_memory();
    status =
        status ? status : resampler_create(NULL, (resampler_setup){ .filter = f, .pad = GSIG_PAD_EVEN }, input, op);
    free(taps);
    return status;
}

static gsig_status build(void *params, const gsig_format *input, gsig_op **op)
{
    const gsig_resample_rate_params *p = params;
    const long double ratio = (long double)p->rate / input->rate;
    if (ratio > MAX_RATIO || ratio * MAX_RATIO < 1)
        return FAIL(GSIG_ERROR_INVALID, "%.15g Hz to %.15g Hz is more than the factor of %d that one stage can take",
                    input->rate, p->rate, MAX_RATIO);

    const bool scipy = p->quality == GSIG_QUALITY_SCIPY;
    int64_t up = 1, down = 1;
    if (!find_fraction(ratio, scipy ? MAX_SCIPY_TERM : INT32_MAX, &up, &down) && scipy)
        return FAIL(GSIG_ERROR_INVALID,
                    "quality=scipy needs a ratio of whole numbers up to %" PRId64
                    ", which %.15g Hz to %.15g Hz is not; quality=high takes any",
                    MAX_SCIPY_TERM, input->rate, p->rate);
    if (scipy || up == down)
        TRY(gsig_resample_poly_create(NULL, &GSIG_RESAMPLE_POLY_PARAMS(.up = up, .down = down), input, op));
    else
        TRY(build_high(up, down, input, op));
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

const op_class op_resample = {
    .info = { .name = "resample", .summary = "Change the sample rate, by any ratio and with no delay" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &GSIG_RESAMPLE_RATE_PARAMS(.rate = NAN),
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
