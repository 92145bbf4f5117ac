/* Spans of a table's text, and splitting a line into cells. */
#ifndef IO_TABLE_TEXT_CELLS_H
#define IO_TABLE_TEXT_CELLS_H

#include "core/common.h"

#define ONE_COLUMN '\n' /* as a delimiter */
#define BLANKS     ' '  /* as a delimiter: any run of spaces and tabs */

#define SPREADSHEET_ERRORS "#n/a|#nv|#div/0!|#value!|#num!|#ref!|#name?|#null!"

/* Text that is owned elsewhere. The byte at `end` can be read. */
typedef struct span {
    const char *begin, *end;
} span;

typedef struct cell {
    span raw;  /* everything between two delimiters */
    span text; /* without padding or outer quotes */
} cell;

static inline size_t span_size(span s)
{
    return (size_t)(s.end - s.begin);
}

/* For "%.*s" in a message. */
#define SHOWN(s) (int)MIN(span_size(s), 48), (s).begin

static inline bool is_digit(char c)
{
    return (unsigned)(c - '0') < 10;
}

static inline bool is_letter(char c)
{
    return (unsigned)((c | 32) - 'a') < 26;
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

bool is_among(char c, const char *set);

span span_of(const char *text);
span span_trim(span s);
bool span_equals(span a, span b);
bool span_starts(span s, const char *prefix);

/* Whether `s` is one of `words`, ignoring case. `words` are in lower case and separated by |. */
bool span_is(span s, const char *words);

static inline bool cell_is_quoted(const cell *c)
{
    return c->text.begin > c->raw.begin && c->text.begin[-1] == '"';
}

/* Reads the cell at `at`. Returns the start of the next, or NULL if it is the last. */
const char *cell_read(const char *at, const char *end, char delimiter, cell *c);

/* Fills `most` cells, with empty cells past the end of the line, and returns how many of them the line has. */
int cells_split(span line, char delimiter, cell *cells, int most);
int cells_count(span line, char delimiter);

/* A copy of a cell that outlives its line. Zero-initialised, it is an empty cell. The owner frees `text`. */
typedef struct cell_copy {
    char *text; /* the raw cell, as it was between its delimiters */
    size_t size, room;
} cell_copy;

gsig_status cell_copy_set(cell_copy *copy, span raw);
cell cell_copy_get(const cell_copy *copy, char delimiter);

/* Whether an apostrophe keeps a spreadsheet from running the text as a formula. */
static inline bool is_guarded(span text)
{
    return span_size(text) > 1 && *text.begin == '\'' && is_among(text.begin[1], "=+-@");
}

/* The quote that closes the quote at `open`, or NULL. */
const char *closing_quote(const char *open, const char *end);

/* A line's text after #, % or //; `begin` is NULL if the line is not a comment. */
span comment_of(span line);

#endif
