/* gpusig filter --plot: a recording before and after its chain. */
#ifndef VERBS_FILTER_PLOT_FILTER_PLOT_H
#define VERBS_FILTER_PLOT_FILTER_PLOT_H

#include "cli.h"

typedef struct filter_plot filter_plot;

/* Runs the checks that can be made before anything is written, and sets the tap of `params`, which has an `input`, an
 * `output` and a `chain`. The strings must outlive the plot. Call filter_plot_destroy() even on failure. */
gsig_status filter_plot_create(const char *path, gsig_pipeline_params *params, filter_plot **created);
void filter_plot_destroy(filter_plot *plot);

/* Draws the picture, once the pipeline has run. */
gsig_status filter_plot_write(filter_plot *plot);

#endif
