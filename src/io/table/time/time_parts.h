/* Finding the columns of a split time, by their names and first cells. */
#ifndef IO_TABLE_TIME_TIME_PARTS_H
#define IO_TABLE_TIME_TIME_PARTS_H

#include "io/table/table.h"

/* If a split time starts in column `index`, gives that column and the other parts their roles. */
gsig_status table_join_time_parts(table *t, const first_rows *rows, int index);

#endif
