/* Overlap-save through a library's FFT, with long taps cut into partitions of one hop each.
 *
 * Partitioned segments lie on a fixed grid, and their spectra are kept for the partitions that follow. A segment that a
 * block leaves unfinished is computed with zeros for the rest, and computed again with the next block, so that nothing
 * is held back. */
#ifndef SIGNAL_FIR_OVERLAP_SAVE_H
#define SIGNAL_FIR_OVERLAP_SAVE_H

#include "signal/fir/fft_rows.h"

typedef struct overlap {
    transform transform;
    int64_t hop;
    multiply_job multiply;
    void *taps;      /* the taps' spectra */
    overlap_job job; /* the fields that are the same for every block */
} overlap;

/* `taps` are planar, have the precision of `out`, and must outlast `o`. `partition` may be GSIG_AUTO. */
gsig_status overlap_save_start(overlap *o, gsig_context *ctx, kernel_signal taps, int64_t n_taps, int64_t partition,
                               const gsig_format *out);
void overlap_save_destroy(overlap *o);

/* How many frames before a block the filter reads. */
int64_t overlap_save_reach(const overlap *o);

/* Takes a block of `frames` that starts `position` into the stream, and gives the output for all but the first `skip`
 * frames. */
gsig_status overlap_save_run(overlap *o, const kernel_stream *in, int64_t position, int64_t frames, int64_t skip,
                             kernel_signal out);

#endif
