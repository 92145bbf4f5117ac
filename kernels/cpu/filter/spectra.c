/* The steps of FFT convolution and resampling on the CPU. In every step, an item is a row. */
#include "kernels/filter/spectra.h"
#include "kernels/cpu/lanes.h"

#include <math.h>

#define PIECE 1024 /* frames that are searched at once for samples that are not finite */

static void transform_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const transform_job *job = arguments;
    for (int64_t row = begin; row < end; row++)
        job->fft->run(job->fft, job->in + row * job->in_pitch, job->out + row * job->out_pitch);
}

/* One part of a row of samples. */
static lane_buffer row_part(const overlap_job *job, int64_t row, int part)
{
    const lane_buffer all = { job->samples, dtype_is_double(job->shape.dtype), 1 };
    const int parts = dtype_parts(job->shape.dtype);
    return (lane_buffer){ buffer_from(all, row * job->shape.sample_pitch * parts + part).data, all.wide, parts };
}

#define DEFINE_DROP(name, real, largest)                                                                               \
    KERNEL_INLINE bool name(real *x, int64_t count) /* NOLINT */                                                       \
    {                                                                                                                  \
        int found = 0;                                                                                                 \
        for (int64_t i = 0; i < count; i++)                                                                            \
            found |= !(x[i] >= -(largest)) | (x[i] > (largest));                                                       \
        for (int64_t i = 0; found && i < count; i++)                                                                   \
            x[i] = isfinite(x[i]) ? x[i] : 0;                                                                          \
        return found;                                                                                                  \
    }
DEFINE_DROP(drop_narrow, float, FLT_MAX)
DEFINE_DROP(drop_wide, double, DBL_MAX)

/* Zeros the samples of a row that are not finite, and tells whether there were any. */
CPU_DISPATCH static bool drop_nonfinite(const overlap_job *job, int64_t row)
{
    const lane_buffer x = row_part(job, row, 0);
    return x.wide ? drop_wide(x.data, job->shape.size * x.stride) : drop_narrow(x.data, job->shape.size * x.stride);
}

static void gather_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const overlap_job *job = arguments;
    const kernel_stream nothing = { 0 };
    const int channels = job->in.now.channels, in_parts = dtype_parts(job->in.now.dtype);
    for (int64_t row = begin; row < end; row++) {
        const int channel = (int)((job->first_row + row) % channels);
        const int64_t frame = job->origin + (job->first_row + row) / channels * job->hop;
        for (int part = 0; part < dtype_parts(job->shape.dtype); part++)
            lane_load(row_part(job, row, part), part < in_parts ? &job->in : &nothing, channel * in_parts + part, frame,
                      job->shape.size);
        if (!dtype_is_integer(job->in.now.dtype) && drop_nonfinite(job, row))
            __atomic_store_n(job->clean_from + channel, overlap_save_horizon(job), __ATOMIC_RELAXED);
    }
}

/* Outputs of one part of a channel, for frames [first, first + count) of the input. */
typedef struct stretch {
    lane_buffer y;
    int channel, part;
    int64_t first, count;
    /* Outputs that no later sample changes, because they are NaN or come before it; this keeps a long gap cheap. */
    int64_t settled;
} stretch;

static void add_sample(const overlap_job *job, stretch *s, int from, int64_t frame, double x)
{
    const int64_t offset = frame - s->first, end = least(offset + job->n_taps, s->count);
    s->settled = s->settled > offset ? s->settled : offset;
    for (int64_t n = s->settled; n < end; n++) {
        const double term = fir_weight(&job->taps, s->channel, n - offset, from, s->part) * x;
        void *y = buffer_from(s->y, n).data;
        const bool spoilt = s->y.wide ? isnan(*(double *)y += term) : isnan(*(float *)y += (float)term);
        s->settled += spoilt && n == s->settled;
    }
}

/* Adds the terms that gather() left out of part `from` of the input. */
static void add_dropped(const overlap_job *job, stretch s, int from)
{
    double x[PIECE];
    const int64_t end = s.first + s.count;
    const int lane = s.channel * dtype_parts(job->in.now.dtype) + from;
    for (int64_t frame = s.first - (job->n_taps - 1); frame < end && s.settled < s.count; frame += PIECE) {
        const int64_t count = least(end - frame, PIECE);
        lane_load((lane_buffer){ x, true, 1 }, &job->in, lane, frame, count);
        for (int64_t i = 0; i < count; i++)
            if (!isfinite(x[i]))
                add_sample(job, &s, from, frame + i, x[i]);
    }
}

