/* Passes a pipeline's samples to its gsig_tap. */
#ifndef PIPELINE_FILE_TAP_H
#define PIPELINE_FILE_TAP_H

#include "pipeline/file/multirate.h"

/* executor_run(), between the tap's begin() and end() if there is a tap. */
gsig_status tap_run_executor(gsig_pipeline *p);

/*
 * A tap is promised frames on the even grid. If the job runs on `parts` in another layout, this plans the chain for the
 * grid in `grid`, which starts zeroed; else `grid` stays empty. Call tap_free_grid() even on failure.
 */
gsig_status tap_plan_grid(rates *grid, const rates *parts, gsig_source *source, const gsig_chain_params *chain);
void tap_free_grid(rates *grid);

/* Runs the parts of `grid` for the tap alone. */
gsig_status tap_run_grid(rates *grid, gsig_pipeline *p);

#endif
