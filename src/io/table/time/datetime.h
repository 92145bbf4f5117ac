/* Reading and writing dates and times of day, in many formats. */
#ifndef IO_TABLE_TIME_DATETIME_H
#define IO_TABLE_TIME_DATETIME_H

#include "io/table/text/cells.h"

#define MAX_DATETIME 64 /* the most bytes read; 24 more may be written */
#define MAX_FIELDS   16
#define DAY          86400

typedef enum field_kind {
    FIELD_DATE, /* one of three numbers, whose meaning a date_order gives */
    FIELD_MONTH_NAME,
    FIELD_WEEKDAY,
    FIELD_DAYS, /* of a duration */
    FIELD_HOUR,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_FRACTION,
    FIELD_MERIDIEM,
} field_kind;

typedef enum date_order { ORDER_MDY, ORDER_DMY, ORDER_YMD, DATE_ORDERS } date_order;

typedef struct datetime {
    int date[3], n_date; /* the date's numbers in written order; n_date is 0 or 3 */
    unsigned orders;     /* a bit for each date_order that makes the numbers a valid date */
    int64_t seconds;     /* since midnight; may exceed a day if there is no date */
    double fraction;
    int places; /* digits in the fraction */
    int zone;   /* seconds ahead of UTC */
    bool has_clock;
    bool only_digits; /* as in 202403011200, which is also a number */
    bool dotted;      /* as in 01.02.2024, where the day comes first */
    bool vague;       /* 12:34 alone, which is read as minutes and seconds but may be hours and minutes */

    struct datetime_field {
        uint8_t kind, at, size;
    } fields[MAX_FIELDS];
    int n_fields;
} datetime;

/* A date and a time in neighbouring cells are read as one text, with the delimiter and quotes between. */
bool datetime_read(span text, datetime *s);

/* Days since 1970, or 0 if `s` has no date. */
int64_t datetime_days(const datetime *s, date_order order);

/* Gives the likeliest order of a date. False if there is no date, or if another order would give another day. */
bool datetime_only_order(const datetime *s, date_order *order);

int64_t days_since_1970(int year, int month, int day);

/* A year of two digits is from 1969 to 2068. */
int full_year(int year);

bool datetime_has_field(const datetime *s, field_kind kind);

/* How to write times in the format of an example, the model. */
typedef struct datetime_style {
    char text[MAX_DATETIME];
    int size;
    datetime model;
    date_order order;
    int places;
    char mark;
    bool needs_seconds; /* write seconds even if the model has none */
    bool wraps;         /* a clock with no date, which wraps at midnight */
} datetime_style;

/* `seconds` is since 1970 in the model's zone, and `fraction` has the style's places. Returns the end. */
char *datetime_write(char *to, const datetime_style *style, int64_t seconds, int64_t fraction);

#endif
