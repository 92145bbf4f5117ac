#include "util/utf8.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD" /* U+FFFD */
#define MOST_GROWTH 3              /* bytes of UTF-8 for one byte of any encoding */

/* Decodes until `codes` is full or the text is not UTF-8. Returns the bytes that were taken. */
static size_t decode(const char *text, size_t size, uint32_t *codes, size_t count)
{
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8"); /* unlike WCHAR_T, it has nothing past U+10FFFF */
    if ((intptr_t)converter == -1)
        return 0;
    char *from = (char *)text, *to = (char *)codes;
    iconv(converter, &from, &size, &to, &(size_t){ count * sizeof(*codes) });
    iconv_close(converter);
    return (size_t)(from - text);
}

size_t utf8_decode(const char *text, size_t size, uint32_t *code)
{
    *code = (unsigned char)*text;
    return *code < 0x80 ? 1 : decode(text, size < 4 ? size : 4, code, 1);
}

size_t utf8_prefix(const char *text, size_t size)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (unsigned char)text[i];
    if (bits < 0x80) /* most text is ASCII, and needs no converter loaded */
        return size;
    enum { STEP = 4096 };
    uint32_t codes[STEP];
    size_t at = 0;
    for (size_t taken = 1; taken && at < size; at += taken)
        taken = decode(text + at, size - at < STEP ? size - at : STEP, codes, STEP);
    return at;
}

char *text_convert(const char *to, const char *from, size_t unit, const void *text, size_t *size)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t left = *size - *size % unit, room = MOST_GROWTH * left;
    char *next = (char *)text, *copy = malloc(room + 1), *end = copy;
    while (copy && left && iconv(converter, &next, &left, &end, &room) == (size_t)-1) {
        end = mempcpy(end, REPLACEMENT, strlen(REPLACEMENT));
        room -= strlen(REPLACEMENT);
        next += unit;
        left -= unit;
    }
    iconv_close(converter);
    if (copy) {
        *end = 0;
        *size = (size_t)(end - copy);
    }
    return copy;
}
