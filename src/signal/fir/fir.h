/* The FIR operator, for taps that are already on the device. */
#ifndef SIGNAL_FIR_FIR_H
#define SIGNAL_FIR_FIR_H

#include "signal/op/op.h"

#include <gpusig/fir.h>

typedef struct fir_setup {
    size_t struct_size;
    gsig_fir_params params; /* params.taps may be NULL */
    kernel_signal taps;     /* used in place of params.taps; must stay valid until the operator has started */
    bool conjugate;
    bool on_array; /* the operator runs once, and for GSIG_MODE_VALID, taps longer than the input swap roles with it */
} fir_setup;

extern const op_class op_convolver;

#endif
