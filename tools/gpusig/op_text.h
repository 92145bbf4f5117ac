/* An operator's descriptor in words, for the verb `ops` and the man page. */
#ifndef TOOLS_OP_TEXT_H
#define TOOLS_OP_TEXT_H

#include <gpusig/op.h>

#include <stdio.h>

/* notch=FREQ[:Q[:HARMONICS]], or with `brief`, just what is required. Gives the columns printed. */
int op_print_usage(FILE *to, const gsig_op_info *op, bool brief);

/* An option's range, or its choices with `between` them. */
void op_print_values(FILE *to, const gsig_option_info *option, const char *between);

/* "required", or `before` and the default of option `index`. */
void op_print_default(FILE *to, const gsig_op_info *op, int index, const char *before);

#endif
