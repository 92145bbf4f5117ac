/* The operator that changes the type and level of samples. */
#ifndef SIGNAL_OP_CONVERT_H
#define SIGNAL_OP_CONVERT_H

#include "signal/op/op.h"

/* Creates the operator, with no context. */
gsig_status convert_create(gsig_dtype dtype, double gain, const gsig_format *input, gsig_op **op);

/* Whether `op` is such a conversion, as gain and copy are. */
bool convert_is(const gsig_op *op);

/* Waits for `op`, and gives the count of samples that it has saturated; 0 for any operator but convert. */
gsig_status convert_clipped(gsig_op *op, int64_t *count);

/* Turns `count` doubles on the host into floats, at the start of the same memory. */
void narrow_in_place(double *values, int64_t count);

#endif
