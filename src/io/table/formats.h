/* This folder's entries in the lists of formats. */
#ifndef IO_TABLE_FORMATS_H
#define IO_TABLE_FORMATS_H

#include "io/reader.h"
#include "io/writer.h"

extern const reader_class reader_table;
extern const writer_class writer_table;

/* The variant is the separator that the extension stands for. */
#define TABLE_CONTAINER(name, separator)                                                                               \
    {                                                                                                                  \
        .extension = (name), .writer = &writer_table, .variant = (separator), .wide = true, .real = true,              \
        .named = true                                                                                                  \
    }

#define TABLE_READERS &reader_table,
#define TABLE_CONTAINERS                                                                                               \
    TABLE_CONTAINER("csv", ','), TABLE_CONTAINER("tsv", '\t'), TABLE_CONTAINER("txt", 0),                              \
        TABLE_CONTAINER("csv.gz", ','), TABLE_CONTAINER("tsv.gz", '\t'), TABLE_CONTAINER("txt.gz", 0),

#endif
