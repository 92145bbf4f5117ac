/* An operator's descriptor in words, for the verb `ops` and the man page. */
#ifndef TOOLS_OP_TEXT_H
#define TOOLS_OP_TEXT_H

#include <gpusig/op.h>

#include <stdio.h>

/* Prints a usage such as notch=FREQ[:Q[:HARMONICS]], or with `brief`, only the required options. Returns the columns
 * printed. */
int op_print_usage(FILE *to, const gsig_op_info *op, bool brief);

/* Prints an option's range, or its choices separated by `between`. */
void op_print_values(FILE *to, const gsig_option_info *option, const char *between);

/* Prints "required", or `before` and the default of option `index`. */
void op_print_default(FILE *to, const gsig_op_info *op, int index, const char *before);

#endif
