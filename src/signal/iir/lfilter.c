/* A ratio of polynomials. Up to order 2 it is one section. Past that, the numerator is an FIR filter and the
 * denominator a cascade, in double, as the direct form cannot be carried across time with any accuracy.
 *
 * A state in SciPy's form is what gets added to the numerator's next outputs, and is applied in that way. */
#include "signal/fir/convolver.h"
#include "signal/fir/taps.h"
#include "signal/iir/all_pole.h"
#include "signal/iir/iir.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_POLES 4096

typedef struct lfilter {
    iir_op iir;
    double *b;           /* divided by a[0] */
    convolver numerator; /* has no taps if the filter is one section */
    cascade poles;       /* has no sections if the filter has no poles */
    gsig_format between;
    kernel_signal relay;
    int64_t relay_frames;
    int64_t lanes;
    double *pending; /* [lanes][order], the state that was set */
    int64_t applied; /* how many of each lane's pending values have been applied */
} lfilter;

static gsig_status set_state(iir_op *iir, double *state)
{
    lfilter *f = (lfilter *)iir;
    free(f->pending);
    f->pending = calloc((size_t)(f->lanes * MAX(iir->order, 2)), sizeof(double));
    if (!f->pending)
        return fail_memory();
    if (!f->numerator.n_taps) {
        for (int64_t i = 0; i < f->lanes * iir->order; i++)
            f->pending[i / iir->order * 2 + i % iir->order] = state[i];
        return cascade_set_state(&f->poles, f->pending);
    }
    memcpy(f->pending, state, (size_t)(f->lanes * iir->order) * sizeof(double));
    f->applied = 0;
    convolver_reset(&f->numerator);
    return f->poles.n_sections ? cascade_reset(&f->poles) : GSIG_OK;
}

/* The index of a lane's sample `frame` in the result of signal_download(). */
static int64_t host_index(const lfilter *f, int64_t lane, int64_t frame, int64_t frames)
{
    const int parts = dtype_parts(f->between.dtype);
    return (lane / parts * frames + frame) * parts + lane % parts;
}

/* Adds what the inputs so far will still contribute to the numerator's output. */
static gsig_status add_numerator_state(lfilter *f, double *state, double *x)
{
    const int64_t n = f->numerator.n_taps - 1, order = f->iir.order, held = MIN(f->numerator.position, n);
    const kernel_stream past = history_stream(&f->numerator.history, NULL, 0);
    TRY(signal_download(f->iir.op.ctx, x, &past, -held, held));
    for (int64_t lane = 0; lane < f->lanes; lane++, state += order) {
        for (int64_t age = 1; age <= held; age++)
            for (int64_t k = 0; k + age <= n; k++)
                state[k] += f->b[k + age] * x[host_index(f, lane, held - age, held)];
        for (int64_t k = f->applied; k < order; k++)
            state[k - f->applied] += f->pending[lane * order + k];
    }
    return GSIG_OK;
}

static gsig_status add_pole_state(lfilter *f, double *state, double *sections)
{
    const int64_t n = f->poles.n_sections, order = f->iir.order;
    TRY(cascade_get_state(&f->poles, sections));
    for (int64_t lane = 0; lane < f->lanes; lane++)
        TRY(all_pole_add_state(f->poles.sos, n, sections + lane * 2 * n, state + lane * order, order));
    return GSIG_OK;
}

static gsig_status get_state(iir_op *iir, double *state)
{
    lfilter *f = (lfilter *)iir;
    double *scratch = malloc((size_t)(f->lanes * (iir->order + 1)) * sizeof(double));
    gsig_status status = scratch ? GSIG_OK : fail_memory();
    memset(state, 0, (size_t)(f->lanes * iir->order) * sizeof(double));
    if (!status && f->numerator.n_taps)
        status = add_numerator_state(f, state, scratch);
    if (!status && f->poles.n_sections)
        status = add_pole_state(f, state, scratch);
    free(scratch);
    return status;
}

/* Only the first few frames after a state is set make this trip to the host. */
static gsig_status apply_pending(lfilter *f, kernel_signal y, int64_t frames)
{
    const int64_t count = MIN(frames, f->iir.order - f->applied);
    if (!count)
        return GSIG_OK;
    const kernel_stream stream = signal_alone(y, count);
    double *host = malloc((size_t)(f->lanes * count) * sizeof(double));
    gsig_status status = host ? signal_download(f->iir.op.ctx, host, &stream, 0, count) : fail_memory();
    for (int64_t i = 0; !status && i < f->lanes * count; i++)
        host[host_index(f, i / count, i % count, count)] +=
            f->pending[i / count * f->iir.order + f->applied + i % count];
    status = status ? status : signal_upload(f->iir.op.ctx, y, host, count);
    f->applied += count;
    free(host);
    return status;
}

