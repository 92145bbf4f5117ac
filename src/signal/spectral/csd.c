/* welch, csd and coherence on arrays. Cross spectra are summed by one kernel if it can (see cross.c), and otherwise
 * a slice at a time from two `stft` operators. */
#include "core/format.h"
#include "signal/spectral/cross.h"

/* Points of transform in a slice: enough to hide a GPU's launches, and few enough for a CPU's cache. */
#define GPU_SLICE ((int64_t)1 << 24)
#define CPU_SLICE ((int64_t)1 << 18)

#define GPU_SUMS ((int64_t)1 << 18) /* the fewest partial sums of each product, with a thread for each */

typedef enum estimate { POWER, CROSS, COHERENCE } estimate;
enum { X, Y };
enum { XY, POWERS, TOTALS }; /* the two arrays of cross_sums */

typedef struct job {
    fourier_call call;
    estimate kind;
    gsig_welch_params params;
    int count;              /* how many signals: 1 or 2 */
    gsig_array *signals[2]; /* time is last */
    array_block blocks[2];
    int64_t length;
    bool fused; /* whether cross_sum() does the work, and there are no operators */
} job;

static gsig_status check_params(const job *j)
{
    const gsig_welch_params *p = &j->params;
    for (int i = 0; i < op_welch.n_options; i++)
        TRY(option_check(&op_welch.options[i], p));
    if ((unsigned)p->average > (j->kind == COHERENCE ? GSIG_AVERAGE_MEAN : GSIG_AVERAGE_MEDIAN))
        return FAIL(GSIG_ERROR_INVALID, "average cannot be %d", p->average);
    if (p->wide)
        return FAIL(GSIG_ERROR_INVALID, "wide is for the operator");
    if (p->windows != GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "windows is for the operator; a call on an array averages all the windows");
    return fourier_check_rate(j->call.rate);
}

/* Gives two signals the same length, number of axes and type of result. */
static gsig_status match_signals(job *j)
{
    gsig_array **s = j->signals;
    const gsig_dtype a = s[X]->view.dtype, b = s[Y]->view.dtype;
    const gsig_dtype dtype =
        dtype_floating(dtype_is_double(a) || dtype_is_double(b), dtype_is_complex(a) || dtype_is_complex(b));
    const int64_t lengths[] = { array_length(s[X]), array_length(s[Y]) };
    j->length = lengths[X] && lengths[Y] ? MAX(lengths[X], lengths[Y]) : 0;
    for (int i = X; i <= Y; i++) {
        if (dtype_of_results(s[i]->view.dtype) != dtype)
            TRY(samples_as(s[i], dtype, &s[i]));
        if (lengths[i] != j->length)
            TRY(j->length ? gsig_array_pad(s[i], -1, 0, j->length - lengths[i], GSIG_PAD_ZERO, &s[i])
                          : gsig_array_slice(s[i], -1, 0, 0, 1, &s[i]));
        while (s[i]->view.ndim < s[!i]->view.ndim)
            TRY(gsig_array_expand_dims(s[i], 0, &s[i]));
    }
    return GSIG_OK;
}

static gsig_status take_signals(job *j, const gsig_array *x, const gsig_array *y, strided *shape)
{
    TRY(array_same_context(x, y));
    for (int i = 0; i < j->count; i++) {
        const gsig_array *given = i == X ? x : y;
        TRY(dtype_check_samples(given->view.dtype));
        TRY(fourier_check_room(given));
        TRY(gsig_array_moveaxis(given, j->params.axis, -1, &j->signals[i]));
    }
    *shape = j->signals[X]->view;
    j->length = shape->shape[shape->ndim - 1];
    if (j->count == 1)
        return GSIG_OK;
    TRY(match_signals(j));
    *shape = j->signals[X]->view;
    if (!strided_unite(shape, &j->signals[Y]->view))
        return FAIL(GSIG_ERROR_INVALID, "x %s and y %s do not broadcast", SHAPE_OF(&x->view), SHAPE_OF(&y->view));
    return GSIG_OK;
}

static bool is_streamed_power(const job *j)
{
    return j->kind == POWER && j->params.average == GSIG_AVERAGE_MEAN;
}

static gsig_scaling spectra_scaling(const gsig_welch_params *p)
{
    return p->scaling == GSIG_SCALING_FULLSCALE ? GSIG_SCALING_SPECTRUM : p->scaling;
}

