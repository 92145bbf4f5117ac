/* Every step takes a row an item. */
#include "kernels/spectra.h"
#include "kernels/cpu/lanes.h"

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
        for (int part = 0; count > 0 && part < parts; part++)
            lane_store(&job->out, channel * parts + part, frame + skip, count,
                       buffer_from(row_part(job, row, part), overlap + skip));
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
