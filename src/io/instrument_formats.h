/* This folder's entries in the lists of formats. */
#ifndef IO_INSTRUMENT_FORMATS_H
#define IO_INSTRUMENT_FORMATS_H

#include "io/reader.h"
#include "io/writer.h"

extern const reader_class reader_edf, reader_mseed;
extern const writer_class writer_edf, writer_mseed;

#define INSTRUMENT_READERS &reader_edf, &reader_mseed,

/* EDF's variant is the bytes in a sample. */
/* clang-format off */
#define MEASUREMENTS .wide = true, .real = true, .timed = true, .named = true
#define INSTRUMENT_CONTAINERS \
    { .extension = "edf", .writer = &writer_edf, .variant = 2, .finite = true, .ranged = true, MEASUREMENTS }, \
    { .extension = "bdf", .writer = &writer_edf, .variant = 3, .finite = true, .ranged = true, MEASUREMENTS }, \
    { .extension = "mseed", .writer = &writer_mseed, MEASUREMENTS }, \
    { .extension = "miniseed", .writer = &writer_mseed, MEASUREMENTS },
/* clang-format on */

#endif