static gsig_status create_op(job *j, int i)
{
    gsig_welch_params p = j->params;
    gsig_context *ctx = j->signals[i]->ctx;
    p.onesided = p.wide = true;
    if (is_streamed_power(j))
        return gsig_welch_create(ctx, &p, &j->blocks[i].format, &j->call.ops[i]);
    return gsig_stft_create(ctx,
                            &GSIG_STFT_PARAMS(.window = p.window, .window_values = p.window_values,
                                              .nperseg = p.nperseg, .hop = p.hop, .nfft = p.nfft, .detrend = p.detrend,
                                              .scaling = spectra_scaling(&p), .boundary = GSIG_PAD_NONE,
                                              .padded = false),
                            &j->blocks[i].format, &j->call.ops[i]);
}

/* The spectra that the next `frames` of signal `i` complete, as (windows, the other axes, bins). */
static gsig_status next_spectra(const job *j, int i, int64_t frames, gsig_array **spectra)
{
    gsig_op *op = j->call.ops[i];
    gsig_block in = block_from(&j->blocks[i].block, &op->in, op->frames_in);
    in.frames = MIN(in.frames, frames);
    strided shape = strided_with(j->signals[i]->view, 0, gsig_op_max_output(op, in.frames), 0);
    shape.shape[shape.ndim - 1] = op->out.bins;
    TRY(array_like(op->ctx, op->out.dtype, &shape, spectra));

    gsig_block out = GSIG_BLOCK(.data = (*spectra)->view.data, .capacity = shape.shape[0]);
    TRY(op_feed(op, &in, &out));
    return gsig_array_slice(*spectra, 0, 0, out.frames, 1, spectra);
}

/* Products are taken in double, since a float can overflow or underflow where their average does not. */
static gsig_status power_of(const gsig_array *spectra, gsig_array **power)
{
    TRY(gsig_abs(spectra, NULL, power));
    TRY(array_as(*power, GSIG_FLOAT64, power));
    return gsig_square(*power, *power, NULL);
}

/* The power or the cross spectrum of every window. */
static gsig_status all_products(const job *j, gsig_array **products)
{
    gsig_array *spectra[2] = { NULL };
    TRY(next_spectra(j, X, j->length, &spectra[X]));
    if (j->kind == POWER)
        return power_of(spectra[X], products);
    TRY(next_spectra(j, Y, j->length, &spectra[Y]));
    for (int i = X; i <= Y; i++)
        TRY(array_as(spectra[i], GSIG_COMPLEX128, &spectra[i]));
    TRY(gsig_conj(spectra[X], spectra[X], NULL));
    return gsig_multiply(gsig_of(spectra[X]), gsig_of(spectra[Y]), NULL, products);
}

static cross_sums sums_of(gsig_array *const totals[TOTALS])
{
    return (cross_sums){ (double *)totals[XY]->view.data, totals[POWERS] ? (double *)totals[POWERS]->view.data : NULL };
}

/* Adds the products of the next slice to `totals`, which are (some rows, the other axes, bins). */
static gsig_status add_slice(const job *j, int64_t frames, gsig_array *const totals[TOTALS])
{
    gsig_context *ctx = totals[XY]->ctx;
    gsig_array *spectra[2] = { NULL };
    strided shape = totals[XY]->view;
    const int64_t depth = shape.shape[0], width = strided_size(&shape) / depth;
    for (int i = X; i <= Y; i++) {
        TRY(next_spectra(j, i, frames, &spectra[i]));
        shape.shape[0] = spectra[i]->view.shape[0];
        TRY(gsig_array_broadcast_to(spectra[i], shape.ndim, shape.shape, &spectra[i]));
        TRY(gsig_array_contiguous(spectra[i], &spectra[i]));
    }
    const stft_cross_job cross = { .x = spectra[X]->view.data,
                                   .y = spectra[Y]->view.data,
                                   .doubles = dtype_is_double(spectra[X]->view.dtype),
                                   .rows = shape.shape[0],
                                   .width = width,
                                   .depth = MIN(depth, shape.shape[0]),
                                   .sums = sums_of(totals) };
    return cross.rows ? context_check(ctx, CONTEXT_KERNELS(ctx, stft)->cross(&cross, ctx->queue)) : GSIG_OK;
}

static gsig_status add_slices(const job *j, int64_t channels, gsig_array *const totals[TOTALS])
{
    const gsig_op *op = j->call.ops[X];
    const int64_t points = op->ctx->device->kind == GSIG_DEVICE_GPU ? GPU_SLICE : CPU_SLICE;
    const int64_t windows = div_up(points / channels + 1, j->call.nfft);
    do {
        const gsig_scope scope = gsig_scope_begin(op->ctx);
        const gsig_status status = add_slice(j, windows * fourier_hop(j->params.hop, j->params.nperseg), totals);
        gsig_scope_end(scope, NULL, 0);
        TRY(status);
    } while (op->frames_in < j->length);
    return GSIG_OK;
}

