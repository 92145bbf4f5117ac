/* The parts of the verb `filter`. */
#ifndef VERBS_FILTER_FILTER_H
#define VERBS_FILTER_FILTER_H

#include "cli.h"

/* One input on its way to one output. Jobs with different contexts may run at once. */
typedef struct filter_job {
    const cli_common *common;
    const gsig_pipeline_params *params; /* all but the two ends and the progress */
    const char *input, *output;
    gsig_context *ctx; /* if NULL, one is made to suit the input, for the caller to destroy */

    /* A job with neither of these prints its own warnings, progress and --stats. */
    void (*warn)(void *user, const char *message);
    bool (*advance)(void *user, double share); /* from 0 to 1; false cancels the job */

    /* May be NULL. It gets the pipeline before the run, for another thread to cancel, and NULL after. */
    void (*watch)(void *user, gsig_pipeline *running);
    void *user;

    /* Set on success. */
    gsig_pipeline_stats stats; /* without its gaps */
    int channels;
    double rate; /* of the input; 0 if it has none */
} filter_job;

/* Makes the output. It prints neither errors nor the path. */
gsig_status filter_convert(filter_job *job);

/* What cli_work() makes of an input and the chain; negative if they cannot be opened. */
double filter_work(const cli_common *common, const gsig_pipeline_params *params, const char *input);

#endif
