/* Reading and building binary structures in memory. Neither needs a check at each step: a cursor gives zeros past its
 * end, and a buffer remembers that memory ran out. */
#ifndef IO_AUDIO_BYTES_H
#define IO_AUDIO_BYTES_H

#include "core/common.h"

typedef struct cursor {
    const uint8_t *at;
    size_t left;
    bool big_endian;
} cursor;

static inline cursor cursor_of(const char *text)
{
    return (cursor){ .at = (const uint8_t *)text, .left = strlen(text) };
}

/* Skips `size` bytes, or as many as are left, and returns a cursor over them. */
cursor cursor_take(cursor *c, uint64_t size);

/* Reads an unsigned integer of up to 8 bytes. */
uint64_t cursor_number(cursor *c, size_t size);

/* As cursor_number(), at an offset and without advancing. */
uint64_t cursor_number_at(cursor c, size_t offset, size_t size);

/* Reads text and the NUL that ends it, whose characters are `unit` bytes wide. Returns the text alone. */
cursor cursor_text(cursor *c, size_t unit);

/* Skips these bytes if they come next. */
bool cursor_skip(cursor *c, const char *bytes, size_t size);

/* A growing byte buffer. Zero-initialise it, and free `data`. Unless `data` is NULL, a NUL follows the bytes. */
typedef struct buffer {
    uint8_t *data;
    size_t size, room;
    bool big_endian, failed;
} buffer;

/* Appends bytes, or zeros if `data` is NULL. */
void buffer_put(buffer *b, const void *data, size_t size);
void buffer_number(buffer *b, uint64_t value, size_t size);
void buffer_print(buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends text, cut between characters or padded with NULs to `size` bytes. */
void buffer_field(buffer *b, const char *text, size_t size);

/* Append UTF-16 text as UTF-8, obeying a byte order mark, or UTF-8 text as UTF-16. */
void buffer_from_utf16(buffer *b, cursor text);
void buffer_to_utf16(buffer *b, const char *text);

/* Appends Latin-1 as UTF-8. */
void buffer_from_latin1(buffer *b, cursor text);

/* Appends a character in UTF-8. */
void buffer_character(buffer *b, uint32_t code);

/* Overwrites an integer, if it lies within the buffer. */
void buffer_set(buffer *b, size_t offset, uint64_t value, size_t size);

static inline const char *buffer_text(const buffer *b)
{
    return b->data ? (const char *)b->data : "";
}

static inline cursor buffer_cursor(const buffer *b)
{
    return (cursor){ (const uint8_t *)buffer_text(b), b->size, b->big_endian };
}

/* Frees the buffer. Returns `status`, or if that is success, an error if memory ran out. */
gsig_status buffer_close(buffer *b, gsig_status status);

/* Frees `part`, which was used to build `b`. If memory ran out for `part`, `b` fails too. */
void buffer_release(buffer *b, buffer *part);

/* Appends `part`, and frees it. */
void buffer_absorb(buffer *b, buffer *part);

#endif
