/* gpusig filter --plot: a recording before and after its chain. */
#ifndef VERBS_FILTER_PLOT_FILTER_PLOT_H
#define VERBS_FILTER_PLOT_FILTER_PLOT_H

#include "cli.h"

/* Runs the checks of --plot that can be made before anything is written. */
gsig_status filter_plot_check(const char *input, const char *output, const gsig_pipeline_params *params,
                              const char *path);

/* Reads `input` again, through the chain of `params`, and draws the picture at `path`. */
gsig_status filter_plot(const cli_common *common, gsig_context *ctx, const gsig_pipeline_params *params,
                        const char *input, const char *path);

#endif
