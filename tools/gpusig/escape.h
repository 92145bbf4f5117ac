/* Printing names that come from files and folders, and so may hold any byte. */
#ifndef TOOLS_ESCAPE_H
#define TOOLS_ESCAPE_H

#include <stdio.h>

/* As fprintf(). On a terminal, control characters and bytes that are not UTF-8 are written as in C, such as \n and
 * \x1b, so that a name can neither command the terminal nor forge a line. A newline at the end of `format` is not
 * escaped. */
void cli_printf(FILE *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
