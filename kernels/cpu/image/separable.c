/* Separable filters on the CPU, a row at a time: down the columns into the worker's own row of floats, and then along
 * that row. */
#include "kernels/image/separable.h"
#include "kernels/cpu/image/rows.h"

#include <endian.h>

#define STRIP 64 /* sums that stay in registers */

/* The floats in a worker's row, with room for the repeated edges and for a partial last strip. */
static int64_t row_room(const separable_job *job, int plane)
{
    const kernel_plane *in = &job->pass.planes[plane].in;
    const axis_filter *across = &job->planes[plane].across;
    return (int64_t)(in->width + (across->first ? 0 : across->taps)) * in->channels + STRIP;
}

static int64_t room(const separable_job *job, int plane, const kernel_queue *queue)
{
    return row_room(job, plane) * queue->processors;
}

KERNEL_INLINE void sum_strip(float *to, const kernel_plane *in, kernel_depth depth, const axis_filter *down, int y,
                             int first, int count)
{
    const float *weights = axis_weights(down, y);
    const int top = axis_first(down, y);
    float sums[STRIP] = { 0 };
    for (int k = 0; k < down->taps; k++) {
        const uint8_t *row = (const uint8_t *)plane_row(in, top + k) + (ptrdiff_t)first * depth.bytes;
        for (int i = 0; i < count; i++)
            sums[i] += weights[k] * (float)row_level(row, depth, i);
        CPU_KEEP_APART();
    }
    memcpy(to + first, sums, (size_t)count * sizeof(float));
}

CPU_DISPATCH static void filter_down(float *to, const piece *at, const axis_filter *down)
{
    const kernel_plane *in = &at->pass->in;
    int first = 0;
    for (; first + STRIP <= plane_samples(in); first += STRIP) {
        if (at->depth.bytes == 1)
            sum_strip(to, in, (kernel_depth){ .bytes = 1 }, down, at->y, first, STRIP);
        else
            sum_strip(to, in, (kernel_depth){ .bytes = 2, .shift = at->depth.shift }, down, at->y, first, STRIP);
    }
    sum_strip(to, in, at->depth, down, at->y, first, plane_samples(in) - first);
}

/* A channel at a time, on whole pixels, which needs no shuffles for each tap. */
KERNEL_INLINE void sum_weighted_strip(float *to, const kernel_plane *in, const axis_filter *down, int y,
                                      ptrdiff_t first, ptrdiff_t count)
{
    const float *weights = axis_weights(down, y);
    float sums[4][STRIP / 4] = { 0 };
    for (int k = 0; k < down->taps; k++) {
        const uint8_t *row = (const uint8_t *)plane_row(in, axis_first(down, y) + k) + 4 * first;
        for (ptrdiff_t i = 0; i < count; i++) {
            uint32_t pixel;
            memcpy(&pixel, row + 4 * i, sizeof(pixel));
            pixel = le32toh(pixel);
            const float weight = weights[k] * alpha_weight((float)(int32_t)(pixel >> 24));
            sums[0][i] += weight * (float)(int32_t)(pixel & 0xff);
            sums[1][i] += weight * (float)(int32_t)(pixel >> 8 & 0xff);
            sums[2][i] += weight * (float)(int32_t)(pixel >> 16 & 0xff);
            sums[IMAGE_ALPHA][i] += weight;
        }
        CPU_KEEP_APART();
    }
    for (ptrdiff_t i = 0; i < count; i++)
        for (int c = 0; c < 4; c++)
            to[4 * (first + i) + c] = sums[c][i];
}

CPU_DISPATCH static void filter_down_weighted(float *to, const piece *at, const axis_filter *down)
{
    const kernel_plane *in = &at->pass->in;
    int first = 0;
    for (; first + STRIP / 4 <= in->width; first += STRIP / 4)
        sum_weighted_strip(to, in, down, at->y, first, STRIP / 4);
    sum_weighted_strip(to, in, down, at->y, first, in->width - first);
}

CPU_DISPATCH static void divide_by_alpha(float *values, ptrdiff_t samples)
{
    for (ptrdiff_t i = 0; i < samples; i += 4) {
        const float inverse = 1 / values[i + IMAGE_ALPHA];
        for (int c = 0; c < 4; c++)
            values[i + c] *= c == IMAGE_ALPHA ? 1 : inverse;
    }
}

/* `row` starts half of the taps before the piece. */
CPU_DISPATCH static void blur_across(float *to, const float *row, const piece *at, const axis_filter *across)
{
    for (int first = 0; first < at->samples; first += STRIP) {
        float sums[STRIP] = { 0 };
        for (int k = 0; k < across->taps; k++) {
            const float *from = row + first + (ptrdiff_t)k * at->channels;
            for (int i = 0; i < STRIP; i++)
                sums[i] += across->weights[k] * from[i];
            CPU_KEEP_APART();
        }
        memcpy(to + first, sums, sizeof(sums));
    }
}

CPU_DISPATCH static void scale_across(float *to, const float *row, const piece *at, const axis_filter *across)
{
    const ptrdiff_t channels = at->channels;
    for (int x = at->x; x < at->x + at->pixels; x++) {
        const float *weights = axis_weights(across, x), *from = row + across->first[x] * channels;
        for (int c = 0; c < channels; c++) {
            float sum = 0;
            for (int k = 0; k < across->taps; k++)
                sum += weights[k] * from[k * channels + c];
            *to++ = sum;
        }
    }
}

CPU_DISPATCH static void sharpen(float *values, const piece *at, float amount)
{
    float in[PIECE_SAMPLES];
    piece_load(in, at, 0, 0);
    for (int i = 0; i < at->samples; i++)
        values[i] = in[i] + amount * (in[i] - values[i]);
}

static void repeat_edges(float *row, int samples, int channels, int margin)
{
    for (int i = 0; i < margin; i++) {
        row[-1 - i] = row[channels - 1 - i];
        row[samples + i] = row[samples - channels + i];
    }
}

static void filter_row(const void *arguments, const piece *whole, int worker)
{
    const separable_job *job = arguments;
    const separable_plane *p = &job->planes[whole->plane];
    const int margin = p->across.first ? 0 : p->across.taps / 2 * whole->channels;
    float *row = p->between + worker * row_room(job, whole->plane);
    if (job->weighted)
        filter_down_weighted(row + margin, whole, &p->down);
    else
        filter_down(row + margin, whole, &p->down);
    repeat_edges(row + margin, plane_samples(&whole->pass->in), whole->channels, margin);

    FOR_PIECES (at, whole) {
        float values[PIECE_SAMPLES];
        if (p->across.first)
            scale_across(values, row, &at, &p->across);
        else
            blur_across(values, row + (ptrdiff_t)at.x * at.channels, &at, &p->across);
        if (job->weighted)
            divide_by_alpha(values, at.samples);
        if (job->sharpens)
            sharpen(values, &at, job->amount);
        piece_store(&at, values);
    }
}

static int run(const separable_job *job, kernel_queue *queue)
{
    ENQUEUE_ROWS(queue, filter_row, job);
    return 0;
}

const separable_kernels separable_kernels_cpu = { room, run };
