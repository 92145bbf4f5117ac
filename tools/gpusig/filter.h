/* The parts of the verb `filter`. */
#ifndef TOOLS_FILTER_H
#define TOOLS_FILTER_H

#include "cli.h"

/* What the inputs of one command share. */
typedef struct filter_batch {
    const cli_common *common;
    gsig_pipeline_params params; /* all but the two ends and the progress */
    gsig_context *ctx;           /* made for the first input that needs it */
    int remaining;               /* inputs, with the one in hand */
} filter_batch;

/* Makes one output. It prints warnings and --stats, but neither errors nor the path. */
gsig_status filter_convert(filter_batch *batch, const char *input, const char *output);

#endif
