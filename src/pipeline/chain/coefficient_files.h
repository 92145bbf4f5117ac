/* The files that a chain reads, held in memory. */
#ifndef PIPELINE_CHAIN_COEFFICIENT_FILES_H
#define PIPELINE_CHAIN_COEFFICIENT_FILES_H

#include "pipeline/chain/number_table.h"
#include "pipeline/chain/stages.h"

#include <gpusig/chain.h>

/* The params of fir, sos and convolve start with these fields. */
typedef struct coefficient_params {
    size_t struct_size;
    const char *file;
    const number_table *held; /* NULL if the operator is to read `file` itself */
} coefficient_params;

/* gsig_coefficients_read() for a chain that is already parsed. */
gsig_status coefficients_read(const gsig_parsed_chain *chain, gsig_coefficients **coefficients);

/* Sets `held` in an operator's params, if it reads one of the files. `files` may be NULL. */
void coefficients_lend(const gsig_coefficients *files, const op_class *class, void *params);

#endif
