/* The step and the start of each time column, and the rate arithmetic shared with rate.c. */
#ifndef IO_TABLE_TIME_TIME_STEPS_H
#define IO_TABLE_TIME_TIME_STEPS_H

#include "io/table/table.h"

#include <math.h>

#define AGREEMENT 0.05 /* the relative difference within which two clocks are taken to agree */

static inline bool agree(double a, double b)
{
    return fabs(a / b - 1) <= AGREEMENT;
}

/* Recovers the round rate or period behind rounded times, such as milliseconds at 360 Hz. `tolerance` is relative. */
double tidy_rate(double rate, double tolerance);

/* Rows per unit of the clock, or per second if the unit is known, over `steps` that took `time`. */
double rate_over(const column *c, const timeline *line, double steps, double time);

/* The step that the table's rate gives, in a column's unit, if the column is too coarse to contradict it; else 0. */
double step_by_rate(const table *t, const column *c, double steps, double grain);

/* Sets each time column's step, once the rate is known. `clock` is the column that `by_clock` checked, or NO_COLUMN. */
gsig_status table_set_time_steps(table *t, const timeline *by_clock, int clock);

#endif
