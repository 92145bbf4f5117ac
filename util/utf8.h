/* Telling UTF-8 from other bytes. */
#ifndef UTIL_UTF8_H
#define UTIL_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* Bytes in the character that starts `text`, which has `size` > 0 of them; 0 if it is not UTF-8. */
static inline size_t utf8_length(const char *text, size_t size)
{
    static const unsigned least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const unsigned char *c = (const unsigned char *)text;
    if (*c < 0xC0 || *c >= 0xF8)
        return *c < 0x80;
    const size_t length = *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    unsigned code = *c & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (i == size || (c[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (c[i] & 0x3F);
    }
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

/* The code point of a valid UTF-8 character of `length` bytes. */
static inline unsigned utf8_code(const char *text, size_t length)
{
    unsigned code = (unsigned char)*text & (length == 1 ? 0x7FU : 0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (text[i] & 0x3F);
    return code;
}

/* C0 and C1 controls, Unicode's line separators, and the marks that reorder the text after them. */
static inline bool is_control_code(unsigned code)
{
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

#endif
