/* The private layout of gsig_parsed_chain. */
#ifndef PIPELINE_CHAIN_STAGES_H
#define PIPELINE_CHAIN_STAGES_H

#include "io/sink/processing.h"
#include "signal/op/op.h"

#include <gpusig/chain.h>

#define CHAIN_MAX_STAGES 256

typedef struct chain_stage {
    gsig_stage info;
    const op_class *class;
    void *params; /* its strings point into `values` */
    op_effects effects;
    int64_t place; /* its offset in the chain's text, or -1 if it was not parsed from text */
    gsig_option_value values[];
} chain_stage;

struct gsig_parsed_chain {
    char *text; /* the text that was parsed, for messages; NULL if there was none */
    chain_stage *stages[CHAIN_MAX_STAGES];
    int count;
};

/* Appends a stage with a copy of `params`, a whole params struct of the class, whose values it checks. */
gsig_status chain_add(gsig_parsed_chain *chain, const op_class *class, const void *params, int64_t place);

/* The name of the first operator with the trait, or NULL. */
const char *chain_find_trait(const gsig_parsed_chain *chain, gsig_op_trait trait);

/* Describes the chain for an output. The caller frees the result with processing_free(), even on failure. */
gsig_status chain_processing(const gsig_parsed_chain *chain, processing *described);

#endif
