/* The classes of the smoothing operators. */
#ifndef SIGNAL_SMOOTH_OPERATORS_H
#define SIGNAL_SMOOTH_OPERATORS_H

#include "signal/op/op.h"

extern const op_class op_medfilt, op_savgol, op_wiener;

#endif
