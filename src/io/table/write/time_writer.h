/* Writing evenly spaced times and row numbers, in the spelling of the column that they replace. */
#ifndef IO_TABLE_WRITE_TIME_WRITER_H
#define IO_TABLE_WRITE_TIME_WRITER_H

#include "io/table/time/time_reader.h"

/* Counts are of 10^-places. */
typedef struct counter {
    int64_t first, period; /* the period is 0 if it never starts again */
    int64_t least;         /* from which it does */
    long double step;
    int places;
    char mark;
    double plain_first, plain_step; /* in their place, for values that 18 digits cannot hold */

    split_time split; /* if it writes one column of a split time, */
    int part;         /* and which */

    bool whole_days;
    bool stamps;
    int64_t midnight; /* seconds */
    datetime_style style;
} counter;

/* From the first value of `like`, or with NULL from 0, for about `count` steps in its unit. */
void time_writer_start(counter *c, const time_reader *like, double step, int64_t count, char mark);

/* Writes at most MAX_DATETIME + 24 bytes, and returns their end. */
char *time_writer_write(const counter *c, int64_t index, char *to);

#endif
