/* This folder's entries in the lists of formats. */
#ifndef IO_INSTRUMENT_FORMATS_H
#define IO_INSTRUMENT_FORMATS_H

#include "pipeline/io/reader.h"
#include "pipeline/io/writer.h"

#define INSTRUMENT_READERS
#define INSTRUMENT_CONTAINERS

#endif
