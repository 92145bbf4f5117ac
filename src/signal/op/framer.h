/* Cuts a stream of blocks into overlapping windows without copying the blocks.
 * Only the windows that straddle two blocks are put together, in a small seam buffer; the rest are used in place. */
#ifndef SIGNAL_OP_FRAMER_H
#define SIGNAL_OP_FRAMER_H

#include "core/context.h"
#include "kernels/signal.h"

/* Receives `count` whole windows, of which window j starts at sample j * hop of `in`. */
typedef gsig_status (*framer_fn)(void *user, const kernel_signal *in, int64_t count);

typedef struct framer {
    int64_t size, hop;
    gsig_context *ctx;
    void *memory;
    kernel_signal seam, spare, zeros;
    int64_t held; /* samples in the seam, from the start of the next window; fewer than `size` */
    int64_t skip; /* samples to come before the next window starts */
} framer;

/* Set `size` and `hop` first. */
gsig_status framer_start(framer *f, gsig_context *ctx, const gsig_format *format);
void framer_destroy(framer *f);
void framer_reset(framer *f);

/* `in` may be &f->zeros, which stands for any number of zeros. */
gsig_status framer_push(framer *f, const kernel_signal *in, int64_t frames, framer_fn take, void *user);

/* The whole windows in `frames` samples. */
static inline int64_t framer_windows(const framer *f, int64_t frames)
{
    return frames < f->size ? 0 : (frames - f->size) / f->hop + 1;
}

#endif
