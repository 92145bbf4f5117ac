/* Parses a table's rows into the doubles of its channels. Parsing is most of the reading time, so a long table uses
 * several threads. */
#ifndef IO_TABLE_ROW_PARSER_H
#define IO_TABLE_ROW_PARSER_H

#include "core/threads/pool.h"
#include "io/table/rows.h"

typedef struct row_text {
    span line;
    int64_t number; /* the line number, for messages */
} row_text;

/* Zero-initialise it, and set the first six fields. */
typedef struct row_parser {
    const table *table;
    const bool *is_channel; /* by column */
    int channels;
    int needed;   /* columns up to the last channel */
    int required; /* columns that a row must have: a left-out signal may be missing from its end */
    bool plain;   /* a cell's number may start at its first byte, so the fast path applies */

    thread_pool *pool;
    row_text *batch;
} row_parser;

gsig_status parse_cell(const row_parser *p, int64_t line, int index, span text, double *value);

/* Parses the cursor's next `count` rows, which must exist. */
gsig_status parse_rows(row_parser *p, row_cursor *rows, int64_t count, double *values);
void row_parser_free(row_parser *p);

#endif
