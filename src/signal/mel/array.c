/* Mel analysis of a whole array: the operator run once, and then whatever needs the peak of its result. */
#include "signal/mel/mel.h"
#include "signal/spectral/short_time.h"

#include <gpusig/array_math.h>
#include <gpusig/array_reduce.h>

#include <math.h>

/* Gives an array of shape (the other axes, values, frames). */
static gsig_status analyse(const op_class *class, const gsig_mel_params *params, const array_block *in,
                           gsig_array **values)
{
    gsig_op *op;
    TRY(op_create(in->array->ctx, class, params, &in->format, &op));
    const gsig_status status = stft_apply(op, in, in->array->view.ndim - 1, values);
    gsig_op_destroy(op);
    return status;
}

/* Applies top_db, and a ref of GSIG_AUTO, in place. */
static gsig_status follow_peak(const gsig_mel_params *params, gsig_array *levels)
{
    gsig_array *peak, *least;
    if (!gsig_array_size(levels))
        return GSIG_OK;
    TRY(gsig_max(levels, GSIG_ALL_AXES, &peak));
    if (isfinite(params->top_db)) {
        TRY(gsig_subtract(gsig_of(peak), gsig_float(params->top_db * mel_units_per_db(params->units)), NULL, &least));
        TRY(gsig_maximum(gsig_of(levels), gsig_of(least), levels, NULL));
    }
    return params->ref == GSIG_AUTO ? gsig_subtract(gsig_of(levels), gsig_of(peak), levels, NULL) : GSIG_OK;
}

static gsig_status apply_dct(mel_bank *dct, gsig_array *levels, gsig_array **result)
{
    TRY(gsig_array_moveaxis(levels, -1, 0, &levels)); /* the order in which the levels lie in memory */
    strided shape = levels->view;
    const int64_t items = strided_size(&shape) / dct->matrix.columns;
    shape.shape[shape.ndim - 1] = dct->matrix.rows;
    TRY(array_like(levels->ctx, shape.dtype, &shape, result));
    if (items) {
        TRY(mel_bank_upload(dct, levels->ctx));
        TRY(mel_bank_apply(dct, levels->ctx, NULL, levels->view.data, (*result)->view.data, items));
    }
    return gsig_array_moveaxis(*result, 0, -1, result);
}

/* The peak is that of the bands, so MFCC's last step waits for it. */
static gsig_status analyse_with_peak(const op_class *class, const gsig_mel_params *params, const array_block *in,
                                     gsig_array **values)
{
    gsig_mel_params streamed = *params;
    streamed.top_db = INFINITY;
    streamed.ref = params->ref == GSIG_AUTO ? 1 : params->ref;
    TRY(analyse(&op_melspectrogram, &streamed, in, values));
    TRY(follow_peak(params, *values));
    if (class != &op_mfcc)
        return GSIG_OK;

    mel_bank dct = { 0 };
    gsig_status status = mel_bank_dct(&dct, params, dtype_is_double(in->format.dtype));
    status = status ? status : apply_dct(&dct, *values, values);
    mel_bank_destroy(&dct, in->array->ctx);
    return status;
}

static gsig_status of_array(const op_class *class, const gsig_array *x, double rate, const gsig_mel_params *given,
                            gsig_array **result)
{
    const int ndim = x->view.ndim;
    gsig_mel_params params;
    array_block in;
    gsig_array *values;
    TRY(mel_import(class, given, &params));
    TRY(array_axis(x, &params.axis));
    if (ndim == GSIG_MAX_DIMS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the result would have over %d dimensions", class->info.name, ndim);
    TRY(array_as_block(x, params.axis, rate, &in));
    const bool needs_peak = isfinite(params.top_db) || params.ref == GSIG_AUTO;
    TRY((needs_peak ? analyse_with_peak : analyse)(class, &params, &in, &values));
    return gsig_array_moveaxis(values, -2, params.axis, result);
}

gsig_status gsig_melspectrogram(const gsig_array *x, double rate, const gsig_mel_params *params, gsig_array **result)
{
    RETURN_SCOPED(x, of_array(&op_melspectrogram, x, rate, params, result), result);
}

gsig_status gsig_mfcc(const gsig_array *x, double rate, const gsig_mel_params *params, gsig_array **result)
{
    RETURN_SCOPED(x, of_array(&op_mfcc, x, rate, params, result), result);
}

gsig_status gsig_mel_filters(double rate, const gsig_mel_params *given, double *weights)
{
    gsig_mel_params params;
    TRY(mel_import(&op_melspectrogram, given, &params));
    if (!(rate > 0) || !isfinite(rate))
        return FAIL(GSIG_ERROR_INVALID, "the rate must be above 0, not %g", rate);
    if (!weights)
        return FAIL(GSIG_ERROR_INVALID, "weights is NULL");

    mel_bank bank = { 0 };
    const gsig_status status = mel_bank_filters(&bank, &params, rate, true);
    if (!status)
        mel_bank_expand(&bank, weights);
    mel_bank_destroy(&bank, NULL);
    return status;
}
