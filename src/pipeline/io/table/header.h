/* Writing the lines above and below a table's rows. A cell that a spreadsheet would run as a formula gets an apostrophe
 * before it. */
#ifndef IO_TABLE_HEADER_H
#define IO_TABLE_HEADER_H

#include "pipeline/io/table/charconv.h"
#include "pipeline/io/table/printer.h"
#include "pipeline/io/table/table.h"

/* A cell of the table, as it was, but for quotes that a new delimiter calls for. */
void print_cell(printer *p, const table *t, const cell *c);

/* One of its lines that is no row. */
void print_aside(printer *p, const table *t, span line);

#define RESTATED_ROOM (MAX_STATEMENTS * CHARCONV_SIZE + 1)

/* Copies a line, which is at `offset` in the table, with the output's rate and length in place of those that it states.
 * `to` has room for the line and RESTATED_ROOM more. */
span restate(const table *t, span line, int64_t offset, const gsig_format *output, char *to);

/* Its lines from a place up to an offset, restated unless `output` is NULL. */
gsig_status print_lines(printer *p, const table *t, place from, int64_t limit, const gsig_format *output);

/* A line of names for samples that came from no table. `like` may be NULL. */
gsig_status print_names(printer *p, const gsig_source *like, int channels, bool timed);

#endif
