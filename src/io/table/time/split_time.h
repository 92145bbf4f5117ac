/* A time that is split over neighbouring columns, such as year, month and day, or seconds and nanoseconds. */
#ifndef IO_TABLE_TIME_SPLIT_TIME_H
#define IO_TABLE_TIME_SPLIT_TIME_H

#include "io/table/text/cells.h"

#define MAX_TIME_PARTS 8

/* From the coarsest to the finest. */
typedef enum time_part {
    PART_DATETIME, /* a date or a time of day, which datetime.c reads and writes; only the first column can be one */
    PART_YEAR,
    PART_MONTH,
    PART_DAY, /* the day of the month; with no month, of the year */
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLI,
    PART_MICRO,
    PART_NANO,
    TIME_PARTS,
} time_part;

typedef struct split_time {
    int count;                      /* how many columns; 0 if the time is not split */
    uint8_t parts[MAX_TIME_PARTS];  /* the time_part of each column */
    uint8_t digits[MAX_TIME_PARTS]; /* the width that each column is padded to with zeros */
} split_time;

bool split_time_has(const split_time *s, time_part part);

/* The column of the next larger part, or -1. */
int split_time_coarser(const split_time *s, int index);

/* Adds up the cells of all the parts but PART_DATETIME, in seconds (since 1970, if there is a year). `exponent` is the
 * power of ten of the finest digit. False if a cell is not a number, or is out of its part's range. */
bool split_time_read(const split_time *s, const cell *cells, char mark, long double *seconds, int *exponent);

/* The Unix time of a sum from split_time_read(), which counts mean months if there is no day. */
double split_time_to_unix(const split_time *s, double seconds);

/* Writes column `index` of a time in nanoseconds; the finest part takes any fraction. Returns the end. */
char *split_time_write(char *to, const split_time *s, int index, long double nanoseconds, char mark);

#endif
