/* The operator that changes the type and level of samples. */
#ifndef SIGNAL_OP_CONVERT_H
#define SIGNAL_OP_CONVERT_H

#include "signal/op/op.h"

/* With no context. */
gsig_status convert_create(gsig_dtype dtype, double gain, const gsig_format *input, gsig_op **op);

/* Waits for `op`, and gives the samples that it has saturated, which is 0 for any other operator. */
gsig_status convert_clipped(gsig_op *op, int64_t *count);

#endif
