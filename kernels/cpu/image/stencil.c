/* Bilateral, Sobel, convolution and denoising filters on the CPU. */
#include "kernels/image/stencil.h"
#include "kernels/cpu/image/rows.h"

#include <math.h>

typedef float padded_row[PIECE_SAMPLES + 4 * STENCIL_MAX_SIDE];

/* 2^-x for x >= 0, to float's rounding, with no call or branch. */
KERNEL_INLINE float halvings(float x)
{
    const int32_t hundred = 0x42c80000; /* comparing as integers keeps the compiler from branching */
    int32_t least;
    float held;
    memcpy(&least, &x, sizeof(least));
    least = least < hundred ? least : hundred;
    memcpy(&held, &least, sizeof(held));
    const int32_t whole = (int32_t)(held + 0.5F), bits = (127 - whole) << 23;
    const float t = ((float)whole - held) * 0.693147180560F;
    float scale;
    memcpy(&scale, &bits, sizeof(scale));
    return scale * (1 + t * (1 + t * (1 / 2.F + t * (1 / 6.F + t * (1 / 24.F + t * (1 / 120.F + t * (1 / 720.F)))))));
}

CPU_DISPATCH static void bilateral_piece(const bilateral_job *job, const piece *at)
{
    const int radius_x = job->planes[at->plane].radius_x, radius_y = job->planes[at->plane].radius_y;
    float own[PIECE_SAMPLES], pulls[PIECE_SAMPLES] = { 0 }, weights[PIECE_SAMPLES] = { 0 };
    padded_row row;
    piece_load(own, at, 0, 0);
    for (int dy = -radius_y; dy <= radius_y; dy++) {
        piece_load(row, at, radius_x, dy);
        for (int dx = -radius_x; dx <= radius_x; dx++) {
            const float *from = row + (ptrdiff_t)(dx + radius_x) * at->channels;
            const float distance =
                job->planes[at->plane].across * (float)(dx * dx) + job->planes[at->plane].down * (float)(dy * dy);
            for (int i = 0; i < at->samples; i++) {
                const float difference = from[i] - own[i];
                const float weight = halvings(distance + job->range * difference * difference);
                pulls[i] += weight * difference;
                weights[i] += weight;
            }
            CPU_KEEP_APART();
        }
    }
    for (int i = 0; i < at->samples; i++)
        own[i] += pulls[i] / weights[i];
    piece_store(at, own);
}

CPU_DISPATCH static void sobel_piece(const sobel_job *job, const piece *at)
{
    float values[PIECE_SAMPLES];
    if (at->plane) {
        for (int i = 0; i < at->samples; i++)
            values[i] = (float)depth_middle(at->depth);
    } else {
        padded_row a, b, c;
        piece_load(a, at, 1, -1);
        piece_load(b, at, 1, 0);
        piece_load(c, at, 1, 1);
        for (int i = 0; i < at->samples; i++) {
            const int j = i + at->channels, k = j + at->channels;
            const float across = a[k] - a[i] + 2 * (b[k] - b[i]) + c[k] - c[i];
            const float down = c[i] - a[i] + 2 * (c[j] - a[j]) + c[k] - a[k];
            values[i] = job->gain * sqrtf(across * across + down * down);
        }
        piece_keep_alpha(at, values);
    }
    piece_store(at, values);
}

CPU_DISPATCH static void convolve_piece(const convolve_job *job, const piece *at)
{
    const int margin = job->columns / 2;
    float sums[PIECE_SAMPLES] = { 0 };
    padded_row row;
    for (int j = 0; j < job->rows; j++) {
        piece_load(row, at, margin, job->rows / 2 - j);
        for (int k = 0; k < job->columns; k++) {
            const float weight = job->weights[j * job->columns + k], middle = (float)depth_middle(at->depth);
            const float *from = row + (ptrdiff_t)(2 * margin - k) * at->channels;
            for (int i = 0; i < at->samples; i++)
                sums[i] += weight * (from[i] - middle);
        }
    }
    for (int i = 0; i < at->samples; i++)
        sums[i] += job->offsets[at->plane];
    piece_keep_alpha(at, sums);
    piece_store(at, sums);
}

/* Adds (before - in)^2 of one row, with a pixel more on each side. */
KERNEL_INLINE void add_changes(float *restrict sums, const float *before, const piece *at, int dy)
{
    const kernel_plane *in = &at->pass->in;
    const ptrdiff_t channels = at->channels;
    padded_row row;
    piece_load(row, at, 1, dy);
    before += (ptrdiff_t)clamp_index(at->y + dy, in->height) * plane_samples(in);
    for (int c = 0; c < channels; c++) {
        row[c] -= before[clamp_index(at->x - 1, in->width) * channels + c];
        row[channels + at->samples + c] -= before[clamp_index(at->x + at->pixels, in->width) * channels + c];
    }
    for (int i = 0; i < at->samples; i++)
        row[channels + i] -= before[at->x * channels + i];
    for (int i = 0; i < at->samples + 2 * channels; i++)
        sums[i] += row[i] * row[i];
}

CPU_DISPATCH static void denoise_piece(const denoise_job *job, const piece *at)
{
    const ptrdiff_t first = ((ptrdiff_t)at->y * at->pass->in.width + at->x) * at->channels;
    const float *before = job->before[at->plane], strength = job->strength, scale = job->scale;
    float *restrict after = job->after[at->plane] + first;
    piece_load(after, at, 0, 0);
    if (before) {
        padded_row changes = { 0 };
        for (int dy = -1; dy <= 1; dy++)
            add_changes(changes, before, at, dy);
        for (int i = 0; i < at->samples; i++) {
            const float motion = scale * (changes[i] + changes[i + at->channels] + changes[i + 2 * at->channels]);
            after[i] += strength * halvings(motion * motion) * (before[first + i] - after[i]);
        }
    }
    piece_store(at, after);
}

/* Defines NAME(), which queues NAME_piece() for every piece. */
#define BY_PIECES(name)                                                                                                \
    static void name##_row(const void *job, const piece *row, int worker)                                              \
    {                                                                                                                  \
        (void)worker;                                                                                                  \
        FOR_PIECES (at, row)                                                                                           \
            name##_piece(job, &at);                                                                                    \
    }                                                                                                                  \
    static int name(const name##_job *job, kernel_queue *queue)                                                        \
    {                                                                                                                  \
        ENQUEUE_ROWS(queue, name##_row, job);                                                                          \
        return 0;                                                                                                      \
    }

BY_PIECES(bilateral)
BY_PIECES(sobel)
BY_PIECES(convolve)
BY_PIECES(denoise)

const stencil_kernels stencil_kernels_cpu = { median_cpu, bilateral, sobel, convolve, denoise };
