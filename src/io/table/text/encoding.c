/* Detecting whether an input is text, and converting UTF-16 to UTF-8. */
#include "io/archive/compressed.h"
#include "io/formats.h"
#include "io/table/table.h"

#include <iconv.h>

#define CHUNK (1 << 15)

/* A serial port's log may start with a few stray bytes, and some loggers put a NUL after each line. */
static bool looks_like_text(const uint8_t *bytes, size_t size)
{
    size_t strange = 0;
    for (size_t i = 0; i < size; i++)
        strange += bytes[i] < ' ' && !is_among((char)bytes[i], "\t\n\r\f\x1A") &&
                   !(!bytes[i] && i > 2 && bytes[i - 1] == '\n');
    return strange <= size / 128;
}

/* `low` is the offset of a character's low byte: 0 or 1. */
static bool looks_like_utf16(const uint8_t *bytes, size_t size, size_t low)
{
    uint8_t ascii[PROBE_SIZE / 2];
    size_t count = 0;
    for (size_t i = 0; i + 1 < size; i += 2)
        if (!bytes[i + !low])
            ascii[count++] = bytes[i + low];
    const bool marked = size >= 2 && bytes[low] == 0xFF && bytes[!low] == 0xFE;
    return count > size / 2 * (marked ? 1 : 7) / 8 && looks_like_text(ascii, count);
}

typedef struct transcoder {
    const table *table;
    iconv_t converter;
    int64_t offset; /* in the input */
} transcoder;

/* A read_function, for input_replace_by(). */
static gsig_status transcode(void *user, void *data, size_t size, size_t *got)
{
    transcoder *c = user;
    char from[CHUNK], *next = from, *end = data;
    size_t left;
    TRY(input_read_at(c->table->input, c->offset, from, sizeof(from), &left));
    iconv(c->converter, &next, &left, &end, &size);
    if (left && next == from)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged %s, at byte %lld", c->table->name, c->table->encoding,
                    (long long)c->offset);
    c->offset += next - from;
    *got = (size_t)(end - (char *)data);
    return GSIG_OK;
}

static gsig_status replace_with_utf8(const table *t)
{
    transcoder c = { .table = t, .converter = iconv_open("UTF-8", t->encoding) };
    if ((intptr_t)c.converter == -1)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this system cannot convert %s", t->name, t->encoding);
    const gsig_status status = input_replace_by(&t->reader->input, transcode, &c);
    iconv_close(c.converter);
    return status;
}

/* Detects the table's line ending from its first line. */
static gsig_status find_line_end(table *t)
{
    char text[CHUNK + 2];
    t->eol = '\n';
    size_t got = sizeof(text);
    for (int64_t offset = 0; offset <= MAX_LINE && got == sizeof(text); offset += CHUNK) {
        TRY(input_read_at(&t->reader->input, offset, text, sizeof(text), &got));
        for (size_t i = 0; i < MIN(got, CHUNK); i++) {
            if (text[i] != '\r' && text[i] != '\n')
                continue;
            t->crlf = text[i] == '\r' && memchr(text + i, '\n', MIN(got - i, 3));
            t->eol = (char)(t->crlf ? '\n' : text[i]);
            return GSIG_OK;
        }
    }
    return GSIG_OK;
}

static bool is_text_head(const char **encoding, const uint8_t *head, size_t size)
{
    /* Video and audio formats with text headers. */
    static const char *const text_headed[] = { "YUV4MPEG2", "NIST_1A", "PVF1" };
    *encoding = looks_like_utf16(head, size, 0) ? "UTF-16LE" : looks_like_utf16(head, size, 1) ? "UTF-16BE" : NULL;
    bool is_text = *encoding || looks_like_text(head, size);
    for (int i = 0; i < COUNT(text_headed); i++)
        is_text &= !span_starts((span){ (const char *)head, (const char *)head + size }, text_headed[i]);
    return is_text;
}

probe_score table_probe(probe_data *p)
{
    const char *encoding;
    return compression_of(p->head) || is_text_head(&encoding, p->head, p->size) ? PROBE_TEXT : PROBE_NO;
}

gsig_status table_decode(table *t, bool *is_text)
{
    input *in = &t->reader->input;
    uint8_t head[PROBE_SIZE] = { 0 };
    size_t size;
    TRY(input_spool(in));
    TRY(input_read_at(in, 0, head, sizeof(head), &size));
    const compression *packed = compression_of(head);
    if (packed)
        TRY(compressed_peek(in, packed, head, sizeof(head), &size));
    *is_text = size && is_text_head(&t->encoding, head, size);
    if (!*is_text)
        return GSIG_OK;

    t->compression = packed ? packed->name : NULL;
    if (packed)
        TRY(compressed_unpack(in, packed, &t->truncated));
    if (t->truncated)
        reader_warn(t->reader, "truncated: the gzip stream breaks off");
    if (t->encoding)
        TRY(replace_with_utf8(t));
    TRY(input_peek(in, 0, head, 3));
    t->bom = memcmp(head, "\xEF\xBB\xBF", 3) ? 0 : 3;
    return find_line_end(t);
}
