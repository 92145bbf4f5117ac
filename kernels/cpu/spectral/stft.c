/* Power spectra on the CPU. A worker takes one window at a time through every step, so that it stays in cache. */
#include "kernels/spectral/stft.h"
#include "kernels/cpu/lanes.h"

/* Each helper is inlined with a constant type, and often a constant stride, which leaves loops that vectorise. */

/* Part `at` of an array whose real parts have this type. */
KERNEL_INLINE double read_double(const void *x, int64_t at, gsig_dtype part)
{
    return part == GSIG_INT16     ? (double)((const int16_t *)x)[at]
           : part == GSIG_INT32   ? (double)((const int32_t *)x)[at]
           : part == GSIG_FLOAT32 ? (double)((const float *)x)[at]
                                  : ((const double *)x)[at];
}

/* y[i * y_stride] = x[i * stride] * w[i] */
KERNEL_INLINE void weigh(void *restrict y, int y_stride, const void *x, int64_t stride, const void *w, int64_t n,
                         gsig_dtype part)
{
    int64_t i = 0;
    for (; part == GSIG_INT16 && stride == 2 && i < n - 1; i++)
        ((float *)y)[i * y_stride] =
            (float)raised_of_pair((const int16_t *)x + 2 * i) * 0x1p-16F * ((const float *)w)[i];
    for (; i < n; i++) {
        if (part == GSIG_FLOAT64)
            ((double *)y)[i * y_stride] = read_double(x, i * stride, part) * ((const double *)w)[i];
        else
            ((float *)y)[i * y_stride] = (float)read_double(x, i * stride, part) * ((const float *)w)[i];
    }
}

/* As weigh(), after subtracting a fitted line. It works in double, so that a small signal on a large offset
 * survives. */
KERNEL_INLINE void weigh_detrended(const stft_job *job, void *restrict y, int y_stride, const void *x, int64_t stride,
                                   gsig_dtype part)
{
    const int64_t n = job->shape.nperseg;
    const double centre = (double)(n - 1) / 2, pivot = read_double(x, 0, part);
    double sum = 0, moment = 0;
    for (int64_t i = 0; i < n; i++) {
        const double value = read_double(x, i * stride, part) - pivot;
        sum += value;
        moment += value * ((double)i - centre);
    }
    const double mean = sum / (double)n, slope = job->detrend > 1 ? moment * stft_slope_weight(n) : 0;
    for (int64_t i = 0; i < n; i++) {
        const double value = read_double(x, i * stride, part) - pivot - mean - slope * ((double)i - centre);
        if (part == GSIG_FLOAT64)
            ((double *)y)[i * y_stride] = value * ((const double *)job->window)[i];
        else
            ((float *)y)[i * y_stride] = (float)value * ((const float *)job->window)[i];
    }
}

/* Gathers the window that starts at element `at`, of `parts` parts each. */
KERNEL_INLINE void gather_typed(const stft_job *job, char *y, int64_t at, int parts, gsig_dtype part)
{
    const int64_t size = part == GSIG_INT16 ? 2 : part == GSIG_FLOAT64 ? 8 : 4;
    const int64_t n = job->shape.nperseg, stride = job->in.frame_stride * parts;
    for (int p = 0; p < parts; p++, y += size) {
        const char *x = (const char *)job->in.data + (at * parts + p) * size;
        if (job->detrend)
            weigh_detrended(job, y, parts, x, stride, part);
        else if (stride == 1)
            weigh(y, parts, x, 1, job->window, n, part);
        else if (stride == 2)
            weigh(y, parts, x, 2, job->window, n, part);
        else
            weigh(y, parts, x, stride, job->window, n, part);
    }
}

CPU_DISPATCH static void gather(const stft_job *job, char *y, int64_t at)
{
    switch (job->in.dtype) {
    case GSIG_INT16:
        gather_typed(job, y, at, 1, GSIG_INT16);
        break;
    case GSIG_INT32:
        gather_typed(job, y, at, 1, GSIG_INT32);
        break;
    case GSIG_FLOAT32:
        gather_typed(job, y, at, 1, GSIG_FLOAT32);
        break;
    case GSIG_FLOAT64:
        gather_typed(job, y, at, 1, GSIG_FLOAT64);
        break;
    case GSIG_COMPLEX64:
        gather_typed(job, y, at, 2, GSIG_FLOAT32);
        break;
    default:
        gather_typed(job, y, at, 2, GSIG_FLOAT64);
        break;
    }
}

/* The powers of eight bins. Left to itself, the compiler separates their parts with four shuffles across the vectors'
 * halves instead of one. */
