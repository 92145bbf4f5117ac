/* Puts the rows of a table's groups, which are written one group after another, back in the order of the input's. */
#ifndef IO_TABLE_WRITE_INTERLEAVE_H
#define IO_TABLE_WRITE_INTERLEAVE_H

#include "io/table/groups.h"
#include "io/table/write/text_writer.h"

/* Zero-initialise it. */
typedef struct interleaver {
    grouping *groups; /* NULL if rows go straight to the output */
    int spool;
    struct spooled_group *spooled;
} interleaver;

/* From now on the text writer's text goes to a temporary file. */
gsig_status interleave_start(interleaver *v, grouping *groups, text_writer *out);

/* Call after each row's text, which includes the comments above the row. Groups must come in order. */
void interleave_end_row(interleaver *v, int group, text_writer *out);

/* Prints all the rows to the output. After a change of rate, each row takes the place of the input row at the same
 * fraction of its group. */
gsig_status interleave_finish(interleaver *v, text_writer *out);
void interleave_free(interleaver *v);

#endif
