/* Convolution and correlation of arrays. */
#include "kernels/signal.h"
#include "signal/fir/fir.h"

#include <inttypes.h>

typedef struct convolution {
    const gsig_array *x, *h;
    gsig_convolve_params params;
    bool correlate;
} convolution;

static gsig_status check_shapes(const gsig_array *x, const gsig_array *h, int axis)
{
    TRY(array_same_context(x, h));
    if (h->view.ndim != 1 && h->view.ndim != x->view.ndim)
        return FAIL(GSIG_ERROR_INVALID, "h has %d dimensions; it needs 1, or the %d of x", h->view.ndim, x->view.ndim);
    for (int d = 0; h->view.ndim > 1 && d < h->view.ndim; d++)
        if (d != axis && h->view.shape[d] != x->view.shape[d])
            return FAIL(GSIG_ERROR_INVALID, "along axis %d, x has %" PRId64 " elements and h has %" PRId64, d,
                        x->view.shape[d], h->view.shape[d]);
    return GSIG_OK;
}

static gsig_status create(const void *user, const gsig_format *input, gsig_op **op)
{
    const convolution *c = user;
    const int axis = c->h->view.ndim == 1 ? 0 : c->params.axis;
    array_block h;
    TRY(array_as_block(c->h, axis, 1, &h));

    fir_setup setup = { .struct_size = sizeof(setup), .conjugate = c->correlate, .on_array = true };
    setup.params = GSIG_FIR_PARAMS(.n_taps = h.format.length, .tap_channels = h.format.channels,
                                   .complex_taps = dtype_is_complex(h.format.dtype), .mode = c->params.mode,
                                   .method = c->params.method);
    setup.taps = block_signal(&h.block, &h.format);
    if (!h.block.frames) /* with no channels, there is only the shape to work out */
        setup.taps = (kernel_signal){ .data = c->h->view.data, .dtype = h.format.dtype, .channels = 1 };
    if (c->correlate)
        setup.taps = signal_reversed(setup.taps, h.format.length);
    const gsig_status status = op_create(h.block.frames ? c->x->ctx : NULL, &op_convolver, &setup, input, op);
    gsig_array_destroy(h.array);
    return status;
}

static gsig_status run(convolution c, const gsig_convolve_params *given, bool by_fft, gsig_array **y)
{
    c.params = GSIG_CONVOLVE_PARAMS();
    *y = NULL;
    TRY(params_import(&c.params, given, "gsig_convolve_params"));
    TRY(array_axis(c.x, &c.params.axis));
    TRY(check_shapes(c.x, c.h, c.params.axis));
    c.params.method = by_fft ? GSIG_METHOD_FFT : c.params.method;
    return op_apply(&(op_maker){ .create = create, .user = &c }, c.x, c.params.axis, 1, y);
}

gsig_status gsig_convolve(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params, gsig_array **y)
{
    return run((convolution){ .x = x, .h = h }, params, false, y);
}

gsig_status gsig_correlate(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params, gsig_array **y)
{
    return run((convolution){ .x = x, .h = h, .correlate = true }, params, false, y);
}

gsig_status gsig_fftconvolve(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params,
                             gsig_array **y)
{
    return run((convolution){ .x = x, .h = h }, params, true, y);
}

gsig_status gsig_oaconvolve(const gsig_array *x, const gsig_array *h, const gsig_convolve_params *params,
                            gsig_array **y)
{
    return gsig_fftconvolve(x, h, params, y);
}
