#include "signal/fir/convolver.h"

#include <math.h>
#include <stdlib.h>

static gsig_status upload_roots(convolver *c, int size, bool doubles)
{
    const size_t bytes = (size_t)size * gsig_dtype_size(dtype_floating(doubles, true));
    void *roots = malloc(bytes);
    if (!roots)
        return fail_memory();
    for (int k = 0; k < size / 4; k++) {
        double sine, cosine;
        sincos(-2 * M_PI * k / size, &sine, &cosine);
        const double quarters[4][2] = { { cosine, sine }, { sine, -cosine }, { -cosine, -sine }, { -sine, cosine } };
        for (int i = 0; i < 8; i++) {
            const int at = 2 * (i / 2 * (size / 4) + k) + i % 2;
            if (doubles)
                ((double *)roots)[at] = quarters[i / 2][i % 2];
            else
                ((float *)roots)[at] = (float)quarters[i / 2][i % 2];
        }
    }
    const gsig_status status = memory_from_host(c->ctx, roots, bytes, &c->roots);
    free(roots);
    return status;
}

static gsig_status start_fused(convolver *c, kernel_signal taps)
{
    const fir_kernels *kernels = CONTEXT_KERNELS(c->ctx, fir);
    fir_job *job = &c->job;
    const bool doubles = dtype_is_double(taps.dtype);
    TRY(upload_roots(c, job->size, doubles));
    TRY(memory_alloc(c->ctx, MEMORY_DEVICE,
                     (size_t)taps.channels * (size_t)job->size * gsig_dtype_size(dtype_floating(doubles, true)),
                     &c->spectrum));
    job->taps = c->spectrum;
    job->roots = c->roots;
    job->tap_pitch = taps.channels > 1 ? job->size : 0;
    job->in = signal_alone(taps, c->n_taps);
    c->kernel = kernels->fused;
    return context_check(c->ctx, kernels->fused_prepare(job, c->ctx->queue));
}

/* `taps` are planar and of the output's precision. */
static gsig_status start_transforms(convolver *c, kernel_signal taps, const gsig_format *in, const gsig_format *out)
{
    const fir_kernels *kernels = CONTEXT_KERNELS(c->ctx, fir);
    bool transpose = false;
    if (kernels->fused && (c->partition == GSIG_AUTO || c->partition >= c->n_taps))
        c->job.size = kernels->fused_size(c->n_taps, dtype_is_double(out->dtype),
                                          in->layout == GSIG_PLANAR ? 1 : in->channels, c->ctx->queue, &transpose);
    if (!c->job.size)
        return overlap_save_start(&c->overlap, c->ctx, taps, c->n_taps, c->partition, out);

    if (transpose) {
        c->slice = MAX(2 * slice_frames(c->ctx, gsig_format_frame_size(out)), c->job.size);
        TRY(signal_alloc(c->ctx, in->dtype, in->channels, c->slice, &c->planar[0]));
        TRY(signal_alloc(c->ctx, out->dtype, out->channels, c->slice, &c->planar[1]));
    }
    return start_fused(c, taps);
}

gsig_status convolver_start(convolver *c, gsig_context *ctx, kernel_signal taps, bool conjugate, const gsig_format *in,
                            const gsig_format *out)
{
    const fir_kernels *kernels = CONTEXT_KERNELS(ctx, fir);
    const bool few = c->n_taps <= kernels->direct_taps[dtype_is_double(out->dtype)] && !dtype_is_complex(taps.dtype);
    const bool direct = c->method == GSIG_METHOD_DIRECT || (c->method == GSIG_METHOD_AUTO && few);
    c->ctx = ctx;
    c->job.n_taps = c->n_taps;

    convert_job dense = { .in = signal_alone(taps, c->n_taps),
                          .count = div_up(c->n_taps, FIR_TAP_UNIT) * FIR_TAP_UNIT,
                          .gain = 1,
                          .conjugate = conjugate };
    const gsig_dtype dtype = dtype_floating(dtype_is_double(out->dtype), dtype_is_complex(taps.dtype));
    TRY(signal_alloc(ctx, dtype, taps.channels, dense.count, &c->job.plain));
    dense.out = c->job.plain;
    TRY(signal_convert(ctx, &dense));
    c->job.taps = dense.out.data;
    c->job.tap_pitch = taps.channels > 1 ? dense.count : 0;
    if (direct)
        c->kernel = kernels->direct;
    else
        TRY(start_transforms(c, dense.out, in, out));
    return history_start(&c->history, ctx, in->dtype, in->channels,
                         c->kernel ? c->n_taps - 1 : overlap_save_reach(&c->overlap));
}