KERNEL_INLINE void square_eight(float *restrict out, const floats *z, pooling pool)
{
    const floats real = SHUFFLE(z[0], z[1], 0, 2, 8, 10, 4, 6, 12, 14);
    const floats imaginary = SHUFFLE(z[0], z[1], 1, 3, 9, 11, 5, 7, 13, 15);
    const doubles pairs = (doubles)(real * real + imaginary * imaginary);
    const floats power = (floats)SHUFFLE(pairs, pairs, 0, 2, 1, 3);
#pragma GCC unroll 1
    for (int i = 0; i < 8; i++)
        out[i] = pool ? pool_join(pool, out[i], power[i]) : power[i];
}

KERNEL_INLINE void square_typed(void *restrict row, const void *spectrum, int64_t bins, pooling pool, bool wide)
{
    int64_t k = 0;
    for (; !wide && k + 8 <= bins; k += 8)
        square_eight((float *)row + k, (const floats *)spectrum + k / 4, pool);
    for (; k < bins; k++) {
        if (wide) {
            const double *z = (const double *)spectrum + 2 * k, power = z[0] * z[0] + z[1] * z[1];
            double *out = (double *)row + k;
            *out = pool ? pool_join_double(pool, *out, power) : power;
        } else {
            const float *z = (const float *)spectrum + 2 * k, power = z[0] * z[0] + z[1] * z[1];
            float *out = (float *)row + k;
            *out = pool ? pool_join(pool, *out, power) : power;
        }
    }
}

KERNEL_INLINE void square_widened(double *restrict row, const float *z, int64_t bins, pooling pool)
{
    for (int64_t k = 0; k < bins; k++)
        row[k] =
            (pool ? row[k] : 0) + ((double)z[2 * k] * (double)z[2 * k] + (double)z[2 * k + 1] * (double)z[2 * k + 1]);
}

KERNEL_INLINE bool has_wide_rows(const stft_job *job)
{
    return job->wide_sums || dtype_is_double(job->shape.dtype);
}

/* Stores a spectrum's power in `row`, or joins it to what is there. */
CPU_DISPATCH static void square(const stft_job *job, void *row, const void *spectrum, pooling pool)
{
    const stft_shape *shape = &job->shape;
    if (dtype_is_double(shape->dtype))
        square_typed(row, spectrum, shape->bins, pool, true);
    else if (job->wide_sums && pool)
        square_widened(row, spectrum, shape->bins, POOLING_SUM);
    else if (job->wide_sums)
        square_widened(row, spectrum, shape->bins, POOLING_NONE);
    else if (pool == POOLING_MAX)
        square_typed(row, spectrum, shape->bins, POOLING_MAX, false);
    else if (pool == POOLING_SUM)
        square_typed(row, spectrum, shape->bins, POOLING_SUM, false);
    else
        square_typed(row, spectrum, shape->bins, POOLING_NONE, false);
}

/* Floats are squared in double, where they cannot overflow. */
CPU_DISPATCH static void store_magnitudes(const stft_shape *shape, void *restrict row, const void *spectrum)
{
    const double *wide = spectrum;
    const float *z = spectrum;
    if (dtype_is_double(shape->dtype))
        for (int64_t k = 0; k < shape->bins; k++)
            ((double *)row)[k] = hypot(wide[2 * k], wide[2 * k + 1]);
    else
        for (int64_t k = 0; k < shape->bins; k++)
            ((float *)row)[k] = (float)sqrt((double)z[2 * k] * z[2 * k] + (double)z[2 * k + 1] * z[2 * k + 1]);
}

static void store(const stft_job *job, void *row, const void *spectrum, pooling pool)
{
    const stft_shape *shape = &job->shape;
    if (shape->values == STFT_COMPLEX)
        memcpy(row, spectrum, (size_t)shape->bins * 2 * stft_real_size(shape));
    else if (shape->values == STFT_MAGNITUDE)
        store_magnitudes(shape, row, spectrum);
    else
        square(job, row, spectrum, pool);
}

static void scale_bin(const stft_job *job, void *row, int64_t bin)
{
    if (has_wide_rows(job))
        ((double *)row)[bin] *= job->edge_gain;
    else
        ((float *)row)[bin] *= (float)job->edge_gain;
}

