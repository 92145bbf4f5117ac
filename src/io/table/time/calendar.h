/* Calendar tables that the datetime reader and writer share. */
#ifndef IO_TABLE_TIME_CALENDAR_H
#define IO_TABLE_TIME_CALENDAR_H

#include "io/table/time/datetime.h"

static const char *const months[] = { "January", "February", "March",     "April",   "May",      "June",
                                      "July",    "August",   "September", "October", "November", "December" };
static const char *const weekdays[] = { "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday" };

enum { YEAR, MONTH, MONTH_DAY };

/* Where each order has the year, the month and the day. */
static const int positions[DATE_ORDERS][3] = { { 2, 0, 1 }, { 2, 1, 0 }, { 0, 1, 2 } };

#endif
