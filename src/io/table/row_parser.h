/* Turns a table's rows into the doubles of its channels. That is most of reading one, so a long table has several
 * threads. */
#ifndef IO_TABLE_ROW_PARSER_H
#define IO_TABLE_ROW_PARSER_H

#include "core/threads/pool.h"
#include "io/table/rows.h"

typedef struct row_text {
    span line;
    int64_t number; /* of the line, for messages */
} row_text;

/* Start from zeros, with the first five fields set. */
typedef struct row_parser {
    const table *table;
    const bool *is_channel; /* by column */
    int channels;
    int needed; /* columns up to the last channel */
    bool plain; /* a cell's first byte may start its number */

    thread_pool *thread_pool;
    row_text *batch;
} row_parser;

gsig_status parse_cell(const row_parser *p, int64_t line, int index, span text, double *value);

/* The cursor's next `count` rows, which must be there. */
gsig_status parse_rows(row_parser *p, row_cursor *rows, int64_t count, double *values);
void row_parser_free(row_parser *p);

#endif
