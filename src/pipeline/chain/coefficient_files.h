/* The files that a chain reads, held in memory. */
#ifndef PIPELINE_CHAIN_COEFFICIENT_FILES_H
#define PIPELINE_CHAIN_COEFFICIENT_FILES_H

#include "pipeline/chain/number_table.h"
#include "pipeline/chain/parse.h"

#include <gpusig/chain.h>

/* The params of fir, sos and convolve start with this. */
typedef struct coefficient_params {
    size_t struct_size;
    const char *file;
    const number_table *held; /* NULL if the operator is to read `file` itself */
} coefficient_params;

/* Sets the stage's `held`, if it reads one of the files. `files` may be NULL. */
void coefficients_lend(const gsig_coefficients *files, const chain_stage *stage);

#endif
