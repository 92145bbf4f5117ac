#include "signal/fir/fft_rows.h"

size_t transform_spectrum_size(const transform *t)
{
    return (size_t)t->shape.bin_pitch * 2 * gsig_dtype_size(dtype_real(t->shape.dtype));
}

static size_t samples_size(const transform *t)
{
    return (size_t)t->shape.sample_pitch * gsig_dtype_size(t->shape.dtype);
}

/* A GPU does all the rows in one plan, for which they are adjacent. On the CPU each worker does one row at a time. */
gsig_status transform_start(transform *t, gsig_context *ctx, gsig_dtype dtype, int64_t size, int64_t rows)
{
    const bool together = ctx->device->kind == GSIG_DEVICE_GPU;
    const int64_t bins = dtype_is_complex(dtype) ? size : size / 2 + 1, unit = together ? 1 : FFT_ROW_UNIT;
    *t = (transform){ .ctx = ctx,
                      .rows = rows,
                      .shape = { dtype, size, bins, div_up(size, unit) * unit, div_up(bins, unit) * unit } };
    TRY(memory_alloc(ctx, MEMORY_DEVICE, (size_t)rows * samples_size(t), &t->samples));
    TRY(memory_alloc(ctx, MEMORY_DEVICE, (size_t)rows * transform_spectrum_size(t), &t->spectra));
    for (int inverse = 0; inverse < 2; inverse++)
        TRY(fft_acquire(ctx, &(fft_shape){ dtype, size, together ? rows : 1, .inverse = inverse }, &t->plans[inverse]));
    return GSIG_OK;
}

void transform_destroy(transform *t)
{
    for (int i = 0; i < COUNT(t->plans); i++)
        if (t->plans[i])
            fft_release(t->ctx, t->plans[i]);
    memory_free(t->ctx, MEMORY_DEVICE, t->samples);
    memory_free(t->ctx, MEMORY_DEVICE, t->spectra);
}

kernel_signal transform_signal(const transform *t, int rows)
{
    return signal_planar(t->samples, t->shape.dtype, rows, t->shape.sample_pitch);
}

static gsig_status run(const transform *t, const transform_job *job)
{
    return context_check(t->ctx, CONTEXT_KERNELS(t->ctx, spectra)->transform(job, t->ctx->queue));
}

gsig_status transform_forward(transform *t, int64_t rows)
{
    return run(t, &(transform_job){ t->plans[0], t->samples, t->spectra, (int64_t)samples_size(t),
                                    (int64_t)transform_spectrum_size(t), rows });
}

gsig_status transform_inverse(transform *t, void *spectra, int64_t rows)
{
    return run(t, &(transform_job){ t->plans[1], spectra, t->samples, (int64_t)transform_spectrum_size(t),
                                    (int64_t)samples_size(t), rows });
}
