/* The step and the start of each column of time, and the arithmetic that finding the rate shares with them. */
#ifndef IO_TABLE_TIME_TIME_STEPS_H
#define IO_TABLE_TIME_TIME_STEPS_H

#include "io/table/table.h"

#include <math.h>

#define AGREEMENT 0.05 /* between two clocks that are taken to keep up with each other */

static inline bool agree(double a, double b)
{
    return fabs(a / b - 1) <= AGREEMENT;
}

/* Times that were rounded, such as milliseconds at 360 Hz, give back the round rate or period that they came from.
 * `tolerance` is relative. */
double tidy_rate(double rate, double tolerance);

/* Rows to a unit of the clock, or to a second if its unit is known, over `steps` that took `time`. */
double rate_over(const column *c, const timeline *line, double steps, double time);

/* The table's own step in a column's unit, if the column is too coarse to tell it from that; else 0. */
double step_by_rate(const table *t, const column *c, double steps, double grain);

/* Once the rate is known. `clock` is the column that `by_clock` judged, or NO_COLUMN. */
gsig_status table_set_time_steps(table *t, const timeline *by_clock, int clock);

#endif
