/* Turns numbers into text a batch at a time. That is most of writing a table, so a long one has several threads. */
#ifndef IO_TABLE_SPELLER_H
#define IO_TABLE_SPELLER_H

#include "core/common.h"
#include "core/crew.h"
#include "pipeline/io/table/charconv.h"

#define SPELLER_BATCH 16384 /* numbers */

typedef struct spelling {
    char text[CHARCONV_SIZE];
    uint8_t size; /* 0 for NaN */
} spelling;

/* It starts zeroed. */
typedef struct speller {
    spelling *spellings; /* of the last batch */
    int64_t spelt;       /* so far */
    crew *crew;
} speller;

gsig_status speller_spell(speller *s, const double *values, int64_t count, char mark);
void speller_free(speller *s);

#endif
