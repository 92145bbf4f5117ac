/* The radio operators, other than shift. */
#ifndef SIGNAL_RADIO_RADIO_H
#define SIGNAL_RADIO_RADIO_H

#include "signal/op/op.h"

#include <gpusig/radio.h>

extern const op_class op_am_demod, op_channelize, op_deemphasis, op_fm_demod;

#endif
