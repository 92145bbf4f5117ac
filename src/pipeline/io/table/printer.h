/* A table's text on its way to an output: buffered, with its line ends, and in its encoding. */
#ifndef IO_TABLE_PRINTER_H
#define IO_TABLE_PRINTER_H

#include "pipeline/io/table/cells.h"
#include "pipeline/io/table/gzip.h"

#include <iconv.h>

#define PRINTER_ROOM (64 << 10)
#define MAX_PIECE    128 /* bytes that may be written at `at` after printer_ready() */

/* After a failure it drops what it is given, so only printer_flush() need be checked. */
typedef struct printer {
    char delimiter, mark;
    const char *eol;
    char *at;

    /* The rest is private. */
    gsig_output *output;
    gsig_status status;
    int spool;        /* that takes the text in place of the output; -1 if there is none */
    int64_t diverted; /* bytes that it has */
    bool encodes;
    iconv_t converter;
    gzip_packer *packer; /* if the output is named *.gz */
    char buffer[PRINTER_ROOM + MAX_PIECE];
} printer;

/* `encoding` is iconv's name for one to convert UTF-8 to, or NULL. */
gsig_status printer_start(printer *p, gsig_output *output, const char *encoding);
void printer_free(printer *p);
gsig_status printer_flush(printer *p);

/* Flushes, and from then on sends the text to a temporary file, as UTF-8; or with -1, to the output again. */
gsig_status printer_divert(printer *p, int spool);

static inline int64_t printer_diverted(const printer *p)
{
    return p->diverted + (p->at - p->buffer);
}

/* The last flush. */
gsig_status printer_finish(printer *p);

static inline char *printer_ready(printer *p)
{
    if (p->at > p->buffer + PRINTER_ROOM)
        printer_flush(p);
    return p->at;
}

static inline void print_char(printer *p, char c)
{
    *printer_ready(p) = c;
    p->at++;
}

void print_span(printer *p, span text);

static inline void print_eol(printer *p)
{
    for (const char *c = p->eol; *c; c++)
        print_char(p, *c);
}

/* Text that was no cell before, or was one between other delimiters: in quotes, if it needs them. `prefix` goes within
 * the quotes. */
void print_quoted(printer *p, const char *prefix, span text);

#endif
