/* Text from files and folders, which may hold any byte, in JSON that Jansson writes. */
#ifndef UTIL_JSON_TEXT_H
#define UTIL_JSON_TEXT_H

#include <jansson.h>

/* Strings for json_line(), or NULL if memory ran out. Characters that could command a terminal are escaped. Bytes that
 * are not UTF-8 become U+FFFD in a text, and U+DC80 to U+DCFF in a path, which Python's os.fsencode() restores. */
json_t *json_text(const char *text);
json_t *json_path(const char *path);

/* A new string: `value` on one line, with a line end. NULL if memory ran out. */
char *json_line(const json_t *value);

/* The same with no line end, and with Jansson's `flags`, for a line that is printed in pieces. */
char *json_piece(const json_t *value, size_t flags);

#endif
