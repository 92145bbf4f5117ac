/* Chirps, periodic waves and pulses. */
#include "kernels/radio/waveform.h"
#include "signal/op/compose.h"

#include <gpusig/waveform.h>

#include <inttypes.h>

/* Broadcasts `x` to a dense array of that type and shape. */
static gsig_status spread(const gsig_array *x, gsig_dtype dtype, const strided *shape, gsig_array **dense)
{
    TRY(gsig_array_broadcast_to(x, shape->ndim, shape->shape, dense));
    TRY(array_as(*dense, dtype, dense));
    return gsig_array_contiguous(*dense, dense);
}

static gsig_status set_times(wave_job *job, const char *name, const gsig_array *t, const strided *shape,
                             gsig_array **times)
{
    if (dtype_is_complex(t->view.dtype))
        return FAIL(GSIG_ERROR_INVALID, "%s: t must be real, not %s", name, gsig_dtype_name(t->view.dtype));
    job->is_double = t->view.dtype != GSIG_FLOAT32;
    TRY(spread(t, dtype_floating(job->is_double, false), shape, times));
    job->times = gsig_array_data(*times);
    job->count = gsig_array_size(*times);
    return GSIG_OK;
}

/* Allocates the array for one part of the result; a complex array holds that part and the next. */
static gsig_status add_part(wave_job *job, int part, bool is_complex, const gsig_array *times, gsig_array **y)
{
    TRY(array_like(times->ctx, dtype_floating(job->is_double, is_complex), &times->view, y));
    job->stride = 1 + is_complex;
    job->parts[part] = gsig_array_data(*y);
    if (is_complex && job->count)
        job->parts[part + 1] = (*y)->view.data + gsig_dtype_size(times->view.dtype);
    return GSIG_OK;
}

static gsig_status draw(gsig_context *ctx, const wave_job *job)
{
    return job->count ? context_check(ctx, CONTEXT_KERNELS(ctx, waveform)->draw(job, ctx->queue)) : GSIG_OK;
}

static gsig_status check_sweep(const gsig_chirp_params *p)
{
    if ((unsigned)p->method > GSIG_CHIRP_HYPERBOLIC)
        return FAIL(GSIG_ERROR_INVALID, "chirp: there is no method %d", p->method);
    if (!isfinite(p->f0) || !isfinite(p->f1) || !isfinite(p->phi))
        return FAIL(GSIG_ERROR_INVALID, "chirp: f0, f1 and phi must be finite, not %g, %g and %g", p->f0, p->f1,
                    p->phi);
    if (!isfinite(p->t1) || p->t1 == 0)
        return FAIL(GSIG_ERROR_INVALID, "chirp: t1 must be finite and other than 0, not %g", p->t1);
    if (p->method >= GSIG_CHIRP_LOGARITHMIC && (p->f0 == 0 || p->f1 == 0))
        return FAIL(GSIG_ERROR_INVALID, "chirp: f0 is %g and f1 %g; for this method neither can be 0", p->f0, p->f1);
    if (p->method == GSIG_CHIRP_LOGARITHMIC && (p->f0 < 0) != (p->f1 < 0))
        return FAIL(GSIG_ERROR_INVALID, "chirp: f0 is %g and f1 %g; a logarithmic sweep cannot change sign", p->f0,
                    p->f1);
    return GSIG_OK;
}

/* The cycles are the integral of the frequency, from time 0. */
static wave_job plan_sweep(const gsig_chirp_params *p)
{
    const double start = p->phi / 360, rise = p->f1 - p->f0, slope = rise / p->t1;
    if (p->method == GSIG_CHIRP_LINEAR || rise == 0)
        return (wave_job){ WAVE_CUBIC, .c = { start, p->f0, slope / 2 } };
    if (p->method == GSIG_CHIRP_QUADRATIC && p->vertex_zero)
        return (wave_job){ WAVE_CUBIC, .c = { start, p->f0, 0, slope / p->t1 / 3 } };
    if (p->method == GSIG_CHIRP_QUADRATIC)
        return (wave_job){ WAVE_CUBIC, .c = { start, p->f0, slope, -slope / p->t1 / 3 } };
    const bool is_logarithmic = p->method == GSIG_CHIRP_LOGARITHMIC;
    const double rate = is_logarithmic ? log(p->f1 / p->f0) / p->t1 : -slope / p->f1;
    return (wave_job){ is_logarithmic ? WAVE_EXPONENTIAL : WAVE_LOGARITHMIC, .c = { start, p->f0 / rate, rate } };
}

static gsig_status chirp(const gsig_array *t, const gsig_chirp_params *params, gsig_array **y)
{
    gsig_chirp_params p = GSIG_CHIRP_PARAMS();
    gsig_array *times;
    TRY(params_import(&p, params, "gsig_chirp_params"));
    TRY(check_sweep(&p));
    wave_job job = plan_sweep(&p);
    TRY(set_times(&job, "chirp", t, &t->view, &times));
    TRY(add_part(&job, 0, p.is_complex, times, y));
    return draw(times->ctx, &job);
}

gsig_status gsig_chirp(const gsig_array *t, const gsig_chirp_params *params, gsig_array **y)
{
    RETURN_SCOPED(t, chirp(t, params, y), y);
}

