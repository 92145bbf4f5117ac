/* gpusig filter --out-dir: many recordings in one process. */
#ifndef TOOLS_BATCH_H
#define TOOLS_BATCH_H

#include "cli.h"

#define BATCH_MAX_JOBS 128 /* each holds several of the usual 1024 descriptors */

typedef struct batch_flags {
    const char *out_dir, *files_from, *report, *shard;
    int64_t jobs; /* 0 unless given */
    bool recursive, resume;
} batch_flags;

/* The inputs are the operands after the chain. `params` has all but the two ends and the progress. */
cli_exit batch_run(const cli_common *common, gsig_pipeline_params params, const batch_flags *flags);

#endif
