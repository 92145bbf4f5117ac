/* The threads of a batch. Each takes the next task, and sees it through on a context of its own. */
#ifndef TOOLS_BATCH_WORKERS_H
#define TOOLS_BATCH_WORKERS_H

#include "batch/state.h"
#include "batch/tally.h"

/* Gives every task of this shard a fate, and prints the summary. */
cli_exit workers_run(const batch_plan *plan, batch_state *state, tally *t);

#endif
