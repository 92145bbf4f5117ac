/* Resampling of a whole array through its spectrum. */
#include "core/array/fourier.h"
#include "kernels/filter/spectra.h"
#include "signal/op/compose.h"
#include "signal/op/history.h"
#include "signal/op/op.h"

#include <gpusig/resample.h>
#include <gpusig/window.h>

#include <inttypes.h>
#include <stdlib.h>

/* The window's middle goes to 0 Hz. A real signal's bin stands for two, and takes the mean of their weights. */
static gsig_status make_window(gsig_context *ctx, const char *spec, const spectra_shape *shape, gsig_array **weights)
{
    const int64_t n = shape->size;
    double *window = malloc((size_t)(n + shape->bins) * sizeof(double));
    gsig_status status = window ? gsig_get_window(spec, n, GSIG_WINDOW_PERIODIC, window) : fail_memory();
    for (int64_t k = 0; !status && k < shape->bins; k++) {
        const double own = window[(k + n - n / 2) % n], mirrored = window[(2 * n - k - n / 2) % n];
        window[n + k] = dtype_is_complex(shape->dtype) ? own : (own + mirrored) / 2;
    }
    status = status ? status : gsig_array_from_host(ctx, GSIG_FLOAT64, 1, &shape->bins, window + n, weights);
    free(window);
    return status;
}

/* Of spectra whose rows are evenly spaced. */
static spectra_shape shape_of(const gsig_array *spectra, const tiled_shape *transform)
{
    const strided *view = &spectra->view;
    const int64_t pitch = view->ndim > 1 ? view->strides[view->ndim - 2] : 0;
    return (spectra_shape){ transform->dtype, transform->size, array_length(spectra), .bin_pitch = pitch };
}

/* Crops or pads the spectra, weighs them and scales them, into new rows. */
static gsig_status resize(gsig_array **spectra, const tiled_shape *forward, const tiled_shape *inverse,
                          const char *window)
{
    gsig_array *from = *spectra, *weights = NULL;
    gsig_context *ctx = from->ctx;
    TRY(fourier_new_bins(from, inverse, spectra));
    resize_job job = { shape_of(from, forward), shape_of(*spectra, inverse), gsig_array_size(from) / array_length(from),
                       from->view.data,         (*spectra)->view.data,       .gain = 1 / (double)forward->size };
    if (window)
        TRY(make_window(ctx, window, &job.from, &weights));
    job.window = weights ? (const double *)weights->view.data : NULL;
    TRY(context_check(ctx, CONTEXT_KERNELS(ctx, spectra)->resize(&job, ctx->queue)));
    gsig_array_destroy(from);
    return GSIG_OK;
}

/* If the shorter length is even, its Nyquist bin stands for two bins of the longer. */
static gsig_status share_nyquist(const gsig_array *spectra, int64_t from, int64_t to)
{
    gsig_array *bin;
    if (from == to || MIN(from, to) % 2)
        return GSIG_OK;
    TRY(gsig_array_index(spectra, -1, MIN(from, to) / 2, &bin));
    return gsig_multiply(gsig_of(bin), gsig_float(to > from ? 0.5 : 2), bin, NULL);
}

/* The result has the input's layout. */
static gsig_status run(const array_block *in, const gsig_resample_params *p, const gsig_format *format, gsig_array **y)
{
    gsig_context *ctx = in->array->ctx;
    const bool real = !dtype_is_complex(format->dtype), planar = format->layout == GSIG_PLANAR;
    const int64_t frames = in->block.frames, shared = MIN(frames, p->num) / 2 + 1;
    const tiled_shape forward = { frames, real ? shared : frames, format->dtype, TILED_FORWARD };
    const tiled_shape inverse = { p->num, real ? shared : p->num, format->dtype, TILED_INVERSE };
    gsig_array *rows;
    array_block out;
    TRY(samples_along(in->array, -1, &rows));
    TRY(fourier_transform(rows, &forward, false, &rows));

    /* A tiled inverse crops, pads and scales a real signal's spectrum by itself. */
    const bool tiled = fourier_is_for_tiles(rows, &inverse, !real), as_it_is = tiled && real && !p->window;
    const double gain = as_it_is ? 1 / (double)frames : 1;
    TRY(as_it_is ? share_nyquist(rows, frames, p->num) : resize(&rows, &forward, &inverse, p->window));
    if (tiled && !planar && fourier_tiled_needs(ctx, &inverse).abreast >= TILED_SECTOR) {
        TRY(array_block_like(in, p->axis, format, &out));
        *y = out.array;
        TRY(gsig_array_moveaxis(*y, p->axis, -1, &out.array));
        return fourier_tiled_into(rows, &inverse, gain, out.array);
    }
    TRY(tiled ? fourier_tiled(rows, &inverse, gain, &rows) : fourier_transform(rows, &inverse, true, &rows));
    TRY(gsig_array_contiguous(rows, &rows));
    if (planar)
        return gsig_array_moveaxis(rows, -1, p->axis, y);
    TRY(array_block_like(in, p->axis, format, &out));
    *y = out.array;
    return signal_copy(ctx, block_signal(&out.block, format),
                       signal_planar(rows->view.data, format->dtype, format->channels, p->num), p->num);
}

static gsig_status resample(const gsig_array *x, const gsig_resample_params *params, gsig_array **y)
{
    gsig_resample_params p = GSIG_RESAMPLE_PARAMS();
    array_block in, out;
    TRY(params_import(&p, params, "gsig_resample_params"));
    TRY(array_axis(x, &p.axis));
    if (p.num < 1 || !x->view.shape[p.axis])
        return FAIL(GSIG_ERROR_INVALID, "resample: cannot make %" PRId64 " frames from %" PRId64, p.num,
                    x->view.shape[p.axis]);
    TRY(array_as_block(x, p.axis, 1, &in));

    gsig_format format = in.format;
    format.dtype = dtype_of_results(format.dtype);
    format.length = p.num;
    if (in.block.frames)
        return run(&in, &p, &format, y);
    TRY(array_block_like(&in, p.axis, &format, &out));
    *y = out.array;
    return GSIG_OK;
}

gsig_status gsig_resample(const gsig_array *x, const gsig_resample_params *params, gsig_array **y)
{
    RETURN_SCOPED(x, resample(x, params, y), y);
}