CPU_DISPATCH static void finish_row(const stft_job *job, void *row)
{
    const int64_t bins = job->shape.bins;
    if (!dtype_is_complex(job->shape.dtype)) {
        scale_bin(job, row, 0);
        if (job->shape.nfft % 2 == 0)
            scale_bin(job, row, bins - 1);
    }
    if (job->decibels && has_wide_rows(job))
        for (int64_t k = 0; k < bins; k++)
            ((double *)row)[k] = decibels_double(((double *)row)[k]);
    else if (job->decibels)
        for (int64_t k = 0; k < bins; k++)
            ((float *)row)[k] = decibels_float(((float *)row)[k]);
}

static size_t worker_scratch(const stft_shape *shape)
{
    return stft_windows_size(shape, 1) + stft_spectra_size(shape, 1);
}

/* The number of workers to use; more would take too much scratch for a large transform. */
static int64_t most_workers(const stft_shape *shape, const kernel_queue *queue)
{
    const int64_t fit = 1 + (int64_t)((48 << 20) / worker_scratch(shape));
    return fit < queue->processors ? fit : queue->processors;
}

/* An item is one channel of one row. The padding past nperseg is zero from the start, and nothing writes to it. */
static void do_items(const stft_job *job, int64_t begin, int64_t end, int64_t scratch_index)
{
    const stft_shape *shape = &job->shape;
    char *window = (char *)job->scratch + (size_t)scratch_index * worker_scratch(shape);
    char *spectrum = window + stft_windows_size(shape, 1);
    const size_t row_size =
        (size_t)shape->bins * (has_wide_rows(job) ? 8 : 4) * (shape->values == STFT_COMPLEX ? 2 : 1);
    const bool keep_denormals = !job->pool && !job->decibels; /* the powers are the result */

    for (int64_t item = begin; item < end; item++) {
        const int64_t r = item / job->in.channels, channel = item % job->in.channels;
        const int64_t first = job->pool ? grid_edge(&job->grid, r) : r;
        const int64_t last = job->pool ? grid_edge(&job->grid, r + 1) : r + 1;
        void *row = (char *)job->out + (size_t)item * row_size;
        for (int64_t j = first; j < last; j++) {
            if (keep_denormals)
                flush_denormals(true);
            gather(job, window, j * shape->hop * job->in.frame_stride + channel * job->in.channel_stride);
            job->fft->run(job->fft, window, spectrum);
            if (keep_denormals)
                flush_denormals(false);
            store(job, row, spectrum, j == first ? POOLING_NONE : job->pool);
        }
        if (shape->values == STFT_POWER)
            finish_row(job, row);
    }
    flush_denormals(true);
}

typedef struct stft_shares {
    stft_job job;
    int64_t size; /* items in a share that has scratch of its own; 0 if every worker has some */
} stft_shares;

static void stft_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const stft_shares *shares = arguments;
    do_items(&shares->job, begin, end, shares->size ? begin / shares->size : worker);
}

static stft_needs stft_needs_cpu(const stft_shape *shape, const kernel_queue *queue)
{
    return (stft_needs){ .fft_batch = 1,
                         .scratch = (size_t)most_workers(shape, queue) * worker_scratch(shape),
                         .window_gain = 1,
                         .pools = true,
                         .breadth = 4 * (int64_t)queue->processors };
}

static int stft_run_cpu(const stft_job *job, kernel_queue *queue)
{
    const int64_t items = job->rows * job->in.channels, workers = most_workers(&job->shape, queue);
    const int64_t windows = job->pool ? job->grid.step / GRID_ONE : 1;
    const stft_shares shares = { *job, workers < queue->processors ? (items + workers - 1) / workers : 0 };
    CPU_ENQUEUE(queue, stft_task, &shares, items, shares.size ? shares.size : cpu_grain(2 * windows * job->shape.nfft));
    return 0;
}

static void accumulate_task(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    for (int64_t at = begin; at < end; at++)
        stft_accumulate_one(job, at);
}

static int accumulate(const stft_mean_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, accumulate_task, job, job->depth * job->width, cpu_grain(job->rows));
    return 0;
}

static void average_task(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    flush_denormals(false);
    for (int64_t at = begin; at < end; at++)
        stft_average_one(job, at);
    flush_denormals(true);
}

static int average(const stft_mean_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, average_task, job, job->width, cpu_grain(job->depth));
    return 0;
}

static void cross_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const stft_cross_job *job = arguments;
    (void)worker;
    for (int64_t at = begin; at < end; at++)
        stft_cross_one(job, at, job->doubles);
}

static int cross(const stft_cross_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, cross_task, job, job->depth * job->width, cpu_grain(4 * job->rows));
    return 0;
}

const stft_kernels stft_kernels_cpu = {
    .needs = stft_needs_cpu,
    .run = stft_run_cpu,
    .accumulate = accumulate,
    .average = average,
    .cross = cross,
};
