/* This folder's entries in the lists of formats. */
#ifndef IO_ARRAY_FORMATS_H
#define IO_ARRAY_FORMATS_H

#include "pipeline/io/reader.h"
#include "pipeline/io/writer.h"

extern const reader_class reader_npy;
extern const writer_class writer_npy;

#define ARRAY_READERS    &reader_npy,
#define ARRAY_CONTAINERS { .extension = "npy", .writer = &writer_npy, .floating = true },

#endif