static gsig_status add_all(const job *j, gsig_array *const totals[TOTALS])
{
    const gsig_welch_params *p = &j->params;
    return cross_sum(j->blocks,
                     &GSIG_SPECTROGRAM_PARAMS(.window = p->window, .window_values = p->window_values,
                                              .nperseg = p->nperseg, .hop = fourier_hop(p->hop, p->nperseg),
                                              .nfft = p->nfft, .detrend = p->detrend, .scaling = spectra_scaling(p),
                                              .mode = GSIG_SPECTROGRAM_COMPLEX),
                     sums_of(totals), totals[XY]->view.shape[0]);
}

static gsig_status coherence_of(gsig_array *const totals[TOTALS], gsig_array **result)
{
    gsig_array *xx, *yy;
    TRY(gsig_array_real(totals[POWERS], &xx));
    TRY(gsig_array_imag(totals[POWERS], &yy));
    TRY(power_of(totals[XY], result));
    TRY(gsig_divide(gsig_of(*result), gsig_of(xx), *result, NULL));
    return gsig_divide(gsig_of(*result), gsig_of(yy), *result, NULL);
}

/* The cross spectrum or the coherence, in double. `signals` is their shape after broadcasting. */
static gsig_status mean_of_products(const job *j, const strided *signals, gsig_array **result)
{
    gsig_context *ctx = j->call.ctx;
    const int64_t channels = strided_size(signals) / j->length;
    const int64_t windows = (j->length - j->params.nperseg) / fourier_hop(j->params.hop, j->params.nperseg) + 1;
    const int64_t bins = dtype_is_complex(signals->dtype) ? j->call.nfft : j->call.nfft / 2 + 1;
    const int64_t depth = ctx->device->kind == GSIG_DEVICE_GPU ? MIN(div_up(GPU_SUMS, channels * bins), windows) : 1;
    const int count = j->kind == CROSS ? 1 : TOTALS;
    strided shape = strided_with(*signals, 0, depth, 0);
    shape.shape[shape.ndim - 1] = bins;

    gsig_array *totals[TOTALS] = { NULL };
    for (int i = 0; i < count; i++)
        TRY(gsig_array_zeros(ctx, GSIG_COMPLEX128, shape.ndim, shape.shape, &totals[i]));
    TRY(j->fused ? add_all(j, totals) : add_slices(j, channels, totals));
    for (int i = 0; i < count; i++)
        TRY(depth > 1 ? gsig_sum(totals[i], 0, &totals[i]) : gsig_array_index(totals[i], 0, 0, &totals[i]));
    return j->kind == CROSS ? gsig_divide(gsig_of(totals[XY]), gsig_int(windows), NULL, result)
                            : coherence_of(totals, result);
}

/* The expected median of n exponentially distributed values whose mean is 1. */
static double median_bias(int64_t n)
{
    double bias = 1;
    for (int64_t k = 2; k < n; k += 2)
        bias += 1 / (double)(k + 1) - 1 / (double)k;
    return bias;
}

/* The median along the first axis, corrected for its bias. NaN if any value is NaN. */
static gsig_status median_into(const gsig_array *values, gsig_array *median)
{
    const int64_t n = values->view.shape[0];
    gsig_array *sorted, *low, *high, *last, *missing;
    TRY(gsig_sort(values, 0, &sorted));
    TRY(gsig_array_index(sorted, 0, (n - 1) / 2, &low));
    TRY(gsig_array_index(sorted, 0, n / 2, &high));
    TRY(gsig_array_index(sorted, 0, -1, &last));
    TRY(gsig_isnan(last, NULL, &missing));
    TRY(gsig_where(missing, gsig_of(last), gsig_of(high), NULL, &high));
    TRY(gsig_add(gsig_of(low), gsig_of(high), median, NULL));
    return gsig_divide(gsig_of(median), gsig_float(2 * median_bias(n)), median, NULL);
}

