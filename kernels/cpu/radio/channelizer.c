/* The channelizer: each worker folds, transforms and stores a batch of frames of one channel, within its cache. */
#include "kernels/radio/channelizer.h"
#include "kernels/cpu/lanes.h"

#define BATCH_SUMS 4096  /* sums in a batch */
#define MIN_BATCH  8     /* frames in a batch, at least: enough to fill a cache line of planar output */
#define MAX_REACH  32768 /* taps to one load of the input, unless one row has more */

/* A worker's scratch, in bytes. Each frame of sums has its real parts, and then its imaginary parts. */
typedef struct layout {
    size_t inputs, sums, samples, spectra, size;
    int64_t rows; /* of taps, to one load of a part of the input */
} layout;

static layout layout_of(const channelizer_bank *bank, int64_t batch, gsig_dtype dtype)
{
    const size_t unit = dtype_is_double(dtype) ? 16 : 8;
    const size_t each = channelizer_aligned((size_t)(batch * bank->bands) * unit);
    const int64_t rows = least(least(bank->rows, CHANNELIZER_RUN), pieces_of(MAX_REACH, bank->bands));
    const int64_t span = (batch - 1) * bank->hop + rows * bank->bands;
    return (layout){ .sums = 0,
                     .samples = each,
                     .spectra = 2 * each,
                     .inputs = 3 * each,
                     .size = 3 * each + channelizer_aligned((size_t)span * unit / 2),
                     .rows = rows };
}

/* sums[m] += sign * sum over t < rows of taps[t M + m] * x[t M + m] */
#define DEFINE_ADD_ROWS(name, real, vector)                                                                            \
    KERNEL_INLINE void name(void *sums, const void *x, const void *taps, int bands, int64_t rows, real sign)           \
    {                                                                                                                  \
        const int width = sizeof(vector) / sizeof(real);                                                               \
        int m = 0;                                                                                                     \
        for (; m + width <= bands; m += width) {                                                                       \
            vector sum = { 0 };                                                                                        \
            for (int64_t j = m; j < rows * bands; j += bands)                                                          \
                sum += *(const vector *)((const real *)taps + j) * *(const vector *)((const real *)x + j);             \
            *(vector *)((real *)sums + m) += sign * sum;                                                               \
        }                                                                                                              \
        for (; m < bands; m++) {                                                                                       \
            real sum = 0;                                                                                              \
            for (int64_t j = m; j < rows * bands; j += bands)                                                          \
                sum += ((const real *)taps)[j] * ((const real *)x)[j];                                                 \
            ((real *)sums)[m] += sign * sum;                                                                           \
        }                                                                                                              \
    }
DEFINE_ADD_ROWS(add_narrow, float, floats)
DEFINE_ADD_ROWS(add_wide, double, doubles)

typedef struct batch {
    const channelizer_job *job;
    layout layout;
    char *scratch;
    int channel;
    int64_t first, count; /* frames of output */
} batch;

KERNEL_INLINE void *part_at(const void *data, bool wide, int64_t index)
{
    return (char *)data + index * (wide ? 8 : 4);
}

/* Adds what one part of the input gives through `rows` of the taps, from `row` on. */
KERNEL_INLINE void fold_part(const batch *b, bool wide, int part, int64_t row, int64_t rows)
{
    const channelizer_job *job = b->job;
    const int bands = job->bank.bands, hop = job->bank.hop;
    void *inputs = b->scratch + b->layout.inputs;
    lane_load((lane_buffer){ inputs, wide, 1 }, &job->in, b->channel * dtype_parts(job->in.now.dtype) + part,
              job->first + b->first * hop + row * bands, (b->count - 1) * hop + rows * bands);
    for (int tap_part = 0; tap_part <= job->bank.complex_taps; tap_part++) {
        const void *taps = part_at(job->taps, wide, (tap_part * job->bank.rows + row) * bands);
        const int sign = part && tap_part ? -1 : 1;
        for (int64_t i = 0; i < b->count; i++) {
            void *sums = part_at(b->scratch + b->layout.sums, wide, (2 * i + (part ^ tap_part)) * bands);
            if (wide)
                add_wide(sums, part_at(inputs, wide, i * hop), taps, bands, rows, sign);
            else
                add_narrow(sums, part_at(inputs, wide, i * hop), taps, bands, rows, (float)sign);
        }
    }
}

