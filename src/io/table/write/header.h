/* Writing the lines above and below a table's rows. A cell that a spreadsheet would run as a formula gets an apostrophe
 * before it. */
#ifndef IO_TABLE_WRITE_HEADER_H
#define IO_TABLE_WRITE_HEADER_H

#include "io/table/table.h"
#include "io/table/text/charconv.h"
#include "io/table/write/text_writer.h"

/* Prints a cell of the input table unchanged, except for any quotes that a new delimiter needs. */
void print_cell(text_writer *out, const table *t, const cell *c);

/* Prints a line of the input table that is not a row. */
void print_aside(text_writer *out, const table *t, span line);

#define RESTATED_ROOM (MAX_STATEMENTS * CHARCONV_SIZE + 1)

/* Copies a line, which is at `offset` in the table, with the output's rate and length in place of the stated ones. `to`
 * has room for the line and RESTATED_ROOM more. */
span restate(const table *t, span line, int64_t offset, const gsig_format *output, char *to);

/* Prints the lines above the rows, with the rate and length updated unless `output` is NULL. `units` has each column's
 * unit, or NULL where it is unchanged. */
gsig_status print_header(text_writer *out, const table *t, const gsig_format *output, const char *const *units);
gsig_status print_footer(text_writer *out, const table *t);

/* Print text that came from another format: as a cell, or as a line after "# ". */
void print_foreign_text(text_writer *out, span text);
void print_comment(text_writer *out, span text);

/* Prints a comment with the Unix time `start`, unless that is NaN. */
void print_start(text_writer *out, double start);

#endif
