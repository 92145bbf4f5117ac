/* A low-pass filter at a multiple of the input's rate, split into the rows of weights that kernels/filter/polyphase.h
 * reads. */
#ifndef SIGNAL_RESAMPLE_POLYPHASE_BANK_H
#define SIGNAL_RESAMPLE_POLYPHASE_BANK_H

#include "core/table.h"
#include "kernels/filter/polyphase.h"

#define PHASES_PER_CELL (POLYPHASE_CUBIC - 1) /* a cell's cubic goes through these phases and the next cell's first */

typedef struct phase_filter {
    const double *taps;
    int64_t n_taps;
    int64_t up, down;
    int64_t offset; /* output n is at (offset + n down) / up input frames */
    int cells;      /* 0 if there are `up` taps per input frame; else there are PHASES_PER_CELL times this many */
    double gain;
    bool unit_rows; /* in place of the gain, each row is scaled to sum to 1 */

    /* With no `taps`, they are gsig_firwin()'s, and are designed only if the context has not cached their tables. */
    const char *window;
    double cutoff;
    int64_t zeros; /* of the `n_taps`, before the design */
} phase_filter;

/* Taps per input frame, and the input frames that an output reads. */
int64_t phase_filter_density(const phase_filter *f);
int64_t phase_filter_reach(const phase_filter *f);

gsig_status phase_filter_check(const phase_filter *f);

/* Designs the taps of a filter that has a window. The caller frees `*taps`, which is NULL after a failure. */
gsig_status phase_filter_design(const phase_filter *f, double **taps);

/* Makes a job for input of this format, with its ratio, the real type of its output, and its weights. The weights are
 * valid until `*table` is released. */
gsig_status phase_tables_acquire(gsig_context *ctx, const phase_filter *f, const gsig_format *input, polyphase_job *job,
                                 const device_table **table);

#endif
