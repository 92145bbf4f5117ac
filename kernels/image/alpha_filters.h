/* The arithmetic of alpha.h, a pixel at a time, for both backends. Each filter gives channel `c` of the pixel (x, y).
 */
#ifndef KERNELS_IMAGE_ALPHA_FILTERS_H
#define KERNELS_IMAGE_ALPHA_FILTERS_H

#include "kernels/image/alpha.h"

/* Declares `dx` and `dy`, a neighbour's offset from the window's centre. */
#define FOR_WINDOW(job)                                                                                                \
    for (int dy = -(job)->reach_y; dy <= (job)->reach_y; dy++)                                                         \
        for (int dx = -(job)->reach_x; dx <= (job)->reach_x; dx++)

/* The least level that has half of the window's alpha at or below it, found a bit at a time. */
KERNEL_INLINE float weighted_median(const alpha_job *job, int x, int y, int c)
{
    int levels[25], alphas[25], count = 0, total = 0, median = 0;
    FOR_WINDOW (job) {
        const uint8_t *pixel = alpha_pixel(job, x + dx, y + dy);
        levels[count] = pixel[c];
        total += alphas[count++] = pixel[IMAGE_ALPHA];
    }
    for (int bit = 128; bit; bit /= 2) {
        int below = 0;
        for (int i = 0; i < count; i++)
            below += levels[i] < median + bit ? alphas[i] : 0;
        median += 2 * below < total ? bit : 0;
    }
    return (float)median;
}

/* A transparent pixel has no colour to compare its neighbours with, so its range term is dropped. */
KERNEL_INLINE float weighted_bilateral(const alpha_job *job, int x, int y, int c)
{
    const uint8_t *own = alpha_pixel(job, x, y);
    const float range = own[IMAGE_ALPHA] ? job->bilateral.range : 0;
    float pulls = 0, weights = 0;
    FOR_WINDOW (job) {
        const uint8_t *pixel = alpha_pixel(job, x + dx, y + dy);
        const float difference = (float)(pixel[c] - own[c]);
        const float weight =
            alpha_weight(pixel[IMAGE_ALPHA]) *
            exp2f(-job->bilateral.distance * (float)(dx * dx + dy * dy) - range * difference * difference);
        pulls += weight * difference;
        weights += weight;
    }
    return (float)own[c] + pulls / weights;
}

/* A neighbour's difference counts by its share of the window's greatest alpha. */
KERNEL_INLINE float weighted_sobel(const alpha_job *job, int x, int y, int c)
{
    const int own = alpha_pixel(job, x, y)[c];
    int across = 0, down = 0, most = 1;
    FOR_WINDOW (job) {
        const uint8_t *pixel = alpha_pixel(job, x + dx, y + dy);
        const int difference = pixel[IMAGE_ALPHA] * (pixel[c] - own);
        across += dx * (dy ? 1 : 2) * difference;
        down += dy * (dx ? 1 : 2) * difference;
        most = pixel[IMAGE_ALPHA] > most ? pixel[IMAGE_ALPHA] : most;
    }
    return job->gain * hypotf((float)across, (float)down) / (float)most;
}

/* A neighbour's difference counts by its alpha over the mean alpha under the kernel's magnitudes. For a kernel with no
 * negative weight, that is to filter premultiplied colours. */
KERNEL_INLINE float weighted_convolution(const alpha_job *job, int x, int y, int c)
{
    const int own = alpha_pixel(job, x, y)[c];
    const float *weight = job->convolve.weights;
    float sum = 0, size = 0, coverage = 0, pulls = 0;
    for (int j = 0; j < job->convolve.rows; j++) {
        for (int i = 0; i < job->convolve.columns; i++, weight++) {
            const uint8_t *pixel = alpha_pixel(job, x + job->reach_x - i, y + job->reach_y - j);
            const float alpha = alpha_weight(pixel[IMAGE_ALPHA]);
            sum += *weight;
            size += fabsf(*weight);
            coverage += fabsf(*weight) * alpha;
            pulls += *weight * alpha * (float)(pixel[c] - own);
        }
    }
    return job->convolve.offset + sum * (float)(own - depth_middle(job->pass.depth)) +
           (coverage > 0 ? pulls * (size / coverage) : 0);
}

/* A change of colour is motion only as far as both colours show. The past is kept no longer than its alpha is. */
KERNEL_INLINE float weighted_denoise(const alpha_job *job, int x, int y, int c)
{
    float of_colour = 0, of_alpha = 0;
    FOR_WINDOW (job) {
        const uint8_t *pixel = alpha_pixel(job, x + dx, y + dy);
        const float *mean = job->denoise.before + alpha_mean_index(job, x + dx, y + dy);
        const float was = mean[IMAGE_ALPHA], is = pixel[IMAGE_ALPHA];
        const float change = (mean[c] - (float)pixel[c]) * fminf(was, is) / fmaxf(fmaxf(was, is), 1);
        of_colour += change * change;
        of_alpha += (was - is) * (was - is);
    }
    const uint8_t *own = alpha_pixel(job, x, y);
    const int64_t index = alpha_mean_index(job, x, y);
    const float *mean = job->denoise.before + index, motion = job->denoise.scale * fmaxf(of_colour, of_alpha);
    const float kept = job->denoise.strength * exp2f(-motion * motion);
    const float past = kept * alpha_weight(mean[IMAGE_ALPHA]), present = (1 - kept) * alpha_weight(own[IMAGE_ALPHA]);
    return job->denoise.after[index + c] = (float)own[c] + past / (past + present) * (mean[c] - (float)own[c]);
}

KERNEL_INLINE bool window_is_uniform(const alpha_job *job, int x, int y)
{
    const int alpha = alpha_pixel(job, x, y)[IMAGE_ALPHA];
    FOR_WINDOW (job)
        if (alpha_differs(job, x + dx, y + dy, alpha))
            return false;
    return true;
}

KERNEL_INLINE void alpha_refilter_pixel(const alpha_job *job, int x, int y)
{
    if (window_is_uniform(job, x, y))
        return;
    uint8_t *to = (uint8_t *)plane_row(&job->pass.planes[0].out, y) + (int64_t)4 * x;
    for (int c = 0; c < IMAGE_ALPHA; c++) {
        const float value = job->filter == ALPHA_MEDIAN      ? weighted_median(job, x, y, c)
                            : job->filter == ALPHA_BILATERAL ? weighted_bilateral(job, x, y, c)
                            : job->filter == ALPHA_SOBEL     ? weighted_sobel(job, x, y, c)
                            : job->filter == ALPHA_CONVOLVE  ? weighted_convolution(job, x, y, c)
                                                             : weighted_denoise(job, x, y, c);
        to[c] = (uint8_t)(fminf(fmaxf(value, 0), UINT8_MAX) + 0.5F); /* NOLINT(bugprone-incorrect-roundings) */
    }
}

#endif
