/* The FIR operator, for taps that are already on the device. */
#ifndef SIGNAL_FIR_FIR_H
#define SIGNAL_FIR_FIR_H

#include "signal/op/op.h"

#include <gpusig/fir.h>

typedef struct fir_setup {
    size_t struct_size;
    gsig_fir_params params; /* its taps may be NULL */
    kernel_signal taps;     /* in their place; they must last until the operator has started */
    bool conjugate;
    bool commutes; /* taps longer than the input's exact length change places with it, for GSIG_MODE_VALID */
} fir_setup;

extern const op_class op_convolver;

#endif
