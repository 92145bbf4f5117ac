/* Opening the output for a chain's result. */
#ifndef PIPELINE_CHAIN_OUTPUT_H
#define PIPELINE_CHAIN_OUTPUT_H

#include "io/sink/output.h"

#include <gpusig/chain.h>

/* output_open(), with `chain` in place of the params' text. `chain` and `live` may be NULL. */
gsig_status chain_open_output(const gsig_parsed_chain *chain, const gsig_output_params *params, live_input *live,
                              gsig_output **output);

#endif