/* Takes the medians of the real and imaginary parts separately, as in SciPy. */
static gsig_status median_of_all(const job *j, gsig_array **result)
{
    gsig_array *values, *from, *to;
    TRY(all_products(j, &values));
    const strided shape = strided_without(values->view, 0);
    TRY(array_like(values->ctx, shape.dtype, &shape, result));
    for (int part = 0; part < dtype_parts(shape.dtype); part++) {
        TRY((part ? gsig_array_imag : gsig_array_real)(values, &from));
        TRY((part ? gsig_array_imag : gsig_array_real)(*result, &to));
        TRY(median_into(from, to));
    }
    return GSIG_OK;
}

static gsig_status average(const job *j, const strided *shape, gsig_array **result)
{
    if (j->params.average == GSIG_AVERAGE_MEDIAN)
        return median_of_all(j, result);
    if (!is_streamed_power(j))
        return mean_of_products(j, shape, result);
    TRY(stft_apply(j->call.ops[X], &j->blocks[X], shape->ndim - 1, result));
    return gsig_array_index(*result, -1, 0, result);
}

/* Makes the spectrum of real input one-sided or two-sided. Only the `welch` operator has already folded the negative
 * frequencies into the positive. */
static gsig_status settle_sides(const job *j, gsig_array **spectrum)
{
    const double sides = j->kind == COHERENCE ? 1 : stft_sides(j->params.scaling);
    const double gain = (j->params.onesided ? sides : 1) / (is_streamed_power(j) ? sides : 1);
    if (gain != 1)
        TRY(fourier_scale_paired(*spectrum, j->call.nfft, gain));
    return j->params.onesided ? GSIG_OK : fourier_mirror(*spectrum, -1, j->call.nfft, spectrum);
}

static gsig_status run(job *j, const gsig_array *x, const gsig_array *y, const gsig_welch_params *given)
{
    strided shape;
    gsig_array *spectrum;
    TRY(params_import(&j->params, given, "gsig_welch_params"));
    TRY(check_params(j));
    TRY(take_signals(j, x, y, &shape));
    TRY(fourier_fit_window(j->params.window_values, j->length, &j->params.nperseg));
    const int64_t nfft = j->params.nfft == GSIG_AUTO ? j->params.nperseg : j->params.nfft;
    for (int i = 0; i < j->count; i++)
        TRY(array_as_block(j->signals[i], j->signals[i]->view.ndim - 1, j->call.rate, &j->blocks[i]));
    j->fused =
        j->count == 2 && j->params.average == GSIG_AVERAGE_MEAN && strided_size(&shape) && cross_takes(j->blocks, nfft);
    for (int i = 0; i < j->count && !j->fused; i++)
        TRY(create_op(j, i));

    const gsig_dtype dtype = dtype_floating(dtype_is_double(shape.dtype), j->kind == CROSS);
    if (j->length)
        fourier_set_bins(&j->call, nfft, shape.dtype, j->params.onesided);
    if (j->length && strided_size(&shape)) {
        TRY(average(j, &shape, &spectrum));
        if (!dtype_is_complex(shape.dtype))
            TRY(settle_sides(j, &spectrum));
        TRY(array_as(spectrum, dtype, &spectrum));
    } else {
        shape.shape[shape.ndim - 1] = j->call.bins;
        TRY(array_like(x->ctx, dtype, &shape, &spectrum));
    }
    return gsig_array_moveaxis(spectrum, -1, j->params.axis, &j->call.result);
}

static gsig_status call(estimate kind, const gsig_array *x, const gsig_array *y, double rate,
                        const gsig_welch_params *params, gsig_array **result, gsig_array **freqs)
{
    static const char *const names[] = { [POWER] = "welch", [CROSS] = "csd", [COHERENCE] = "coherence" };
    job j = { .call = fourier_begin(names[kind], x, rate),
              .kind = kind,
              .params = GSIG_WELCH_PARAMS(),
              .count = kind == POWER ? 1 : 2 };
    return fourier_end(&j.call, run(&j, x, y, params), result, freqs, NULL);
}

gsig_status gsig_welch(const gsig_array *x, double rate, const gsig_welch_params *params, gsig_array **result,
                       gsig_array **freqs)
{
    return call(POWER, x, x, rate, params, result, freqs);
}

gsig_status gsig_csd(const gsig_array *x, const gsig_array *y, double rate, const gsig_welch_params *params,
                     gsig_array **result, gsig_array **freqs)
{
    return call(CROSS, x, y, rate, params, result, freqs);
}

gsig_status gsig_coherence(const gsig_array *x, const gsig_array *y, double rate, const gsig_welch_params *params,
                           gsig_array **result, gsig_array **freqs)
{
    return call(COHERENCE, x, y, rate, params, result, freqs);
}
