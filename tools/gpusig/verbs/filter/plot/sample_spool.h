/* Holds the first channels of a stream in a nameless file in $TMPDIR, until the stream's length is known. */
#ifndef VERBS_FILTER_PLOT_SAMPLE_SPOOL_H
#define VERBS_FILTER_PLOT_SAMPLE_SPOOL_H

#include "cli.h"

/* Zero-initialise it. */
typedef struct sample_spool {
    FILE *file;
    gsig_format format; /* of the frames that are held; its length counts them */
    size_t stride;      /* bytes in a frame of the stream */
} sample_spool;

/* Call sample_spool_close() even on failure. */
gsig_status sample_spool_open(sample_spool *s, const gsig_format *stream, int channels);
void sample_spool_close(sample_spool *s);

gsig_status sample_spool_write(sample_spool *s, const gsig_block *block);

/* Passes all the frames to `take`, from the first. */
gsig_status sample_spool_replay(sample_spool *s, gsig_sink_fn take, void *user);

#endif
