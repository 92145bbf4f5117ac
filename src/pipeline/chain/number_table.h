/* Small tables of numbers: the coefficients of a filter. */
#ifndef PIPELINE_CHAIN_NUMBER_TABLE_H
#define PIPELINE_CHAIN_NUMBER_TABLE_H

#include "core/common.h"

typedef struct number_table {
    double *values; /* rows of `columns`, with two for a complex value */
    int64_t count, room;
    int columns;
    bool is_complex;
    double rate; /* 0 if the file has none */
} number_table;

/* Reads a table from a text, NPY or audio file. `t` starts zeroed, and the caller frees its values even on failure. */
gsig_status number_table_read(number_table *t, const char *path);

/* Parses a table from `text`, as number_table_read() does from a file, with rows such as "1 2 1;2 4 2;1 2 1". */
gsig_status number_table_parse(number_table *t, const char *text);

/* Whether `text` has only the characters of such inline rows. */
bool number_table_is_inline(const char *text);

#endif
