/* Writing the lines above and below a table's rows. A cell that a spreadsheet would run as a formula gets an apostrophe
 * before it. */
#ifndef IO_TABLE_HEADER_H
#define IO_TABLE_HEADER_H

#include "pipeline/io/table/printer.h"
#include "pipeline/io/table/table.h"

/* A cell of the table, as it was, but for quotes that a new delimiter calls for. */
void print_cell(printer *p, const table *t, const cell *c);

/* One of its lines that is no row. */
void print_aside(printer *p, const table *t, span line);

/* Its lines from a place up to an offset. Where they state a rate, they state `rate` if that is not 0. */
gsig_status print_lines(printer *p, const table *t, place from, int64_t limit, double rate);

/* A line of names for samples that came from no table. `like` may be NULL. */
gsig_status print_names(printer *p, const gsig_source *like, int channels, bool timed);

#endif
