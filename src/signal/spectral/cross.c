/* As for Welch's estimate, the kernel sums short runs of windows into rows, and the rows are added up in double. */
#include "signal/spectral/cross.h"

#define WAVES 4 /* of blocks in a launch: with fewer, more of the device idles while the last of them finish */

bool cross_takes(const array_block signals[2], int64_t nfft)
{
    const gsig_context *ctx = signals[0].array->ctx;
    const stft_kernels *kernels = CONTEXT_KERNELS(ctx, stft);
    const kernel_signal x = block_signal(&signals[0].block, &signals[0].format);
    const kernel_signal y = block_signal(&signals[1].block, &signals[1].format);
    return kernels->takes && x.dtype == y.dtype && x.frame_stride == y.frame_stride &&
           (x.channel_stride == y.channel_stride || x.channels == 1) &&
           strided_same_shape(&signals[0].array->view, &signals[1].array->view) &&
           kernels->takes(&(stft_shape){ .dtype = x.dtype, .nfft = nfft }, STFT_CROSS, ctx->queue);
}

static gsig_status accumulate(gsig_context *ctx, stft_mean_job job, void *rows, double *sums)
{
    job.power = rows;
    job.sums = sums;
    return sums ? context_check(ctx, CONTEXT_KERNELS(ctx, stft)->accumulate(&job, ctx->queue)) : GSIG_OK;
}

/* `*rows` is the caller's to free. */
static gsig_status sum_runs(stft *s, const array_block signals[2], int64_t depth, void **rows)
{
    stft_job *job = &s->job;
    const kernel_signal x = block_signal(&signals[0].block, &signals[0].format);
    const kernel_signal y = block_signal(&signals[1].block, &signals[1].format);
    const int64_t windows = framer_windows(&s->framer, signals[0].block.frames);
    const int64_t max_rows = MIN(MAX(WAVES * s->needs.breadth / x.channels, 1), windows);
    stft_mean_job mean = { .doubles = dtype_is_double(x.dtype),
                           .width = 2 * job->shape.bins * x.channels,
                           .depth = (int)depth };
    const size_t size = (size_t)(max_rows * mean.width) * stft_real_size(&job->shape);
    TRY(memory_alloc(s->ctx, MEMORY_DEVICE, job->outliers.powers ? 2 * size : size, rows));
    job->powers = job->outliers.powers ? (char *)*rows + size : NULL;

    for (int64_t done = 0, count; done < windows; done += count) {
        const kernel_signal rest = signal_from(x, done * job->shape.hop);
        count = MIN(windows - done, MIN(max_rows * STFT_LONGEST_RUN, s->slice));
        mean.rows = MIN(count, max_rows);
        job->second = signal_from(y, done * job->shape.hop).data;
        job->grid = (run_grid){ .step = div_up(count * GRID_ONE, mean.rows), .items = count };
        TRY(stft_run(s, &rest, mean.rows, *rows));
        TRY(accumulate(s->ctx, mean, *rows, job->outliers.cross));
        TRY(accumulate(s->ctx, mean, job->powers, job->outliers.powers));
    }
    return GSIG_OK;
}

gsig_status cross_sum(const array_block signals[2], const gsig_spectrogram_params *params, cross_sums sums,
                      int64_t depth)
{
    gsig_context *ctx = signals[0].array->ctx;
    stft s = { .job = { .pool = POOLING_SUM, .outliers = sums } };
    void *rows = NULL;
    gsig_status status = stft_plan(&s, params, &signals[0].format);
    s.job.shape.values = STFT_CROSS;
    status = status ? status : stft_start(&s, ctx, &signals[0].format);
    status = status ? status : sum_runs(&s, signals, depth, &rows);
    memory_free(ctx, MEMORY_DEVICE, rows);
    stft_destroy(&s);
    return status;
}
