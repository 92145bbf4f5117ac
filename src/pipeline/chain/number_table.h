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

/* From text, NPY or audio. `t` starts zeroed, and the caller frees its values whatever happens. */
gsig_status number_table_read(number_table *t, const char *path);

/* The same from `text` itself, with rows such as "1 2 1;2 4 2;1 2 1". */
gsig_status number_table_parse(number_table *t, const char *text);

/* Whether it has nothing that such rows would not. */
bool number_table_is_inline(const char *text);

#endif
