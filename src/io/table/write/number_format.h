/* Turns numbers into text a batch at a time. That is most of writing a table, so a long one has several threads. */
#ifndef IO_TABLE_WRITE_NUMBER_FORMAT_H
#define IO_TABLE_WRITE_NUMBER_FORMAT_H

#include "core/common.h"
#include "core/threads/pool.h"
#include "io/table/text/charconv.h"

#define NUMBER_FORMAT_BATCH 16384 /* numbers */

typedef struct spelling {
    char text[CHARCONV_SIZE];
    uint8_t size; /* 0 for NaN */
} spelling;

/* It starts zeroed. */
typedef struct number_format {
    spelling *spellings; /* of the last batch */
    int64_t spelt;       /* so far */
    thread_pool *thread_pool;
} number_format;

gsig_status number_format_batch(number_format *s, const double *values, int64_t count, char mark);
void number_format_free(number_format *s);

#endif