gsig_status convolver_start_from_host(convolver *c, gsig_context *ctx, const double *taps, gsig_dtype dtype,
                                      int tap_channels, const gsig_format *in, const gsig_format *out)
{
    kernel_signal uploaded = {
        .dtype = dtype, .channels = tap_channels, .frame_stride = tap_channels, .channel_stride = 1
    };
    gsig_status status =
        memory_from_host(ctx, taps, (size_t)(c->n_taps * tap_channels) * gsig_dtype_size(dtype), &uploaded.data);
    status = status ? status : convolver_start(c, ctx, uploaded, false, in, out);
    memory_free(ctx, MEMORY_DEVICE, uploaded.data);
    return status;
}

void convolver_destroy(convolver *c)
{
    void *const memory[] = { c->job.plain.data, c->spectrum, c->roots, c->planar[0].data, c->planar[1].data };
    for (int i = 0; i < COUNT(memory); i++)
        memory_free(c->ctx, MEMORY_DEVICE, memory[i]);
    overlap_save_destroy(&c->overlap);
    history_destroy(&c->history);
}

void convolver_reset(convolver *c)
{
    c->history.held = c->position = 0;
}

/* Seconds of one CPU core per float of output, by each method. */
static double direct_work(const convolver *c)
{
    return 0.5e-9 + 0.03e-9 * (double)c->n_taps;
}

static double transformed_work(const convolver *c)
{
    return 0.4e-9 * log2(256 + (double)c->n_taps);
}

double convolver_work(const convolver *c, const gsig_format *out)
{
    const double each = c->method == GSIG_METHOD_DIRECT ? direct_work(c) : MIN(direct_work(c), transformed_work(c));
    return each * (double)gsig_format_frame_size(out) / sizeof(float);
}

int64_t convolver_efficient_block(const convolver *c)
{
    return c->kernel ? HISTORY_BLOCK : c->overlap.hop;
}

/* Whether a short block is cheaper by the direct method, since any block costs a whole transform. A partitioned filter
 * cannot skip its transforms, as it keeps their spectra. */
static bool is_faster_directly(const convolver *c, int64_t count)
{
    const bool able =
        c->method == GSIG_METHOD_AUTO && !c->overlap.multiply.ring && !dtype_is_complex(c->job.plain.dtype);
    return able && c->ctx->device->kind == GSIG_DEVICE_CPU &&
           direct_work(c) * (double)count < transformed_work(c) * (double)c->overlap.hop / 2;
}

static gsig_status run_block(convolver *c, const kernel_signal *in, int64_t frames, int64_t skip, kernel_signal out)
{
    c->job.in = history_stream(&c->history, in, frames);
    c->job.out = out;
    c->job.first = skip;
    c->job.count = frames - skip;
    const fir_kernel kernel =
        !c->kernel && is_faster_directly(c, c->job.count) ? CONTEXT_KERNELS(c->ctx, fir)->direct : c->kernel;
    if (!kernel)
        TRY(overlap_save_run(&c->overlap, &c->job.in, c->position, frames, skip, out));
    else if (c->job.count)
        TRY(context_check(c->ctx, kernel(&c->job, c->ctx->queue)));
    c->position += frames;
    return history_push(&c->history, in, frames);
}

gsig_status convolver_run(convolver *c, const kernel_signal *in, int64_t frames, int64_t skip, kernel_signal out)
{
    if (!c->slice || !in)
        return run_block(c, in, frames, skip, out);
    for (int64_t done = 0, count; done < frames; done += count) {
        count = MIN(frames - done, c->slice);
        const int64_t skipped = MIN(MAX(skip - done, 0), count);
        TRY(signal_copy(c->ctx, c->planar[0], signal_from(*in, done), count));
        TRY(run_block(c, &c->planar[0], count, skipped, c->planar[1]));
        TRY(signal_copy(c->ctx, out, c->planar[1], count - skipped));
        out = signal_from(out, count - skipped);
    }
    return GSIG_OK;
}
