/* The cells of a table's events and labels, as runs of equal text on the rows of another grid. */
#ifndef IO_TABLE_WRITE_RUNS_H
#define IO_TABLE_WRITE_RUNS_H

#include "io/recording/events.h"
#include "io/table/table.h"

typedef struct column_runs {
    bool wanted;  /* set by the caller */
    bool tracked; /* false if the column changes too often for every run to get a row, and does not hold events */

    /* The rest is private. */
    bool events, blanks;
    bool moments; /* most events are one row of text, so equal neighbours are two events */
    int64_t changes, votes;
    cell_copy previous, rest, *texts; /* the track's values are indices into `texts` */
    int64_t n_texts;
    double value;
    event_track track;
} column_runs;

/* Fills the wanted entries of `runs`, which has an entry for each column, for a grid of `rows` rows that are `ratio`
 * frames apart. Fails if a column has more events than the grid has rows. Call runs_free() in any case. */
gsig_status runs_collect(const table *t, column_runs *runs, double ratio, int64_t rows);
void runs_free(const table *t, column_runs *runs);

/* The cell of a tracked column in the grid's next row. */
cell runs_next(const table *t, column_runs *runs);

/* Gives the reader an annotation for each event or state in the columns of text. */
gsig_status runs_annotate(const table *t);

#endif
