/* Checking, decoding and converting text, through iconv. */
#ifndef UTIL_UTF8_H
#define UTIL_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Decodes the character that starts `text`, which has `size` > 0 bytes. Returns its length; 0 if it is not UTF-8. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code);

/* How many of the first `size` bytes are whole UTF-8 characters. This is where to cut a text that must fit in `size`.
 */
size_t utf8_prefix(const char *text, size_t size);

/* A copy in the encoding `to`, followed by a NUL; NULL if memory ran out. `*size` counts the bytes of `text`, and then
 * those of the copy. One of the encodings is UTF-8; if that is `from`, the text must be valid. In any other, each
 * invalid code unit of `unit` bytes becomes U+FFFD. */
char *text_convert(const char *to, const char *from, size_t unit, const void *text, size_t *size);

/* C0 and C1 controls, Unicode's line separators, and the marks that reorder the text after them. */
static inline bool is_control_code(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

#endif