KERNEL_INLINE void interleave(void *restrict to, const void *restrict re, int64_t to_imaginary, bool wide, int count)
{
    const size_t size = wide ? 8 : 4;
    for (int64_t m = 0; m < count; m++) {
        memcpy(part_at(to, wide, 2 * m), part_at(re, wide, m), size);
        memcpy(part_at(to, wide, 2 * m + 1), part_at(re, wide, to_imaginary + m), size);
    }
}

KERNEL_INLINE void rotate(const batch *b, bool wide)
{
    const int bands = b->job->bank.bands;
    for (int64_t i = 0; i < b->count; i++) {
        const int turn = (int)((b->job->rotation + (b->first + i) * b->job->bank.hop) % bands);
        const void *sums = part_at(b->scratch + b->layout.sums, wide, 2 * i * bands);
        void *samples = part_at(b->scratch + b->layout.samples, wide, 2 * i * bands);
        interleave(part_at(samples, wide, 2 * (int64_t)turn), sums, bands, wide, bands - turn);
        interleave(samples, part_at(sums, wide, bands - turn), bands, wide, turn);
    }
}

KERNEL_INLINE void store(const batch *b, bool wide)
{
    const kernel_signal out = b->job->out;
    const int64_t bands = b->job->bank.bands, count = b->count;
    const size_t size = wide ? 16 : 8;
    const char *spectra = b->scratch + b->layout.spectra;
    char *to = part_at(out.data, wide, 2 * (b->first * out.frame_stride + b->channel * bands * out.channel_stride));
    if (out.channel_stride == 1) {
        for (int64_t i = 0; i < count; i++)
            memcpy(part_at(to, wide, 2 * i * out.frame_stride), part_at(spectra, wide, 2 * i * bands),
                   (size_t)bands * size);
        return;
    }
    for (int64_t k = 0; k < bands; k++)
        for (int64_t i = 0; i < count; i++)
            memcpy(part_at(to, wide, 2 * (k * out.channel_stride + i)), part_at(spectra, wide, 2 * (i * bands + k)),
                   size);
}

KERNEL_INLINE void run_typed(const batch *b, bool wide)
{
    const channelizer_job *job = b->job;
    memset(b->scratch, 0, b->layout.spectra); /* the samples too, since frames past `count` are transformed */
    for (int64_t row = 0; row < job->bank.rows; row += b->layout.rows)
        for (int part = 0; part < dtype_parts(job->in.now.dtype); part++)
            fold_part(b, wide, part, row, least(job->bank.rows - row, b->layout.rows));
    rotate(b, wide);
    job->fft->run(job->fft, b->scratch + b->layout.samples, b->scratch + b->layout.spectra);
    store(b, wide);
}

CPU_DISPATCH static void run_batch(const batch *b)
{
    if (dtype_is_double(b->job->out.dtype))
        run_typed(b, true);
    else
        run_typed(b, false);
}

static void run_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const channelizer_job *job = arguments;
    const int channels = job->in.now.channels;
    batch b = { .job = job, .layout = layout_of(&job->bank, job->fft->batch, job->out.dtype) };
    b.scratch = (char *)job->scratch + (size_t)worker * b.layout.size;
    for (int64_t item = begin; item < end; item++) {
        b.channel = (int)(item % channels);
        b.first = item / channels * job->fft->batch;
        b.count = least(job->count - b.first, job->fft->batch);
        run_batch(&b);
    }
}

static channelizer_needs needs(const channelizer_bank *bank, const gsig_format *in, int64_t frames,
                               const kernel_queue *queue)
{
    const int64_t wanted =
        bank->bands > MAX_REACH ? 1 : pieces_of(pieces_of(BATCH_SUMS, bank->bands), MIN_BATCH) * MIN_BATCH;
    const int64_t size = least(wanted, frames);
    return (channelizer_needs){ bank->rows, size, (size_t)queue->processors * layout_of(bank, size, in->dtype).size };
}

static int run(const channelizer_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, run_task, job, pieces_of(job->count, job->fft->batch) * job->in.now.channels,
                cpu_grain(job->fft->batch * job->bank.bands * (1 + job->bank.rows / 8)));
    return 0;
}

const channelizer_kernels channelizer_kernels_cpu = { .needs = needs, .run = run };
