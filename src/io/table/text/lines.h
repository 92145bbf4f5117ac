/* A file's lines, through a buffer. A line end within a quoted cell does not count. Several line readers may share an
 * input. */
#ifndef IO_TABLE_TEXT_LINES_H
#define IO_TABLE_TEXT_LINES_H

#include "io/source/input.h"
#include "io/table/text/cells.h"

#define MAX_LINE (1 << 20) /* bytes */

/* The position of a line: its byte offset, and its number from 1. */
typedef struct place {
    int64_t offset, line;
} place;

typedef struct lines {
    place last, next; /* of the line just given, and of what follows it */

    /* The rest is private. */
    const input *input;
    int64_t limit;
    char eol;
    bool quotes; /* the buffer contains a quote */
    char *buffer;
    size_t room, at, filled;
    size_t whole; /* bytes up to the last line end */
} lines;

/* A line reader from `from` up to the offset `limit`. `eol` is \n, which also matches \r\n, or \r. */
lines lines_start(const input *in, char eol, place from, int64_t limit);
void lines_free(lines *l);

/* Gives the next line, which is valid until the next call, and is followed by \r, \n or a NUL. NULs at its ends, which
 * loggers leave, are not a part of it. At the end of input, line->begin is NULL. */
gsig_status lines_next(lines *l, span *line);

/* Whether the next line is already in the buffer, so that lines_next() leaves the earlier lines valid. */
static inline bool lines_has_next_whole(const lines *l)
{
    return !l->quotes && l->at < l->whole;
}

#endif
