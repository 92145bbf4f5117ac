/*
 * The steps of a gsig_stream. gsig_stream_push() runs them one after another. The executor runs each on a thread of its
 * own: stream_read(), then the operator, then stream_restore().
 */
#ifndef PIPELINE_STREAM_STREAM_H
#define PIPELINE_STREAM_STREAM_H

#include "pipeline/stream/carrier.h"

#include <gpusig/stream.h>

/* A NaN policy besides gsig_nan_policy and GSIG_AUTO: the input is not searched for gaps. */
#define STREAM_NOT_SEARCHED (GSIG_AUTO - 1)

/* Host memory that is reused from block to block. */
typedef struct stream_scratch {
    void *data;
    size_t size;
} stream_scratch;

struct gsig_stream {
    gsig_op *op;
    bool owns_op;
    char *name;
    gsig_gaps *gaps; /* NULL if the input is not searched */

    /* Used only if the caller's `roles` include channels that are not signals. A pipeline has a carrier of its own. */
    struct reader_channel *roles;
    routing routing;
    carrier *carrier;

    stream_scratch interleaved;       /* for blocks with gaps */
    stream_scratch signals, filtered; /* the operator's input and output, with a carrier */
    bool drained, failed;             /* either needs a reset */
    char gap_warning[MESSAGE_SIZE], clip_warning[MESSAGE_SIZE];
};

/* Checks a caller's `nan`, which is a gsig_nan_policy or GSIG_AUTO. */
gsig_status stream_check_nan(int nan);

/* gsig_stream_create() with no device. `holds_nan` is whether the output's destination can store a NaN. */
gsig_status stream_open(const gsig_stream_params *params, bool holds_nan, gsig_stream **stream);

/* Fills an empty block with the next input, or leaves it empty at the end. */
typedef gsig_status (*stream_reader)(void *user, gsig_block *block);

/* Fills an empty, interleaved host block with the operator's next input, reading until some is ready. The block stays
 * empty only at the end. */
gsig_status stream_read(gsig_stream *s, stream_reader read, void *user, gsig_block *block);

/* Puts the gaps back into the operator's next output, an interleaved host block. */
gsig_status stream_restore(gsig_stream *s, gsig_block *block);

#endif
