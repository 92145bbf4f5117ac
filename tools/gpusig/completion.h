/* Prints parts of the shells' completion tables, whose keys manual/offer.bash lists. The build writes the tables, and
 * the verb `ops` gives the operators' again when there are plugins. */
#ifndef TOOLS_COMPLETION_H
#define TOOLS_COMPLETION_H

/* One element of `reply`: WORD:HELP, in single quotes. */
void completion_print_entry(const char *before, const char *word, const char *after, const char *help);
void completion_print_choices(const char *const *choices);

/* The shell function _gpusig_operators, with the operators, their options and their choices. */
void completion_print_operators(void);

#endif
