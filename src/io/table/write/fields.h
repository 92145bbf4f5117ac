/* The plan for writing a table: whether each column gets a result, a new time, or cells copied from the input table. */
#ifndef IO_TABLE_WRITE_FIELDS_H
#define IO_TABLE_WRITE_FIELDS_H

#include "io/table/rows.h"
#include "io/table/write/number_format.h"
#include "io/table/write/runs.h"
#include "io/table/write/text_writer.h"
#include "io/table/write/time_writer.h"
#include "io/writer.h"

typedef enum filling {
    FILL_SIGNAL,
    FILL_COPY,     /* from the same row */
    FILL_RUNS,     /* from the events or states, each on its nearest free row */
    FILL_NEAREST,  /* from the rows that are nearest in time */
    FILL_SETTINGS, /* from the row that has the same number, restated */
    FILL_TIME,
    FILL_NOTHING,
    FILL_NEXT, /* a date, which is written with the time in the next column */
} filling;

typedef struct field {
    filling filling;
    int channel; /* for a signal: its first channel in the writer's frames */
    int cells;   /* that the output has for it: 1, unless the table is rearranged */
    bool padded, quoted, sparse;
    time_writer *times;
    cell_copy nearest;   /* empty if no row is near */
    bool gap;            /* `nearest` is a missing value */
    pulse_keeper pulses; /* if the column is an analog trigger line */
} field;

/* Writes the rows of one part of the output. */
typedef struct row_writer {
    const table *table; /* NULL if the samples did not come from a table */
    const gsig_format *format;
    text_writer *text_writer;
    field *fields;
    int width;
    bool rearranged; /* the chain changes the number of channels, so the table has a new header and clock */
    field clock;     /* if it is rearranged and has a rate: the first column */
    int64_t frame;   /* the next frame to write */
    const char *missing;

    row_cursor rows, settings;
    column_runs *runs;
    char *restated; /* scratch space for a row of settings */
    bool aligned;   /* each frame corresponds to one input row */
    bool follows;   /* not aligned, but the input's rows are still read, for their cells or comments */
    bool copies;    /* the chain changes nothing, so gaps keep their spelling */
    double ratio;   /* input frames per output frame */
    int split;      /* cells of a row that are needed */
    int needed;     /* fields up to the last that is not copied */
} row_writer;

/* The table that a source reads, or NULL. */
const table *table_in(gsig_source *source);

/* fields.c. Starts on the writer's current part; `t` is the table that its channels come from, or NULL.
 * Call row_writer_free() even if this fails. */
gsig_status row_writer_start(row_writer *rw, const writer *w, const table *t, text_writer *out);
void row_writer_free(row_writer *rw);

/* print_row.c: prints the comments above the next row, and the row's cells with a frame of `values`, but no line
 * end. */
gsig_status print_row(row_writer *rw, const number_text *values);

#endif
