#include "io/table/write/text_writer.h"

#include "core/file.h"

#include <string.h>

gsig_status text_writer_start(text_writer *out, gsig_output *output, const char *extension, const char *encoding)
{
    out->output = output;
    out->at = out->buffer;
    out->spool = -1;
    TRY(pack_open(output, extension, &out->packer));
    if (!encoding)
        return GSIG_OK;
    out->converter = iconv_open(encoding, "UTF-8");
    out->encodes = (intptr_t)out->converter != -1;
    return out->encodes
               ? GSIG_OK
               : FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this system cannot write %s", output_name(output), encoding);
}

void text_writer_free(text_writer *out)
{
    if (out->encodes)
        iconv_close(out->converter);
    pack_close(out->packer);
}

static gsig_status write_bytes(text_writer *out, const char *bytes, size_t size)
{
    return out->packer ? pack_write(out->packer, bytes, size) : gsig_output_write(out->output, bytes, size);
}

/* Converts and writes the buffer. Leaves at the buffer's start the bytes of a character that is not yet complete. */
static gsig_status write_encoded(text_writer *out, size_t *left)
{
    char encoded[1 << 14], *from = out->buffer;
    for (char *to = NULL; *left && to != encoded;) {
        size_t room = sizeof(encoded);
        to = encoded;
        iconv(out->converter, &from, left, &to, &room);
        TRY(write_bytes(out, encoded, (size_t)(to - encoded)));
    }
    memmove(out->buffer, from, *left);
    return *left < 4 ? GSIG_OK : FAIL(GSIG_ERROR_DATA, "%s: its text is not UTF-8", output_name(out->output));
}

gsig_status text_writer_flush(text_writer *out)
{
    size_t left = (size_t)(out->at - out->buffer);
    if (out->spool >= 0) {
        if (!out->status && !file_write(out->spool, out->diverted, out->buffer, left))
            out->status = fail_spool(output_name(out->output));
        out->diverted += (int64_t)left;
        left = 0;
    } else if (!out->status) {
        out->status = out->encodes ? write_encoded(out, &left) : write_bytes(out, out->buffer, left);
    }
    out->at = out->buffer + (out->encodes && !out->status ? left : 0);
    return out->status;
}

gsig_status text_writer_divert(text_writer *out, int spool)
{
    text_writer_flush(out);
    out->spool = spool;
    return out->status;
}

gsig_status text_writer_finish(text_writer *out)
{
    TRY(text_writer_flush(out));
    return out->packer ? pack_finish(out->packer) : GSIG_OK;
}

void print_span(text_writer *out, span text)
{
    while (span_size(text)) {
        char *to = text_writer_ready(out);
        const size_t size = MIN(span_size(text), (size_t)(out->buffer + sizeof(out->buffer) - to));
        out->at = mempcpy(to, text.begin, size);
        text.begin += size;
    }
}

void print_quoted(text_writer *out, const char *prefix, span text)
{
    bool quoted = false;
    for (const char *c = text.begin; c < text.end; c++)
        quoted |= *c == out->delimiter || is_among(*c, "\"\r\n");
    if (quoted)
        print_char(out, '"');
    print_span(out, span_of(prefix));
    if (!quoted) {
        print_span(out, text);
        return;
    }
    for (const char *c = text.begin; c < text.end; c++) {
        print_char(out, *c);
        if (*c == '"')
            print_char(out, '"');
    }
    print_char(out, '"');
}
