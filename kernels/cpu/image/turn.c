/* Quarter turns and mirror images on the CPU. */
#include "kernels/image/turn.h"
#include "kernels/cpu/image/rows.h"

KERNEL_INLINE void gather_pixels(uint8_t *to, const uint8_t *from, int64_t step, size_t size, int count)
{
    for (int x = 0; x < count; x++)
        memcpy(to + (size_t)x * size, from + x * step, size);
}

/* A constant size makes each copy one move. */
static void turn_row(const void *arguments, const piece *row, int worker)
{
    (void)worker;
    const kernel_plane *in = &row->pass->in;
    const int64_t first = turn_source(arguments, in, 0, row->y), step = turn_source(arguments, in, 1, row->y) - first;
    uint8_t *to = plane_row(&row->pass->out, row->y);
    switch (row->channels * row->depth.bytes) {
    case 1:
        gather_pixels(to, in->data + first, step, 1, row->pixels);
        break;
    case 2:
        gather_pixels(to, in->data + first, step, 2, row->pixels);
        break;
    case 3:
        gather_pixels(to, in->data + first, step, 3, row->pixels);
        break;
    default:
        gather_pixels(to, in->data + first, step, 4, row->pixels);
    }
}

static int run(const turn_job *job, kernel_queue *queue)
{
    ENQUEUE_ROWS(queue, turn_row, job);
    return 0;
}

const turn_kernels turn_kernels_cpu = { run };
