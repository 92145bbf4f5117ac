/* Formats numbers as text, a batch at a time. Formatting is most of the writing time, so a long table uses several
 * threads. */
#ifndef IO_TABLE_WRITE_NUMBER_FORMAT_H
#define IO_TABLE_WRITE_NUMBER_FORMAT_H

#include "core/common.h"
#include "core/threads/pool.h"
#include "io/table/text/charconv.h"

#define NUMBER_FORMAT_BATCH 16384 /* numbers in a batch */

typedef struct number_text {
    char text[CHARCONV_SIZE];
    uint8_t size; /* 0 for NaN */
} number_text;

/* Zero-initialise it. */
typedef struct number_format {
    number_text *texts; /* the texts of the last batch */
    int64_t formatted;  /* numbers formatted so far */
    thread_pool *pool;
} number_format;

gsig_status number_format_batch(number_format *s, const double *values, int64_t count, char mark);
void number_format_free(number_format *s);

#endif
