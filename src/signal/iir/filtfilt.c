/* Zero-phase filtering of arrays. */
#include "signal/iir/factor.h"
#include "signal/iir/forward_backward.h"
#include "signal/iir/iir.h"
#include "signal/iir/sos_order.h"

#include <gpusig/design.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct job {
    gsig_filtfilt_params params;
    array_block x, y;
} job;

static gsig_status begin(job *j, const gsig_array *x, const gsig_filtfilt_params *given)
{
    gsig_filtfilt_params *p = &j->params;
    *j = (job){ .params = GSIG_FILTFILT_PARAMS() };
    TRY(params_import(p, given, "gsig_filtfilt_params"));
    if ((unsigned)p->padtype > GSIG_PAD_ODD || p->padlen < GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "there is no such padtype (%d) or padlen (%" PRId64 ")", p->padtype, p->padlen);
    TRY(array_axis(x, &p->axis));
    TRY(array_as_block(x, p->axis, 1, &j->x));
    gsig_format result = j->x.format;
    result.dtype = dtype_of_results(result.dtype);
    return array_block_like(&j->x, p->axis, &result, &j->y);
}

static gsig_status end(job *j, gsig_status status, gsig_array **y)
{
    gsig_array_destroy(j->x.array);
    if (status)
        gsig_array_destroy(j->y.array);
    *y = status ? NULL : j->y.array;
    return status;
}

static gsig_status run_sections(forward_backward *t, const job *j, kernel_signal forward)
{
    const int64_t frames = j->x.block.frames;
    const kernel_stream x = signal_alone(block_signal(&j->x.block, &j->x.format), frames);
    TRY(forward_backward_start(t, j->x.array->ctx, &j->x.format));
    TRY(forward_backward_begin(t, &x));
    TRY(cascade_run(&t->cascade, x.now, forward, frames));
    TRY(forward_backward_turn(t, &x, signal_from(forward, frames - 1)));
    return cascade_run(&t->cascade, signal_reversed(forward, frames),
                       signal_reversed(block_signal(&j->y.block, &j->y.format), frames), frames);
}

static gsig_status filter_by_sections(const job *j, const double *sos, int64_t n_sections)
{
    array_block forward = { 0 };
    forward_backward t = { .padtype = j->params.padtype, .padlen = j->params.padlen };
    gsig_status status = forward_backward_plan(&t, sos, n_sections, &j->x.format);
    status = status ? status : forward_backward_check_length(t.padlen, j->x.format.length);
    status = status ? status : array_block_like(&j->x, j->params.axis, &j->y.format, &forward);
    if (!status && j->x.block.frames)
        status = run_sections(&t, j, block_signal(&forward.block, &forward.format));
    gsig_array_destroy(forward.array);
    forward_backward_destroy(&t);
    return status;
}

gsig_status gsig_sosfiltfilt(const gsig_array *x, const double *sos, int64_t n_sections,
                             const gsig_filtfilt_params *params, gsig_array **y)
{
    job j;
    double ordered[IIR_MAX_SECTIONS * 6];
    gsig_status status = begin(&j, x, params);
    status = status ? status : sos_order_copy(&sos, n_sections, ordered);
    return end(&j, status ? status : filter_by_sections(&j, sos, n_sections), y);
}

/* One run, from the state that the input's first frame would lead to. `unit` is the steady state for a level of 1. */
static gsig_status run_settled(iir_op *iir, const double *unit, kernel_signal in, kernel_signal out, int64_t frames)
{
    const int64_t lanes = signal_lanes(&in), order = iir->order;
    const kernel_stream first = signal_alone(in, 1);
    double *levels = malloc((size_t)(lanes * (order + 1)) * sizeof(double));
    if (!levels)
        return fail_memory();
    gsig_status status = signal_download(iir->op.ctx, levels, &first, 0, 1);
    for (int64_t i = 0; !status && i < lanes * order; i++)
        levels[lanes + i] = levels[i / order] * unit[i % order];
    status = status ? status : iir->set_state(iir, levels + lanes);
    free(levels);
    return status ? status : iir->run(iir, in, out, frames);
}

static gsig_status run_polynomials(iir_op *iir, const double *unit, const job *j, int64_t padlen)
{
    gsig_context *ctx = j->x.array->ctx;
    const int64_t frames = j->x.block.frames, padded = frames + 2 * padlen;
    kernel_signal a;
    TRY(gsig_op_start(&iir->op, ctx));
    TRY(signal_alloc(ctx, j->y.format.dtype, j->y.format.channels, 2 * padded, &a));
    const kernel_signal b = signal_from(a, padded);
    const convert_job pad = { .in = signal_alone(block_signal(&j->x.block, &j->x.format), frames),
                              .out = a,
                              .first = -padlen,
                              .count = padded,
                              .gain = 1,
                              .pad = j->params.padtype };

    gsig_status status = signal_convert(ctx, &pad);
    status = status ? status : run_settled(iir, unit, a, b, padded);
    status = status ? status : run_settled(iir, unit, signal_reversed(b, padded), signal_reversed(a, padded), padded);
    status =
        status ? status : signal_copy(ctx, block_signal(&j->y.block, &j->y.format), signal_from(a, padlen), frames);
    memory_free(ctx, MEMORY_DEVICE, a.data);
    return status;
}

static gsig_status filter_by_polynomials(const job *j, const gsig_lfilter_params *p)
{
    gsig_op *op;
    gsig_format padded = j->y.format;
    padded.layout = GSIG_PLANAR;
    TRY(gsig_lfilter_create(NULL, p, &padded, &op));

    double *unit = malloc((size_t)MAX(p->n_b, p->n_a) * sizeof(double));
    gsig_status status = unit ? forward_backward_check_length(j->params.padlen, j->x.format.length) : fail_memory();
    status = status ? status : gsig_lfilter_zi(p->b, p->n_b, p->a, p->n_a, unit);
    if (!status && j->x.block.frames)
        status = run_polynomials((iir_op *)op, unit, j, j->params.padlen);
    free(unit);
    gsig_op_destroy(op);
    return status;
}

gsig_status gsig_filtfilt(const gsig_array *x, const double *b, int64_t n_b, const double *a, int64_t n_a,
                          const gsig_filtfilt_params *params, gsig_array **y)
{
    job j;
    factored f;
    gsig_status status = begin(&j, x, params);
    status = status ? status : factor_filter(x->ctx, b, n_b, a, n_a, j.x.format.dtype, &f);
    if (status)
        return end(&j, status, y);
    if (j.params.padlen == GSIG_AUTO)
        j.params.padlen = 3 * MIN(MAX(MAX(n_b, n_a), 0), INT64_MAX / 3); /* the counts have yet to be checked */
    status = f.n_sections ? filter_by_sections(&j, f.sos, f.n_sections)
                          : filter_by_polynomials(&j, &GSIG_LFILTER_PARAMS(.b = b, .a = a, .n_b = n_b, .n_a = n_a));
    return end(&j, status, y);
}
