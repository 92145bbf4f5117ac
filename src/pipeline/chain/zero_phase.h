/* sosfiltfilt as an operator, on a stream of any length. All output comes from draining. */
#ifndef PIPELINE_CHAIN_ZERO_PHASE_H
#define PIPELINE_CHAIN_ZERO_PHASE_H

#include "signal/iir/cascade.h"

/*
 * Creates the operator with no context. It copies the sections, and keeps at most about `memory_limit` bytes on the
 * device.
 */
gsig_status zero_phase_create(const cascade *sections, int64_t memory_limit, const gsig_format *input, gsig_op **op);

#endif
