/* Missing-value codes: numbers that loggers write where they have no value, such as -9999. */
#ifndef IO_TABLE_DETECT_NO_VALUE_H
#define IO_TABLE_DETECT_NO_VALUE_H

#include "io/table/rows.h"

#define MAX_CODES 96
#define CODE_BITS 12

/* A conventional code is a gap only if it lies far outside its column's other values. A code that --missing names is
 * always a gap. */
typedef struct no_value_codes {
    const table *table;
    double codes[MAX_CODES];
    double smallest;                      /* the smallest magnitude among the codes */
    int count, named;                     /* the codes that --missing names come first */
    uint8_t hashed[1 << (CODE_BITS - 3)]; /* a bit for each code's hash */
    struct value_range *ranges;           /* by column; NULL until a code turns up */
    row_cursor rows;                      /* how far the ranges have been measured */
    bool complete;
} no_value_codes;

/* Call no_value_free() even if this fails. */
gsig_status no_value_start(no_value_codes *n, const table *t);
void no_value_free(no_value_codes *n);

/* Replaces the codes by NaN in `frames` of the reader's frames. The first doubtful code costs a pass over the table. */
gsig_status no_value_replace(no_value_codes *n, double *values, int64_t frames);

#endif
