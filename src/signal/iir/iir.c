/* The public calls of both IIR operators, and their states in SciPy's shapes. */
#include "signal/iir/iir.h"
#include "signal/iir/factor.h"
#include "signal/iir/sos_order.h"
#include "signal/op/convert.h"

#include <gpusig/fir.h>

#include <math.h>
#include <stdlib.h>

gsig_status iir_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    out->frames = in->frames;
    return ((iir_op *)op)->run((iir_op *)op, block_signal(in, &op->in), block_signal(out, &op->out), in->frames);
}

/* The position in the caller's state of value `index` of the library's state. The caller's axes after time make `inner`
 * channels. */
static int64_t callers_index(const iir_op *iir, int64_t inner, int64_t index)
{
    const int64_t parts = dtype_parts(iir->op.in.dtype), outer = iir->op.in.channels / inner;
    const int64_t k = index % iir->order, s = index / iir->order % iir->sections,
                  lane = index / iir->order / iir->sections;
    const int64_t channel = lane / parts;
    return (((s * outer + channel / inner) * iir->order + k) * inner + channel % inner) * parts + lane % parts;
}

/* Sets the state from `zi`, or if `zi` is NULL, reads the state into `zf`. */
static gsig_status exchange(gsig_op *op, int64_t inner, const double *zi, double *zf)
{
    iir_op *iir = (iir_op *)op;
    const int64_t count = iir->sections * iir->order * op->in.channels * dtype_parts(op->in.dtype);
    if (!count)
        return GSIG_OK;
    double *state = calloc((size_t)count, sizeof(double));
    if (!state)
        return fail_memory();
    for (int64_t i = 0; zi && i < count; i++)
        state[i] = zi[callers_index(iir, inner, i)];
    const gsig_status status = zi ? iir->set_state(iir, state) : iir->get_state(iir, state);
    for (int64_t i = 0; !zi && !status && i < count; i++)
        zf[callers_index(iir, inner, i)] = state[i];
    free(state);
    return status;
}

static gsig_status exchange_with_stream(gsig_op *op, const double *zi, double *zf)
{
    if (op->class != &op_sosfilt && op->class != &op_lfilter)
        return FAIL(GSIG_ERROR_INVALID, "%s has no IIR state", op->class->info.name);
    if (!zi && !zf)
        return FAIL(GSIG_ERROR_INVALID, "the state is NULL");
    TRY(op_check_started(op));
    return exchange(op, op->in.layout == GSIG_PLANAR ? 1 : op->in.channels, zi, zf);
}

gsig_status gsig_iir_set_state(gsig_op *op, const double *zi)
{
    return exchange_with_stream(op, zi, NULL);
}

gsig_status gsig_iir_get_state(gsig_op *op, double *zf)
{
    return exchange_with_stream(op, NULL, zf);
}

typedef struct iir_call {
    const op_class *class;
    const void *params;
    gsig_context *ctx;
    int64_t inner;
    const double *zi;
    double *zf;
    bool converted; /* `zi` comes from the direct form */
} iir_call;

static gsig_status create(const void *user, const gsig_format *input, gsig_op **op)
{
    const iir_call *call = user;
    TRY(op_create(call->ctx, call->class, call->params, input, op));
    if (call->converted)
        sosfilt_widen_start(*op);
    return call->zi ? exchange(*op, call->inner, call->zi, NULL) : GSIG_OK;
}

static gsig_status finish(const void *user, gsig_op *op)
{
    const iir_call *call = user;
    return call->zf ? exchange(op, call->inner, NULL, call->zf) : GSIG_OK;
}

/* The elements of `x` for each frame that lie after `axis`. */
static int64_t inner_channels(const gsig_array *x, int axis)
{
    int64_t inner = 1;
    for (int d = axis + 1; d < x->view.ndim; d++)
        inner *= x->view.shape[d];
    return inner;
}

static gsig_status apply(iir_call call, const gsig_array *x, int axis, gsig_array **y)
{
    TRY(array_axis(x, &axis));
    call.ctx = x->ctx;
    call.inner = inner_channels(x, axis);
    for (int d = 0; d < x->view.ndim; d++)
        if (d != axis && !x->view.shape[d])
            call.zi = call.zf = NULL; /* no channels, so no state */
    return op_apply(&(op_maker){ create, finish, &call }, x, axis, 1, y);
}

static gsig_status create_stream(gsig_context *ctx, iir_call call, const gsig_format *input, gsig_op **op)
{
    if (call.zi || call.zf)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: a stream's state goes through gsig_iir_set_state() and gsig_iir_get_state()",
                    call.class->info.name);
    return op_create(ctx, call.class, call.params, input, op);
}

gsig_status gsig_sosfilt(const gsig_array *x, const gsig_sosfilt_params *params, gsig_array **y)
{
    gsig_sosfilt_params p = GSIG_SOSFILT_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_sosfilt_params"));
    double ordered[IIR_MAX_SECTIONS * 6];
    if (!p.zi && !p.zf)
        TRY(sos_order_copy(&p.sos, p.n_sections, ordered));
    return apply((iir_call){ &op_sosfilt, &p, .zi = p.zi, .zf = p.zf }, x, p.axis, y);
}

