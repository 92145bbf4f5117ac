/* The registry of named operators. */
#ifndef PIPELINE_CHAIN_REGISTRY_H
#define PIPELINE_CHAIN_REGISTRY_H

#include "signal/op/op.h"

extern const op_class op_convolve_file, op_fir_file, op_sos_file;

/* Thread-safe. The class must live as long as the process. */
gsig_status registry_add(const op_class *class);
void registry_remove(const op_class *class); /* one that was added */

/* NULL, with a message, for an unknown name. */
const op_class *registry_find(const char *name);
const option *registry_find_option(const op_class *class, const char *key);

/* Both give a params struct of the class, which the caller frees even on failure: a copy of `from`, or the defaults
 * with the settings applied. Its strings are borrowed. */
gsig_status registry_copy_params(const op_class *class, const void *from, void **params);
gsig_status registry_read_settings(const op_class *class, const gsig_setting *settings, int n_settings, void **params);

#endif
