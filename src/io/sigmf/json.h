/* JSON as SigMF's writers make it. Python writes NaN, Infinity and integers of any size, all of which Jansson refuses.
 * Such a number is held as a marked string, and is printed again as it came. */
#ifndef IO_SIGMF_JSON_H
#define IO_SIGMF_JSON_H

#include "core/common.h"

#include <jansson.h>

/* `text` has a NUL after its `size` bytes. The caller releases the result. */
gsig_status sigmf_json_parse(const char *name, const char *text, size_t size, json_t **json);

/* The caller frees the text; NULL if out of memory. */
char *sigmf_json_print(const json_t *json);

#endif
