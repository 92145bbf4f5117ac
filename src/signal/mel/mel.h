/* The operators `melspectrogram` and `mfcc`, and what the calls on arrays share with them. */
#ifndef SIGNAL_MEL_H
#define SIGNAL_MEL_H

#include "signal/mel/bank.h"
#include "signal/op/op.h"

extern const op_class op_melspectrogram, op_mfcc;

/* Lays the caller's params over the defaults of op_melspectrogram or op_mfcc, and checks each field by itself. */
gsig_status mel_import(const op_class *class, const gsig_mel_params *given, gsig_mel_params *params);

/* The size of a decibel in these units; 0 for linear units. */
double mel_units_per_db(gsig_mel_units units);

#endif
