#include "io/table/write/text_writer.h"

#include "core/file.h"

#include <string.h>

gsig_status text_writer_start(text_writer *p, gsig_output *output, const char *encoding)
{
    p->output = output;
    p->at = p->buffer;
    p->spool = -1;
    TRY(pack_open(output, &p->packer));
    if (!encoding)
        return GSIG_OK;
    p->converter = iconv_open(encoding, "UTF-8");
    p->encodes = (intptr_t)p->converter != -1;
    return p->encodes ? GSIG_OK
                      : FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this system cannot write %s", output_name(output), encoding);
}

void text_writer_free(text_writer *p)
{
    if (p->encodes)
        iconv_close(p->converter);
    pack_close(p->packer);
}

static gsig_status write_bytes(text_writer *p, const char *bytes, size_t size)
{
    return p->packer ? pack_write(p->packer, bytes, size) : gsig_output_write(p->output, bytes, size);
}

/* Converts and writes the buffer. Leaves at the buffer's start the bytes of a character that is not yet complete. */
static gsig_status write_encoded(text_writer *p, size_t *left)
{
    char encoded[1 << 14], *from = p->buffer;
    for (char *to = NULL; *left && to != encoded;) {
        size_t room = sizeof(encoded);
        to = encoded;
        iconv(p->converter, &from, left, &to, &room);
        TRY(write_bytes(p, encoded, (size_t)(to - encoded)));
    }
    memmove(p->buffer, from, *left);
    return *left < 4 ? GSIG_OK : FAIL(GSIG_ERROR_DATA, "%s: its text is not UTF-8", output_name(p->output));
}

gsig_status text_writer_flush(text_writer *p)
{
    size_t left = (size_t)(p->at - p->buffer);
    if (p->spool >= 0) {
        if (!p->status && !file_write(p->spool, p->diverted, p->buffer, left))
            p->status = fail_spool(output_name(p->output));
        p->diverted += (int64_t)left;
        left = 0;
    } else if (!p->status) {
        p->status = p->encodes ? write_encoded(p, &left) : write_bytes(p, p->buffer, left);
    }
    p->at = p->buffer + (p->encodes && !p->status ? left : 0);
    return p->status;
}

gsig_status text_writer_divert(text_writer *p, int spool)
{
    text_writer_flush(p);
    p->spool = spool;
    return p->status;
}

gsig_status text_writer_finish(text_writer *p)
{
    TRY(text_writer_flush(p));
    return p->packer ? pack_finish(p->packer) : GSIG_OK;
}

void print_span(text_writer *p, span text)
{
    while (span_size(text)) {
        char *to = text_writer_ready(p);
        const size_t size = MIN(span_size(text), (size_t)(p->buffer + sizeof(p->buffer) - to));
        p->at = mempcpy(to, text.begin, size);
        text.begin += size;
    }
}

void print_quoted(text_writer *p, const char *prefix, span text)
{
    bool quoted = false;
    for (const char *c = text.begin; c < text.end; c++)
        quoted |= *c == p->delimiter || is_among(*c, "\"\r\n");
    if (quoted)
        print_char(p, '"');
    print_span(p, span_of(prefix));
    if (!quoted) {
        print_span(p, text);
        return;
    }
    for (const char *c = text.begin; c < text.end; c++) {
        print_char(p, *c);
        if (*c == '"')
            print_char(p, '"');
    }
    print_char(p, '"');
}
