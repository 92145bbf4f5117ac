#include "signal/fir/overlap_save.h"
#include "signal/op/history.h"
#include "signal/op/op.h"

#define MIN_SIZE      1024
#define MAX_WHOLE     16384 /* the most taps that are not partitioned */
#define PARTITIONS    8     /* more partitions cost more products, and fewer cost longer transforms */
#define MAX_PARTITION ((int64_t)1 << 21)
#define ROUND_SHARE   4 /* a round's rows take this fraction of a slice, as there are three sets of them */

static int64_t power_of_two(int64_t at_least)
{
    int64_t power = 1;
    while (power < at_least)
        power *= 2;
    return power;
}

/* Sets the hop and the partitions, and returns the transform's size. */
static int64_t choose_size(overlap *o, int64_t n_taps, int64_t partition, const gsig_format *out)
{
    if (partition == GSIG_AUTO && n_taps > MAX_WHOLE)
        partition = MIN(MAX(power_of_two(n_taps / PARTITIONS), MAX_WHOLE), MAX_PARTITION);
    if (partition != GSIG_AUTO && partition < n_taps) {
        o->hop = partition;
        o->multiply.partitions = (int)div_up(n_taps, partition);
        return 2 * partition;
    }
    /* With many channels, no block would be long enough to fill the usual size. */
    const int64_t usual = MAX(power_of_two(4 * n_taps), MIN_SIZE);
    const int64_t size = usual * (int64_t)gsig_format_frame_size(out) > MAX_EFFICIENT_BYTES / 2 ? usual / 2 : usual;
    o->hop = size - (n_taps - 1);
    o->multiply.partitions = 1;
    return size;
}

static gsig_status transform_taps(overlap *o, kernel_signal taps, int64_t n_taps)
{
    transform *t = &o->transform;
    const size_t row_size = transform_spectrum_size(t);
    const int64_t each = o->multiply.partitions > 1 ? o->hop : n_taps;
    char *to = o->taps;
    for (int64_t first = 0; first < n_taps; first += each) {
        for (int64_t channel = 0; channel < taps.channels; channel += t->rows) {
            kernel_signal some = signal_from(taps, first + channel * taps.channel_stride);
            some.channels = (int)MIN(taps.channels - channel, t->rows);
            TRY(signal_convert(t->ctx, &(convert_job){ .in = signal_alone(some, MIN(each, n_taps - first)),
                                                       .out = transform_signal(t, some.channels),
                                                       .count = t->shape.size,
                                                       .gain = 1 / (double)t->shape.size }));
            TRY(transform_forward(t, some.channels));
            TRY(t->ctx->backend->copy(t->ctx->queue, to, t->spectra, (size_t)some.channels * row_size));
            to += (size_t)some.channels * row_size;
        }
    }
    return GSIG_OK;
}

gsig_status overlap_save_start(overlap *o, gsig_context *ctx, kernel_signal taps, int64_t n_taps, int64_t partition,
                               const gsig_format *out)
{
    const int64_t size = choose_size(o, n_taps, partition, out), channels = out->channels;
    const size_t row_size = (size_t)size * gsig_dtype_size(out->dtype);
    const bool on_gpu = ctx->device->kind == GSIG_DEVICE_GPU;
    int64_t rows =
        on_gpu ? slice_frames(ctx, row_size) : MAX(slice_frames(ctx, ROUND_SHARE * row_size), ctx->queue->processors);
    if (out->length != GSIG_UNKNOWN && out->length / o->hop < rows)
        rows = MIN(rows, power_of_two((out->length / o->hop + 1) * channels));

    transform *t = &o->transform;
    multiply_job *m = &o->multiply;
    TRY(transform_start(t, ctx, out->dtype, size, rows));
    const size_t spectrum_size = transform_spectrum_size(t);
    TRY(memory_alloc(ctx, MEMORY_DEVICE, (size_t)rows * spectrum_size, &m->products));
    TRY(memory_alloc(ctx, MEMORY_DEVICE, (size_t)m->partitions * (size_t)taps.channels * spectrum_size, &o->taps));
    m->ring_rows = m->partitions * channels + rows;
    if (m->partitions > 1)
        TRY(memory_alloc(ctx, MEMORY_DEVICE, (size_t)m->ring_rows * spectrum_size, &m->ring));
    m->shape = t->shape;
    m->channels = out->channels;
    m->tap_channels = taps.channels;
    m->taps = o->taps;
    m->spectra = t->spectra;

    /* A plan for all the rows also reads those that a round leaves unused. */
    TRY(ctx->backend->zero(ctx->queue, t->samples, (size_t)rows * row_size));
    TRY(ctx->backend->zero(ctx->queue, m->products, (size_t)rows * spectrum_size));

    o->job = (overlap_job){ .shape = t->shape, .hop = o->hop, .samples = t->samples, .taps = taps, .n_taps = n_taps };
    TRY(memory_alloc(ctx, MEMORY_DEVICE, (size_t)channels * sizeof(int64_t), (void **)&o->job.clean_from));
    TRY(ctx->backend->zero(ctx->queue, o->job.clean_from, (size_t)channels * sizeof(int64_t)));
    return transform_taps(o, taps, n_taps);
}

void overlap_save_destroy(overlap *o)
{
    memory_free(o->transform.ctx, MEMORY_DEVICE, o->multiply.products);
    memory_free(o->transform.ctx, MEMORY_DEVICE, o->multiply.ring);
    memory_free(o->transform.ctx, MEMORY_DEVICE, o->taps);
    memory_free(o->transform.ctx, MEMORY_DEVICE, o->job.clean_from);
    transform_destroy(&o->transform);
}

int64_t overlap_save_reach(const overlap *o)
{
    return MAX(o->job.n_taps - 1, o->multiply.ring ? o->transform.shape.size : 0);
}

static gsig_status run_round(overlap *o, const overlap_job *job)
{
    gsig_context *ctx = o->transform.ctx;
    const spectra_kernels *kernels = CONTEXT_KERNELS(ctx, spectra);
    o->multiply.first_row = job->first_row;
    o->multiply.rows = job->rows;
    TRY(context_check(ctx, kernels->gather(job, ctx->queue)));
    TRY(transform_forward(&o->transform, job->rows));
    TRY(context_check(ctx, kernels->multiply(&o->multiply, ctx->queue)));
    TRY(transform_inverse(&o->transform, o->multiply.products, job->rows));
    return context_check(ctx, kernels->scatter(job, ctx->queue));
}

gsig_status overlap_save_run(overlap *o, const kernel_stream *in, int64_t position, int64_t frames, int64_t skip,
                             kernel_signal out)
{
    const transform *t = &o->transform;
    const int64_t grid = o->multiply.ring ? -position : skip; /* where segment 0's output starts */
    const int64_t end = div_up(frames - grid, o->hop) * out.channels;
    overlap_job job = o->job;
    job.origin = grid - (t->shape.size - o->hop);
    job.first_row = o->multiply.ring ? position / o->hop * out.channels : 0;
    job.in = *in;
    job.out = out;
    job.first = skip;
    job.count = frames - skip;
    job.position = position;
    for (; job.first_row < end; job.first_row += job.rows) {
        job.rows = MIN(end - job.first_row, t->rows);
        TRY(run_round(o, &job));
    }
    return GSIG_OK;
}
