/* The common part of the sosfilt and lfilter operators: a state that callers can set and read. */
#ifndef SIGNAL_IIR_IIR_H
#define SIGNAL_IIR_IIR_H

#include "signal/iir/cascade.h"

#include <gpusig/iir.h>

/* Each IIR operator's struct starts with this. Inside the library a state is [lanes][sections][order], in SciPy's
 * transposed direct form. */
typedef struct iir_op iir_op;
struct iir_op {
    gsig_op op;
    int64_t sections, order;
    gsig_status (*set_state)(iir_op *iir, double *state); /* may overwrite `state` */
    gsig_status (*get_state)(iir_op *iir, double *state);
    gsig_status (*run)(iir_op *iir, kernel_signal in, kernel_signal out, int64_t frames);
};

extern const op_class op_sosfilt, op_lfilter;

/* An op_class's process(), implemented by iir_op.run(). */
gsig_status iir_process(gsig_op *op, const gsig_block *in, gsig_block *out);

/* The cascade of an op_sosfilt, or NULL for any other operator. */
const cascade *sosfilt_cascade(const gsig_op *op);

/* cascade_widen_start() for an op_sosfilt. */
void sosfilt_widen_start(gsig_op *op);

#endif