/* lfilter through the sections of `f`, on an array that is not empty. */
static gsig_status apply_factored(const factored *f, const gsig_array *x, const gsig_lfilter_params *p, gsig_array **y)
{
    const int parts = dtype_parts(x->view.dtype);
    const int64_t lanes = gsig_array_size(x) / x->view.shape[p->axis] * parts,
                  inner = inner_channels(x, p->axis) * parts;
    double *state = NULL;
    if ((p->zi || p->zf) && !(state = calloc((size_t)lanes, (size_t)f->n_sections * 2 * sizeof(double))))
        return fail_memory();
    if (p->zi)
        factor_state_to_sections(f, p->zi, state, lanes, inner);
    const gsig_sosfilt_params sections = GSIG_SOSFILT_PARAMS(.sos = f->sos, .n_sections = f->n_sections);
    const gsig_status status = apply((iir_call){ &op_sosfilt, &sections, .zi = p->zi ? state : NULL,
                                                 .zf = p->zf ? state : NULL, .converted = p->zi },
                                     x, p->axis, y);
    if (!status && p->zf)
        factor_state_to_direct(f, state, p->zf, lanes, inner);
    free(state);
    return status;
}

/* Uploads b / a[0] in the precision of `x`. Leaves `*taps` NULL if one is not finite, for op_lfilter to report. */
static gsig_status upload_taps(const gsig_array *x, const gsig_lfilter_params *p, gsig_array **taps)
{
    const gsig_dtype dtype = dtype_floating(dtype_is_double(x->view.dtype), false);
    const size_t size = (size_t)p->n_b * gsig_dtype_size(dtype);
    const double scale = 1 / p->a[0];
    double *host = malloc((size_t)p->n_b * sizeof(*host));
    if (!host)
        return fail_memory();
    bool finite = isnormal(scale);
    for (int64_t i = 0; i < p->n_b; i++) {
        host[i] = p->b[i] * scale;
        finite &= isfinite(host[i]);
    }
    if (dtype == GSIG_FLOAT32)
        narrow_in_place(host, p->n_b);
    gsig_status status = finite ? gsig_array_empty(x->ctx, dtype, 1, &p->n_b, taps) : GSIG_OK;
    if (*taps)
        status = memory_upload(x->ctx, (*taps)->view.data, host, size);
    free(host);
    return status;
}

/* lfilter with no poles and no state, as a convolution, which keeps no history. `*y` stays NULL if it does not apply.
 */
static gsig_status try_convolution(const gsig_array *x, const gsig_lfilter_params *p, gsig_array **y)
{
    if (p->zi || p->zf || !p->a || !p->b || p->n_a != 1 || p->n_b < 1 || p->n_b > GSIG_MAX_TAPS)
        return GSIG_OK;
    gsig_array *taps = NULL;
    gsig_status status = upload_taps(x, p, &taps);
    if (!status && taps)
        status = gsig_convolve(x, taps, &GSIG_CONVOLVE_PARAMS(.mode = GSIG_MODE_CAUSAL, .axis = p->axis), y);
    gsig_array_destroy(taps);
    return status;
}

gsig_status gsig_lfilter(const gsig_array *x, const gsig_lfilter_params *params, gsig_array **y)
{
    gsig_lfilter_params p = GSIG_LFILTER_PARAMS();
    *y = NULL;
    TRY(params_import(&p, params, "gsig_lfilter_params"));
    TRY(array_axis(x, &p.axis));
    TRY(try_convolution(x, &p, y));
    if (*y)
        return GSIG_OK;

    factored f;
    TRY(factor_filter(x->ctx, p.b, p.n_b, p.a, p.n_a, x->view.dtype, &f));
    if (gsig_array_size(x) && (p.zi || p.zf ? f.takes_state : f.n_sections > 0))
        return apply_factored(&f, x, &p, y);
    return apply((iir_call){ &op_lfilter, &p, .zi = p.zi, .zf = p.zf }, x, p.axis, y);
}

gsig_status gsig_sosfilt_create(gsig_context *ctx, const gsig_sosfilt_params *params, const gsig_format *input,
                                gsig_op **op)
{
    gsig_sosfilt_params p = GSIG_SOSFILT_PARAMS();
    *op = NULL;
    TRY(params_import(&p, params, "gsig_sosfilt_params"));
    return create_stream(ctx, (iir_call){ &op_sosfilt, &p, .zi = p.zi, .zf = p.zf }, input, op);
}

gsig_status gsig_lfilter_create(gsig_context *ctx, const gsig_lfilter_params *params, const gsig_format *input,
                                gsig_op **op)
{
    gsig_lfilter_params p = GSIG_LFILTER_PARAMS();
    *op = NULL;
    TRY(params_import(&p, params, "gsig_lfilter_params"));
    return create_stream(ctx, (iir_call){ &op_lfilter, &p, .zi = p.zi, .zf = p.zf }, input, op);
}
