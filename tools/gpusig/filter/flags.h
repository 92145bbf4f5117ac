/* The flags of the verb `filter`. */
#ifndef TOOLS_FILTER_FLAGS_H
#define TOOLS_FILTER_FLAGS_H

#include "batch/batch.h"

#define FILTER_N_FLAGS 15

typedef struct filter_arguments {
    const char *output, *type, *plot;
    int sample_type, nan;
    int64_t block;
    bool zero_phase, overwrite;
    batch_flags batch;
} filter_arguments;

extern const cli_flag filter_flags[];
extern const filter_arguments filter_defaults;

/* All but the two ends and the progress. */
gsig_pipeline_params filter_params(const cli_common *common, const filter_arguments *args);

#endif
