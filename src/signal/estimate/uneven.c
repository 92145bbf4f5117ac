/* The Lomb-Scargle periodogram and vector strength, which are both made of sums of phasors. */
#include "kernels/spectral/phasors.h"
#include "signal/op/compose.h"

#include <gpusig/uneven.h>

#define ENOUGH_ITEMS 16384 /* work items that fill a GPU; with fewer frequencies, the samples are cut into parts */
#define LEAST_SPAN   1024

/* Checks that `x` is real with one axis, and copies it in double precision. */
static gsig_status doubles(const char *function, const char *name, const gsig_array *x, const gsig_array *beside,
                           gsig_array **copy)
{
    TRY(array_same_context(x, beside));
    if (x->view.ndim != 1 || dtype_is_complex(x->view.dtype))
        return FAIL(GSIG_ERROR_INVALID, "%s: %s is %s %s; it must be real, with one axis", function, name,
                    gsig_dtype_name(x->view.dtype), SHAPE_OF(&x->view));
    return gsig_array_astype(x, GSIG_FLOAT64, copy);
}

static const double *data_of(const gsig_array *x)
{
    return x ? gsig_array_data(x) : NULL;
}

static gsig_status sum_phasors(const gsig_array *times, const gsig_array *half_turns, const gsig_array *weights,
                               const gsig_array *values, gsig_array **sums)
{
    gsig_context *ctx = times->ctx;
    phasor_job job = { data_of(times),  data_of(half_turns),          data_of(weights),
                       data_of(values), .count = array_length(times), .n_frequencies = array_length(half_turns) };
    job.span = MAX(LEAST_SPAN, div_up(job.count, div_up(ENOUGH_ITEMS, MAX(job.n_frequencies, 1))));
    job.parts = div_up(job.count, job.span);
    const int64_t shape[] = { weights ? PHASOR_SUMS : 2, job.n_frequencies, job.parts };
    TRY(gsig_array_empty(ctx, GSIG_FLOAT64, COUNT(shape), shape, sums));
    job.sums = gsig_array_data(*sums);
    if (gsig_array_size(*sums))
        TRY(context_check(ctx, CONTEXT_KERNELS(ctx, phasor)->sum(&job, ctx->queue)));
    return gsig_sum(*sums, -1, sums);
}

/* Weights that sum to 1. */
static gsig_status shares(const gsig_array *given, const gsig_array *times, gsig_array **weights)
{
    gsig_array *total;
    double range[2];
    if (!given)
        return gsig_array_full(times->ctx, GSIG_FLOAT64, 1, times->view.shape,
                               gsig_float(1 / (double)array_length(times)), weights);
    TRY(doubles("lombscargle", "weights", given, times, weights));
    if (!strided_same_shape(&given->view, &times->view))
        return FAIL(GSIG_ERROR_INVALID, "lombscargle: weights is %s, and times %s", SHAPE_OF(&given->view),
                    SHAPE_OF(&times->view));
    TRY(array_range(*weights, range));
    if (!(range[0] >= 0 && range[1] > 0))
        return FAIL(GSIG_ERROR_INVALID, "lombscargle: weights go from %g to %g; none may be negative, nor all 0",
                    range[0], range[1]);
    TRY(gsig_sum(*weights, 0, &total));
    return gsig_divide(gsig_of(*weights), gsig_of(total), *weights, NULL);
}

static gsig_status sum_products(const gsig_array *a, const gsig_array *b, gsig_array **sum)
{
    TRY(gsig_multiply(gsig_of(a), gsig_of(b), NULL, sum));
    return gsig_sum(*sum, 0, sum);
}

static gsig_status fit(const gsig_array *sums, int64_t count, const gsig_lombscargle_params *p, gsig_array **result)
{
    gsig_context *ctx = sums->ctx;
    sinusoid_job job = { data_of(sums), .n_frequencies = array_length(sums),
                         .scale = p->result == GSIG_LOMBSCARGLE_POWER ? (double)count / 2 : 1,
                         .floating_mean = p->floating_mean, .amplitude = p->result == GSIG_LOMBSCARGLE_AMPLITUDE };
    TRY(gsig_array_empty(ctx, dtype_floating(true, job.amplitude), 1, &job.n_frequencies, result));
    job.out = gsig_array_data(*result);
    return context_check(ctx, CONTEXT_KERNELS(ctx, phasor)->fit(&job, ctx->queue));
}

