/* The operators that have names. */
#ifndef PIPELINE_CHAIN_REGISTRY_H
#define PIPELINE_CHAIN_REGISTRY_H

#include "signal/op/op.h"

extern const op_class op_convolve_file, op_fir_file, op_sos_file;

/* NULL, with a message, for an unknown name. */
const op_class *registry_find(const char *name);
const option *registry_find_option(const op_class *class, const char *key);

/* A copy of the class's defaults, for the caller to free. */
gsig_status registry_params(const op_class *class, void **params);

#endif
