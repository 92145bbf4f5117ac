/* Wavelets, and the continuous wavelet transform: a correlation with a wavelet at each width. */
#include "signal/design/checks.h"
#include "signal/op/compose.h"

#include <gpusig/fir.h>
#include <gpusig/wavelet.h>

#include <math.h>

#define SPAN 10 /* a wavelet's length, in widths */

/* Writes ceil(length) values about (length - 1) / 2, which as in SciPy is not their middle if `length` is not whole. */
static gsig_status make_wavelet(gsig_wavelet wavelet, double length, double width, double omega, double *values)
{
    if (!(width > 0) || !isfinite(width) || !isfinite(omega))
        return FAIL(GSIG_ERROR_INVALID, "a wavelet's width (%g) must be above 0 and finite, and omega (%g) finite",
                    width, omega);
    const double size = pow(M_PI, -0.25) / sqrt(width);
    for (int64_t i = 0; (double)i < length; i++) {
        const double t = ((double)i - (length - 1) / 2) / width, envelope = size * exp(-t * t / 2);
        if (wavelet == GSIG_WAVELET_RICKER) {
            values[i] = 2 / sqrt(3) * (1 - t * t) * envelope;
        } else {
            values[2 * i] = envelope * cos(omega * t);
            values[2 * i + 1] = envelope * sin(omega * t);
        }
    }
    return GSIG_OK;
}

static gsig_status write_wavelet(gsig_wavelet wavelet, int64_t n, double width, double omega, double *values)
{
    TRY(design_check_count("n", n, 0, DESIGN_MAX_COUNT));
    if (n)
        REQUIRE(values);
    return make_wavelet(wavelet, (double)n, width, omega, values);
}

gsig_status gsig_ricker(int64_t n, double width, double *values)
{
    return write_wavelet(GSIG_WAVELET_RICKER, n, width, 0, values);
}

gsig_status gsig_morlet2(int64_t n, double width, double omega, double *values)
{
    return write_wavelet(GSIG_WAVELET_MORLET2, n, width, omega, values);
}

static gsig_status correlate_into(const gsig_array *rows, const gsig_array *wavelet, gsig_array *out)
{
    gsig_array *result;
    TRY(gsig_correlate(rows, wavelet, &GSIG_CONVOLVE_PARAMS(.mode = GSIG_MODE_SAME), &result));
    const gsig_status status = gsig_array_assign(out, gsig_of(result));
    gsig_array_destroy(result);
    return status;
}

static gsig_status transform_one(const gsig_array *rows, const gsig_cwt_params *p, int64_t index, gsig_array *all)
{
    const bool is_complex = p->wavelet == GSIG_WAVELET_MORLET2;
    const double width = p->widths[index], length = fmax(fmin(SPAN * width, (double)array_length(rows)), 0);
    gsig_array *wavelet, *out, *parts[2];
    double *values = malloc(2 * ((size_t)length + 1) * sizeof(double));
    gsig_status status = values ? make_wavelet(p->wavelet, length, width, p->omega, values) : fail_memory();
    status = status ? status : values_like(rows, values, (int64_t)ceil(length), is_complex, &wavelet);
    free(values);
    if (status || !gsig_array_size(all))
        return status;
    TRY(gsig_array_index(all, 0, index, &out));
    if (!is_complex || dtype_is_complex(rows->view.dtype))
        return correlate_into(rows, wavelet, out);

    /* Real taps have the faster kernels. */
    TRY(gsig_conj(wavelet, wavelet, NULL));
    for (int imag = 0; imag < 2; imag++) {
        TRY((imag ? gsig_array_imag : gsig_array_real)(wavelet, &parts[0]));
        TRY((imag ? gsig_array_imag : gsig_array_real)(out, &parts[1]));
        TRY(correlate_into(rows, parts[0], parts[1]));
    }
    return GSIG_OK;
}

static gsig_status cwt(const gsig_array *x, const gsig_cwt_params *params, gsig_array **y)
{
    gsig_cwt_params p = GSIG_CWT_PARAMS();
    gsig_array *rows, *shape;
    TRY(params_import(&p, params, "gsig_cwt_params"));
    TRY(design_check_count("cwt: n_widths", p.n_widths, 0, DESIGN_MAX_COUNT));
    if ((p.n_widths && !p.widths) || (unsigned)p.wavelet > GSIG_WAVELET_MORLET2)
        return FAIL(GSIG_ERROR_INVALID, "cwt: widths is NULL, or there is no wavelet %d", p.wavelet);
    TRY(array_axis(x, &p.axis));
    TRY(samples_along(x, p.axis, &rows));
    TRY(gsig_array_contiguous(rows, &rows));

    const gsig_dtype dtype = rows->view.dtype;
    TRY(gsig_array_expand_dims(rows, 0, &shape));
    shape->view.shape[0] = p.n_widths;
    TRY(array_like(x->ctx,
                   dtype_floating(dtype_is_double(dtype), dtype_is_complex(dtype) || p.wavelet == GSIG_WAVELET_MORLET2),
                   &shape->view, y));
    for (int64_t i = 0; i < p.n_widths; i++) {
        const gsig_scope scope = array_scope(x);
        TRY(scope_finish(scope, transform_one(rows, &p, i, *y), NULL));
    }
    return gsig_array_moveaxis(*y, -1, p.axis + 1, y);
}

gsig_status gsig_cwt(const gsig_array *x, const gsig_cwt_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, cwt(x, params, y), y);
}
