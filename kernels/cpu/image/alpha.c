/* Alpha-weighted window filters on the CPU. A piece of a row is skipped if the alpha under all of its windows is the
 * same. */
#include "kernels/cpu/image/rows.h"
#include "kernels/image/alpha_filters.h"

CPU_DISPATCH static bool piece_is_uniform(const alpha_job *job, const piece *at)
{
    const int width = at->pass->in.width, left = clamp_index(at->x - job->reach_x, width);
    const ptrdiff_t count = 4 * (ptrdiff_t)(clamp_index(at->x + at->pixels - 1 + job->reach_x, width) + 1 - left);
    const uint8_t alpha = alpha_pixel(job, at->x, at->y)[IMAGE_ALPHA];
    uint32_t bits = 0, wanted;
    memcpy(&wanted, (uint8_t[]){ 0, 0, 0, alpha }, sizeof(wanted));
    int drifts = 0;
    for (int y = at->y - job->reach_y; y <= at->y + job->reach_y; y++) {
        const uint8_t *row = alpha_pixel(job, left, y);
        for (ptrdiff_t i = 0; i < count; i += 4) {
            uint32_t pixel;
            memcpy(&pixel, row + i, sizeof(pixel));
            bits |= pixel ^ wanted;
        }
        const float *means = job->denoise.before ? job->denoise.before + alpha_mean_index(job, left, y) : NULL;
        for (ptrdiff_t i = IMAGE_ALPHA; means && i < count; i += 4)
            drifts |= means[i] != (float)alpha;
    }
    return !((const uint8_t *)&bits)[IMAGE_ALPHA] && !drifts;
}

static void refilter_row(const void *job, const piece *row, int worker)
{
    (void)worker;
    FOR_PIECES (at, row)
        if (!piece_is_uniform(job, &at))
            for (int x = at.x; x < at.x + at.pixels; x++)
                alpha_refilter_pixel(job, x, at.y);
}

static int refilter(const alpha_job *job, kernel_queue *queue)
{
    ENQUEUE_ROWS(queue, refilter_row, job);
    return 0;
}

const alpha_kernels alpha_kernels_cpu = { refilter };
