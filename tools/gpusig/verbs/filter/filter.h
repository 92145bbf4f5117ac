/* The parts of the verb `filter`. */
#ifndef VERBS_FILTER_FILTER_H
#define VERBS_FILTER_FILTER_H

#include "cli.h"

typedef struct filter_arguments {
    const char *output, *type, *plot, *range;
    int sample_type, nan;
    int64_t block;
    bool zero_phase, overwrite;

    /* Only for a batch. */
    const char *out_dir, *files_from, *report, *shard;
    int64_t jobs;
    bool recursive, resume;
} filter_arguments;

/* With -o, and with --out-dir. `pipeline` has everything except the input and the output. */
cli_exit filter_run_single(const cli_common *common, const filter_arguments *args, gsig_pipeline_params pipeline);
cli_exit filter_run_batch(const cli_common *common, const filter_arguments *args, const gsig_pipeline_params *pipeline);

#endif