static gsig_status run(iir_op *iir, kernel_signal in, kernel_signal out, int64_t frames)
{
    lfilter *f = (lfilter *)iir;
    if (!f->numerator.n_taps)
        return cascade_run(&f->poles, in, out, frames);
    for (int64_t done = 0, count; done < frames; done += count) {
        const kernel_signal x = signal_from(in, done), y = signal_from(out, done);
        const kernel_signal sums = f->poles.n_sections ? f->relay : y;
        count = MIN(frames - done, f->relay_frames);
        TRY(convolver_run(&f->numerator, &x, count, 0, sums));
        TRY(apply_pending(f, sums, count));
        if (f->poles.n_sections)
            TRY(cascade_run(&f->poles, sums, y, count));
    }
    return GSIG_OK;
}

/* `a` has been divided by a[0], and `sos` is scratch. */
static gsig_status plan_parts(lfilter *f, int64_t n_b, const double *a, int64_t n_a, double *sos)
{
    if (n_a > 1 && f->iir.order <= 2) {
        memcpy(sos, f->b, (size_t)n_b * sizeof(double));
        memcpy(sos + 3, a, (size_t)n_a * sizeof(double));
        return cascade_plan(&f->poles, sos, 1, &f->between);
    }
    while (n_a > 1 && a[n_a - 1] == 0)
        n_a--;
    if (n_a - 1 > MAX_POLES)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "a has order %" PRId64 "; the most is %d", n_a - 1, MAX_POLES);

    /* Poles would amplify a transform's rounding, which does not shrink with the signal. */
    f->numerator = (convolver){ .n_taps = n_b,
                                .partition = GSIG_AUTO,
                                .method = n_a > 1 && n_b <= MAX_POLES ? GSIG_METHOD_DIRECT : GSIG_METHOD_AUTO };
    if (n_a == 1)
        return GSIG_OK;
    int64_t n_sections;
    f->between.dtype = dtype_floating(true, dtype_is_complex(f->between.dtype));
    TRY(all_pole_sections(a, n_a, sos, &n_sections));
    return cascade_plan(&f->poles, sos, n_sections, &f->between);
}

static gsig_status normalise(double *values, int64_t count, double a0)
{
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i] /= a0))
            return FAIL(GSIG_ERROR_INVALID, "a[0] is %g, which the other coefficients cannot be divided by", a0);
    return GSIG_OK;
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const gsig_lfilter_params *p = params;
    lfilter *f = (lfilter *)op;
    op->out.dtype = dtype_of_results(op->in.dtype);
    f->between = op->out;
    f->lanes = (int64_t)op->in.channels * dtype_parts(op->in.dtype);

    double *a = NULL, *sos = NULL;
    gsig_status status = taps_copy(p->b, p->n_b, "b", &f->b);
    status = status ? status : taps_copy(p->a, p->n_a, "a", &a);
    status = status ? status : normalise(f->b, p->n_b, p->a[0]);
    status = status ? status : normalise(a, p->n_a, p->a[0]);
    if (!status) {
        f->iir = (iir_op){ *op, 1, MAX(p->n_b, p->n_a) - 1, set_state, get_state, run };
        sos = calloc((size_t)p->n_a, 6 * sizeof(double));
        status = sos ? plan_parts(f, p->n_b, a, p->n_a, sos) : fail_memory();
    }
    free(a);
    free(sos);
    op->recursive = true;
    op->work = convolver_work(&f->numerator, &f->between) + cascade_work(&f->poles);
    return status;
}

static gsig_status start(gsig_op *op)
{
    lfilter *f = (lfilter *)op;
    f->relay_frames = INT64_MAX;
    if (f->numerator.n_taps)
        TRY(convolver_start_from_host(&f->numerator, op->ctx, f->b, GSIG_FLOAT64, 1, &op->in, &f->between));
    op->efficient_block = convolver_efficient_block(&f->numerator);
    if (f->numerator.n_taps && f->poles.n_sections) {
        f->relay_frames = slice_frames(op->ctx, gsig_format_frame_size(&f->between));
        TRY(signal_alloc(op->ctx, f->between.dtype, f->between.channels, f->relay_frames, &f->relay));
    }
    return f->poles.n_sections ? cascade_start(&f->poles, op->ctx, &f->between) : GSIG_OK;
}

static gsig_status reset(gsig_op *op)
{
    lfilter *f = (lfilter *)op;
    f->applied = f->iir.order;
    convolver_reset(&f->numerator);
    return f->poles.n_sections ? cascade_reset(&f->poles) : GSIG_OK;
}

static void respond(const gsig_op *op, tone *t)
{
    const lfilter *f = (const lfilter *)op;
    if (f->numerator.n_taps)
        taps_respond(&(taps_view){ .taps = f->b, .count = f->numerator.n_taps, .stride = 1, .rate = op->in.rate }, t);
    cascade_respond(&f->poles, op->in.rate, t);
}

static void destroy(gsig_op *op)
{
    lfilter *f = (lfilter *)op;
    memory_free(op->ctx, MEMORY_DEVICE, f->relay.data);
    convolver_destroy(&f->numerator);
    cascade_destroy(&f->poles);
    free(f->b);
    free(f->pending);
}

const op_class op_lfilter = {
    .info = { .name = "lfilter" },
    .defaults = &GSIG_LFILTER_PARAMS(),
    .size = sizeof(lfilter),
    .plan = plan,
    .start = start,
    .reset = reset,
    .process = iir_process,
    .respond = respond,
    .destroy = destroy,
};
