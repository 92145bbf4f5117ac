/* Reading a column of times or of row numbers, from the top down. */
#ifndef IO_TABLE_TIME_TIME_READER_H
#define IO_TABLE_TIME_TIME_READER_H

#include "io/table/time/datetime.h"
#include "io/table/time/split_time.h"

/* Initialise the first group of fields, and zero the rest. */
typedef struct time_reader {
    bool datetimes; /* the cells are dates or times of day, not numbers */
    bool counts;    /* the column is an index, which may wrap around */
    char mark;
    split_time split;
    unsigned barred; /* a bit for each date_order that is known to be wrong */

    bool started, order_known;
    long double first;                 /* the first value; for a date or time, in seconds since the previous midnight */
    long double previous;              /* the latest value, as written */
    double period;                     /* after which the values wrap around; 0 if they have not wrapped */
    double passed;                     /* the sum of the whole periods so far */
    double least;                      /* the smallest value of an index */
    datetime_style style;              /* the format of the first date or time */
    int first_exponent, last_exponent; /* the power of ten of the last digit, in the first value and in the latest */
    int finest;                        /* the smallest such exponent so far */

    /* Set once the column has been read. */
    int part;        /* which column of a split time this is */
    double lead_in;  /* the time from the first row to the first row that has a time */
    bool whole_days; /* only the date is written, though `first` has the time of day too */
} time_reader;

/* A time reader for reading the same column again. */
static inline time_reader time_reader_restarted(const time_reader *tr)
{
    return (time_reader){
        .datetimes = tr->datetimes, .counts = tr->counts, .mark = tr->mark, .split = tr->split, .barred = tr->barred
    };
}

/* Gives the time from the first cell to this cell. False if the cell is not a time. */
bool time_reader_read(time_reader *tr, span text, double *elapsed);

/* As time_reader_read() for a split time, whose cells are `parts`. If the first part is a date or time, `text` is its
 * text. */
bool time_reader_read_split(time_reader *tr, span text, const cell *parts, double *elapsed);

/* A faster time_reader_read() for a row's first cell. False, with nothing changed, unless the cell is a plain number
 * such as 12.5. */
bool time_reader_read_plain(time_reader *tr, span row, char delimiter, double *elapsed);

/* The most by which rounding can have changed the distance between two values. */
double time_reader_resolution(const time_reader *tr);

#endif
