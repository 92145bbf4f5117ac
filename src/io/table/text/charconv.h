/* Doubles to and from text, correctly rounded and in no locale. */
#ifndef IO_TABLE_TEXT_CHARCONV_H
#define IO_TABLE_TEXT_CHARCONV_H

#include <gpusig/api.h>

#define CHARCONV_SIZE 32 /* bytes that hold any double as text */

GSIG_BEGIN_DECLS

/* False unless all of the text is one number that a double can hold. A leading plus is not accepted. */
bool charconv_read(const char *begin, const char *end, double *value);

/* Writes the fewest digits that read back the same, and returns their end. */
char *charconv_write(char *to, double value);

GSIG_END_DECLS

#endif