static void scatter_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const overlap_job *job = arguments;
    const int channels = job->out.channels, parts = dtype_parts(job->shape.dtype);
    const int64_t overlap = job->shape.size - job->hop;
    for (int64_t row = begin; row < end; row++) {
        const int channel = (int)((job->first_row + row) % channels);
        const int64_t frame = job->origin + (job->first_row + row) / channels * job->hop + overlap - job->first;
        const int64_t skip = frame < 0 ? -frame : 0, count = least(job->hop, job->count - frame) - skip;
        const int64_t first = job->first + frame + skip;
        const bool clean = job->position + first >= job->clean_from[channel];
        for (int part = 0; count > 0 && part < parts; part++) {
            const lane_buffer y = buffer_from(row_part(job, row, part), overlap + skip);
            for (int from = 0; !clean && from < dtype_parts(job->in.now.dtype); from++)
                if (fir_joins(&job->taps, from, part))
                    add_dropped(job, (stretch){ y, channel, part, first, count, .settled = 0 }, from);
            lane_store(&job->out, channel * parts + part, frame + skip, count, y);
        }
    }
}

#define DEFINE_ADD_PRODUCTS(name, real)                                                                                \
    KERNEL_INLINE void name(real *restrict sums, const real *a, const real *b, int64_t bins) /* NOLINT */              \
    {                                                                                                                  \
        for (int64_t i = 0; i < 2 * bins; i += 2) {                                                                    \
            sums[i] += a[i] * b[i] - a[i + 1] * b[i + 1];                                                              \
            sums[i + 1] += a[i] * b[i + 1] + a[i + 1] * b[i];                                                          \
        }                                                                                                              \
    }
DEFINE_ADD_PRODUCTS(add_narrow, float)
DEFINE_ADD_PRODUCTS(add_wide, double)

CPU_DISPATCH static void multiply_row(const multiply_job *job, int64_t row)
{
    const bool wide = dtype_is_double(job->shape.dtype);
    const int64_t bins = job->shape.bins, bin_size = wide ? 16 : 8, pitch = job->shape.bin_pitch * bin_size;
    const char *spectra = job->spectra, *taps = job->taps;
    char *ring = job->ring;
    void *sums = (char *)job->products + (row - job->first_row) * pitch;

    memset(sums, 0, (size_t)(bins * bin_size));
    for (int64_t p = 0, source = row; p < job->partitions && source >= 0; p++, source -= job->channels) {
        const void *weights = taps + (p * job->tap_channels + row % job->tap_channels) * pitch;
        const void *from = source >= job->first_row ? spectra + (source - job->first_row) * pitch
                                                    : ring + source % job->ring_rows * pitch;
        if (wide)
            add_wide(sums, from, weights, bins);
        else
            add_narrow(sums, from, weights, bins);
    }
    if (ring)
        memcpy(ring + row % job->ring_rows * pitch, spectra + (row - job->first_row) * pitch,
               (size_t)(bins * bin_size));
}

static void multiply_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const multiply_job *job = arguments;
    for (int64_t row = begin; row < end; row++)
        multiply_row(job, job->first_row + row);
}

static void resize_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const resize_job *job = arguments;
    for (int64_t row = begin; row < end; row++)
        for (int64_t bin = 0; bin < job->to.bins; bin++)
            resize_bin(job, row, bin);
}

static int transform(const transform_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, transform_task, job, job->rows, cpu_grain(job->in_pitch));
    return 0;
}

static int gather(const overlap_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, gather_task, job, job->rows, cpu_grain(job->shape.size));
    return 0;
}

static int multiply(const multiply_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, multiply_task, job, job->rows, cpu_grain(job->shape.size * job->partitions));
    return 0;
}

static int scatter(const overlap_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, scatter_task, job, job->rows, lanes_grain(job->out.channels, job->hop));
    return 0;
}

static int resize(const resize_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, resize_task, job, job->rows, cpu_grain(job->to.bins));
    return 0;
}

const spectra_kernels spectra_kernels_cpu = {
    .transform = transform, .gather = gather, .multiply = multiply, .scatter = scatter, .resize = resize
};
