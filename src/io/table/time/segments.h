/* The segments of a LabVIEW file. Each may have a header with its own start, step and length. */
#ifndef IO_TABLE_TIME_SEGMENTS_H
#define IO_TABLE_TIME_SEGMENTS_H

#include "io/table/table.h"

typedef struct segment_header {
    double day, time, x0; /* seconds, which add up to the start time */
    double step;
    int64_t length;
} segment_header;

typedef struct segments {
    segment_header current, next;
    bool has_next;     /* lines of a header have come since the last row */
    int64_t first_row; /* the first row of the current segment */
} segments;

/* Reads the file's first header. */
gsig_status segments_begin(segments *s, const table *t);

/* Parses a line that is not a row, as a possible segment header. */
void segments_read(segments *s, const table *t, span line);

/* Call at the first row after such lines; `line` is the row's line number. Fails if a new segment does not start where
 * the previous segment ended. */
gsig_status segments_start(segments *s, table *t, int64_t line);

#endif
