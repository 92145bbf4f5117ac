/* A cursor over a table's rows. The reader and the writer share it, since they must agree on what a row is. */
#ifndef IO_TABLE_ROWS_H
#define IO_TABLE_ROWS_H

#include "io/table/table.h"

typedef enum line_kind {
    LINE_ROW,
    LINE_BLANK,
    LINE_EMPTY, /* a line of only empty cells */
    LINE_COMMENT,
    LINE_OTHER,
} line_kind;

line_kind line_kind_of(const table *t, span line);

/* The text of a row's time in column `index`, with its date if the date is in the column before. */
span time_text(const table *t, const cell *cells, int index);

/* One past the last column of the time in column `index`, which may be split. */
static inline int time_end(const table *t, int index)
{
    return index + MAX(t->columns[index].split.count, 1);
}

/* Reads a row's time in column `index` and the columns that go with it, as time_reader_read() does. */
bool time_read(const table *t, const cell *cells, int index, time_reader *k, double *elapsed);
bool time_is_missing(const table *t, const cell *cells, int index);

/* Whether a line is a header whose column names differ from the table's. */
bool line_has_other_names(const table *t, span line);

/* A cursor over the rows of a table that has been scanned. */
typedef struct row_cursor {
    const table *table;
    lines lines;
    span line;       /* NULL at the end */
    bool is_comment; /* only if rows_next() was asked for comments */
    int64_t index;   /* the row's number, from 0 */
    double position; /* the row's position in frames; differs from `index` if the table is regridded */
    cell *cells;     /* scratch space for a row's cells */
    time_reader clock;
} row_cursor;

/* Call rows_free() even if this fails. */
gsig_status rows_start(row_cursor *r, const table *t);
void rows_free(row_cursor *r);
gsig_status rows_next(row_cursor *r, bool comments);

#endif
