/* Resampling of a whole array through its spectrum. */
#include "signal/fir/fft_rows.h"
#include "signal/op/history.h"
#include "signal/op/op.h"

#include <gpusig/resample.h>
#include <gpusig/window.h>

#include <inttypes.h>
#include <stdlib.h>

/* The window's middle goes to 0 Hz. A real signal's bin stands for two, and takes the mean of their weights. */
static gsig_status upload_window(gsig_context *ctx, const char *spec, const spectra_shape *shape, void **device)
{
    const int64_t n = shape->size;
    double *window = malloc((size_t)(n + shape->bins) * sizeof(double));
    gsig_status status = window ? gsig_get_window(spec, n, GSIG_WINDOW_PERIODIC, window) : fail_memory();
    for (int64_t k = 0; !status && k < shape->bins; k++) {
        const double own = window[(k + n - n / 2) % n], mirrored = window[(2 * n - k - n / 2) % n];
        window[n + k] = dtype_is_complex(shape->dtype) ? own : (own + mirrored) / 2;
    }
    status = status ? status : memory_from_host(ctx, window + n, (size_t)shape->bins * sizeof(double), device);
    free(window);
    return status;
}

typedef struct workspace {
    transform from, to;
    void *window;
} workspace;

static gsig_status run(workspace *w, const array_block *x, const array_block *y, const char *window)
{
    gsig_context *ctx = x->array->ctx;
    const int channels = y->format.channels;
    const int64_t frames = x->format.length, num = y->format.length;
    TRY(transform_start(&w->from, ctx, y->format.dtype, frames, channels, TRANSFORM_FORWARD));
    TRY(transform_start(&w->to, ctx, y->format.dtype, num, channels, TRANSFORM_INVERSE));
    if (window)
        TRY(upload_window(ctx, window, &w->from.shape, &w->window));

    const resize_job job = { w->from.shape, w->to.shape, channels,          w->from.spectra,
                             w->to.spectra, w->window,   1 / (double)frames };
    TRY(signal_copy(ctx, transform_signal(&w->from, channels), block_signal(&x->block, &x->format), frames));
    TRY(transform_forward(&w->from, channels));
    TRY(context_check(ctx, CONTEXT_KERNELS(ctx, spectra)->resize(&job, ctx->queue)));
    TRY(transform_inverse(&w->to, w->to.spectra, channels));
    return signal_copy(ctx, block_signal(&y->block, &y->format), transform_signal(&w->to, channels), num);
}

gsig_status gsig_resample(const gsig_array *x, const gsig_resample_params *params, gsig_array **y)
{
    gsig_resample_params p = GSIG_RESAMPLE_PARAMS();
    array_block in, out = { 0 };
    *y = NULL;
    TRY(params_import(&p, params, "gsig_resample_params"));
    TRY(array_axis(x, &p.axis));
    if (p.num < 1 || !x->view.shape[p.axis])
        return FAIL(GSIG_ERROR_INVALID, "resample: cannot make %" PRId64 " frames from %" PRId64, p.num,
                    x->view.shape[p.axis]);
    TRY(array_as_block(x, p.axis, 1, &in));

    gsig_format format = in.format;
    format.dtype = dtype_of_results(format.dtype);
    format.length = p.num;
    workspace w = { 0 };
    gsig_status status = array_block_like(&in, p.axis, &format, &out);
    if (!status && in.block.frames)
        status = run(&w, &in, &out, p.window);
    memory_free(x->ctx, MEMORY_DEVICE, w.window);
    transform_destroy(&w.from);
    transform_destroy(&w.to);
    gsig_array_destroy(in.array);
    if (status)
        gsig_array_destroy(out.array);
    else
        *y = out.array;
    return status;
}
