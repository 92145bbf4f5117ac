/* The inverse STFT's last step: adds up weighted, overlapping pieces, and divides by the sum of the squared weights,
 * which is called the cover. */
#ifndef KERNELS_SPECTRAL_SYNTHESIS_H
#define KERNELS_SPECTRAL_SYNTHESIS_H

#include "kernels/queue.h"

/* Piece j starts at sample j * hop - margin of its signal. */
typedef struct synthesis_job {
    gsig_dtype dtype;   /* of the pieces and the output; floating point */
    const void *pieces; /* (signals, count, pitch), of which the first `size` in each row are used */
    const void *window; /* `size` real weights */
    void *out;          /* (signals, length) */
    int64_t signals, count, length;
    int size, pitch, hop, margin;
    double gain;
    double least_cover, usual_cover; /* a sum whose cover is not above the first is divided by the second */
} synthesis_job;

typedef struct synthesis_kernels {
    int (*add)(const synthesis_job *job, kernel_queue *queue);
} synthesis_kernels;

GSIG_BEGIN_DECLS
extern const synthesis_kernels synthesis_kernels_cpu;
extern const synthesis_kernels synthesis_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* The earlier pieces that overlap a piece. The pieces of a signal span this many more hops than there are pieces. */
KERNEL_INLINE int synthesis_halo(const synthesis_job *job)
{
    return (job->size - 1) / job->hop;
}

#endif
