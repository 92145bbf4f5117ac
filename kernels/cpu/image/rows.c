#include "kernels/cpu/image/rows.h"

#include <stdalign.h>

typedef struct wrapped_job {
    row_task task;
    alignas(max_align_t) char job[MAX_ROW_JOB];
} wrapped_job;

static piece whole_row(const image_pass *pass, int64_t item)
{
    const plane_pass *p = pass->planes;
    for (; item >= p->end - p->begin; p++)
        item -= p->end - p->begin;
    return (piece){ .pass = p,
                    .depth = pass->depth,
                    .plane = (int)(p - pass->planes),
                    .y = p->begin + (int)item,
                    .pixels = p->out.width,
                    .channels = p->out.channels,
                    .samples = plane_samples(&p->out) };
}

static void rows_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    const wrapped_job *wrapped = arguments;
    for (int64_t item = begin; item < end; item++) {
        const piece row = whole_row((const image_pass *)wrapped->job, item);
        wrapped->task(wrapped->job, &row, worker);
    }
}

void enqueue_rows(kernel_queue *queue, row_task task, const void *job, size_t size)
{
    const image_pass *pass = job;
    int64_t rows = 0;
    for (int i = 0; i < pass->count; i++)
        rows += pass->planes[i].end - pass->planes[i].begin;
    wrapped_job wrapped = { .task = task };
    memcpy(wrapped.job, job, size);
    CPU_ENQUEUE(queue, rows_task, &wrapped, rows, cpu_grain(plane_samples(&pass->planes[0].out) / 2 + 1));
}

CPU_DISPATCH static void widen(float *restrict to, const uint8_t *from, kernel_depth depth, int count)
{
    if (depth.bytes == 1)
        for (int i = 0; i < count; i++)
            to[i] = from[i];
    else
        for (int i = 0; i < count; i++)
            to[i] = (float)(((const uint16_t *)from)[i] >> depth.shift);
}

void row_load(float *to, const kernel_plane *plane, kernel_depth depth, int x, int y, int pixels)
{
    const uint8_t *row = plane_row(plane, y);
    const ptrdiff_t channels = plane->channels;
    for (int count; pixels > 0; x += count, pixels -= count, to += count * channels) {
        const int inside = x < 0 ? 0 : plane->width - x < pixels ? plane->width - x : pixels;
        count = inside > 0 ? inside : 1;
        widen(to, row + clamp_index(x, plane->width) * channels * depth.bytes, depth, count * plane->channels);
    }
}

CPU_DISPATCH static void narrow(void *restrict to, kernel_depth depth, const float *from, int samples)
{
    if (depth.bytes == 1)
        for (int i = 0; i < samples; i++)
            ((uint8_t *)to)[i] = (uint8_t)rounded_level(from[i], UINT8_MAX);
    else
        for (int i = 0; i < samples; i++)
            ((uint16_t *)to)[i] = (uint16_t)(rounded_level(from[i], depth.peak) << depth.shift);
}

void row_store(void *to, kernel_depth depth, const float *from, int samples)
{
    narrow(to, depth, from, samples);
}

void piece_keep_alpha(const piece *at, float *values)
{
    const void *row = plane_row(&at->pass->in, at->y);
    for (int i = IMAGE_ALPHA; at->channels > IMAGE_ALPHA && i < at->samples; i += at->channels)
        values[i] = (float)row_level(row, at->depth, at->x * at->channels + i);
}
