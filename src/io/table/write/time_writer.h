/* Writing evenly spaced times and row numbers, in the format of the column that they replace. */
#ifndef IO_TABLE_WRITE_TIME_WRITER_H
#define IO_TABLE_WRITE_TIME_WRITER_H

#include "io/table/time/time_reader.h"

/* Times are integer counts of 10^-places. */
typedef struct time_writer {
    int64_t first, period; /* `period` is 0 if the values never wrap around */
    int64_t least;         /* the value to which they wrap */
    long double step;
    int places;
    char mark;
    double plain_first, plain_step; /* used in place of `first` and `step` for values that 18 digits cannot hold */

    split_time split; /* set when writing one column of a split time */
    int part;         /* which column of the split time */

    bool whole_days;
    bool datetimes;
    int64_t midnight; /* seconds */
    datetime_style style;
} time_writer;

/* Starts from the first value of `like`, or from 0 if `like` is NULL, for about `count` steps in that column's unit. */
void time_writer_start(time_writer *tw, const time_reader *like, double step, int64_t count, char mark);

/* Writes at most MAX_DATETIME + 24 bytes, and returns their end. */
char *time_writer_write(const time_writer *tw, int64_t index, char *to);

#endif
