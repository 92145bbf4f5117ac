#include "signal/spectral/segments.h"

#include <inttypes.h>

gsig_status fourier_fit_window(const double *values, int64_t length, int64_t *nperseg)
{
    if (!length || length >= *nperseg)
        return GSIG_OK;
    if (values)
        return FAIL(GSIG_ERROR_INVALID, "window_values has %" PRId64 " weights, but there are only %" PRId64 " samples",
                    *nperseg, length);
    *nperseg = length;
    return GSIG_OK;
}

gsig_status fourier_check_rate(double rate)
{
    return rate > 0 && isfinite(rate) ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "the rate must be above 0, not %g", rate);
}

gsig_status fourier_check_room(const gsig_array *x)
{
    if (x->view.ndim == GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "with an axis of windows, there would be over %d dimensions",
                    GSIG_MAX_DIMS);
    return GSIG_OK;
}

gsig_status fourier_scale_paired(gsig_array *half, int64_t nfft, double gain)
{
    gsig_array *paired;
    if (nfft < 3)
        return GSIG_OK;
    TRY(gsig_array_slice(half, -1, 1, (nfft - 1) / 2, 1, &paired));
    return gsig_multiply(gsig_of(paired), gsig_float(gain), paired, NULL);
}

gsig_status fourier_mirror(gsig_array *half, int axis, int64_t nfft, gsig_array **result)
{
    gsig_array *parts[2] = { half };
    const int64_t paired = (nfft - 1) / 2;
    TRY(gsig_array_slice(half, axis, paired, paired, -1, &parts[1]));
    if (dtype_is_complex(half->view.dtype))
        TRY(gsig_conj(parts[1], NULL, &parts[1]));
    return gsig_concatenate(parts, COUNT(parts), axis, result);
}

fourier_call fourier_begin(const char *name, const gsig_array *x, double rate)
{
    const gsig_scope scope = array_scope(x);
    return (fourier_call){ .name = name, .ctx = scope.ctx, .scope = scope, .rate = rate };
}

void fourier_set_bins(fourier_call *call, int64_t nfft, gsig_dtype dtype, bool onesided)
{
    call->nfft = nfft;
    call->onesided = onesided && !dtype_is_complex(dtype);
    call->bins = call->onesided ? nfft / 2 + 1 : nfft;
}

gsig_status fourier_short_time(fourier_call *call, const stft *s, const array_block *in, int axis, bool onesided)
{
    gsig_op *op = call->ops[0];
    fourier_set_bins(call, s->job.shape.nfft, op->in.dtype, onesided);
    call->times = op->out.length;
    call->hop = s->job.shape.hop;
    call->first_time = op->offset;
    TRY(stft_apply(op, in, axis, &call->result));
    return call->bins == op->out.bins ? GSIG_OK : fourier_mirror(call->result, axis, call->nfft, &call->result);
}

static gsig_status make_freqs(const fourier_call *call, gsig_array **freqs)
{
    gsig_array *negative;
    TRY(gsig_array_arange(call->ctx, GSIG_FLOAT64, 0, (double)call->bins, 1, freqs));
    if (!call->bins)
        return GSIG_OK;
    if (!call->onesided) {
        TRY(gsig_array_slice(*freqs, 0, (call->nfft + 1) / 2, call->nfft / 2, 1, &negative));
        TRY(gsig_subtract(gsig_of(negative), gsig_int(call->nfft), negative, NULL));
    }
    return gsig_multiply(gsig_of(*freqs), gsig_float(call->rate / (double)call->nfft), *freqs, NULL);
}

static gsig_status make_times(const fourier_call *call, gsig_array **times)
{
    const double end = call->first_time + (double)call->times * (double)call->hop / call->rate;
    return gsig_array_linspace(call->ctx, GSIG_FLOAT64, call->first_time, end, call->times, false, times);
}

/* Puts the call's name before the error message, in place of the name of the operator that did the work. */
static gsig_status prefix_error(const char *name, gsig_status status)
{
    const op_class *const workers[] = { &op_spectrogram, &op_stft, &op_welch };
    const char *message = gsig_last_error();
    for (int i = 0; i < COUNT(workers); i++) {
        const size_t length = strlen(workers[i]->info.name);
        if (!strncmp(message, workers[i]->info.name, length) && !strncmp(message + length, ": ", 2))
            message += length + 2;
    }
    return FAIL(status, "%s: %s", name, message);
}

gsig_status fourier_end(fourier_call *call, gsig_status status, gsig_array **result, gsig_array **freqs,
                        gsig_array **times)
{
    gsig_array *made[] = { call->result, NULL, NULL }, **places[] = { result, freqs, times };
    if (!status && freqs)
        status = make_freqs(call, &made[1]);
    if (!status && times)
        status = make_times(call, &made[2]);
    for (int i = 0; i < COUNT(call->ops); i++)
        gsig_op_destroy(call->ops[i]);
    gsig_scope_end(call->scope, made, status ? 0 : COUNT(made));
    for (int i = 0; i < COUNT(made); i++)
        if (places[i])
            *places[i] = status ? NULL : made[i];
    return status ? prefix_error(call->name, status) : GSIG_OK;
}
