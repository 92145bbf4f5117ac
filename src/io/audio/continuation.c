#include "io/audio/continuation.h"

#include <math.h>

#define WINDOW    4096 /* samples compared on each side */
#define MAX_RATIO 3

typedef struct window {
    uint8_t stored[WINDOW * sizeof(double) + 1];
    double decoded[WINDOW], values[WINDOW];
} window;

/* The sum of the steps from each sample to the next of its channel. */
static gsig_status variation(input *in, pcm_encoding e, size_t channels, int64_t offset, size_t count, double *sum)
{
    window *w = malloc(sizeof(*w));
    const gsig_status status = w ? input_peek(in, offset, w->stored, count * (size_t)e.width + 1) : fail_memory();
    *sum = 0;
    if (!status) {
        pcm_decode(e, w->decoded, w->stored, count);
        pcm_encode(GSIG_SAMPLE_F64, w->values, pcm_dtype(e), w->decoded, count);
        for (size_t i = channels; i < count; i++)
            *sum += fabs(w->values[i] - w->values[i - channels]);
    }
    free(w);
    return status;
}

gsig_status samples_continue(input *in, pcm_encoding e, int channels, int64_t begin, int64_t end, bool *likely)
{
    const int64_t count = MIN(MIN(end - begin, in->size - end) / e.width, WINDOW);
    double before, after;
    TRY(variation(in, e, (size_t)channels, end - count * e.width, (size_t)count, &before));
    TRY(variation(in, e, (size_t)channels, end, (size_t)count, &after));
    *likely = after < MAX_RATIO * before && before < MAX_RATIO * after;
    return GSIG_OK;
}
