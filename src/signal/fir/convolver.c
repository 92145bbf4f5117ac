#include "signal/fir/convolver.h"

#include <math.h>

/* A stream of unknown length may come in small blocks, for which more taps than this are cheaper in partitions. */
#define MAX_LIVE_TAPS 16384
#define LIVE_SAMPLES  ((int64_t)1 << 24) /* the block that such a stream is planned for, or 16 times the taps */

static bool plan_transforms(convolver *c, const gsig_format *in, const gsig_format *out)
{
    const fir_kernels *kernels = CONTEXT_KERNELS(c->ctx, fir);
    const bool live = in->length == GSIG_UNKNOWN;
    if (!kernels->plan || (c->partition == GSIG_AUTO ? live && c->n_taps > MAX_LIVE_TAPS : c->partition < c->n_taps))
        return false;
    const int64_t frames = live ? MAX(LIVE_SAMPLES / in->channels, 16 * c->n_taps) : MAX(in->length, 1);
    const fir_usage usage = { .out = out->dtype,
                              .channels = out->channels,
                              .tap_channels = c->job.plain.channels,
                              .interleaved = in->layout != GSIG_PLANAR,
                              .once = c->once,
                              .n_taps = c->n_taps,
                              .first = c->first,
                              .count = c->once ? MAX(out->length, 1) : frames,
                              .frames = frames };
    return kernels->plan(&usage, c->ctx->queue, &c->job.plan);
}

static gsig_status start_transforms(convolver *c, const gsig_format *in, const gsig_format *out)
{
    const fir_kernels *kernels = CONTEXT_KERNELS(c->ctx, fir);
    fir_job *job = &c->job;
    if (!plan_transforms(c, in, out))
        return overlap_save_start(&c->overlap, c->ctx, job->plain, c->n_taps, c->partition, out);
    TRY(memory_alloc(c->ctx, MEMORY_DEVICE, job->plan.memory, &job->memory));
    job->out = (kernel_signal){ .dtype = out->dtype, .channels = out->channels };
    c->kernel = kernels->overlap_save;
    return context_check(c->ctx, kernels->prepare(job, c->ctx->queue));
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
        TRY(start_transforms(c, in, out));
    if (c->once)
        return GSIG_OK;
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
    memory_free(c->ctx, MEMORY_DEVICE, c->job.plain.data);
    memory_free(c->ctx, MEMORY_DEVICE, c->job.memory);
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
    if (!c->kernel)
        return c->overlap.hop;
    return c->job.plan.heights[0] ? c->job.plan.hop : HISTORY_BLOCK;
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

/* Gives the output for frames `skip` to `frames` of the stream. */
static gsig_status filter(convolver *c, kernel_stream in, int64_t frames, int64_t skip, kernel_signal out)
{
    c->job.in = in;
    c->job.out = out;
    c->job.first = skip;
    c->job.count = frames - skip;
    const fir_kernel kernel =
        !c->kernel && is_faster_directly(c, c->job.count) ? CONTEXT_KERNELS(c->ctx, fir)->direct : c->kernel;
    if (!kernel)
        return overlap_save_run(&c->overlap, &in, c->position, frames, skip, out);
    return c->job.count ? context_check(c->ctx, kernel(&c->job, c->ctx->queue)) : GSIG_OK;
}

gsig_status convolver_run(convolver *c, const kernel_signal *in, int64_t frames, int64_t skip, kernel_signal out)
{
    TRY(filter(c, history_stream(&c->history, in, frames), frames, skip, out));
    c->position += frames;
    return history_push(&c->history, in, frames);
}

gsig_status convolver_run_once(convolver *c, kernel_signal in, int64_t frames, kernel_signal out, int64_t count)
{
    return filter(c, signal_alone(in, frames), c->first + count, c->first, out);
}
