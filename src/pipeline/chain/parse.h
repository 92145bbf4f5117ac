/* A chain's syntax: from text to stages, and back. */
#ifndef PIPELINE_CHAIN_PARSE_H
#define PIPELINE_CHAIN_PARSE_H

#include "pipeline/chain/stages.h"

#include <stdio.h>

/* Adds the chain's text to the latest message, with a caret under `offset`, unless that is -1. Returns `status`. */
gsig_status chain_blame(const gsig_parsed_chain *chain, gsig_status status, int64_t offset);

/*
 * For params that give a chain either as text or parsed: leaves the parsed chain in `*parsed`. The caller destroys
 * `*own`.
 */
gsig_status chain_parse_unless_given(const char *text, const gsig_parsed_chain **parsed, gsig_parsed_chain **own);

/* Prints the operator's name and every option that has a value. */
void chain_print_stage(FILE *to, const op_class *class, const void *params);

#endif
