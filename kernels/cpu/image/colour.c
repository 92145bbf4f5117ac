/* Colour conversion. An item is a row of the output's chroma, with the rows of pixels that it weighs. */
#include "kernels/cpu/image/rows.h"
#include "kernels/image/pixels.h"

#include <stdlib.h>

typedef float line[PIECE_PIXELS + 4];

KERNEL_INLINE void gather_by(float *restrict to, const void *from, kernel_depth depth, int step, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = (float)row_level(from, depth, i * step);
}

/* Loads `count` samples of a row from `first` on, all inside the row. Only a constant step vectorises. */
CPU_DISPATCH static void gather(float *restrict to, const kernel_plane *plane, kernel_depth depth, int first, int y,
                                int count)
{
    const uint8_t *from = (const uint8_t *)plane_row(plane, y) + (ptrdiff_t)first * plane->channels * depth.bytes;
    if (plane->channels == 1)
        gather_by(to, from, depth, 1, count);
    else if (plane->channels == 2)
        gather_by(to, from, depth, 2, count);
    else if (plane->channels == 3)
        gather_by(to, from, depth, 3, count);
    else
        gather_by(to, from, depth, 4, count);
}

/* One component of the input, at the pixels from `x` on, which is even if the component is subsampled. */
KERNEL_INLINE void load(float *restrict to, const colour_job *job, int index, int x, int y, int pixels)
{
    const component *c = &job->in[index];
    if (!c->shift_x) {
        gather(to, &c->plane, job->from, x, y, pixels);
        return;
    }
    const int first = clamp_index(x / 2 - 1, c->plane.width), count = (pixels + 1) / 2;
    const int last = clamp_index(x / 2 + count, c->plane.width);
    line near, far;
    float *own = near + 1, *read = own + first - x / 2;
    gather(read, &c->plane, job->from, first, y >> c->shift_y, last + 1 - first);
    gather(far, &c->plane, job->from, first, chroma_neighbour(&job->down, y, c->shift_y), last + 1 - first);
    const float down = (float)abs(job->down.eighths[y & 1]) / 8;
    for (int i = 0; i <= last - first; i++)
        read[i] += down * (far[i] - read[i]);
    own[-1] = read[0];
    own[count] = read[last - first];

    const float even = (float)abs(job->across.eighths[0]) / 8, odd = (float)abs(job->across.eighths[1]) / 8;
    const float *for_even = own + chroma_neighbour(&job->across, 0, 1);
    const float *for_odd = own + chroma_neighbour(&job->across, 1, 1);
    for (ptrdiff_t i = 0; i < count; i++) {
        to[2 * i] = own[i] + even * (for_even[i] - own[i]);
        to[2 * i + 1] = own[i] + odd * (for_odd[i] - own[i]);
    }
}

KERNEL_INLINE void store(const kernel_plane *plane, kernel_depth depth, const float *from, int x, int y, int count)
{
    const ptrdiff_t step = plane->channels;
    uint8_t *to = (uint8_t *)plane_row(plane, y) + x * step * depth.bytes;
    uint16_t samples[PIECE_PIXELS];
    row_store(step == 1 ? to : (void *)samples, depth, from, count);
    if (step > 1 && depth.bytes == 1)
        for (int i = 0; i < count; i++)
            to[i * step] = ((const uint8_t *)samples)[i];
    else if (step > 1)
        for (int i = 0; i < count; i++)
            ((uint16_t *)to)[i * step] = samples[i];
}

KERNEL_INLINE void store_alpha(const colour_job *job, int x, int y, int pixels)
{
    line alpha;
    for (int i = 0; i < pixels; i++)
        alpha[i] = (float)job->to.peak;
    if (job->in[IMAGE_ALPHA].plane.data)
        load(alpha, job, IMAGE_ALPHA, x, y, pixels);
    store(&job->out[IMAGE_ALPHA].plane, job->to, alpha, x, y, pixels);
}

/* `sums` are over the rows that a row of chroma weighs, and run from one pixel before the piece to two after it. */
KERNEL_INLINE void store_chroma(const colour_job *job, const component *c, const float *sums, int x, int row,
                                int pixels)
{
    if (c->shift_x) {
        line means;
        const float *w = job->across.weights, *from = sums + job->across.first;
        for (ptrdiff_t i = 0; i < (pixels + 1) / 2; i++)
            means[i] = w[0] * from[2 * i] + w[1] * from[2 * i + 1] + w[2] * from[2 * i + 2];
        store(&c->plane, job->to, means, x / 2, row, (pixels + 1) / 2);
    } else {
        store(&c->plane, job->to, sums, x, row, pixels);
    }
}

CPU_DISPATCH static void convert_piece(const colour_job *job, int x, int row, int pixels)
{
    const kernel_plane *whole = &job->in[0].plane;
    const int shift = job->out[1].shift_y;

    /* The pixels beside the piece that its chroma weighs. Pixel `x` is at index 1 of `out`. */
    const int before = job->across.first < 0 && x > 0, after = job->across.last > 1 && x + pixels < whole->width;
    const int count = before + pixels + after;
    line in[3] = { 0 }, out[3] = { 0 };
    for (int j = job->down.first; j <= job->down.last; j++) {
        const int y = clamp_index((row << shift) + j, whole->height);
        for (int c = 0; c < 3 && job->in[c].plane.data; c++)
            load(in[c], job, c, x - before, y, count);
        for (int c = 0; c < 3; c++) {
            const float *m = job->matrix[c], kept = c ? 1 : 0, weight = c ? job->down.weights[j - job->down.first] : 1;
            float *to = out[c] + 1 - before;
            for (int i = 0; i < count; i++)
                to[i] = kept * to[i] + weight * (m[0] * in[0][i] + m[1] * in[1][i] + m[2] * in[2][i] + m[3]);
        }
        if (j >= 0 && j <= shift)
            store(&job->out[0].plane, job->to, out[0] + 1, x, y, pixels);
    }
    for (int c = 1; c < 3 && row < job->out[c].plane.height; c++) {
        float *sums = out[c] + 1;
        sums[-1] = sums[-before];
        sums[pixels] = sums[pixels + 1] = sums[pixels - 1 + after];
        store_chroma(job, &job->out[c], sums, x, row, pixels);
    }
    if (job->out[IMAGE_ALPHA].plane.data)
        store_alpha(job, x, row, pixels);
}

static void convert_rows(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const colour_job *job = arguments;
    const int width = job->in[0].plane.width, first = job->begin >> job->out[1].shift_y;
    for (int64_t item = begin; item < end; item++)
        for (int x = 0; x < width; x += PIECE_PIXELS)
            convert_piece(job, x, first + (int)item, width - x < PIECE_PIXELS ? width - x : PIECE_PIXELS);
}

int colour_cpu(const colour_job *job, kernel_queue *queue)
{
    const int shift = job->out[1].shift_y;
    CPU_ENQUEUE(queue, convert_rows, job, (job->end - job->begin + shift) >> shift, cpu_grain(job->in[0].plane.width));
    return 0;
}
