/* A chain's text, to its stages' params and back. */
#ifndef PIPELINE_CHAIN_PARSE_H
#define PIPELINE_CHAIN_PARSE_H

#include "signal/op/op.h"

#define CHAIN_MAX_STAGES 256

typedef struct chain_stage {
    const op_class *class;
    void *params;
    const char *place; /* in the text */
} chain_stage;

typedef struct chain_text {
    const char *text; /* borrowed */
    char *words;      /* which the params' strings point into */
    chain_stage stages[CHAIN_MAX_STAGES];
    int count;
} chain_text;

/* Whatever the result, chain_text_free() follows. */
gsig_status chain_text_parse(chain_text *chain, const char *text);
void chain_text_free(chain_text *chain);

/* Adds the text to the latest message, with a caret under `place`. */
gsig_status chain_text_blame(const chain_text *chain, gsig_status status, const char *place);

/* With every option that has a value; the caller frees it. */
gsig_status chain_text_print(const chain_text *chain, char **text);

#endif
