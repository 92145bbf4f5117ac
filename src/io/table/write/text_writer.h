/* A buffered writer of a table's text, which applies the line ending and the encoding. */
#ifndef IO_TABLE_WRITE_TEXT_WRITER_H
#define IO_TABLE_WRITE_TEXT_WRITER_H

#include "io/archive/pack.h"
#include "io/table/text/cells.h"

#include <iconv.h>

#define TEXT_WRITER_ROOM (64 << 10)
#define MAX_PIECE        128 /* bytes that may be written at `at` after text_writer_ready() */

/* After a failure the writer discards all text, so only text_writer_flush() need be checked. */
typedef struct text_writer {
    char delimiter, mark;
    const char *eol;
    char *at;

    /* The rest is private. */
    gsig_output *output;
    gsig_status status;
    int spool;        /* a temporary file that takes the text in place of the output, or -1 */
    int64_t diverted; /* bytes written to the spool */
    bool encodes;
    iconv_t converter;
    packer *packer; /* NULL unless the output is compressed */
    char buffer[TEXT_WRITER_ROOM + MAX_PIECE];
} text_writer;

/* `extension` is the container's. `encoding` is iconv's name for the output's encoding, or NULL. */
gsig_status text_writer_start(text_writer *out, gsig_output *output, const char *extension, const char *encoding);
void text_writer_free(text_writer *out);
gsig_status text_writer_flush(text_writer *out);

/* Flushes, and from then on sends the text to a temporary file, as UTF-8; or with -1, to the output again. */
gsig_status text_writer_divert(text_writer *out, int spool);

static inline int64_t text_writer_diverted(const text_writer *out)
{
    return out->diverted + (out->at - out->buffer);
}

/* Flushes for the last time, and ends any compressed stream. */
gsig_status text_writer_finish(text_writer *out);

static inline char *text_writer_ready(text_writer *out)
{
    if (out->at > out->buffer + TEXT_WRITER_ROOM)
        text_writer_flush(out);
    return out->at;
}

static inline void print_char(text_writer *out, char c)
{
    *text_writer_ready(out) = c;
    out->at++;
}

void print_span(text_writer *out, span text);

static inline void print_eol(text_writer *out)
{
    for (const char *c = out->eol; *c; c++)
        print_char(out, *c);
}

/* Prints text as a cell, in quotes if the output's delimiter requires them. `prefix` goes within the quotes. */
void print_quoted(text_writer *out, const char *prefix, span text);

#endif
