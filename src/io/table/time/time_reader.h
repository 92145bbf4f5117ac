/* Reading a column of times or of row numbers, from the top down. */
#ifndef IO_TABLE_TIME_TIME_READER_H
#define IO_TABLE_TIME_TIME_READER_H

#include "io/table/time/datetime.h"
#include "io/table/time/split_time.h"

/* Start one with the first group of fields set and the rest zero. */
typedef struct time_reader {
    bool stamps; /* else numbers */
    bool counts; /* it is an index, which may start again */
    char mark;
    split_time split;
    unsigned barred; /* a bit for each date_order that is known to be wrong */

    bool started, order_known;
    long double first;                 /* a stamp's is in seconds, since the midnight before it */
    long double previous;              /* as it was written */
    double period;                     /* after which it starts again; 0 if it has not */
    double passed;                     /* in whole periods */
    double least;                      /* of an index */
    datetime_style style;              /* of the first stamp */
    int first_exponent, last_exponent; /* of the last digit, in the first value and in the latest */
    int finest;                        /* of those exponents so far */

    /* Set once the column has been read. */
    int part;        /* which column of a split time this is */
    double lead_in;  /* from the first row to the first that has a time */
    bool whole_days; /* only the date is written, though `first` has the time of day too */
} time_reader;

/* A time reader for reading the same column again. */
static inline time_reader time_reader_restarted(const time_reader *t)
{
    return (time_reader){
        .stamps = t->stamps, .counts = t->counts, .mark = t->mark, .split = t->split, .barred = t->barred
    };
}

/* Gives how far this cell is from the first. False if it is no time. */
bool time_reader_read(time_reader *t, span text, double *elapsed);

/* The same for a split time, whose columns are `parts`. If the first is a stamp, `text` is that. */
bool time_reader_read_split(time_reader *t, span text, const cell *parts, double *elapsed);

/* The same for a row's first cell, faster. False, with nothing changed, unless that is a plain number such as 12.5. */
bool time_reader_read_plain(time_reader *t, span row, char delimiter, double *elapsed);

/* The most by which rounding can have changed the distance between two values. */
double time_reader_resolution(const time_reader *t);

#endif
