/* What fills each column of a table that is written from another: a result, a new time, or cells of the input. */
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
    FILL_NEXT, /* a date, which the next column's counter writes */
} filling;

typedef struct field {
    filling filling;
    int channel; /* of the writer's frames, for a signal */
    bool padded, quoted, sparse;
    counter *counter;
    cell_copy nearest;   /* empty if no row is near */
    bool gap;            /* that cell only spells one */
    pulse_keeper pulses; /* if the column is an analog trigger line */
} field;

/* The rows of one part of the output. */
typedef struct row_writer {
    const table *table; /* NULL if the samples came from no table */
    const gsig_format *format;
    text_writer *text_writer;
    field *fields;
    int width;
    int64_t frame; /* the next */
    const char *missing;

    row_cursor rows, settings;
    column_runs *runs;
    char *restated; /* room for a row of settings */
    bool aligned;   /* a frame to a row */
    bool follows;   /* it is not, and the input's rows are read for their cells or for comments among them */
    bool copies;    /* the chain changes nothing, so gaps keep their spelling */
    double ratio;   /* frames read to a frame written */
    int split;      /* cells of a row that are needed */
    int needed;     /* fields up to the last that is not copied */
} row_writer;

/* The table that a source reads, or NULL. */
const table *table_in(gsig_source *source);

/* fields.c. For the writer's present part. Call row_writer_free() even if this fails. */
gsig_status row_writer_start(row_writer *rw, const writer *w, const table *t, text_writer *p);
void row_writer_free(row_writer *rw);

/* print_row.c: the comments above the next row, and its cells with a frame of `values`; but not its line end. */
gsig_status print_row(row_writer *rw, const spelling *values);

#endif
