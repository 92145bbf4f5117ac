/* Copies, equalisation, and conversion between planes and floats, on the CPU. */
#include "kernels/image/pixels.h"
#include "kernels/cpu/image/rows.h"

static void copy_row(const void *job, const piece *row, int worker)
{
    (void)job, (void)worker;
    memcpy(plane_row(&row->pass->out, row->y), plane_row(&row->pass->in, row->y),
           (size_t)row->samples * (size_t)row->depth.bytes);
}

static int copy(const image_pass *pass, kernel_queue *queue)
{
    ENQUEUE_ROWS(queue, copy_row, pass);
    return 0;
}

/* An item is a channel, whose counts become its table. */
static void tabulate(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const equalize_job *job = arguments;
    const kernel_plane in = job->pass.planes[0].in;
    const kernel_depth depth = job->pass.depth;
    for (int c = (int)begin; c < end; c++) {
        uint32_t *counts = job->counts + (ptrdiff_t)c * (depth.peak + 1), at_most = 0, all = 0;
        memset(counts, 0, (size_t)(depth.peak + 1) * sizeof(*counts));
        for (int y = 0; y < in.height; y++) {
            const uint8_t *row = plane_row(&in, y);
            for (int i = c; i < plane_samples(&in); i += in.channels)
                if (!job->skips_invisible || row[i | IMAGE_ALPHA])
                    counts[clamp_index(row_level(row, depth, i), depth.peak + 1)]++;
        }
        for (int level = 0; level <= depth.peak; level++)
            all += counts[level];
        for (int level = 0; level <= depth.peak; level++) {
            at_most += counts[level];
            counts[level] = equalized(job, c, level, at_most, all);
        }
    }
}

static void look_up_row(const void *arguments, const piece *row, int worker)
{
    (void)worker;
    const uint32_t *tables = ((const equalize_job *)arguments)->counts;
    const int levels = row->depth.peak + 1;
    FOR_PIECES (at, row) {
        float values[PIECE_SAMPLES];
        piece_load(values, &at, 0, 0);
        for (int c = 0; c < at.channels; c++)
            for (int i = c; i < at.samples; i += at.channels)
                values[i] = (float)tables[c * levels + clamp_index((int)values[i], levels)];
        piece_store(&at, values);
    }
}

static int equalize(const equalize_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, tabulate, job, job->pass.planes[0].in.channels, 1);
    ENQUEUE_ROWS(queue, look_up_row, job);
    return 0;
}

static float *unfolded_row(const unfold_job *job, int channel, int64_t y)
{
    return job->values + ((int64_t)channel * job->rows + y) * job->pitch;
}

static void unfold_rows(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const unfold_job *job = arguments;
    const kernel_plane *in = &job->pass.planes[0].in;
    for (int64_t y = begin; y < end; y++) {
        const void *row = plane_row(in, (int)y - job->top);
        for (int c = 0; c < in->channels; c++) {
            float *to = unfolded_row(job, c, y);
            for (int x = 0; x < job->pitch; x++) {
                const int pixel = clamp_index(x - job->left, in->width) * in->channels;
                to[x] = job->coverage ? unfolded_weighted(job, (const uint8_t *)row + pixel, c)
                                      : job->offset + (float)row_level(row, job->pass.depth, pixel + c);
            }
        }
    }
}

static int unfold(const unfold_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, unfold_rows, job, job->rows, cpu_grain(job->pitch));
    return 0;
}

static void fold_row(const void *arguments, const piece *row, int worker)
{
    (void)worker;
    const unfold_job *job = arguments;
    FOR_PIECES (at, row) {
        float values[PIECE_SAMPLES];
        piece_load(values, &at, 0, 0);
        for (int c = 0; c < at.channels && c != IMAGE_ALPHA; c++) {
            for (int x = 0; x < at.pixels; x++) {
                float *value = &values[x * at.channels + c];
                *value = job->coverage ? folded_weighted(job, (int)*value, c, at.x + x, at.y)
                                       : job->offset + unfolded_row(job, c, at.y)[at.x + x];
            }
        }
        piece_store(&at, values);
    }
}

static int fold(const unfold_job *job, kernel_queue *queue)
{
    ENQUEUE_ROWS(queue, fold_row, job);
    return 0;
}

const pixels_kernels pixels_kernels_cpu = { copy, colour_cpu, equalize, unfold, fold };
