/* The trend of a column's numbers in a table's first rows. */
#ifndef IO_TABLE_DETECT_TREND_H
#define IO_TABLE_DETECT_TREND_H

#include "io/table/table.h"

typedef struct trend {
    int count;
    double first, last, shortest, longest; /* the first and last values, and the shortest and longest steps */
    bool fractional;
    int padded; /* the width of an integer part that has a leading zero, or 0 */
} trend;

trend trend_of(const table *t, const first_rows *rows, int index);

static inline double trend_step(const trend *r)
{
    return r->count > 1 ? (r->last - r->first) / (r->count - 1) : 0;
}

#endif