static gsig_status periodic(wave_kind kind, const gsig_array *t, gsig_operand fraction, gsig_array **y)
{
    const char *name = kind == WAVE_SQUARE ? "square_wave" : "sawtooth", *what = kind == WAVE_SQUARE ? "duty" : "width";
    wave_job job = { kind, .c = { fraction.kind == GSIG_INT64 ? (double)fraction.integer : fraction.real } };
    strided shape = t->view;
    gsig_array *times, *fractions;
    if (dtype_is_complex(fraction.array ? fraction.array->view.dtype : fraction.kind))
        return FAIL(GSIG_ERROR_INVALID, "%s: the %s is complex", name, what);
    if (fraction.array) {
        TRY(array_same_context(t, fraction.array));
        if (!strided_unite(&shape, &fraction.array->view))
            return FAIL(GSIG_ERROR_INVALID, "%s: the %s %s does not broadcast with t %s", name, what,
                        SHAPE_OF(&fraction.array->view), SHAPE_OF(&t->view));
        TRY(spread(fraction.array, GSIG_FLOAT64, &shape, &fractions));
        job.fractions = gsig_array_data(fractions);
    }
    TRY(set_times(&job, name, t, &shape, &times));
    TRY(add_part(&job, 0, false, times, y));
    return draw(times->ctx, &job);
}

gsig_status gsig_sawtooth(const gsig_array *t, gsig_operand width, gsig_array **y)
{
    RETURN_SCOPED(t, periodic(WAVE_SAWTOOTH, t, width, y), y);
}

gsig_status gsig_square_wave(const gsig_array *t, gsig_operand duty, gsig_array **y)
{
    RETURN_SCOPED(t, periodic(WAVE_SQUARE, t, duty, y), y);
}

static double nepers(double decibels)
{
    return decibels * (M_LN10 / 20);
}

/* The envelope is exp(*exponent t^2), so its spectrum is exp((pi f)^2 / *exponent) at f from the centre. */
static gsig_status plan_pulse(gsig_gausspulse_params *p, const gsig_gausspulse_params *params, double *exponent)
{
    *p = GSIG_GAUSSPULSE_PARAMS();
    TRY(params_import(p, params, "gsig_gausspulse_params"));
    if (!(p->fc >= 0) || isinf(p->fc))
        return FAIL(GSIG_ERROR_INVALID, "gausspulse: fc must be finite and at least 0, not %g", p->fc);
    if (!(p->bw > 0) || isinf(p->bw))
        return FAIL(GSIG_ERROR_INVALID, "gausspulse: bw must be finite and above 0, not %g", p->bw);
    if (!(p->bwr < 0))
        return FAIL(GSIG_ERROR_INVALID, "gausspulse: bwr must be below 0 dB, not %g", p->bwr);
    *exponent = pow(M_PI * p->fc * p->bw / 2, 2) / nepers(p->bwr);
    return GSIG_OK;
}

gsig_status gsig_gausspulse_cutoff(const gsig_gausspulse_params *params, double *time)
{
    gsig_gausspulse_params p;
    double exponent;
    TRY(plan_pulse(&p, params, &exponent));
    if (!(p.tpr < 0))
        return FAIL(GSIG_ERROR_INVALID, "gausspulse: tpr must be below 0 dB, not %g", p.tpr);
    *time = sqrt(nepers(p.tpr) / exponent);
    return GSIG_OK;
}

static gsig_status pulse(const gsig_array *t, const gsig_gausspulse_params *params, gsig_array **const places[])
{
    TRY(array_given(t));
    gsig_gausspulse_params p;
    wave_job job = { .kind = WAVE_GAUSSIAN };
    gsig_array *times;
    TRY(plan_pulse(&p, params, &job.c[2]));
    job.c[1] = p.fc;
    TRY(set_times(&job, "gausspulse", t, &t->view, &times));
    for (int part = 0; part < WAVE_PARTS; part++)
        if (places[part])
            TRY(add_part(&job, part, false, times, places[part]));
    return draw(times->ctx, &job);
}

gsig_status gsig_gausspulse(const gsig_array *t, const gsig_gausspulse_params *params, gsig_array **in_phase,
                            gsig_array **quadrature, gsig_array **envelope)
{
    gsig_array **const places[WAVE_PARTS] = { in_phase, quadrature, envelope }, *kept[WAVE_PARTS] = { NULL };
    const gsig_scope scope = array_scope(t);
    const gsig_status status = pulse(t, params, places);
    for (int part = 0; part < WAVE_PARTS; part++)
        if (places[part])
            *places[part] = kept[part] = status ? NULL : *places[part];
    gsig_scope_end(scope, kept, WAVE_PARTS);
    return status;
}

static gsig_status impulse(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, const int64_t *idx,
                           gsig_array **y)
{
    TRY(gsig_array_zeros(ctx, dtype, ndim, shape, y));
    gsig_array *one = *y;
    for (int axis = 0; axis < ndim; axis++) {
        const int64_t index = idx ? idx[axis] : 0;
        if (index < -shape[axis] || index >= shape[axis])
            return FAIL(GSIG_ERROR_INVALID, "unit_impulse: idx %" PRId64 " is outside axis %d of %s", index, axis,
                        SHAPE_OF(&(*y)->view));
        TRY(gsig_array_index(one, 0, index, &one));
    }
    return gsig_array_assign(one, gsig_int(1));
}

gsig_status gsig_unit_impulse(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape, const int64_t *idx,
                              gsig_array **y)
{
    RETURN_SCOPED_IN(ctx, impulse(ctx, dtype, ndim, shape, idx, y), y);
}
