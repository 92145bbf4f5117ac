#include "io/audio/bytes.h"

#include "core/params/text.h"
#include "util/utf8.h"

#include <stdarg.h>
#include <stdio.h>

cursor cursor_take(cursor *c, uint64_t size)
{
    const cursor taken = { c->at, MIN(size, c->left), c->big_endian };
    c->at += taken.left;
    c->left -= taken.left;
    return taken;
}

uint64_t cursor_number(cursor *c, size_t size)
{
    const cursor field = cursor_take(c, size);
    uint64_t value = 0;
    for (size_t i = 0; field.left == size && i < size; i++)
        value = value << 8 | field.at[c->big_endian ? i : size - 1 - i];
    return value;
}

uint64_t cursor_number_at(cursor c, size_t offset, size_t size)
{
    cursor_take(&c, offset);
    return cursor_number(&c, size);
}

cursor cursor_text(cursor *c, size_t unit)
{
    size_t size = 0;
    while (size + unit <= c->left && (c->at[size] || c->at[size + unit - 1]))
        size += unit;
    const cursor text = cursor_take(c, size);
    cursor_take(c, unit);
    return text;
}

bool cursor_skip(cursor *c, const char *bytes, size_t size)
{
    const bool found = c->left >= size && !memcmp(c->at, bytes, size);
    cursor_take(c, found ? size : 0);
    return found;
}

void buffer_put(buffer *b, const void *data, size_t size)
{
    if (!b->failed && b->size + size >= b->room) {
        const size_t room = MAX(2 * b->room, b->size + size + 256);
        uint8_t *larger = realloc(b->data, room);
        b->failed = !larger;
        b->data = larger ? larger : b->data;
        b->room = larger ? room : b->room;
    }
    if (b->failed || !b->data)
        return;
    if (data)
        memcpy(b->data + b->size, data, size);
    else
        memset(b->data + b->size, 0, size);
    b->size += size;
    b->data[b->size] = 0;
}

void buffer_set(buffer *b, size_t offset, uint64_t value, size_t size)
{
    for (size_t i = 0; !b->failed && offset + size <= b->size && i < size; i++, value >>= 8)
        b->data[offset + (b->big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

void buffer_number(buffer *b, uint64_t value, size_t size)
{
    buffer_put(b, NULL, size);
    buffer_set(b, b->size - size, value, size);
}

void buffer_print(buffer *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    buffer_put(b, NULL, size);
    if (b->failed)
        return;
    va_start(args, format);
    vsnprintf((char *)b->data + b->size - size, size + 1, format, args);
    va_end(args);
}

void buffer_field(buffer *b, const char *text, size_t size)
{
    const size_t length = utf8_prefix(text, strnlen(text, size));
    buffer_put(b, text, length);
    buffer_put(b, NULL, size - length);
}

static void put_converted(buffer *b, const char *to, const char *from, size_t unit, cursor text)
{
    char *converted = text_convert(to, from, unit, text.at, &text.left);
    b->failed |= !converted;
    buffer_put(b, converted, text.left);
    free(converted);
}

void buffer_character(buffer *b, uint32_t code)
{
    put_converted(b, "UTF-8", "UTF-32LE", sizeof(code), (cursor){ .at = (uint8_t *)&code, .left = sizeof(code) });
}

void buffer_from_latin1(buffer *b, cursor text)
{
    put_converted(b, "UTF-8", "ISO-8859-1", 1, text);
}

void buffer_from_utf16(buffer *b, cursor text)
{
    if (cursor_skip(&text, "\xFF\xFE", 2))
        text.big_endian = false;
    else if (cursor_skip(&text, "\xFE\xFF", 2))
        text.big_endian = true;
    put_converted(b, "UTF-8", text.big_endian ? "UTF-16BE" : "UTF-16LE", 2, text);
}

void buffer_to_utf16(buffer *b, const char *text)
{
    char *utf8 = text_copy_lines(text);
    b->failed |= !utf8;
    if (utf8)
        put_converted(b, "UTF-16LE", "UTF-8", 1, cursor_of(utf8));
    free(utf8);
}

gsig_status buffer_close(buffer *b, gsig_status status)
{
    const bool failed = b->failed;
    free(b->data);
    *b = (buffer){ 0 };
    return !status && failed ? fail_memory() : status;
}

void buffer_release(buffer *b, buffer *part)
{
    b->failed |= part->failed;
    free(part->data);
    *part = (buffer){ 0 };
}

void buffer_absorb(buffer *b, buffer *part)
{
    buffer_put(b, part->data, part->size);
    buffer_release(b, part);
}
