/* A series of operators that acts as one operator. */
#ifndef SIGNAL_OP_SERIES_H
#define SIGNAL_OP_SERIES_H

#include "signal/op/op.h"

/* Creates a series with no stages and no context. It needs a stage and a context to run. */
gsig_status series_create(const gsig_format *input, gsig_op **op);

/* Takes over `stage`, even on failure. It was made for the series' output so far, with no context.
 * A series on images adds its stages one by one, since the frame loop runs each stage by rows. */
gsig_status series_append(gsig_op *op, gsig_op *stage);

/* The stage at `index`; NULL past the last. */
gsig_op *series_stage(const gsig_op *op, int index);

/* The last stage; NULL if `op` is not a series, or has no stages. */
gsig_op *series_last(const gsig_op *op);

/* Removes the last stage, and returns it to the caller. */
gsig_op *series_pop(gsig_op *op);

#endif