static gsig_status lombscargle(const gsig_array *times, const gsig_array *values, const gsig_array *frequencies,
                               const gsig_lombscargle_params *params, gsig_array **result)
{
    gsig_lombscargle_params p = GSIG_LOMBSCARGLE_PARAMS();
    gsig_array *t, *y, *f, *w, *wy, *mean, *sums, *power;
    TRY(params_import(&p, params, "gsig_lombscargle_params"));
    if ((unsigned)p.result > GSIG_LOMBSCARGLE_AMPLITUDE)
        return FAIL(GSIG_ERROR_INVALID, "lombscargle: result is %d, which is not a gsig_lombscargle_result",
                    (int)p.result);
    TRY(doubles("lombscargle", "times", times, times, &t));
    TRY(doubles("lombscargle", "values", values, times, &y));
    TRY(doubles("lombscargle", "frequencies", frequencies, times, &f));
    if (!array_length(t) || !array_length(f) || array_length(y) != array_length(t))
        return FAIL(
            GSIG_ERROR_INVALID,
            "lombscargle: times is %s, values %s and frequencies %s; the first two must match, and none be empty",
            SHAPE_OF(&t->view), SHAPE_OF(&y->view), SHAPE_OF(&f->view));
    TRY(shares(p.weights, t, &w));
    if (p.floating_mean || p.precenter) {
        TRY(p.floating_mean ? sum_products(w, y, &mean) : gsig_mean(y, 0, &mean));
        TRY(gsig_subtract(gsig_of(y), gsig_of(mean), y, NULL));
    }
    TRY(gsig_multiply(gsig_of(w), gsig_of(y), NULL, &wy));
    TRY(gsig_divide(gsig_of(f), gsig_float(M_PI), f, NULL));
    TRY(sum_phasors(t, f, w, wy, &sums));
    TRY(fit(sums, array_length(t), &p, result));
    if (p.result == GSIG_LOMBSCARGLE_NORMALIZED) {
        TRY(sum_products(wy, y, &power));
        TRY(gsig_divide(gsig_of(*result), gsig_of(power), *result, NULL));
    }
    return array_as(*result, dtype_floating(values->view.dtype != GSIG_FLOAT32, p.result == GSIG_LOMBSCARGLE_AMPLITUDE),
                    result);
}

gsig_status gsig_lombscargle(const gsig_array *times, const gsig_array *values, const gsig_array *frequencies,
                             const gsig_lombscargle_params *params, gsig_array **periodogram)
{
    RETURN_SCOPED(times, lombscargle(times, values, frequencies, params, periodogram), periodogram);
}

static gsig_status vectorstrength(const gsig_array *events, const gsig_array *periods, gsig_array *made[2])
{
    TRY(array_same_context(events, periods));
    gsig_array *t, *f, *sums, *c, *s;
    double range[2] = { 1, 1 };
    TRY(doubles("vectorstrength", "events", events, events, &t));
    if (!periods->view.ndim)
        TRY(gsig_array_expand_dims(periods, 0, &f));
    TRY(doubles("vectorstrength", "periods", periods->view.ndim ? periods : f, events, &f));
    if (array_length(f))
        TRY(array_range(f, range));
    if (!(range[0] > 0))
        return FAIL(GSIG_ERROR_INVALID, "vectorstrength: periods holds %g; each must be positive", range[0]);
    TRY(gsig_divide(gsig_float(2), gsig_of(f), f, NULL));
    TRY(sum_phasors(t, f, NULL, NULL, &sums));
    TRY(gsig_divide(gsig_of(sums), gsig_float((double)array_length(t)), sums, NULL));
    TRY(gsig_array_index(sums, 0, SUM_C, &c));
    TRY(gsig_array_index(sums, 0, SUM_S, &s));
    TRY(gsig_hypot(gsig_of(s), gsig_of(c), NULL, &made[0]));
    TRY(gsig_arctan2(gsig_of(s), gsig_of(c), NULL, &made[1]));
    for (int i = 0; i < 2; i++) {
        TRY(array_as(made[i], dtype_floating(events->view.dtype != GSIG_FLOAT32, false), &made[i]));
        TRY(gsig_array_reshape(made[i], periods->view.ndim, periods->view.shape, &made[i]));
    }
    return GSIG_OK;
}

gsig_status gsig_vectorstrength(const gsig_array *events, const gsig_array *periods, gsig_array **strength,
                                gsig_array **phase)
{
    const gsig_scope scope = array_scope(events);
    gsig_array *made[2] = { 0 };
    return scope_finish_two(scope, vectorstrength(events, periods, made), made, strength, phase);
}
