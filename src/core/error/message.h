/* The text of errors, warnings and reasons: printf, with parameters spelled as gsig_use_spellings() says. */
#ifndef CORE_ERROR_MESSAGE_H
#define CORE_ERROR_MESSAGE_H

#include <gpusig/status.h>

#include <stdarg.h>

#define MESSAGE_SIZE 2048 /* of gsig_last_error()'s text */

/* The parameters that a message names, each once. Those that do not fit are dropped. */
typedef struct param_names {
    char names[8][32];
    int count;
} param_names;

void param_names_add(param_names *list, const char *name, size_t length);

/* The calling thread's table, or NULL. */
const gsig_spelling *message_spellings(void);

/* snprintf() for a `format` as gsig_fail() takes. The arguments may point into `text`, which is returned. */
const char *message_format(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The same, and adds the parameters that the result names to `named`, unless that is NULL. */
void message_vformat(char *text, size_t size, param_names *named, const char *format, va_list args)
    __attribute__((format(printf, 4, 0)));

typedef struct phrase {
    char text[256];
} phrase;

/* Spells the parameters in one of the library's own constant texts, such as a reason; never give it a user's text.
 * A % is plain. Adds the parameters to `named`, unless that is NULL. */
phrase message_phrase(const char *constant, param_names *named);

#define SPELL(constant) (message_phrase(constant, NULL).text) /* lasts until the end of the statement */

#endif
