/* The flags of the verb `filter`. */
#ifndef VERBS_FILTER_FLAGS_H
#define VERBS_FILTER_FLAGS_H

#include "batch/batch.h"

#include <limits.h>

#define FILTER_N_FLAGS 16

typedef struct filter_arguments {
    const char *output, *type, *plot, *range;
    int sample_type, nan;
    int64_t block;
    bool zero_phase, overwrite;
    batch_flags batch;
} filter_arguments;

extern const cli_flag filter_flags[];
extern const filter_arguments filter_defaults;

/* The fields of a cli_verb by which the command and the Python package parse the same words. */
#define FILTER_SYNTAX                                                                                                  \
    .min_operands = 1, .max_operands = INT_MAX, .reads = true, .flags = filter_flags, .n_flags = FILTER_N_FLAGS,       \
    .defaults = &filter_defaults, .size = sizeof(filter_arguments)

/* All but the two ends and the progress. */
gsig_pipeline_params filter_params(const cli_common *common, const filter_arguments *args);

#endif
