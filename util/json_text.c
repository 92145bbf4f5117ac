/* Jansson cannot hold a lone surrogate, nor escape only some characters. So a character that needs an escape is stored
 * as a NUL, which no C string has, and four hex digits. dump() joins each \u0000 to the digits that follow it. */
#include "util/json_text.h"
#include "util/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARK_SIZE 5

static json_t *marked_string(const char *text, bool keep_bytes)
{
    const char *end = text + strlen(text);
    char *marked = malloc(MARK_SIZE * strlen(text) + 1), *to = marked;
    if (!marked)
        return NULL;
    for (size_t length; text < end; text += length ? length : 1) {
        uint32_t code;
        if (!(length = utf8_decode(text, (size_t)(end - text), &code)))
            code = keep_bytes ? 0xDC00U + (unsigned char)*text : 0xFFFD;
        if (length && !is_control_code(code))
            to = mempcpy(to, text, length);
        else
            to += snprintf(to, MARK_SIZE + 1, "%c%04x", 0, code & 0xFFFF);
    }
    json_t *string = json_stringn(marked, (size_t)(to - marked));
    free(marked);
    return string;
}

json_t *json_text(const char *text)
{
    return marked_string(text, false);
}

json_t *json_path(const char *path)
{
    return marked_string(path, true);
}

static char *dump(const json_t *value, size_t flags, char ending)
{
    const size_t size = json_dumpb(value, NULL, 0, flags);
    char *line = size ? calloc(size + 2, 1) : NULL, *to = line;
    if (!line || json_dumpb(value, line, size, flags) != size) {
        free(line);
        return NULL;
    }
    for (const char *from = line; *from;) {
        const bool mark = !strncmp(from, "\\u0000", 6);
        if (*from == '\\')
            *to++ = *from++;
        *to++ = *from++;
        from += mark ? 4 : 0;
    }
    to[0] = ending;
    to[1] = 0;
    return line;
}

char *json_line(const json_t *value)
{
    return dump(value, 0, '\n');
}

char *json_piece(const json_t *value, size_t flags)
{
    return dump(value, flags, 0);
}
