/* Going through a table's rows. The reader and the writer each do, and must agree on what a row is. */
#ifndef IO_TABLE_ROWS_H
#define IO_TABLE_ROWS_H

#include "io/table/table.h"

typedef enum line_kind {
    LINE_ROW,
    LINE_BLANK,
    LINE_EMPTY, /* it has only empty cells */
    LINE_COMMENT,
    LINE_OTHER,
} line_kind;

line_kind line_kind_of(const table *t, span line);

/* A row's cell in a column of time, with its date if that is in the column before. */
span time_text(const table *t, const cell *cells, int index);

/* One past the last column of the time in column `index`, which may be split. */
static inline int time_end(const table *t, int index)
{
    return index + MAX(t->columns[index].split.count, 1);
}

/* Reads a row's time in column `index` and the columns that go with it, as time_reader_read() does. */
bool time_read(const table *t, const cell *cells, int index, time_reader *k, double *elapsed);
bool time_is_missing(const table *t, const cell *cells, int index);

/* Whether a line names columns, and not as the table does. */
bool line_has_other_names(const table *t, span line);

/* Of a table that has been scanned. */
typedef struct row_cursor {
    const table *table;
    lines lines;
    span line;       /* NULL at the end */
    bool is_comment; /* only if they were asked for */
    int64_t index;   /* of the row, from 0 */
    double position; /* in frames; they differ if it is regridded */
    cell *cells;     /* room for a row */
    time_reader clock;
} row_cursor;

/* Call rows_free() even if this fails. */
gsig_status rows_start(row_cursor *r, const table *t);
void rows_free(row_cursor *r);
gsig_status rows_next(row_cursor *r, bool comments);

#endif
